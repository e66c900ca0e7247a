import type { Problem } from "../../workflows/contract/problems.ts";
import { suggest } from "../../workflows/contract/text.ts";
import { BUILT_IN_TOOLS } from "./built-in-tools.ts";
import type { Api } from "./openapi.ts";

interface Named {
  tools?: { name: string }[] | undefined;
  packs?: Record<string, string[]> | undefined;
  mcp?: Record<string, unknown> | undefined;
}

const ENGINE_TOOLS = ["recall", "searchTools", "loadTools"];

/** Tools, packs, APIs and MCP servers share one set of names, and a pack's members must be in it. */
export function toolProblems({ tools = [], packs = {}, mcp = {} }: Named, apis: Record<string, Api>): Problem[] {
  const servers = Object.keys(mcp);
  const ofApis = Object.entries(apis).flatMap(([api, { operations }]) =>
    [api, ...operations.map(({ policy }) => policy.name)].map((name) => ({ name, path: ["openapi", api] })),
  );
  const named = [
    ...tools.map(({ name }, at) => ({ name, path: ["tools", at, "name"] })),
    ...servers.map((name) => ({ name, path: ["mcp", name] })),
    ...ofApis,
    ...Object.keys(packs).map((name) => ({ name, path: ["packs", name] })),
  ];
  const clashes = named.flatMap(({ name, path }, at) => {
    if (ENGINE_TOOLS.includes(name)) return { path, message: `"${name}" is the name of a built-in tool` };
    return named.findIndex((other) => other.name === name) < at ? { path, message: `"${name}" is used twice` } : [];
  });
  const members = [...[...tools, ...BUILT_IN_TOOLS, ...ofApis].map(({ name }) => name), ...servers];
  const strangers = Object.entries(packs).flatMap(([pack, names]) =>
    names.flatMap((name, at) => {
      const isKnown = members.includes(name) || servers.some((server) => name.startsWith(`${server}_`));
      return isKnown ? [] : { path: ["packs", pack, at], message: `"${name}" is not a tool.${suggest(name, members)}` };
    }),
  );
  return [...clashes, ...strangers];
}
