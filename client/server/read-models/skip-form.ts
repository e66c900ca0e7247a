/** What to ask an admin for who skips a step. Otherwise a later step may fail on a missing field. */
import { isObject, type JsonObject, own, valueAt } from "../../../workflows/contract/json.ts";
import { optionalFields, readsOf } from "../../../workflows/definition/output-reads.ts";
import type { Definition } from "../../../workflows/definition/schema.ts";
import type { TaskView } from "./shapes.ts";

/** An object with these paths as its fields. Those named in `tested` are optional. */
function formFor(paths: string[][], tested: string[]): JsonObject {
  const keys = [...new Set(paths.flatMap(([key]) => key ?? []))];
  if (keys.length === 0 || keys.some((key) => /^\d+$/.test(key))) return {};
  const inside = (key: string): string[][] => paths.filter(([first]) => first === key).map((path) => path.slice(1));
  return {
    type: "object",
    required: keys.filter((key) => !tested.includes(key)),
    properties: Object.fromEntries(keys.map((key) => [key, formFor(inside(key), tested)])),
  };
}

/** Undefined where a skip takes no value. The form has `x-optional` if nothing depends on its being filled in. */
export function skipFormOf(
  definition: Definition,
  { kind, node: id, decisions, details }: Pick<TaskView, "kind" | "node" | "decisions" | "details">,
): JsonObject | undefined {
  const node = own(definition.nodes, id ?? "");
  const isAboutUndoing = "result" in details;
  if (kind !== "incident" || !decisions.includes("skip") || id === null || !node || isAboutUndoing) return undefined;
  // Without a result, the engine does not take a call of unknown outcome for done.
  const isInDoubt = details.code === "OUTCOME_UNKNOWN";
  const stated = valueAt(details, ["forms", "skip"]);
  // Then the value is the result of a tool that the model called, and only the model reads it.
  if (node.type === "agent" && isInDoubt) return {};
  const reads = readsOf(definition, id);
  const optional: JsonObject = reads.length === 0 && !isInDoubt ? { "x-optional": true } : {};
  if (isObject(stated)) {
    const { "x-optional": mayBeEmpty, ...form } = stated;
    return { ...form, ...(mayBeEmpty && optional) };
  }
  const isList = "forEach" in node && node.forEach !== undefined;
  if (node.type === "agent" && (!isList || "index" in details)) return { type: "string", ...optional };
  if (node.type === "wait" && reads.length === 0) return undefined;
  return { ...(isList ? {} : formFor(reads, optionalFields(definition))), ...optional };
}
