/** A server with no reasoning parser leaves reasoning in the text, between tags. This keeps it out of every view. */
import type { Draft } from "../apis/draft.ts";
import { parsed } from "../apis/fields.ts";

const NAMES = ["think", "reasoning", "thought"];
const OPENING_TAG = new RegExp(`^\\s*<(${NAMES.join("|")})>`);
export const CLOSING_TAG = new RegExp(`</(${NAMES.join("|")})>`);
const LONGEST_TAG = Math.max(...NAMES.map((name) => `</${name}>`.length));
const STARTS_AS_JSON = /^\s*[{["`]/;

interface Split {
  text: string;
  reasoning: string;
  /** Only the closing tag came, because the chat template had put the opening one in the prompt. */
  wasOpenedInPrompt: boolean;
}

/** Only tags before the answer count. Later ones are part of it. */
export function splitReasoning({ content, reasoning }: Pick<Draft, "content" | "reasoning">): Split {
  const closing = reasoning || OPENING_TAG.test(content) ? null : CLOSING_TAG.exec(content);
  const wasOpenedInPrompt =
    closing !== null &&
    !isSpokenOf(content, closing) &&
    !content.slice(0, closing.index).includes(`<${closing[1]}`) &&
    parsed(content) === undefined;
  let text = wasOpenedInPrompt ? `<${closing[1]}>${content}` : content;
  let thought = "";
  // Bedrock wraps each chunk of a stream in tags of its own.
  for (let opening = OPENING_TAG.exec(text); opening; opening = OPENING_TAG.exec(text)) {
    const tag = `</${opening[1]}>`;
    const end = text.indexOf(tag);
    thought += text.slice(opening[0].length, end < 0 ? undefined : end);
    text = end < 0 ? "" : text.slice(end + tag.length).trimStart();
  }
  return { text, reasoning: reasoning + thought.trim(), wasOpenedInPrompt };
}

/** A tag between two spaces, or in quotes, is a word of a sentence. One that ends reasoning touches it or a line break. */
function isSpokenOf(content: string, { index, 0: tag }: RegExpExecArray): boolean {
  return (
    ["  ", "``", '""', "''"].includes(`${content[index - 1]}${content[index + tag.length]}`) &&
    !/[.!?]/.test(content[index - 2] ?? "")
  );
}

/** What may be shown of an answer while it arrives. It only ever grows, so text that may yet be reasoning is held back. */
export class LiveAnswer {
  readonly #draft: Draft;
  readonly #expects: { closingTag: boolean; json: boolean };
  #final: string | undefined;
  /** What was shown, and then turned out not to be the answer. It cannot be taken back. */
  #mistaken = "";
  #shown = "";

  /** `closingTag` says that this model is known to begin inside its reasoning. */
  constructor(draft: Draft, expects: { closingTag: boolean; json: boolean }) {
    this.#draft = draft;
    this.#expects = expects;
  }

  get content(): string {
    const text = this.#final ?? this.#certain();
    if (text.startsWith(this.#shown)) this.#shown = text;
    else if (!this.#shown.startsWith(text))
      [this.#mistaken, this.#shown] = [`${this.#mistaken}${this.#shown}\n\n`, text];
    return this.#mistaken + this.#shown;
  }

  /** Releases what was held back and is the answer after all. */
  finish(text: string): void {
    this.#final = text;
  }

  #certain(): string {
    const { content, reasoning } = this.#draft;
    const { closingTag, json } = this.#expects;
    const startsAsJson = STARTS_AS_JSON.test(content);
    // Until it is whole, JSON with a closing tag in one of its strings looks like reasoning.
    if (startsAsJson && !closingTag) return content;
    const { text, wasOpenedInPrompt } = splitReasoning(this.#draft);
    const isPastReasoning = wasOpenedInPrompt ? !startsAsJson : reasoning !== "" || OPENING_TAG.test(content);
    if ((closingTag || json) && !isPastReasoning) return "";
    const certain = withoutPartOfTag(text);
    return certain.trim() === "" ? "" : certain;
  }
}

function withoutPartOfTag(text: string): string {
  const at = text.lastIndexOf("<");
  if (at < 0 || text.length - at > LONGEST_TAG) return text;
  const tags = NAMES.flatMap((name) => [`<${name}>`, `</${name}>`]);
  return tags.some((tag) => tag.startsWith(text.slice(at))) ? text.slice(0, at) : text;
}
