/** Apart from `schema.ts`, so that the workflow does not build the schemas in every instance. */
import type { Definition, Node } from "./schema.ts";

export function startOf(definition: Definition): string {
  return definition.start ?? Object.keys(definition.nodes)[0] ?? "";
}

/** For an id that the checker has vouched for. */
export function nodeOf(definition: Definition, id: string): Node {
  const node = definition.nodes[id];
  if (!node) throw new Error(`${definition.name} has no node "${id}"`);
  return node;
}
