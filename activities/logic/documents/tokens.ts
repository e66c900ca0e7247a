/** Reading Markdown within bounds. The library reads a text again at each level, and fills in a table's missing cells. */
import { Lexer, type Token, type TokensList } from "marked";
import { StepwellError } from "../../../workflows/contract/errors.ts";

const LEVELS = 32;
const CELLS_AND_PARAGRAPHS = 200_000;
/** A long text may have more of them. */
const CHARS_PER_CELL = 4;

class BoundedLexer extends Lexer {
  #level = 0;
  #room: number;

  constructor(room: number) {
    super();
    this.#room = room;
  }

  override blockTokens(text: string, tokens?: Token[], isClipped?: boolean): TokensList {
    return this.#deeper(() => super.blockTokens(text, tokens, isClipped) as TokensList);
  }

  override inlineTokens(text: string, tokens?: Token[]): Token[] {
    return this.#deeper(() => super.inlineTokens(text, tokens));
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

/** Throws `TOO_LARGE`. */
export function tokensOf(markdown: string): Token[] {
  return new BoundedLexer(Math.max(CELLS_AND_PARAGRAPHS, markdown.length / CHARS_PER_CELL)).lex(markdown);
}
