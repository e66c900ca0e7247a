import type { Definition } from "../definition/schema.ts";
import { handOff } from "./hand-off.ts";
import { panel } from "./panel.ts";
import { planExecuteVerify } from "./plan-execute-verify.ts";
import { specialist, supervisor } from "./supervisor.ts";
import { taskTree } from "./task-tree.ts";

const ALL = [planExecuteVerify, supervisor, specialist, handOff, panel, taskTree] as const;

export type PatternName = (typeof ALL)[number]["name"];
export type PatternNodeId<Name extends PatternName> = keyof Extract<(typeof ALL)[number], { name: Name }>["nodes"] &
  string;

/** The built-in processes, by name. A deployed process with the same name goes first. */
export const PATTERNS: Record<string, Definition> = Object.fromEntries(ALL.map((pattern) => [pattern.name, pattern]));
