/** The keys of an `agent` node that can be written in more than one way, each in one form. */
import type { NodeOf } from "./schema.ts";
import { expressionsIn } from "./template.ts";

type Agent = NodeOf<"agent">;

export type ToolEntry = Exclude<NonNullable<Agent["tools"]>[number], string>;

export function toolEntriesOf({ tools = [] }: Pick<Agent, "tools">): ToolEntry[] {
  return tools.map((entry) => (typeof entry === "string" ? { name: entry } : entry));
}

export function checksOf({ check = [] }: Pick<Agent, "check">): { that: string; message?: string | undefined }[] {
  return [check].flat().map((one) => (typeof one === "string" ? { that: one } : one));
}

/** An entry of `attach` is a template, or a bare path. */
export function attachTemplates(attach: Agent["attach"] = []): string[] {
  return [attach].flat().map((entry) => (entry.includes("{{") ? entry : `{{ ${entry} }}`));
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
