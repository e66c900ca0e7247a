/** A Markdown file as blocks with their line numbers, where every way of writing a heading gives a heading. */
import { decodeHTML } from "entities";
import type { MarkedToken, Tokens } from "marked";
import { tokensOf } from "../../../workflows/contract/markdown/tokens.ts";

export interface Block<Token = MarkedToken> {
  token: Token;
  line: number;
}

/** A question that is not a heading in HTML or Markdown stands under all of those. */
const QUESTION_DEPTH = 7;
const HTML_HEADING = /<(h[1-6]|summary|dt)\b[^<>]{0,500}>((?:(?!<\1\b)[\s\S]){1,2000}?)<\/\1\s*>/gi;
const SHOWS_NO_HEADING = /^\s*<(?:!--|pre|script|style|textarea)/i;
/** Tags that only hold a question or an answer in place. */
const WRAPPER = /<\/?(?:details|dl|dd|div|section|p)\b[^<>]{0,500}>|<a (?:name|id)=[^<>]{0,500}>\s*<\/a>/gi;
/** A line such as `**Can I pay later?**` or `Q: Can I pay later?`. */
const QUESTION_LINE = /^(?:\*\*)?(?:Q|Question|问)[:：](?:\*\*)? *(.+?)(?:\*\*)?$|^\*\*(.+[?？])\*\*$/gm;
const ANSWER_MARK = /^(\s*)(?:\*\*)?(?:A|Answer|答)[:：](?:\*\*)? */;

export const lineBreaks = (text: string): number => text.split("\n").length - 1;
export const isQuestion = (text: string): boolean => /[?？](?:\*\*|<\/\w+>)*$/.test(text.trim().slice(-40));
export const isHeading = (block: Block): block is Block<Tokens.Heading> => block.token.type === "heading";

export function blocksOf(markdown: string): Block[] {
  const blocks = plainBlocks(markdown, 1);
  // Beside real headings, a fold or a bold line may well be part of an answer.
  const hasFewHeadings = (all: Block[]): boolean => all.filter(isHeading).length <= 1;
  const takesAnyFold = hasFewHeadings(blocks) && !/<h[2-6]\b/i.test(markdown);
  const withHtml = withoutWrappers(blocks.flatMap((block) => splitAtHtmlHeadings(block, takesAnyFold)));
  if (!hasFewHeadings(withHtml)) return withHtml;
  const withQuestions = withHtml.flatMap(splitAtQuestions);
  const questions = withQuestions.filter(isHeading).length - withHtml.filter(isHeading).length;
  return questions > 1 ? withQuestions : withHtml;
}

function plainBlocks(text: string, firstLine: number): Block[] {
  let line = firstLine;
  return (tokensOf(text) as MarkedToken[]).map((token) => {
    const block = { token, line };
    line += lineBreaks(token.raw);
    return block;
  });
}

function splitAtHtmlHeadings(block: Block, takesAnyFold: boolean): Block[] {
  const { type, raw } = block.token;
  const isHtml = type === "html" || (type === "paragraph" && raw.startsWith("<"));
  if (!isHtml || SHOWS_NO_HEADING.test(raw)) return [block];
  const headings = [...raw.matchAll(HTML_HEADING)].flatMap((match) => {
    const [, tag = "", inner = ""] = match;
    const text = decodeHTML(inner.replace(/<[^<>]*>/g, ""))
      .replace(/\s+/g, " ")
      .trim();
    const depth = Number(tag.slice(1)) || QUESTION_DEPTH;
    return depth < QUESTION_DEPTH || takesAnyFold || isQuestion(text) ? { match, text, depth } : [];
  });
  return split(block, headings, (text) => text.replace(WRAPPER, "").replace(/^[ \t]+/gm, ""));
}

function splitAtQuestions(block: Block): Block[] {
  if (block.token.type !== "paragraph") return [block];
  const questions = [...block.token.raw.matchAll(QUESTION_LINE)];
  const headings = questions.map((match) => ({ match, text: match[1] ?? match[2] ?? "", depth: QUESTION_DEPTH }));
  const withoutMark = (text: string): string => text.replace(ANSWER_MARK, "$1");
  if (headings.length > 0) return split(block, headings, withoutMark);
  return [{ ...block, token: { ...block.token, raw: withoutMark(block.token.raw) } }];
}

/** The headings, and as blocks of their own the texts around them, once `cleaned`. */
function split(
  block: Block,
  headings: { match: RegExpExecArray; text: string; depth: number }[],
  cleaned: (text: string) => string,
): Block[] {
  if (headings.length === 0) return [block];
  const { raw } = block.token;
  const parts: Block[][] = [];
  let [from, line] = [0, block.line];
  for (const { match, text, depth } of headings) {
    const between = raw.slice(from, match.index);
    parts.push(plainBlocks(cleaned(between), line));
    line += lineBreaks(between);
    parts.push([{ token: { type: "heading", raw: match[0], depth, text, tokens: [] }, line }]);
    line += lineBreaks(match[0]);
    from = match.index + match[0].length;
  }
  return [...parts.flat(), ...plainBlocks(cleaned(raw.slice(from)), line)];
}

/** Under a heading in HTML, a `</details>` or a `<p>` after an empty line is no part of the answer either. */
function withoutWrappers(blocks: Block[]): Block[] {
  let isUnderHtml = false;
  return blocks.flatMap((block) => {
    const { type, raw } = block.token;
    if (type === "heading") isUnderHtml = raw.startsWith("<");
    if (!isUnderHtml || SHOWS_NO_HEADING.test(raw) || !(type === "html" || /<\/(?:details|dd)>\s*$/i.test(raw)))
      return block;
    return plainBlocks(raw.replace(WRAPPER, ""), block.line);
  });
}
