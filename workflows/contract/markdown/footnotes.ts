/** Footnotes: the mark `[^1]` in a text, and the note `[^1]: …`, which stays where it was written. */
import type { Lexer, Token } from "marked";

export interface Footnote {
  type: "footnote";
  raw: string;
  label: string;
  tokens: Token[];
}

export interface FootnoteMark {
  type: "footnoteMark";
  raw: string;
  label: string;
}

const MARK = /^\[\^([^\s[\]]{1,100})\]/;
export const NOTE_OPENING = / {0,3}\[\^([^\s[\]]{1,100})\]:[ \t]*/;
const NOTE = new RegExp(`^${NOTE_OPENING.source}`);
/** A note goes on over indented lines, and over others until an empty line or the start of another block. */
const NOTE_END = /\n(?:[ \t]*\n(?![ \t]*\n| {4}|\t)|(?= {0,3}(?:\[\^\S{1,100}\]:|#{1,6} |[-*+] |>|```|~~~|\$\$|---)))/;

/** Labels are compared without regard to case. */
export function noteId(label: string): string {
  return `note-${label.toLowerCase()}`;
}

/** The note that `source` starts with. */
export function footnote(source: string, lexer: Lexer): Footnote | undefined {
  const [opening, label] = NOTE.exec(source) ?? [];
  if (opening === undefined || label === undefined) return undefined;
  const raw = source.slice(0, NOTE_END.exec(source)?.index).trimEnd();
  const text = raw.slice(opening.length).replace(/^(?: {1,4}|\t)/gm, "");
  return { type: "footnote", raw, label, tokens: lexer.blockTokens(text, []) };
}

/** The mark that `source` starts with. Without its note it is text, as in the pattern `[^a-z]`. */
export function footnoteMark(source: string, noteIds: ReadonlySet<string>): FootnoteMark | undefined {
  const [raw, label] = MARK.exec(source) ?? [];
  if (raw === undefined || label === undefined || !noteIds.has(noteId(label))) return undefined;
  return { type: "footnoteMark", raw, label };
}
