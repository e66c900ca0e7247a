/** What the readers of all formats share: the rows of a file, and what is wrong with them. */
import { messageOf, StepwellError } from "../../../workflows/contract/errors.ts";
import { isEqual, type Json, type JsonObject, own } from "../../../workflows/contract/json.ts";
import { type Statement, statementSchema } from "../../../workflows/contract/knowledge-entries.ts";
import { parseWith, problemsText } from "../../../workflows/contract/problems.ts";
import { nameIn } from "./cells.ts";
import { columnReader } from "./column-values.ts";
import { Columns, type Field, tidy } from "./columns.ts";
import type { ImportOptions } from "./import-options.ts";

const SHOWN_PROBLEMS = 20;

export type Defaults = Omit<Statement, "key" | "value">;

/** A row whose value is still text, or what is wrong with it. */
export type TextRow = { at: string; fields: JsonObject; text: string | undefined } | { at: string; problem: string };

/** Some rows are bad, while the file as a whole can be read. */
export class BadRowsError extends StepwellError {
  readonly bad: number;
  readonly good: number;

  constructor(problems: string[], good: number) {
    const more = problems.length - SHOWN_PROBLEMS;
    super(
      "INVALID_INPUT",
      [...problems.slice(0, SHOWN_PROBLEMS), ...(more > 0 ? [`and ${more} more`] : [])].join("\n"),
    );
    this.bad = problems.length;
    this.good = good;
  }
}

/** Runs `read`, and takes what it throws for a fault of the whole file, which no leaving out of rows can mend. */
export function essential<T>(at: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw new StepwellError("INVALID_INPUT", `${at}: ${messageOf(error)}`);
  }
}

export class Sheet {
  readonly options: ImportOptions;
  readonly columns: Columns;
  /** What the file has besides rows. */
  readonly skipped = new Set<string>();
  /** How values were read that could be read in another way. */
  readonly notes = new Set<string>();
  /** One for each bad row. */
  readonly problems: string[] = [];
  /** For what a row leaves out. */
  defaults: JsonObject;
  readonly #rows = new Map<string, { at: string; statement: Statement }>();

  constructor(defaults: Defaults, options: ImportOptions) {
    this.defaults = JSON.parse(JSON.stringify(defaults));
    this.options = options;
    this.columns = new Columns(options);
  }

  refuse(at: string, problem: string): void {
    this.problems.push(`${at}: ${problem}`);
  }

  /** Runs `read`, and takes what it throws for a problem of that row. */
  attempt(at: string, read: () => void): void {
    try {
      read();
    } catch (error) {
      this.refuse(at, messageOf(error));
    }
  }

  fieldsOf(names: readonly string[]): (Field | undefined)[] {
    const fields = this.columns.fieldsOf(names);
    for (const [at, name] of names.entries()) {
      if (!fields[at] && tidy(name) !== "") this.skipped.add(`the column "${name}"`);
    }
    return fields;
  }

  /** A table's rows under its header. Empty rows and repeats of the header are passed over. */
  addTable(at: string, header: string[], rows: { at: string; cells: string[] }[]): void {
    const fields = essential(at, () => this.fieldsOf(header));
    const width = header.findLastIndex((name) => name.trim() !== "") + 1;
    const textRows = rows.flatMap(({ at, cells: given }): TextRow[] => {
      const cells = given.map((cell) => cell.trim());
      if (cells.every((cell) => cell === "") || header.every((name, column) => name.trim() === (cells[column] ?? "")))
        return [];
      if (cells.slice(width).some(Boolean))
        return [
          { at, problem: "there are more cells than the header has. Quote or escape a cell that holds the separator" },
        ];
      const filled = fields.flatMap((field, column) => (field && cells[column] ? [[field, cells[column]]] : []));
      const { value, ...others }: Record<string, string> = Object.fromEntries(filled);
      const names = Object.entries(others).map(([field, cell]) => [field, nameIn(cell)]);
      return [{ at, fields: Object.fromEntries(names), text: value }];
    });
    this.addRows(textRows);
  }

  /** Rows whose values make up one column. */
  addRows(rows: TextRow[]): void {
    const cells = rows.flatMap((row) =>
      "text" in row && row.text !== undefined ? { at: row.at, text: row.text } : [],
    );
    const read = columnReader(cells, this.options, this.notes);
    for (const row of rows) {
      if ("problem" in row) this.refuse(row.at, row.problem);
      else {
        const { at, fields, text } = row;
        this.attempt(at, () => this.add(at, text === undefined ? fields : { ...fields, value: read(text) }));
      }
    }
  }

  add(at: string, given: JsonObject): void {
    const { scope, process, node, ...others } = this.defaults;
    const stated = typeof given.scope === "string" ? tidy(given.scope) : given.scope;
    const meant = stated ?? (given.node === undefined ? scope : "activity");
    const fields: Record<string, Json | undefined> = {
      ...others,
      ...(stated !== "global" && { process }),
      ...((stated ?? "activity") === "activity" && { node }),
      ...given,
      scope: meant,
    };
    if (typeof fields.visibility === "string") fields.visibility = tidy(fields.visibility);
    if (typeof fields.confidence === "string") fields.confidence = confidenceIn(fields.confidence);
    if (typeof fields.keyed === "string")
      fields.keyed = own({ true: true, false: false }, tidy(fields.keyed)) ?? fields.keyed;
    if (typeof fields.key === "number") fields.key = String(fields.key);
    const parsed = parseWith(statementSchema, fields);
    if ("problems" in parsed) this.refuse(at, problemsText(parsed.problems, "the row"));
    else this.#keep(at, parsed.value);
  }

  /** Throws `BadRowsError`, unless bad rows may be left out and a good one remains. */
  statements(): Statement[] {
    const good = [...this.#rows.values()].map(({ statement }) => statement);
    if (this.problems.length === 0 || (this.options.skipBadRows && good.length > 0)) return good;
    throw new BadRowsError(this.problems, good.length);
  }

  #keep(at: string, statement: Statement): void {
    const name = JSON.stringify([statement.key, statement.process, statement.node]);
    const earlier = this.#rows.get(name);
    if (earlier && !isEqual(earlier.statement.value, statement.value))
      this.refuse(at, `"${statement.key}" has another value at ${earlier.at}`);
    else this.#rows.set(name, { at, statement });
  }
}

/** 0.9, 0,9 or 90%. Anything else is left for the schema to refuse. */
function confidenceIn(text: string): number | string {
  const number = Number(tidy(text).replace(",", ".").replace(/\s*%$/, "e-2"));
  return Number.isFinite(number) ? number : text;
}
