/** How an agent and the person who reviews it belong together. */
import { isObject, type JsonObject, own } from "../contract/json.ts";
import { citedIn } from "./expressions/template.ts";
import type { Definition, NodeOf } from "./schema.ts";

/** The `human` node that reviews this one, if any does. */
export function reviewerOf({ nodes }: Definition, id: string): { id: string; node: NodeOf<"human"> } | undefined {
  for (const [reviewer, node] of Object.entries(nodes))
    if (node.type === "human" && node.reviews === id) return { id: reviewer, node };
  return undefined;
}

/** The `output` of the agent that this node reviews, which a correction has to fit. */
export function reviewedOutput({ nodes }: Definition, id: string): JsonObject | undefined {
  const review = own(nodes, id);
  const agent = review?.type === "human" && review.reviews !== undefined ? own(nodes, review.reviews) : undefined;
  return agent?.type === "agent" ? agent.output : undefined;
}

export function fieldsOf(schema: JsonObject | undefined): string[] {
  return isObject(schema?.properties) ? Object.keys(schema.properties) : [];
}

export function requiredOf(schema: JsonObject | undefined): string[] {
  return Array.isArray(schema?.required) ? schema.required.map(String) : [];
}

/** The entries of a node's `set` that are made from its output. They are worked out again when that is corrected. */
export function setFromOutput({ nodes }: Definition, id: string): JsonObject {
  const readsOutput = ([root, name]: string[]): boolean => root === "output" || (root === "nodes" && name === id);
  const entries = Object.entries(own(nodes, id)?.set ?? {});
  return Object.fromEntries(entries.filter(([, template]) => citedIn(template).some(readsOutput)));
}
