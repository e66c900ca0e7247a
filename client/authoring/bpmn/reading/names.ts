import { excerpt } from "../../../../workflows/contract/text.ts";

const ID_CHARS = 48;

/** Text from a model, made fit for a title or a comment. */
export function oneLine(text: string, mostChars: number = 200): string {
  return excerpt(text.replace(/[\s\p{Cc}\ufffe\uffff]+/gu, " ").trim(), mostChars).toWellFormed();
}

/** "Approve invoice?" as `approve_invoice`. Empty for text without a letter or digit. */
export function slug(text: string): string {
  const words = text
    .normalize("NFKC")
    .replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")
    .toLowerCase()
    .replace(/['’]/g, "")
    .match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}]*/gu);
  const whole = [...(words ?? []).join("_").replace(/^\p{N}/u, "_$&")];
  const cut = whole.slice(0, ID_CHARS).join("");
  return whole.length > ID_CHARS ? cut.replace(/(?<=.{16})_[^_]*$/u, "") : cut;
}

/** Hands out names, each once. */
export class Names {
  readonly #taken: Set<string>;
  readonly #counts = new Map<string, number>();

  constructor(reserved: string[] = []) {
    this.#taken = new Set(["constructor", ...reserved]);
  }

  /** From the first of the texts that gives a name. */
  take(...texts: string[]): string {
    const base = texts.map(slug).find(Boolean) ?? "step";
    let [name, count] = [base, this.#counts.get(base) ?? 1];
    while (this.#taken.has(name)) name = `${base}_${++count}`;
    this.#counts.set(base, count);
    this.#taken.add(name);
    return name;
  }
}
