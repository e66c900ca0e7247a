/**
 * A reply comes twice: in the answer to its message, and later as an event. What a conversation says unasked, such as a
 * greeting, comes only as an event. This shows each once.
 */
export class Replies {
  readonly #show: (text: string) => void;
  /** Shown from answers, and not yet seen as events. */
  #ahead = "";
  /** Events that wait for the answer to the message that is out. */
  #held: string[] | undefined;

  constructor(show: (text: string) => void) {
    this.#show = show;
  }

  heard(text: string): void {
    if (this.#held) this.#held.push(text);
    else if (this.#ahead.startsWith(`${text}\n`)) this.#ahead = this.#ahead.slice(text.length + 1);
    else this.#show(text);
  }

  sent(): void {
    this.#held = [];
  }

  answered(reply: string | undefined): void {
    const held = this.#held ?? [];
    this.#held = undefined;
    if (reply !== undefined) this.#ahead += `${reply}\n`;
    for (const text of held) this.heard(text);
    if (reply !== undefined) this.#show(reply);
  }
}
