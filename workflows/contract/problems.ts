import type { z } from "zod";
import { isObject, type Json } from "./json.ts";
import { asText, suggest } from "./text.ts";

export type Path = (string | number)[];

/** One thing wrong with a value, at a path inside it. */
export interface Problem {
  path: Path;
  message: string;
}

type Issue = z.core.$ZodIssue;

/**
 * Parses `value`, and words each of zod's issues for a person. An unknown key comes with a likely spelling
 * from among the keys that the schema has at that place.
 */
export function parseWith<T>(schema: z.ZodType<T>, value: unknown): { value: T } | { problems: Problem[] } {
  const result = schema.safeParse(value, {
    reportInput: true,
    error: (issue) => {
      const shape = issue.inst && "shape" in issue.inst ? issue.inst.shape : undefined;
      return issue.code === "unrecognized_keys" && isObject(shape) ? Object.keys(shape).join(" ") : undefined;
    },
  });
  return result.success ? { value: result.data } : { problems: result.error.issues.flatMap((one) => explain(one, [])) };
}

function explain(issue: Issue, parent: Path): Problem[] {
  const path = [...parent, ...issue.path.map((key) => (typeof key === "number" ? key : String(key)))];
  if (issue.code === "unrecognized_keys") {
    const known = issue.message.split(" ");
    return issue.keys.map((key) => ({ path: [...path, key], message: `is not a known key.${suggest(key, known)}` }));
  }
  if (issue.code === "invalid_key") return issue.issues.map(({ message }) => ({ path, message }));
  if (issue.code === "invalid_union") {
    const [meant] = issue.errors.filter(hasRightType).sort((a, b) => a.length - b.length);
    if (meant) return meant.flatMap((inner) => explain(inner, path));
  }
  return [{ path, message: wording(issue) }];
}

/** Of a union's options, only one of the value's own type can be the one that was meant. */
function hasRightType(issues: Issue[]): boolean {
  return !issues.some(
    (issue) =>
      issue.path.length === 0 &&
      (issue.code === "invalid_type" || (issue.code === "invalid_union" && !issue.errors.some(hasRightType))),
  );
}

function wording(issue: Issue): string {
  if (issue.input === undefined && issue.path.length > 0) return "is required";
  if (issue.code === "invalid_value") {
    const allowed = issue.values.map(String);
    return `cannot be ${JSON.stringify(issue.input)}.${suggest(asText((issue.input ?? null) as Json), allowed)}`;
  }
  if (issue.code === "invalid_type" && !issue.message.startsWith("must")) {
    const expected = { record: "object", array: "list", int: "whole number" }[String(issue.expected)] ?? issue.expected;
    return `must be ${/^[aeiou]/.test(expected) ? "an" : "a"} ${expected}`;
  }
  return issue.message;
}

export function pathText(path: Path): string {
  return path.map((key, at) => (typeof key === "number" ? `[${key}]` : at === 0 ? key : `.${key}`)).join("");
}

/** All problems in one line. `whole` names the value itself, for a problem that has no path. */
export function problemsText(problems: readonly Problem[], whole: string): string {
  const shown = problems.slice(0, 10).map(({ path, message }) => `${pathText(path) || whole} ${message}`);
  return shown.join("; ") + (problems.length > 10 ? `; and ${problems.length - 10} more` : "");
}
