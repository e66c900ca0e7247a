/** The keys of an `agent` node that can be written in more than one way, each in one form. */

import { asTemplate, expressionsIn } from "../expressions/template.ts";
import type { Node, NodeOf } from "../schema.ts";

type Agent = NodeOf<"agent">;

export type ToolEntry = Exclude<NonNullable<Agent["tools"]>[number], string>;

export function toolEntriesOf({ tools = [] }: Pick<Agent, "tools">): ToolEntry[] {
  return tools.map((entry) => (typeof entry === "string" ? { name: entry } : entry));
}

/** The parts of a node that list tools for a model. */
export function toolHoldersOf(node: Node): Pick<Agent, "tools">[] {
  if (node.type === "conversation") return Object.values(node.rooms);
  return node.type === "agent" ? [node] : [];
}

export function checksOf({ check = [] }: Pick<Agent, "check">): { that: string; message?: string | undefined }[] {
  return [check].flat().map((one) => (typeof one === "string" ? { that: one } : one));
}

/** An entry of `attach` is a template, or a bare path. */
export function attachTemplates(attach: Agent["attach"] = []): string[] {
  return [attach].flat().map(asTemplate);
}

/** Every expression that a model worker evaluates for this node. */
export function workerExpressions(node: Partial<Agent>): string[] {
  const entries = toolEntriesOf(node);
  return [
    ...expressionsIn([node.prompt ?? "", ...attachTemplates(node.attach), ...entries.map(({ bind }) => bind ?? {})]),
    ...(node.reads ?? []),
    ...checksOf(node).map(({ that }) => that),
    ...entries.flatMap(({ when }) => when ?? []),
  ];
}
