/** Comparing text in any script, whatever its case, width and punctuation. */

const TERM =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}])[\p{L}\p{N}\p{M}])+/gu;
const segmenter = new Intl.Segmenter("en", { granularity: "sentence" });
/** The segmenter's time grows with the square of a text's length. */
const SEGMENTED = /[^\n]{1,4000}(?:$|[。！？]|[.!?]\s)|[^\n]{1,4000}/gm;

/** With full-width forms as ASCII, and without characters that cannot be seen. */
export function normal(text: string): string {
  return text.normalize("NFKC").replace(/\p{Default_Ignorable_Code_Point}/gu, "");
}

/** Words, and single characters in the scripts that put no space between words. */
export function termsOf(text: string): string[] {
  return normal(text).toLowerCase().match(TERM) ?? [];
}

/** One such form includes another exactly when its text has the other's terms in a row. */
export function comparable(text: string): string {
  return ` ${termsOf(text).join(" ")} `;
}

/** Every run of `length` terms. */
export function runsOf(terms: readonly string[], length: number): string[] {
  return terms.slice(length - 1).map((_, at) => terms.slice(at, at + length).join(" "));
}

/** A line break inside a paragraph ends no sentence. */
export function sentencesOf({ type, text }: { type: string; text: string }): string[] {
  const parts = (type === "paragraph" ? text.replaceAll("\n", " ") : text).match(SEGMENTED) ?? [];
  return parts.flatMap((part) => Array.from(segmenter.segment(part), ({ segment }) => segment.trim())).filter(Boolean);
}

/** From 0 to 1: the share of their terms that two texts have in common. */
export function likeness(one: string, other: string): number {
  const [first, second] = [new Set(termsOf(one)), new Set(termsOf(other))];
  return (2 * [...first].filter((term) => second.has(term)).length) / (first.size + second.size || 1);
}
