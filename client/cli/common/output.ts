import { remark, say } from "../../../infra/system/terminal.ts";
import type { Failure } from "../../../workflows/contract/errors.ts";
import type { Json } from "../../../workflows/contract/json.ts";
import { asLine } from "../../../workflows/contract/text.ts";

export { harmless, remark, say } from "../../../infra/system/terminal.ts";

export interface Printing {
  json?: boolean;
}

export function print({ json }: Printing, data: unknown, text: () => string): void {
  say(json ? JSON.stringify(data, null, 2) : text());
}

/** A page's text, with the way to the next page if there is one. */
export function withNext(text: string, next: string | null): string {
  return next === null ? text : `${text}\nMore: --after ${next}`;
}

export function printError({ code, message }: Failure, json: boolean): void {
  if (json) say(JSON.stringify({ ok: false, code, message }));
  remark(`${code}:${message.includes("\n") ? "\n" : " "}${message}`);
}

/** A value as one line of at most `chars` characters. It is empty for no value. */
export function brief(value: Json | undefined, chars: number = 140): string {
  return asLine(value ?? "", chars);
}

/** Wide East Asian characters take two columns. */
function widthOf(text: string): number {
  return (
    [...text].length +
    (text.match(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\u3000-\u303f\uff01-\uff60]/gu)?.length ?? 0)
  );
}

export function table(head: string[], rows: (string | number | null)[][], empty: string): string {
  if (rows.length === 0) return empty;
  const cells = [head, ...rows.map((row) => row.map((cell) => String(cell ?? "")))];
  const widths = head.map((_, column) => Math.max(...cells.map((row) => widthOf(row[column] ?? ""))));
  return cells
    .map((row) =>
      row
        .map((cell, column) => cell + " ".repeat((widths[column] ?? 0) - widthOf(cell)))
        .join("  ")
        .trimEnd(),
    )
    .join("\n");
}
