import { StepwellError } from "../../../workflows/contract/errors.ts";
import { isObject, type Json } from "../../../workflows/contract/json.ts";
import type { Definition } from "../../../workflows/definition/schema.ts";
import { inTurn } from "../simulator/simulate.ts";

/** Gives a node's next scripted value. `{ $error: message, code? }` is a call that has failed for good. */
export function scriptOf(
  values: Record<string, Json[]> | undefined,
  standardCode: string,
): (node: string, process?: string) => Json {
  const next = inTurn(values ?? {});
  const failure = (code: string, message: string): Error =>
    Object.assign(new StepwellError(code, message), { nonRetryable: true });
  return (node, process) => {
    const value = next(Object.hasOwn(values ?? {}, `${process}/${node}`) ? `${process}/${node}` : node);
    if (value === undefined) throw failure("NOT_SCRIPTED", `The scenario scripts nothing for "${node}".`);
    if (!isObject(value) || typeof value.$error !== "string") return value;
    throw failure(typeof value.code === "string" ? value.code : standardCode, value.$error);
  };
}

/** A `tool` node's results go by its id, and those of a model's calls by the tool's name. */
export function resultKey(definition: Definition, node: string, tool: string): string {
  return definition.nodes[node]?.type === "tool" ? node : tool;
}
