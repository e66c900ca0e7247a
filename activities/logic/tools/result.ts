/** What a tool returns, as JSON that says the same. */
import { StepwellError } from "../../../workflows/contract/errors.ts";
import { inexactNumbers } from "../../../workflows/contract/exact-numbers.ts";
import type { Json } from "../../../workflows/contract/json.ts";
import { problemsText } from "../../../workflows/contract/problems.ts";

/** A bigint becomes text, whatever its size, so that a field keeps one type. */
export function resultJson(returned: unknown): string {
  return JSON.stringify(returned, (_key, value) => (typeof value === "bigint" ? String(value) : value)) ?? "null";
}

export function requireExact(result: Json): void {
  const problems = inexactNumbers(result, ["result"]);
  if (problems.length > 0) throw new StepwellError("INVALID_OUTPUT", problemsText(problems, "result"));
}
