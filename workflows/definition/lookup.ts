/** Finding things in a definition. Kept apart from `schema.ts`, so that the workflow does not build the schemas. */
import type { z } from "zod";
import type { NodeFormat } from "./common/node-format.ts";
import type { ToolHolder } from "./common/tools-and-checks.ts";
import { FORMATS } from "./nodes/formats.ts";
import type { Definition, Node } from "./schema.ts";

export function startOf(definition: Definition): string {
  return definition.start ?? Object.keys(definition.nodes)[0] ?? "";
}

/** For an id that the checker has found to exist. */
export function nodeOf(definition: Definition, id: string): Node {
  const node = definition.nodes[id];
  if (!node) throw new Error(`${definition.name} has no node "${id}"`);
  return node;
}

/** The variables that it declares, and those that a `set` names. */
export function variablesOf({ vars = {}, nodes, on = {} }: Definition): string[] {
  const setters = [...Object.values(nodes), ...Object.values(on)];
  return [...new Set([...Object.keys(vars), ...setters.flatMap(({ set = {} }) => Object.keys(set))])];
}

type AnyFormat = NodeFormat<() => z.ZodType<Node>>;

/** The format of a node's type. Give its functions only that node. */
export function formatOf({
  type,
}: Node): Omit<AnyFormat, "schema" | "templates" | "shows"> & { templates: string[]; shows?: string[] } {
  return FORMATS[type];
}

/** The parts of a node that list tools for a model. */
export function toolHoldersOf(node: Node): ToolHolder[] {
  return formatOf(node).toolHolders?.(node) ?? [];
}
