/**
 * The values of a column are read together, so that it has one type: 12345 beside 01234 is text, and 03/04/2024 beside
 * 25/12/2024 is in April. What the column leaves open is not guessed. It stays as it is, and a note names the flag.
 */
import type { Json } from "../../../workflows/contract/json.ts";
import { brief, isYesOrNo, valueIn } from "./cells.ts";
import { DATE_ORDERS, DECIMAL_MARKS, type ImportOptions } from "./import-options.ts";
import { dateIn, hasShortYear, isDate, isFigure, numberIn } from "./spellings.ts";

export interface Cell {
  at: string;
  text: string;
}

type Reading = (text: string) => Json | undefined;

/** A kind of value that countries spell in different ways. */
interface Kind {
  looksLike(text: string): boolean;
  /** One for each convention. */
  readings: Reading[];
  /** The reading that a flag has chosen. */
  chosen: Reading | undefined;
  needsFlag?(text: string): boolean;
  flags: string;
}

function kindsFor({ decimal, dates }: ImportOptions): Kind[] {
  return [
    {
      looksLike: isFigure,
      readings: DECIMAL_MARKS.map((mark) => (text) => numberIn(text, mark)),
      // Under a decimal comma, 19.99 is no number.
      chosen: decimal && ((text) => numberIn(text, decimal) ?? (isFigure(text) ? text : undefined)),
      flags: "--decimal point or --decimal comma",
    },
    {
      looksLike: isDate,
      readings: DATE_ORDERS.map((order) => (text) => dateIn(text, order)),
      chosen: dates && ((text) => dateIn(text, dates)),
      needsFlag: hasShortYear,
      flags: "--dates dmy or --dates mdy",
    },
  ];
}

/** Gives the function that reads each of `cells`, and adds to `notes` what its reader should know. */
export function columnReader(cells: Cell[], options: ImportOptions, notes: Set<string>): (text: string) => Json {
  if (options.text) return (text) => text;
  if (cells.every(({ text }) => isYesOrNo(text))) return (text) => text.toLowerCase() === "true";
  const [asNumber, asDate] = kindsFor(options).map((kind) => {
    const alike = cells.filter(({ text }) => kind.looksLike(text));
    const reading =
      kind.chosen ??
      (alike.length === cells.length ? sharedReading(alike, kind, notes) : noteDoubt(alike, kind, notes));
    if (!kind.chosen) noteRespelling(alike, (text) => reading?.(text) ?? valueIn(text), notes);
    return reading;
  });
  noteStrayText(cells, notes);
  return (text) => asNumber?.(text) ?? asDate?.(text) ?? valueIn(text);
}

/** For a column that has nothing but this kind. Without a reading, each cell is read by itself. */
function sharedReading(cells: Cell[], kind: Kind, notes: Set<string>): Reading | undefined {
  const fitting = kind.readings.filter((read) => cells.every(({ text }) => read(text) !== undefined));
  const isOpen = ({ text }: Cell): boolean =>
    kind.needsFlag?.(text) || new Set(fitting.map((read) => read(text))).size > 1;
  if (fitting.length > 0 && !cells.some(isOpen)) return fitting[0];
  const firstText = cells.find(({ text }) => typeof valueIn(text) === "string");
  if (firstText && cells.some(({ text }) => typeof valueIn(text) === "number")) {
    const { at, text } = firstText;
    notes.add(`${at}: ${text} is not plainly a number, so its whole column is text. For numbers, give ${kind.flags}`);
    return (cell) => cell;
  }
  return noteDoubt(cells, kind, notes);
}

/** Names the first cell that another convention would read otherwise, such as 1.234, 19,99 or 03/04/2024. */
function noteDoubt(cells: Cell[], kind: Kind, notes: Set<string>): undefined {
  for (const { at, text } of cells) {
    const value = valueIn(text);
    const others = new Set(kind.readings.map((read) => read(text) ?? value).filter((other) => other !== value));
    if (others.size === 0) continue;
    const read = typeof value === "string" ? "is kept as text" : "is read with a decimal point";
    notes.add(`${at}: ${text} ${read}. If it means ${[...others].join(" or ")}, give ${kind.flags}`);
    return;
  }
}

/** Names the first cell such as n/a or #DIV/0! in a column that is mostly figures. */
function noteStrayText(cells: Cell[], notes: Set<string>): void {
  const others = cells.filter(({ text }) => !isFigure(text));
  const stray = others.length * 2 < cells.length && others.find(({ text }) => /^[^"[{]/.test(text) && !isYesOrNo(text));
  if (stray) notes.add(`${stray.at}: ${brief(stray.text)} is no number, unlike most of its column`);
}

/** Names the first cell that is stored in another spelling, since 3.10 could be a version and 1,2 a list. */
function noteRespelling(cells: Cell[], read: Reading, notes: Set<string>): void {
  const cell = cells.find(({ text }) => String(read(text)) !== text);
  if (cell) notes.add(`${cell.at}: ${cell.text} is read as ${read(cell.text)}. To keep values as written, give --text`);
}
