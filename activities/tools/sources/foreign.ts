import type { Configuration } from "../../../infra/config/configuration.ts";
import type { Tool } from "../../../infra/config/tool.ts";
import { listSource, type ToolSource } from "../../logic/tools/source.ts";

/** The configuration's tools that name a Temporal activity of somebody else's worker. */
export function foreignSources({ tools }: Configuration): ToolSource<Tool<unknown>>[] {
  const foreign = tools.filter(({ activity }) => activity);
  return [listSource("foreign", foreign)];
}
