import { distance } from "fastest-levenshtein";
import type { Json } from "./json.ts";

/** A string as it is; any other value as JSON. `String` would throw on an object with a key named `toString`. */
export function asText(value: Json): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** Cuts to at most `length` UTF-16 units, never through a character. */
export function excerpt(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

/** The start of a value, as one line of at most `length` UTF-16 units. */
export function asLine(value: Json, length: number): string {
  return excerpt(asText(value).replace(/\s+/g, " "), length);
}

export function likelySpelling(word: string, known: Iterable<string>): string | undefined {
  if (word.length > 100) return undefined;
  let best: string | undefined;
  let least = Math.max(2, Math.floor(word.length / 3)) + 1;
  for (const candidate of known) {
    const apart = distance(word.normalize("NFKC").toLowerCase(), candidate.toLowerCase());
    if (apart < least && apart < Math.max(word.length, candidate.length)) [best, least] = [candidate, apart];
  }
  return best;
}

/** A sentence to append to "x is unknown.": the likely spelling, or else what there is to choose from. */
export function suggest(word: string, known: readonly string[]): string {
  const likely = likelySpelling(word, known);
  if (likely) return ` Did you mean "${likely}"?`;
  return known.length === 0 ? "" : ` Known: ${listed(known)}.`;
}

/** For a noun whose plural adds an s. */
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function listed(names: readonly string[], most = 12): string {
  return names.slice(0, most).join(", ") + (names.length > most ? ` and ${names.length - most} more` : "");
}
