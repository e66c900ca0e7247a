/** The package's entry: the SDK, and the functions that add types to a configuration. */

export { htmlOf } from "../activities/logic/documents/html.ts";
export { markdownOf, piecesOf, plainText } from "../activities/logic/documents/markdown.ts";
export { sentencesOf, termsOf } from "../activities/logic/documents/wording.ts";
export {
  type Draft,
  defineGate,
  type ExportFile,
  type Format,
  type Gate,
  type GateContext,
  type Verdict,
} from "../infra/config/documents.ts";
export type { Script } from "../infra/config/model.ts";
export { type Config, defineConfig, type HookEvent } from "../infra/config/schema.ts";
export {
  defineTool,
  type KnowledgeReading,
  type Tool,
  type ToolContext,
  type ToolKnowledge,
} from "../infra/config/tool.ts";
export { decodeText } from "../workflows/contract/decode.ts";
export type {
  Block,
  BlockChange,
  Creation,
  Difference,
  DocumentAccess,
  DocumentContent,
  DocumentReading,
  DocumentRow,
  Edit,
  Export,
  Finding,
  Merge,
  Patch,
  Release,
  Report,
  Rewrite,
  Rollback,
  Selection,
  Severity,
  Source,
  Version,
  VersionRef,
} from "../workflows/contract/documents.ts";
export type { KnowledgeEntry, Statement } from "../workflows/contract/knowledge-entries.ts";
export type { Directory, Profile } from "../workflows/contract/people.ts";
export type { DefinitionSource } from "../workflows/definition/schema.ts";
export * from "./sdk/index.ts";
