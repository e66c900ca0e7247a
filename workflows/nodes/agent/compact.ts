/** A shorter way to write a JSON result for a model, which keeps every value in its place. */
import { isDeeperThan, isEqual, isObject, type Json, type JsonObject } from "../../contract/json.ts";

const MOST_LEVELS = 32;
/** A string that needs no quotes, since it can be taken for nothing else. */
const BARE = /^(?!(?:true|false|null|-?[\d.]+(?:e[+-]?\d+)?)$)[\p{L}\p{N}_][\p{L}\p{N}_.:@/+-]*$/iu;
const STRING = /"(?:[^"\\]|\\.)*"/g;
/** Parsing would round such a number, and it may well be an identifier. */
const INEXACT_NUMBER = /[\d.]{17}|9\d{15}|\de[+-]?\d{3}/i;

/** The object or list that a text holds, unless parsing would change one of its values. */
export function structureOf(text: string): Json | undefined {
  if (!/^\s*[[{]/.test(text)) return undefined;
  try {
    const value: Json = JSON.parse(text);
    return isDeeperThan(value, MOST_LEVELS) || INEXACT_NUMBER.test(text.replace(STRING, "")) ? undefined : value;
  } catch {
    return undefined;
  }
}

export function scalarText(value: Json): string {
  return typeof value === "string" && BARE.test(value) ? value : JSON.stringify(value);
}

/**
 * Every value, without needless punctuation, and with each list of like objects as a table that names its columns once:
 * `{orders=[each {status=open} columns id total{net tax}\nA1 {10 2}\nA2 {20 4}]}`.
 */
export function compact(value: Json): string {
  if (Array.isArray(value)) return `[${table(value) ?? value.map(compact).join(" ")}]`;
  if (!isObject(value)) return scalarText(value);
  const fields = Object.entries(value).map(([key, field]) => `${scalarText(key)}=${compact(field)}`);
  return `{${fields.join(" ")}}`;
}

/** A list of lists of like objects shares one heading, and each inner list keeps its brackets. */
function table(list: Json[]): string | undefined {
  const isGrouped = list.every(Array.isArray);
  const rows = isGrouped ? list.flat() : list;
  if (rows.length < 2 || !areAlike(rows)) return undefined;
  const entries = Object.entries(rows[0] ?? {});
  const shared = entries.filter(([key, field]) => rows.every((row) => isEqual(row[key], field)));
  const columns = columnsOf(rows).filter(({ key }) => !shared.some(([other]) => other === key));
  if (columns.length === 0) return undefined;
  const lines = (group: Json): string => (group as JsonObject[]).map((row) => cells(row, columns)).join("\n");
  const each = shared.length > 0 ? `each ${compact(Object.fromEntries(shared))} ` : "";
  const body = isGrouped ? list.map((group) => `[${lines(group)}]`).join("\n") : lines(list);
  return `${each}columns ${heading(columns)}\n${body}`;
}

type Column = { key: string; parts: Column[] | undefined };

function areAlike(values: Json[]): values is JsonObject[] {
  const keys = isObject(values[0]) ? Object.keys(values[0]) : [];
  const hasKeys = (value: Json): boolean =>
    isObject(value) && Object.keys(value).length === keys.length && keys.every((key) => Object.hasOwn(value, key));
  return keys.length > 0 && values.every(hasKeys);
}

function columnsOf(rows: JsonObject[]): Column[] {
  return Object.keys(rows[0] ?? {}).map((key) => {
    const fields = rows.map((row) => row[key] ?? null);
    return { key, parts: areAlike(fields) ? columnsOf(fields) : undefined };
  });
}

function heading(columns: Column[]): string {
  return columns.map(({ key, parts }) => scalarText(key) + (parts ? `{${heading(parts)}}` : "")).join(" ");
}

function cells(row: JsonObject, columns: Column[]): string {
  return columns
    .map(({ key, parts }) => (parts ? `{${cells(row[key] as JsonObject, parts)}}` : compact(row[key] ?? null)))
    .join(" ");
}
