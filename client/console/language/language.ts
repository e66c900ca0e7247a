/** A phrase is its own English text. One that has no Chinese does not compile. */
import { kept } from "../shell/kept.ts";
import { CHINESE } from "./chinese.ts";

export type Phrase = keyof typeof CHINESE;

export const language = kept<"en" | "zh-Hans">(
  "language",
  /^zh/i.test(globalThis.navigator?.language) ? "zh-Hans" : "en",
);

/** For numbers and dates: the browser's own variety of English, if it has one. */
export function locale(): string {
  if (language.get() !== "en") return "zh-Hans";
  return /^en-[A-Z]{2}\b/.exec(globalThis.navigator?.language)?.[0] ?? "en";
}

/** Fills in each `{name}`. English may have a singular and a plural, as `one|many`, of which `n` picks. */
export function t(phrase: Phrase, values: Record<string, string | number> = {}): string {
  const [one = "", many = one] = (language.get() === "en" ? phrase : CHINESE[phrase]).split("|");
  return (values.n === 1 ? one : many).replace(/\{(\w+)\}/g, (_whole, name: string) => {
    const value = values[name] ?? "";
    return typeof value === "number" ? value.toLocaleString(locale()) : value;
  });
}
