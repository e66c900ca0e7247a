import type { Configuration } from "../../../infra/config/configuration.ts";
import type { Tool } from "../../../infra/config/tool.ts";
import { Toolbox } from "../../logic/tools/toolbox.ts";
import { configuredSources } from "./configured.ts";
import { foreignSources } from "./foreign.ts";
import { mcpSources } from "./mcp.ts";
import { openApiSources } from "./openapi.ts";

/** Every kind of source that a configuration can name. An agent's turn adds the processes that it may call. */
const KINDS = [configuredSources, foreignSources, openApiSources, mcpSources];

/** Its tools can be run, and are not only policies. */
export type WorkerToolbox = Toolbox<Tool<unknown>>;

export function toolboxOf(configuration: Configuration): WorkerToolbox {
  const sources = KINDS.flatMap((sourcesOf) => sourcesOf(configuration));
  return new Toolbox(sources, configuration.packs);
}
