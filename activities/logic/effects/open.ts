/** What happens before an instance's first step. */

import { offload, type ValueStore } from "../../../workflows/context/values.ts";
import { StepwellError } from "../../../workflows/contract/errors.ts";
import { isDeeperThan, type Json, jsonBytes } from "../../../workflows/contract/json.ts";
import type { Limits } from "../../../workflows/contract/limits.ts";
import { type Problem, problemsText } from "../../../workflows/contract/problems.ts";
import { admitted } from "../../../workflows/definition/json-schema.ts";
import type { Definition } from "../../../workflows/definition/schema.ts";
import { withoutEmptiedDefaults } from "./emptied.ts";
import { keyOf } from "./key.ts";

/** The input with its schema's defaults. Throws `INVALID_INPUT` or `TOO_LARGE`. */
export function checkInput(definition: Definition, given: Json | undefined, limits: Limits): Json {
  const input = given ?? {};
  if (isDeeperThan(input, limits.nestingLevels))
    throw new StepwellError("TOO_LARGE", `The input is nested deeper than ${limits.nestingLevels} levels.`);
  if (jsonBytes(input) > limits.inputBytes)
    throw new StepwellError("TOO_LARGE", `The input has more than ${limits.inputBytes} bytes.`);
  const schema = definition.input ?? {};
  const { value, problems } = withoutEmptiedDefaults(schema, admitted(schema, input));
  requireFit(definition, problems);
  return value;
}

export function requireFit({ name }: Definition, problems: Problem[]): void {
  if (problems.length === 0) return;
  const placed = problems.map(({ path, message }) => ({ path: ["input", ...path], message }));
  throw new StepwellError("INVALID_INPUT", `The input does not fit "${name}": ${problemsText(placed, "input")}`);
}

/** The input as the instance will hold it, and the key that it gives. */
export async function acceptInput(
  definition: Definition,
  start: { input?: Json | undefined; startedBy: string | null },
  limits: Limits,
  store: ValueStore,
): Promise<{ input: Json; key: string | undefined }> {
  const input = checkInput(definition, start.input, limits);
  const key = keyOf(definition, input, start.startedBy);
  return { input: await offload(input, store, limits.inlineValueBytes), key };
}
