/** What the readers of all formats share: the rows of a file, and what is wrong with them. */
import { messageOf, StepwellError } from "../../../workflows/contract/errors.ts";
import { isEqual, type Json, type JsonObject, own } from "../../../workflows/contract/json.ts";
import { type Statement, statementSchema } from "../../../workflows/contract/knowledge-entries.ts";
import { parseWith, problemsText } from "../../../workflows/contract/problems.ts";
import { likelySpelling } from "../../../workflows/contract/text.ts";
import { nameIn, valueIn } from "./cells.ts";

export const FIELDS = ["key", "value", "scope", "process", "node", "confidence", "visibility", "keyed"] as const;
type Field = (typeof FIELDS)[number];

const ALIASES: Record<string, Field> = { question: "key", answer: "value", term: "key", definition: "value" };
/** What `list --json` prints besides, and `note`, which is no misspelling of `node`. */
const NEVER_MEANT = /^(id|status|uses|mark|rival|replaces|notes?|score|code|mode|name|type)$/;
const SHOWN_PROBLEMS = 20;

export type Defaults = Omit<Statement, "key" | "value">;

const tidy = (name: string): string =>
  name
    .normalize("NFKC")
    .replace(/\p{Cf}/gu, "")
    .trim()
    .toLowerCase();

function fieldNamed(name: string): Field | undefined {
  return FIELDS.find((field) => field === tidy(name)) ?? own(ALIASES, tidy(name));
}

export function isHeader(cells: readonly string[]): boolean {
  const fields = cells.map(fieldNamed);
  return fields.includes("key") && fields.includes("value");
}

export class Sheet {
  /** What the file has that is not imported. */
  readonly skipped = new Set<string>();
  /** For what a row leaves out. */
  defaults: JsonObject;
  readonly #problems: string[] = [];
  readonly #rows = new Map<string, { at: string; statement: Statement }>();

  constructor(defaults: Defaults) {
    this.defaults = JSON.parse(JSON.stringify(defaults));
  }

  refuse(at: string, problem: string): void {
    this.#problems.push(`${at}: ${problem}`);
  }

  /** Runs `read`, and takes what it throws for a problem of that row. */
  attempt<T>(at: string, read: () => T): T | undefined {
    try {
      return read();
    } catch (error) {
      this.refuse(at, messageOf(error));
      return undefined;
    }
  }

  /** The field for each name. A near miss is refused: an entry that lost its `process` would hold everywhere. */
  fieldsOf(names: readonly string[]): (Field | undefined)[] {
    const fields = names.map(fieldNamed);
    for (const [at, name] of names.entries()) {
      const field = fields[at];
      if (field && fields.indexOf(field) < at) throw new Error(`there are two columns for the ${field}`);
      if (field || tidy(name) === "") continue;
      const meant = NEVER_MEANT.test(tidy(name)) ? undefined : likelySpelling(name, FIELDS);
      if (meant && !fields.includes(meant as Field)) throw new Error(`"${name}" is unknown. Did you mean "${meant}"?`);
      this.skipped.add(`the column "${name}"`);
    }
    return fields;
  }

  /** A table's rows under its header. Empty rows and repeats of the header are passed over. */
  addTable(at: string, header: string[], rows: { at: string; cells: string[] }[]): void {
    const fields = this.attempt(at, () => this.fieldsOf(header));
    if (!fields) return;
    const width = header.findLastIndex((name) => name.trim() !== "") + 1;
    for (const row of rows) {
      const cells = row.cells.map((cell) => cell.trim());
      if (cells.every((cell) => cell === "") || header.every((name, column) => name.trim() === (cells[column] ?? "")))
        continue;
      this.attempt(row.at, () => {
        if (cells.slice(width).some(Boolean))
          throw new Error("there are more cells than the header has. Quote or escape a cell that holds the separator");
        const given = fields.flatMap((field, column): [string, Json][] => {
          const cell = cells[column];
          return field && cell ? [[field, field === "value" ? valueIn(cell) : nameIn(cell)]] : [];
        });
        this.add(row.at, Object.fromEntries(given));
      });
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

  /** Throws `INVALID_INPUT` with every bad row. */
  statements(): Statement[] {
    if (this.#problems.length === 0) return [...this.#rows.values()].map(({ statement }) => statement);
    const more = this.#problems.length - SHOWN_PROBLEMS;
    const lines = [...this.#problems.slice(0, SHOWN_PROBLEMS), ...(more > 0 ? [`and ${more} more`] : [])];
    throw new StepwellError("INVALID_INPUT", lines.join("\n"));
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
