/** What the checker finds in a decision table. */
import { isObject, type JsonObject, own } from "../../contract/json.ts";
import { likelySpelling, suggest } from "../../contract/text.ts";
import type { NodeChecker, Report } from "../common/node-format.ts";
import { folded } from "./cells.ts";
import { type Column, columnOf } from "./columns.ts";
import { coverageOf } from "./coverage.ts";
import { outputNamesOf, type Rules } from "./rules.ts";

const MOST_OF_A_KIND = 10;

export function checkTable(table: Rules, checker: NodeChecker): void {
  let faults = 0;
  const report: Report = (path, message) => {
    if (++faults <= MOST_OF_A_KIND) checker.report(path, message);
  };
  const columns = Object.keys(table.inputs).map((name) =>
    columnOf(name, table.rules, ({ rule, column, message }) =>
      report(["rules", rule, column], `(rule ${rule + 1}): ${message}`),
    ),
  );
  const schemas = Object.values(table.inputs).map(checker.schemaOf);
  checkNames(table, report);
  for (const [at, column] of columns.entries()) checkValues(column, schemas[at], report);
  if (faults > 0) return;

  const { hit = "unique", otherwise, rules } = table;
  const { overlaps, gaps, shadowed } = coverageOf(columns, schemas, rules.length);
  for (const {
    rules: [first, second],
    example,
  } of hit === "unique" ? overlaps.slice(0, MOST_OF_A_KIND) : [])
    checker.report(
      ["rules", second],
      `overlaps: rules ${first + 1} and ${second + 1} both hold when ${example}. Narrow one, or write hit: first`,
    );
  for (const rule of hit === "first" ? shadowed.slice(0, MOST_OF_A_KIND) : [])
    checker.report(["rules", rule], `is never reached: wherever rule ${rule + 1} holds, an earlier one does`);
  for (const example of hit !== "collect" && otherwise === undefined ? gaps.slice(0, MOST_OF_A_KIND) : [])
    checker.report(["rules"], `have a gap: none holds when ${example}. Add a rule, or say what happens otherwise`);
}

/** Any key that is not an input is an output, so a misspelt condition would silently stop being one. */
function checkNames(table: Rules, report: Report): void {
  const { inputs, rules, otherwise, hit } = table;
  const [names, outputs] = [Object.keys(inputs), outputNamesOf(table)];
  for (const name of names)
    if (!rules.some((rule) => Object.hasOwn(rule, name)))
      report(["inputs", name], `is in no rule.${suggest(name, outputs)}`);
  if (outputs.length === 0) report(["rules"], "give nothing: add a column that is not among the inputs");
  for (const [at, rule] of rules.entries()) {
    const unset = names.filter((name) => !Object.hasOwn(rule, name));
    for (const output of outputs.filter((name) => Object.hasOwn(rule, name))) {
      const likely = !rules.every((other) => Object.hasOwn(other, output)) && likelySpelling(output, unset);
      if (likely) report(["rules", at, output], `is not an input. Did you mean "${likely}"?`);
      else if (/^\s*[<>≤≥]=?\s*-?\d[\d.,-]*\s*$/.test(String(own(rule, output))))
        report(
          ["rules", at, output],
          `(rule ${at + 1}) looks like a condition, but "${output}" is not among the inputs`,
        );
    }
  }
  if (otherwise !== undefined && hit === "collect")
    report(["otherwise"], "does not go with hit: collect, which gives an empty list");
  for (const name of isObject(otherwise) ? Object.keys(otherwise) : [])
    if (!outputs.includes(name)) report(["otherwise", name], `is not an output of the rules.${suggest(name, outputs)}`);
}

function checkValues({ name, cells, kind }: Column, schema: JsonObject | undefined, report: Report): void {
  const allowed = Array.isArray(schema?.enum) ? schema.enum.map((value) => folded(String(value))) : undefined;
  const isNumeric = schema?.type === "number" || schema?.type === "integer";
  for (const [rule, cell] of cells.entries())
    for (const { text, interval } of cell?.items ?? []) {
      if (text === undefined) continue;
      const path = ["rules", rule, name];
      if (isNumeric && interval?.of !== "number")
        report(path, `(rule ${rule + 1}): "${text}" is not a number, and the input is one`);
      else if (kind === "text" && allowed?.includes(text) === false)
        report(path, `(rule ${rule + 1}): the input can never be "${text}".${suggest(text, allowed)}`);
    }
}
