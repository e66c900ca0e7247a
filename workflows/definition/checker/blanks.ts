import type { Path, Problem } from "../../contract/problems.ts";
import { hintOf, isBlank } from "../common/blank.ts";
import type { Definition } from "../schema.ts";

/** Adds a problem for each blank, in place of whatever else was found wrong with that value. */
export function withBlanks(definition: Definition, problems: Problem[]): Problem[] {
  const blanks = blanksIn(definition, []);
  const places = new Set(blanks.map(({ path }) => JSON.stringify(path)));
  return [...blanks, ...problems.filter(({ path }) => !places.has(JSON.stringify(path)))];
}

function blanksIn(value: unknown, path: Path): Problem[] {
  if (typeof value === "string") {
    return isBlank(value) ? [{ path, message: `is a blank to fill in: ${hintOf(value)}` }] : [];
  }
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) =>
    blanksIn(inner, [...path, Array.isArray(value) ? Number(key) : key]),
  );
}
