import { isObject, type Json, type JsonObject, mapValues, own, toJson } from "../../../workflows/contract/json.ts";
import type { Definition } from "../../../workflows/definition/schema.ts";

/** As much of a JSON Schema as it takes to label and format values. Its descriptions may be orders to a model. */
export function labelsIn(schema: Json | undefined): JsonObject {
  if (!isObject(schema)) return {};
  const { type, title, format, properties, items } = schema;
  return {
    ...toJson({ type, title, format }),
    ...(isObject(properties) && { properties: mapValues(properties, labelsIn) }),
    ...(items !== undefined && { items: labelsIn(items) }),
  };
}

/** By node, the labels for the outputs that the task at `id` shows. */
export function labelsShownAt({ nodes }: Definition, id: string | null): JsonObject {
  const node = own(nodes, id ?? "");
  const shown = (node?.type === "human" && node.show) || [];
  const cited = Object.entries(nodes).filter(([name]) => shown.some((path) => `${path}.`.startsWith(`nodes.${name}.`)));
  return Object.fromEntries(
    cited.map(([name, one]) => [name, { form: labelsIn(toJson(one).form), output: labelsIn(toJson(one).output) }]),
  );
}
