import { DOCUMENT_PACK, DOCUMENT_TOOLS } from "./document-tools.ts";
import { FILE_TOOLS } from "./file-tools.ts";
import type { Tool } from "./tool.ts";

export const BUILT_IN_TOOLS: Tool<unknown>[] = [...FILE_TOOLS, ...DOCUMENT_TOOLS];
const BUILT_IN_PACKS = { files: FILE_TOOLS, documents: DOCUMENT_PACK };

/** A name that the author has used is the author's. Their tools stay their own objects, so a method keeps its `this`. */
export function withBuiltIns(
  tools: Tool<unknown>[],
  { packs = {}, mcp = {} }: { packs?: Record<string, string[]> | undefined; mcp?: object | undefined },
): { tools: Tool<unknown>[]; packs: Record<string, string[]> } {
  const taken = new Set([...tools.map(({ name }) => name), ...Object.keys(mcp)]);
  const builtIn = Object.entries(BUILT_IN_PACKS)
    .filter(([name]) => !taken.has(name))
    .map(([name, members]) => [name, members.map((member) => member.name)]);
  return {
    tools: [...tools, ...BUILT_IN_TOOLS.filter(({ name }) => !taken.has(name))],
    packs: { ...Object.fromEntries(builtIn), ...packs },
  };
}
