import type { Configuration } from "../../../infra/config/configuration.ts";
import type { Tool } from "../../../infra/config/tool.ts";
import { listSource, type ToolSource } from "../../logic/tools/source.ts";

/** The configuration's tools that have a `run` function, and the built-in ones. */
export function configuredSources({ tools }: Configuration): ToolSource<Tool<unknown>>[] {
  const own = tools.filter(({ activity }) => !activity);
  const [local, others] = [own.filter((tool) => tool.local), own.filter((tool) => !tool.local)];
  return [listSource("worker", others), listSource("local", local)];
}
