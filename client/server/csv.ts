/** Lists as CSV files that a spreadsheet opens without running or changing anything in them. */

import type { Paging } from "../../activities/sql/paging.ts";
import { StepwellError } from "../../workflows/contract/errors.ts";
import { type Json, own } from "../../workflows/contract/json.ts";
import type { InstanceRow, Page, TaskRow } from "../../workflows/contract/records.ts";
import { asText } from "../../workflows/contract/text.ts";

const MOST_ROWS = 100_000;
const PAGE = 5000;

/** A short decimal is an amount, and means the same as a number. */
const AMOUNT = /^-?(0|[1-9]\d{0,10})(\.\d{1,4})?$/;
const ISO_DATE = /^\d{4}-\d\d-\d\d($|T)/;
/** A spreadsheet would make a number or a date of `007`, `1E5`, `3/4`, `MAR-1` or a card number. */
const CONVERTED =
  /^\s*([\d\s.,:/%()$€£¥-]*\d[\d\s.,:/%()$€£¥-]*|[\d.]+e[+-]?\d+|(jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec)[ /-]?\d{1,4})$/i;
/** Where lists are separated by semicolons, a spreadsheet also begins a cell after one of those, or after a line break. */
const FORMULA = /(^|[;\t\r\n])(?=[ "]*[=+\-@＝＋－＠])/g;

type Cell = Json | undefined;

function cellOf(value: Cell): string {
  if (value === undefined || value === null) return "";
  if (typeof value === "number" || typeof value === "boolean") return String(value);
  let text = asText(value);
  if (!AMOUNT.test(text)) {
    const isConverted = text.length <= 64 && CONVERTED.test(text) && !ISO_DATE.test(text);
    text = isConverted ? `'${text}` : text.replace(/^(?=\s+[=+\-@])/, "'").replace(FORMULA, "$1'");
  }
  return `"${text.replaceAll('"', '""')}"`;
}

/** RFC 4180. Excel needs the byte order mark to read it as UTF-8. */
export function csvOf(rows: Cell[][]): string {
  return `\ufeff${rows.map((row) => `${row.map(cellOf).join(",")}\r\n`).join("")}`;
}

export function instanceTable(rows: InstanceRow[]): Cell[][] {
  const columns = ["id", "key", "title", "process", "version", "status", "startedBy", "startedAt", "closedAt"] as const;
  const fields = [...new Set(rows.flatMap(({ index = {} }) => Object.keys(index)))];
  return [
    [...columns, "nodes", ...fields.map((name) => `index.${name}`)],
    ...rows.map((row) => [
      ...columns.map((column) => row[column]),
      row.nodes.join(", "),
      ...fields.map((name) => own(row.index, name)),
    ]),
  ];
}

export function taskTable(rows: TaskRow[]): Cell[][] {
  const columns = ["instance", "key", "title", "process", "id", "kind", "node", "openedAt", "closedAt"] as const;
  const answer = ["decision", "by", "comment", "data"] as const;
  return [
    [...columns, "task", "state", "assignees", ...answer],
    ...rows.map((row) => [
      ...columns.map((column) => row[column]),
      ...[row.details.title, row.state ?? "open", row.assignees.join(", ")],
      ...answer.map((field) => row.reply?.[field]),
    ]),
  ];
}

/** Without a `limit`, the whole list. One that is too long is refused, since a file cannot say that rows are missing. */
export async function csvResponse<Item>(
  name: string,
  { after, limit }: Partial<Paging>,
  read: (paging: Paging) => Promise<Page<Item>>,
  tableOf: (items: Item[]) => Cell[][],
): Promise<Response> {
  let page = await read({ after, limit: limit ?? PAGE });
  const items = [...page.items];
  while (limit === undefined && page.next !== null) {
    if (items.length >= MOST_ROWS)
      throw new StepwellError("TOO_LARGE", `A CSV file may have ${MOST_ROWS} rows. Narrow the list with a filter.`);
    page = await read({ after: Number(page.next), limit: PAGE });
    items.push(...page.items);
  }
  return new Response(csvOf(tableOf(items)), {
    headers: { "content-type": "text/csv; charset=utf-8", "content-disposition": `attachment; filename="${name}.csv"` },
  });
}
