/** A table's input columns: what each one compares, and which rules a value satisfies. */
import { messageOf } from "../../contract/errors.ts";
import { type Json, type JsonObject, own } from "../../contract/json.ts";
import { asText, excerpt } from "../../contract/text.ts";
import { isDate } from "../time/instant.ts";
import { type Cell, contains, dayOf, folded, type Item, parseCell } from "./cells.ts";

export interface Column {
  name: string;
  /** `any` is a column in which every cell is `-`. */
  kind: "number" | "date" | "boolean" | "text" | "any";
  /** One for each rule. */
  cells: Cell[];
  items: Item[];
}

/** An input as cells see it. With neither a text nor a rank, it is null. */
export interface Probe {
  text?: string;
  rank?: number;
}

export interface CellFault {
  rule: number;
  column: string;
  message: string;
}

const TRUTHS: Record<string, string> = {
  true: "true",
  yes: "true",
  是: "true",
  false: "false",
  no: "false",
  否: "false",
};
const WANTED = { number: "a number", date: "a date", boolean: "true or false", text: "text", any: "a single value" };

/** A cell that cannot be read is reported, and then holds for any value. */
export function columnOf(name: string, rules: JsonObject[], report: (fault: CellFault) => void): Column {
  const refuse = (rule: number, cause: string): undefined =>
    void report({ rule, column: name, message: `"${excerpt(asText(own(rules[rule], name) ?? null), 60)}" ${cause}` });
  const cells = rules.map((rule, at) => {
    try {
      return parseCell(own(rule, name));
    } catch (error) {
      return refuse(at, messageOf(error));
    }
  });
  const items = cells.flatMap((cell) => cell?.items ?? []);
  const kind = kindOf(items.filter(({ isNull }) => !isNull));
  if (kind === "number" || kind === "date")
    for (const [at, cell] of cells.entries())
      if (cell?.items.some(({ interval, isNull }) => !isNull && interval?.of !== kind))
        refuse(at, `is not ${WANTED[kind]}, although other cells of its column compare ${kind}s`);
  return { name, kind, cells, items };
}

function kindOf(items: Item[]): Column["kind"] {
  const [first] = items;
  if (!first) return "any";
  const ordered = items.find(({ text }) => text === undefined)?.interval;
  if (ordered) return ordered.of;
  if (first.interval && items.every(({ interval }) => interval?.of === first.interval?.of)) return first.interval.of;
  return items.every(({ text = "" }) => own(TRUTHS, text)) ? "boolean" : "text";
}

/** Undefined for a value that the column cannot compare. A time must have been cut down to its date. */
export function probeOf({ kind, items }: Column, value: Json): Probe | undefined {
  if (value === null) return items.some(({ isNull }) => isNull) ? {} : undefined;
  if (typeof value === "object") return undefined;
  const text = folded(String(value));
  if (kind === "date") return isDate(text) ? { rank: dayOf(text) } : undefined;
  if (kind === "boolean") return own(TRUTHS, text) ? { text: own(TRUTHS, text) } : undefined;
  if (kind !== "number") return typeof value === "number" ? { text, rank: value } : { text };
  if (typeof value === "number" || /^-?\d{1,15}(\.\d+)?$/.test(text)) return { rank: Number(text) };
  // In a column of codes such as 1042 or 100-200, any other text is just another code.
  const hasCodes = items.every((item) => item.isNull || item.text !== undefined);
  return hasCodes && items.some((item) => item.text === text || isPoint(item)) && typeof value === "string"
    ? { text }
    : undefined;
}

function isPoint({ interval }: Item): boolean {
  return interval !== undefined && interval.low === interval.high;
}

export function wantedBy({ kind }: Column): string {
  return WANTED[kind];
}

export function holdsFor({ kind, cells }: Column, rule: number, { text, rank }: Probe): boolean {
  const cell = cells[rule];
  if (!cell) return true;
  const isNull = text === undefined && rank === undefined;
  const matches = (item: Item): boolean => {
    if (isNull || item.isNull) return isNull && item.isNull === true;
    if (rank !== undefined && item.interval) return contains(item.interval, rank);
    return text !== undefined && (kind === "boolean" ? own(TRUTHS, item.text ?? "") : item.text) === text;
  };
  return cell.items.some(matches) !== cell.isNegated;
}
