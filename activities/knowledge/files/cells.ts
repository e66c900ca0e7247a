/** Values as the cells of a table, where everything is text. `cellOf` and `valueIn` undo each other. */

import { StepwellError } from "../../../workflows/contract/errors.ts";
import { readJson } from "../../../workflows/contract/exact-numbers.ts";
import type { Json } from "../../../workflows/contract/json.ts";
import { harmless } from "../../../workflows/contract/terminal-text.ts";
import { asLine } from "../../../workflows/contract/text.ts";
import { dateIn, isDate, isFigure, numberIn } from "./spellings.ts";

const BRIEF_CHARS = 48;
const MEANT_AS_JSON = /^(\{\s*["'“]|\[\s*["“{])/;
/** What a spreadsheet would run as a formula, and what Markdown or a line break would garble. */
const UNSAFE_BARE = /^[=+\-@*`\s]|\s$|^$|[|\\\n\t\u2028\u2029\p{Cs}]/u;

/** JSON where the text is JSON, and otherwise the text. 19.90 is a number, while 007 and a 19-digit id stay text. */
export function valueIn(text: string): Json {
  if (/^(TRUE|FALSE)$/.test(text)) return text === "TRUE";
  try {
    const value = readJson(text);
    return typeof value === "number" && String(value) !== text ? (numberIn(text, "point") ?? text) : value;
  } catch {
    if (!MEANT_AS_JSON.test(text)) return text;
    throw new StepwellError("INVALID_INPUT", "value starts as JSON does, but is not JSON");
  }
}

/** The start of a value, on one line. */
export function brief(value: Json | undefined): string {
  return value === undefined ? "" : asLine(value, BRIEF_CHARS);
}

export function isYesOrNo(text: string): boolean {
  return /^(true|false)$/i.test(text);
}

/** Whether the other cells of a column, or a flag, could make something else of this text. */
function mayBeRespelt(text: string): boolean {
  return isFigure(text) || isYesOrNo(text) || (isDate(text) && dateIn(text, "dmy") !== text);
}

/** A key or a name, which stays text even if it is all digits. */
export function nameIn(text: string): string {
  const value = text.startsWith('"') ? valueIn(text) : text;
  return typeof value === "string" ? value : text;
}

export function cellOf(value: Json): string {
  const isBare =
    typeof value === "string" &&
    !UNSAFE_BARE.test(value) &&
    !MEANT_AS_JSON.test(value) &&
    !mayBeRespelt(value) &&
    harmless(value) === value &&
    valueIn(value) === value;
  const escaped = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return isBare ? value : harmless(JSON.stringify(value)).replace(/[|\u2028\u2029]/g, escaped);
}
