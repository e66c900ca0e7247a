/** What to ask an admin for who skips a step. The engine takes any value, and a later step then fails on a missing field. */
import { isObject, type JsonObject, own, valueAt } from "../../../workflows/contract/json.ts";
import { handlerSites } from "../../../workflows/definition/handlers.ts";
import type { Definition } from "../../../workflows/definition/schema.ts";
import { citedBy, sitesOf } from "../../../workflows/definition/sites.ts";
import type { TaskView } from "./shapes.ts";

/** The paths inside a node's output that expressions read. An empty one stands for all of it. */
function readsOf(definition: Definition, id: string): string[][] {
  const within = (cites: string[][], ...start: string[]): string[][] =>
    cites.filter((path) => start.every((key, at) => path[at] === key)).map((path) => path.slice(start.length));
  // Titles only name something, so they never stop any work. One from release 0.1.0 may not even parse.
  const sitesAt = Object.entries(definition.nodes).map(
    ([name, node]) => [name, sitesOf(node).filter(({ path }) => path[0] !== "title")] as const,
  );
  const everywhere = [...sitesAt.flatMap(([, sites]) => sites), ...handlerSites(definition)];
  const ownSites = sitesAt.flatMap(([name, sites]) => (name === id ? sites : []));
  return [...within(citedBy(everywhere), "nodes", id), ...within(citedBy(ownSites), "output")];
}

/** An object with these paths as its fields. `source` is the definition's text, in which `has(…)` marks a field as optional. */
function formFor(paths: string[][], source: string): JsonObject {
  const keys = [...new Set(paths.flatMap(([key]) => key ?? []))];
  if (keys.length === 0 || keys.some((key) => /^\d+$/.test(key))) return {};
  const inside = (key: string): string[][] => paths.filter(([first]) => first === key).map((path) => path.slice(1));
  const tested = [...source.matchAll(/has\([^()]*\.([^().]+)\)|\.\?([\p{L}\p{N}_]+)/gu)].map(([, a, b]) => a ?? b);
  return {
    type: "object",
    required: keys.filter((key) => !tested.includes(key)),
    properties: Object.fromEntries(keys.map((key) => [key, formFor(inside(key), source)])),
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
  return { ...(isList ? {} : formFor(reads, JSON.stringify(definition))), ...optional };
}
