import { messageOf } from "../../../workflows/contract/errors.ts";
import { isObject, type Json } from "../../../workflows/contract/json.ts";
import type { Sheet } from "./sheet.ts";

/** One object on each line. A file that is one JSON list is taken too. */
export function readJsonLines(text: string, sheet: Sheet): void {
  if (text.trimStart().startsWith("[")) {
    const items = sheet.attempt("the list", () => parsed(text) as Json[]) ?? [];
    for (const [at, item] of items.entries()) addObject(`item ${at + 1}`, () => item, sheet);
    return;
  }
  for (const [at, line] of text.split("\n").entries()) {
    // This also drops the byte order mark of a file that was appended to another.
    if (line.trim() !== "") addObject(`line ${at + 1}`, () => parsed(line.trim()), sheet);
  }
}

function parsed(text: string): Json {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Error(`it is not JSON (${messageOf(error)})`);
  }
}

function addObject(at: string, read: () => Json, sheet: Sheet): void {
  sheet.attempt(at, () => {
    const item = read();
    if (!isObject(item)) throw new Error('it must be an object, such as {"key": "a", "value": 1}');
    const fields = sheet.fieldsOf(Object.keys(item));
    const given = Object.values(item).flatMap((value, column): [string, Json][] => {
      const field = fields[column];
      return field === "value" || (field && value !== null && value !== "") ? [[field, value]] : [];
    });
    sheet.add(at, Object.fromEntries(given));
  });
}
