import { messageOf, StepwellError } from "../../../workflows/contract/errors.ts";
import { readJson } from "../../../workflows/contract/exact-numbers.ts";
import { isObject, type Json, type JsonObject } from "../../../workflows/contract/json.ts";
import { essential, type Sheet } from "./sheet.ts";

/** One object on each line. A file that is one JSON list is taken too. */
export function readJsonLines(text: string, sheet: Sheet): void {
  const rows: { at: string; read(): Json }[] = text.trimStart().startsWith("[")
    ? essential("the list", () => parsed(text) as Json[]).map((item, at) => ({
        at: `item ${at + 1}`,
        read: () => item,
      }))
    : text.split("\n").flatMap((line, at) =>
        // Trimming also drops the byte order mark of a file that was appended to another.
        line.trim() === "" ? [] : { at: `line ${at + 1}`, read: () => parsed(line.trim()) },
      );
  let advice: string | undefined;
  let isAnyNamed = false;
  for (const { at, read } of rows) {
    sheet.attempt(at, () => {
      const item = read();
      if (!isObject(item)) throw new Error('it must be an object, such as {"key": "a", "value": 1}');
      const names = Object.keys(item);
      if (sheet.columns.isHeader(names)) isAnyNamed = true;
      else if (names.length > 1) advice ??= sheet.columns.advice(at, names);
      addObject(at, item, sheet);
    });
  }
  if (advice && !isAnyNamed) throw new StepwellError("INVALID_INPUT", advice);
}

function parsed(text: string): Json {
  try {
    return readJson(text);
  } catch (error) {
    throw new Error(`it is not JSON (${messageOf(error)})`);
  }
}

function addObject(at: string, item: JsonObject, sheet: Sheet): void {
  const fields = sheet.fieldsOf(Object.keys(item));
  const given = Object.values(item).flatMap((value, column): [string, Json][] => {
    const field = fields[column];
    return field === "value" || (field && value !== null && value !== "") ? [[field, value]] : [];
  });
  sheet.add(at, Object.fromEntries(given));
}
