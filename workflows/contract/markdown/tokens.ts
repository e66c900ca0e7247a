/**
 * The one reader of Markdown, for documents, imports and the console. It reads GitHub's Markdown, with formulas,
 * footnotes, and emphasis beside Chinese, Japanese and Korean punctuation.
 */
import { Lexer, type Links, Marked, type MarkedToken, type Token, Tokenizer, type TokensList } from "marked";
import cjkFriendly from "marked-cjk-friendly";
import { StepwellError } from "../errors.ts";
import { type Footnote, type FootnoteMark, footnote, footnoteMark, NOTE_OPENING, noteId } from "./footnotes.ts";
import { formulaBlock, withFormulasEscaped } from "./formulas.ts";

export type MarkdownToken = MarkedToken | Footnote | FootnoteMark;

/** What one block of a document may refer to in another. */
export interface Definitions {
  links: Links;
  noteIds: ReadonlySet<string>;
}

const LEVELS = 32;
const CELLS_AND_PARAGRAPHS = 200_000;
/** A long text may have more of them. */
const CHARS_PER_CELL = 4;
/** How far into a paragraph a formula or a note is looked for, since the search is made again for each paragraph. */
const LOOK_AHEAD_CHARS = 4000;
const MOST_SEARCH_STEPS = 1_000_000;
const PARAGRAPH_END = new RegExp(`\\n(?:\\n|( {0,3}\\$\\$|${NOTE_OPENING.source}))`);

/** Where a formula or a note ends the paragraph that `source` starts with, although no empty line does. */
function interruption(source: string): number | undefined {
  const end = PARAGRAPH_END.exec(source.slice(0, LOOK_AHEAD_CHARS));
  if (end?.[1] === undefined) return undefined;
  const isFormula = end[1].trim() === "$$";
  return isFormula && !formulaBlock(source.slice(end.index + 1)) ? undefined : end.index + 1;
}

const { defaults: OPTIONS } = new Marked(cjkFriendly(), {
  tokenizer: {
    // Only two tildes strike text out. One is a range or "about", as in 3~5. `false` hands over to the library.
    del: (source) => (source.startsWith("~~") ? false : undefined),
    // A line of "=" inside a formula must not make a heading of the text above the formula.
    lheading(source) {
      return Tokenizer.prototype.lheading.call(this, source.slice(0, interruption(source)));
    },
  },
  extensions: [
    { name: "formula", level: "block", start: interruption, tokenizer: formulaBlock },
    {
      name: "footnote",
      level: "block",
      tokenizer(source) {
        const note = footnote(source, this.lexer);
        if (note) (this.lexer as BoundedLexer).noteIds.add(noteId(note.label));
        return note;
      },
    },
    {
      name: "footnoteMark",
      level: "inline",
      tokenizer(source) {
        return footnoteMark(source, (this.lexer as BoundedLexer).noteIds);
      },
    },
  ],
});

/** From each mark that opens emphasis, the library goes through all later marks until it finds the one that closes it. */
function searchStepsIn(text: string): number {
  const open: Record<string, number> = {};
  let [steps, pending] = [0, 0];
  for (const { 0: run, index } of text.matchAll(/\*+|_+|~+/g)) {
    const [before = " ", after = " ", mark] = [text[index - 1], text[index + run.length], run.charAt(0)];
    const depth = open[mark] ?? 0;
    pending += Math.max(0, depth - 1);
    if (/\s/.test(before)) open[mark] = depth + Number(/\S/.test(after));
    // Without a closing mark it does not search at all.
    else [open[mark], steps, pending] = [Math.max(0, depth - 1), steps + pending, 0];
  }
  return steps;
}

/** The library reads a text again at each level, and fills in a table's missing cells, so both have a limit. */
class BoundedLexer extends Lexer {
  readonly noteIds = new Set<string>();
  #level = 0;
  #room: number;
  #searches = MOST_SEARCH_STEPS;

  constructor(markdown: string) {
    super({ ...OPTIONS });
    this.#room = Math.max(CELLS_AND_PARAGRAPHS, markdown.length / CHARS_PER_CELL);
  }

  override blockTokens(text: string, tokens?: Token[], isClipped?: boolean): TokensList {
    return this.#deeper(() => super.blockTokens(text, tokens, isClipped) as TokensList);
  }

  override inlineTokens(text: string, tokens?: Token[]): Token[] {
    if (this.#level === 0) this.#searches -= searchStepsIn(text);
    if (this.#searches < 0)
      throw new StepwellError("TOO_LARGE", "The Markdown has too many *, _ or ~ that are never closed.");
    const escaped = this.#level === 0 ? withFormulasEscaped(text) : text;
    return this.#deeper(() => super.inlineTokens(escaped, tokens));
  }

  override inline(text: string, tokens?: Token[]): Token[] {
    if (--this.#room < 0) throw new StepwellError("TOO_LARGE", "The Markdown has too many table cells or paragraphs.");
    return super.inline(text, tokens);
  }

  #deeper<T>(read: () => T): T {
    if (this.#level++ > LEVELS)
      throw new StepwellError("TOO_LARGE", `Markdown may be nested ${LEVELS} levels deep at most.`);
    const result = read();
    this.#level--;
    return result;
  }
}

/** `elsewhere` is for a text that is only part of a document. Throws `TOO_LARGE`. */
export function tokensOf(markdown: string, elsewhere?: Definitions): Token[] {
  const lexer = new BoundedLexer(markdown);
  if (elsewhere && markdown.includes("[")) {
    Object.assign(lexer.tokens.links, elsewhere.links);
    for (const id of elsewhere.noteIds) lexer.noteIds.add(id);
  }
  return lexer.lex(markdown);
}

export function definitionsIn(markdown: string): Definitions {
  const lexer = new BoundedLexer(markdown);
  lexer.blockTokens(markdown);
  return { links: lexer.tokens.links, noteIds: lexer.noteIds };
}
