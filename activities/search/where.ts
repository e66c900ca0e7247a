/** Conditions on `index` fields, as in `amount >= 5000, region = north`. */
import { StepwellError } from "../../workflows/contract/errors.ts";
import { MOST_INDEX_FIELDS } from "../../workflows/contract/listing.ts";
import { excerpt } from "../../workflows/contract/text.ts";
import type { Conditions } from "../sql/conditions.ts";
import { comparable } from "./index-values.ts";

const OPERATORS = ["<=", ">=", "!=", "==", "=", "<", ">"] as const;
const MOST_CHARS = 1000;
const QUOTED = `"(?<double>(?:[^"]|"")*)"|'(?<single>(?:[^']|'')*)'`;
const SEPARATOR = String.raw`\s*,|\s*&&|\s+and\s|\s*$`;
const COMPARISON = new RegExp(
  String.raw`\s*(?<name>[^\s<>=!,"']+)\s*(?<operator>${OPERATORS.join("|")})\s*` +
    String.raw`(?:${QUOTED}|(?<bare>[^\s<>=!,"'][^<>=,]*?))(?:${SEPARATOR})`,
  "iuy",
);

export interface Comparison {
  name: string;
  operator: Exclude<(typeof OPERATORS)[number], "==">;
  value: string | null;
}

/** Throws `INVALID_INPUT`. */
export function parseWhere(text: string): Comparison[] {
  const refusal = (why: string): StepwellError => new StepwellError("INVALID_INPUT", `where ${why}`);
  if (text.length > MOST_CHARS) throw refusal(`may have ${MOST_CHARS} characters at most.`);
  const comparisons: Comparison[] = [];
  for (let at = 0; text.slice(at).trim() !== ""; at = COMPARISON.lastIndex) {
    COMPARISON.lastIndex = at;
    const { name, operator: written, double, single, bare } = COMPARISON.exec(text)?.groups ?? {};
    if (name === undefined) {
      throw refusal(
        `cannot be read at "${excerpt(text.slice(at).trim(), 40)}". It must read like: amount >= 5000, region = "north, east"`,
      );
    }
    const operator = (written === "==" ? "=" : written) as Comparison["operator"];
    const value =
      bare === "null" ? null : (bare ?? double?.replaceAll('""', '"') ?? single?.replaceAll("''", "'") ?? "");
    if (value === null && operator !== "=" && operator !== "!=") throw refusal("can compare null only with = and !=.");
    comparisons.push({ name, operator, value });
  }
  if (comparisons.length > 2 * MOST_INDEX_FIELDS)
    throw refusal(`may have ${2 * MOST_INDEX_FIELDS} conditions at most.`);
  return comparisons;
}

/** SQL over a row of `index_values`. With `isNegated`, the comparison holds for an instance that has no such row. */
export function matchOf(sql: Conditions, { name, operator, value }: Comparison): { match: string; isNegated: boolean } {
  const field = `name = ${sql.bind(name)}`;
  if (value === null) return { match: field, isNegated: operator === "=" };
  const { text, amount } = comparable(value);
  if (amount === null) return { match: `${field} and text ${operator} ${sql.bind(text)}`, isNegated: false };
  const number = `${sql.bind(amount)}::numeric`;
  const test = operator === "!=" ? `amount is distinct from ${number}` : `amount ${operator} ${number}`;
  return { match: `${field} and ${test}`, isNegated: false };
}
