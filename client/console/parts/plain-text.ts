/** Values as one line of text. */
import type { FileRef } from "../../../workflows/contract/files.ts";
import { isObject, type Json } from "../../../workflows/contract/json.ts";
import { momentText, numberText } from "../language/format.ts";
import { t } from "../language/language.ts";
import { labelOf } from "../language/names.ts";
import type { Choice } from "./json-schema.ts";

/** A whole number may be a postcode or an account. So its thousands are set apart only under the name of an amount. */
const AMOUNT =
  /(\b(amount|(sub)?total|sum|price|cost|fee|budget|limit|balance|salary|payout|revenue|tax|net|gross|quantity|count|token|eur|usd|gbp|cny)s?|[额价费]|价格|费用|预算|数量|合计)$/i;
const INSTANT = /^\d{4}-\d\d-\d\dT\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)$/;
const SUMMARY = { fields: 4, characters: 200 };

export function isFile(value: Json | undefined): value is FileRef {
  if (!isObject(value)) return false;
  const { $file, mediaType, size, sha256, ...rest } = value;
  const hasTexts = [$file, mediaType, sha256].every((field) => typeof field === "string");
  return hasTexts && typeof size === "number" && Object.keys(rest).length === 0;
}

export function fileName({ $file }: FileRef): string {
  return $file.slice($file.lastIndexOf("/") + 1);
}

export function scalarText(value: string | number | boolean, name = ""): string {
  if (typeof value === "boolean") return t(value ? "Yes" : "No");
  if (typeof value === "number")
    return Number.isInteger(value) && !AMOUNT.test(labelOf(name)) ? String(value) : numberText(value);
  return INSTANT.test(value) && Date.parse(value) ? momentText(value) : value;
}

/** A choice that is a plain word is written as one. A code such as `A-1` stays as it is. */
export function choiceName({ value, title }: Choice): string {
  return title ?? (typeof value === "string" && /^[a-z][a-zA-Z_]+$/.test(value) ? labelOf(value) : summaryOf(value));
}

function* leaves(value: Json | undefined, name: string, labelled: boolean): Generator<string> {
  if (value === undefined || value === null || value === "") return;
  if (isFile(value)) {
    if (!value.$file.endsWith(value.sha256)) yield fileName(value);
  } else if (typeof value === "object") {
    for (const [key, field] of Object.entries(value))
      yield* leaves(field, Array.isArray(value) ? name : (key.split(".").at(-1) ?? key), labelled);
  } else {
    const text = scalarText(value, name).slice(0, SUMMARY.characters).toWellFormed();
    yield name && (labelled || typeof value === "boolean") ? `${labelOf(name)}: ${text}` : text;
  }
}

/** The first few things that a value says. */
export function summaryOf(value: Json | undefined, { labelled = true } = {}): string {
  const found = new Set<string>();
  for (const leaf of leaves(value, "", labelled)) if (found.add(leaf).size === SUMMARY.fields) break;
  return [...found].join(" · ");
}
