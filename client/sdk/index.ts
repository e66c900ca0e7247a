export type { Answer, Command, CommandName } from "../../workflows/contract/commands.ts";
export type { Receipt } from "../../workflows/contract/deliveries.ts";
export { type ErrorCode, hasCode, StepwellError } from "../../workflows/contract/errors.ts";
export type { EventData, EventType, PublicEvent as InstanceEvent } from "../../workflows/contract/events.ts";
export type { FileRef } from "../../workflows/contract/files.ts";
export type {
  Layers,
  Result,
  Status,
  StatusName,
  Task,
  TaskKind,
  Usage,
  Warning,
} from "../../workflows/contract/instance.ts";
export type { Json, JsonObject } from "../../workflows/contract/json.ts";
export type {
  EntryFilter,
  Feedback,
  Imported,
  KnowledgeChange,
  KnowledgeDetail,
  KnowledgeEntry,
  Review,
  Statement,
} from "../../workflows/contract/knowledge-entries.ts";
export type {
  Deployment,
  InstanceRow,
  ModelCallRow,
  Page,
  ProcessRow,
  TaskRow,
} from "../../workflows/contract/records.ts";
export type { TreeRow } from "../../workflows/contract/tree.ts";
export { type Delivery, deliver } from "./deliver.ts";
export { Documents } from "./documents.ts";
export { PayloadCipher } from "./encryption.ts";
export { InstanceHandle } from "./instance.ts";
export { Knowledge } from "./knowledge.ts";
export { Learning } from "./learning.ts";
export type { LiveText } from "./live-text.ts";
export {
  defineProcess,
  type Process,
  type ProcessInput,
  type ProcessRef,
  type ProcessResult,
} from "./process/define.ts";
export { Records, type Token } from "./records.ts";
export { type ConnectOptions, type StartOptions, Stepwell } from "./stepwell.ts";
