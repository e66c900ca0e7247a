/** The package's entry: the SDK, and the functions that add types to a configuration. */
import type { DefinitionSource } from "../workflows/definition/schema.ts";

export type { Script } from "../infra/config/model.ts";
export { type Config, defineConfig, type HookEvent } from "../infra/config/schema.ts";
export { defineTool, type Tool, type ToolContext } from "../infra/config/tool.ts";
export type { Directory, Profile } from "../workflows/contract/people.ts";
export * from "./sdk/index.ts";
export type { DefinitionSource };

/** Only adds types. */
export function defineProcess(definition: DefinitionSource): DefinitionSource {
  return definition;
}
