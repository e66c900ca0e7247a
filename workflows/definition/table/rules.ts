/** The rules of a decision table, and which of them hold. */
import { misconfigured, StepwellError } from "../../contract/errors.ts";
import { type Json, type JsonObject, mapValues, own } from "../../contract/json.ts";
import { excerpt, listed } from "../../contract/text.ts";
import { type Column, columnOf, holdsFor, probeOf, wantedBy } from "./columns.ts";

/** A rule is one row: a cell under the name of an input is a condition, and any other is an output. */
export interface Rules {
  inputs: JsonObject;
  rules: JsonObject[];
  hit?: "unique" | "first" | "collect" | undefined;
  otherwise?: JsonObject | "fail" | undefined;
}

const parsed = new WeakMap<Rules, Column[]>();

/** For a table that has been checked. */
export function columnsOf(table: Rules): Column[] {
  const columns = parsed.get(table) ?? Object.keys(table.inputs).map((name) => columnOf(name, table.rules, () => {}));
  parsed.set(table, columns);
  return columns;
}

export function outputNamesOf({ inputs, rules }: Rules): string[] {
  return [...new Set(rules.flatMap(Object.keys))].filter((name) => !Object.hasOwn(inputs, name));
}

/** Every output is there, as null if the row leaves it out. */
export function outputsOf(table: Rules, rows: JsonObject[]): JsonObject[] {
  const names = outputNamesOf(table);
  return rows.map((row) => Object.fromEntries(names.map((name) => [name, own(row, name) ?? null])));
}

/** The indexes of the rules that decide. It is empty only where the table says what happens then. */
export function rulesThatHold(table: Rules, inputs: JsonObject): number[] {
  const { hit = "unique", otherwise } = table;
  const probed = columnsOf(table).map((column) => ({
    column,
    probe: probeOf(column, own(inputs, column.name) ?? null),
  }));
  const holding: number[] = [];
  for (const rule of table.rules.keys()) {
    if (probed.some(({ column, probe }) => probe && !holdsFor(column, rule, probe))) continue;
    // An input that cannot be compared matters only to a rule that it would decide.
    const unfit = probed.find(({ column, probe }) => !probe && column.cells[rule])?.column;
    if (unfit) {
      const message = `The table needs ${wantedBy(unfit)} for ${unfit.name}, and got ${shown(own(inputs, unfit.name))}.`;
      throw new StepwellError("EXPRESSION_FAILED", message);
    }
    holding.push(rule);
    if (hit === "first") break;
  }
  const when = (): string =>
    Object.values(mapValues(inputs, (value, name) => `${name} is ${shown(value)}`)).join(" and ");
  if (hit === "unique" && holding.length > 1)
    throw misconfigured(
      "RULES_OVERLAP",
      `Rules ${listed(holding.map((rule) => String(rule + 1)))} all hold when ${when()}.`,
    );
  if (holding.length > 0 || hit === "collect" || typeof otherwise === "object") return holding;
  const message = `No rule holds when ${when()}.`;
  throw otherwise === "fail" ? new StepwellError("NO_RULE", message) : misconfigured("NO_RULE", message);
}

function shown(value: Json | undefined): string {
  return excerpt(JSON.stringify(value ?? null), 60);
}
