import type { Runner, ToolPolicy } from "./policy.ts";

/**
 * A place that tools come from. To add a kind, write a file in `activities/tools/sources/` and list it in `table.ts`
 * there. Scopes, confirmation, argument checks, retries and results then work as for any other tool.
 */
export interface ToolSource<Tool extends ToolPolicy = ToolPolicy> {
  /** Where its tools' calls run. */
  runner: Runner;
  /** The names of its tools, if they are known without asking anybody. */
  names?: string[];
  /** For a source that has to ask. Its tools are named `GROUP_TOOL`, and `GROUP` alone stands for all of them. */
  group?: string;
  /** Its tools, or at least the one with this name if it has one. Throws `UNAVAILABLE`. */
  load(name: string): Promise<readonly Tool[]>;
  close?(): Promise<void>;
}

/** A source of tools that are already at hand. */
export function listSource<Tool extends ToolPolicy>(runner: Runner, tools: readonly Tool[]): ToolSource<Tool> {
  return { runner, names: tools.map(({ name }) => name), load: async () => tools };
}
