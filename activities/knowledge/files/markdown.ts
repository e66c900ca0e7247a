/** Entries in Markdown: the rows of tables, or else sections, or else the items of lists. */
import type { MarkedToken, Tokens } from "marked";
import { parse as parseYaml } from "yaml";
import { StepwellError } from "../../../workflows/contract/errors.ts";
import { isObject } from "../../../workflows/contract/json.ts";
import { frontMatterOf } from "../../../workflows/contract/markdown/front-matter.ts";
import { FIELDS } from "./columns.ts";
import type { ImportOptions } from "./import-options.ts";
import { type Block, blocksOf, isHeading, isQuestion, lineBreaks } from "./markdown-blocks.ts";
import { essential, type Sheet, type TextRow } from "./sheet.ts";

/** `**key**: value`, `**key:** value`, `` `key`: value `` or `key: value`. A colon inside a key has no space after it. */
const ITEM = /^(?:\*\*(.+?)[:：]\*\*|\*\*(.+?)\*\*\s*[:：]|`(.+?)`\s*[:：]|(.+?)(?::\s|：))\s*([\s\S]+)$/;

export function readMarkdown(source: string, sheet: Sheet): void {
  const blocks = blocksOf(withoutFrontMatter(source.replace(/(?<![ \t])[ \t]+$/gm, ""), sheet));
  const layout = sheet.options.layout ?? layoutOf(blocks, sheet);
  if (layout === "sections") {
    sheet.addRows(sectionsOf(blocks, sheet));
    return;
  }
  const items: TextRow[][] = [];
  for (const block of blocks) {
    if (layout === "tables" && isEntryTable(block, sheet)) addTable(block as Block<Tokens.Table>, sheet);
    else if (layout === "items" && isEntryList(block)) items.push(itemsOf(block as Block<Tokens.List>));
    else skip(block, sheet);
  }
  sheet.addRows(items.flat());
}

/** Refuses a file whose questions would be passed over for a table or some bullets in their answers. */
function layoutOf(blocks: Block[], sheet: Sheet): NonNullable<ImportOptions["layout"]> {
  const headings = blocks.filter(isHeading);
  const table = blocks.find((block): block is Block<Tokens.Table> => block.token.type === "table");
  if (blocks.some((block) => isEntryTable(block, sheet))) {
    const [question, another] = headings.filter(({ token }) => isQuestion(token.text));
    if (!question || !another || sheet.columns.areNamed) return "tables";
    refuse(
      `line ${question.line}: there are questions as well as a table of entries. Give --layout sections or --layout tables`,
    );
  }
  const hasSections = headings.length > 1 || headings.some(({ token }) => isQuestion(token.text));
  const hasItems = !hasSections && blocks.some(isEntryList);
  if (table && (sheet.columns.areNamed || !(hasSections || hasItems)))
    refuse(
      `${sheet.columns.advice(`line ${table.line}`, headerOf(table.token))}. If the table is part of a text, give --layout sections`,
    );
  if (hasSections) return "sections";
  const question = unreadQuestion(blocks);
  if (question === undefined) return hasItems ? "items" : "sections";
  refuse(
    `line ${question}: there are questions that are no headings, and they would be no entries. Put "## " before each, or give --layout ${hasItems ? "items" : "sections"} to import the file as it is`,
  );
}

/** The line of the first question or heading, if there are several that nothing would make a key of. */
function unreadQuestion(blocks: Block[]): number | undefined {
  const lines = blocks.flatMap((block) => {
    if (block.token.type === "code" || isHeading(block)) return [];
    // In `- greeting: How can I help?`, the question is a value.
    const isValue = (text: string): boolean => block.token.type === "list" && ITEM.test(text);
    return block.token.raw
      .split("\n")
      .flatMap((text, at) => (/<h[2-6]\b/i.test(text) || (isQuestion(text) && !isValue(text)) ? block.line + at : []));
  });
  return lines.length > 1 ? lines[0] : undefined;
}

function refuse(cause: string): never {
  throw new StepwellError("INVALID_INPUT", cause);
}

function headerOf({ header }: Tokens.Table): string[] {
  return header.map(({ text }) => unadorned(text));
}

function isEntryTable({ token }: Block, sheet: Sheet): boolean {
  return token.type === "table" && sheet.columns.isHeader(headerOf(token));
}

function isEntryList({ token }: Block): boolean {
  return token.type === "list" && token.items.some(({ text }) => ITEM.test(text));
}

/** Front matter may say where the entries hold. Its lines are left empty, so that the others keep their numbers. */
function withoutFrontMatter(source: string, sheet: Sheet): string {
  const { raw, yaml } = frontMatterOf(source);
  if (raw && yaml === undefined) sheet.skipped.add("the front matter, which is not YAML");
  const stated: unknown = essential("the front matter", () => parseYaml(yaml ?? ""));
  const known = Object.entries(isObject(stated) ? stated : {}).filter(([name]) =>
    FIELDS.slice(2).some((field) => field === name),
  );
  sheet.defaults = { ...sheet.defaults, ...Object.fromEntries(known) };
  return "\n".repeat(lineBreaks(raw)) + source.slice(raw.length);
}

function unadorned(text: string): string {
  return text.trim().replace(/^(\*\*|`)((?:(?!\1).)+)\1$/, "$2");
}

function skip({ token, line }: Block, sheet: Sheet): void {
  if (token.type === "paragraph" && token.raw.trimStart().startsWith("|")) {
    for (const row of token.raw.trim().split("\n").keys())
      sheet.refuse(
        `line ${line + row}`,
        "this row is in no table. Remove the empty line above it, or give it a header",
      );
  } else if (!["space", "hr", "heading"].includes(token.type)) sheet.skipped.add(`the text at line ${line}`);
}

function addTable({ token, line }: Block<Tokens.Table>, sheet: Sheet): void {
  const lines = token.raw.split("\n").slice(2);
  const rows = token.rows.map((cells, row) => {
    // The parser drops the cells beyond the header's, and with them the rest of a value that has a bare `|`.
    const beyond = (lines[row] ?? "")
      .replace(/^\s*\|/, "")
      .split(/(?<!\\)\|/)
      .slice(cells.length);
    return { at: `line ${line + 2 + row}`, cells: [...cells.map(({ text }) => unadorned(text)), ...beyond] };
  });
  sheet.addTable(`line ${line}`, headerOf(token), rows);
}

function itemsOf({ token, line }: Block<Tokens.List>): TextRow[] {
  let next = line;
  return token.items.map(({ text, raw }) => {
    const at = `line ${next}`;
    next += lineBreaks(raw);
    const [key, value] = ITEM.exec(text)?.slice(1).filter(Boolean) ?? [];
    if (key === undefined || value === undefined) return { at, problem: 'an item must read "key: value"' };
    return { at, fields: { key: key.trim() }, text: unadorned(value) };
  });
}

/** A section's key is its heading, after those above it: "Refunds / Abroad". The document's title is no part of it. */
function sectionsOf(blocks: Block[], sheet: Sheet): TextRow[] {
  const [first, ...others] = blocks.filter(isHeading);
  const title = first && others.length > 0 && others.every(({ token }) => token.depth > first.token.depth) && first;
  const sections: { path: Tokens.Heading[]; line: number; body: MarkedToken[] }[] = [];
  for (const block of blocks) {
    const { token, line } = block;
    const open = sections.at(-1);
    if (token.type === "heading" && block !== title) {
      const above = open?.path.filter(({ depth }) => depth < token.depth) ?? [];
      sections.push({ path: [...above, token], line, body: [] });
    } else if (!open) skip(block, sheet);
    else if (token.type !== "hr") open.body.push(token);
  }
  return sections.flatMap(({ path, line, body }, index): TextRow[] => {
    const at = `line ${line}`;
    const key = path.map(({ text }) => unadorned(text)).join(" / ");
    const [only, ...more] = body.filter(({ type }) => type !== "space");
    const isJson = only?.type === "code" && only.lang === "json" && more.length === 0;
    const text = isJson
      ? only.text
      : body
          .map(({ raw }) => raw)
          .join("")
          .trim();
    if (text !== "") return [{ at, fields: { key }, text }];
    const hasSubsections = (sections[index + 1]?.path.length ?? 0) > path.length;
    return hasSubsections ? [] : [{ at, problem: `"${key}" has no text under it` }];
  });
}
