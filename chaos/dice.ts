import { createHash } from "node:crypto";

/** Random choices that depend only on the names given, and not on what else has been drawn. */
export class Dice {
  readonly #name: string;
  #throws = 0;

  constructor(...names: (string | number)[]) {
    this.#name = names.join(" ");
  }

  between(least: number, below: number): number {
    const digest = createHash("sha256")
      .update(`${this.#name} ${this.#throws++}`)
      .digest();
    return least + (digest.readUInt32BE() / 2 ** 32) * (below - least);
  }

  pick<T>(choices: readonly T[]): T {
    return choices[Math.floor(this.between(0, choices.length))] as T;
  }
}
