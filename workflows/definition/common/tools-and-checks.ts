/** `tools` and `check`, which an agent and a conversation's room both have, and which can be written in several ways. */
import type { Checks, ToolEntry } from "./keys.ts";

export type ToolHolder = { tools?: (string | ToolEntry)[] | undefined };

export function toolEntriesOf({ tools = [] }: ToolHolder): ToolEntry[] {
  return tools.map((entry) => (typeof entry === "string" ? { name: entry } : entry));
}

export function checksOf({ check = [] }: { check?: Checks }): { that: string; message?: string | undefined }[] {
  return [check].flat().map((one) => (typeof one === "string" ? { that: one } : one));
}
