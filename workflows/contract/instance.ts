import { z } from "zod";
import { idSchema, signatureSchema } from "./commands.ts";
import { type Json, type JsonObject, jsonSchema } from "./json.ts";
import type { Listing } from "./listing.ts";

export const DEFAULT_TENANT = "default";

/** A name, or `name@version`. */
export const PROCESS_FORM = /^[^@\p{Cc}\p{Cs}]{1,200}(@[1-9]\d{0,8})?$/u;

/** The workflow's argument. */
export const startSchema = z.strictObject({
  process: z.string().regex(PROCESS_FORM, 'must read like "purchase" or "purchase@3"'),
  input: jsonSchema.optional(),
  actor: idSchema.optional(),
  /** The system that acts for the actor. */
  via: idSchema.optional(),
  tenant: idSchema.optional(),
  signature: signatureSchema.optional(),
  /** The id of an ended instance. The new one then only compensates the writes that this one has left standing. */
  compensates: z.string().min(1).max(1000).optional(),
});
export type Start = z.infer<typeof startSchema>;

export const OPEN_STATUSES = ["queued", "running", "interrupted", "paused"] as const;
export const CLOSED_STATUSES = ["completed", "completed_with_warnings", "cancelled", "failed", "terminated"] as const;
export type StatusName = (typeof OPEN_STATUSES)[number] | (typeof CLOSED_STATUSES)[number];

export function isClosed(status: StatusName): boolean {
  return (CLOSED_STATUSES as readonly string[]).includes(status);
}

export interface Usage {
  calls: number;
  inputTokens: number;
  /** Those of the input tokens that the provider had cached. */
  cachedTokens: number;
  outputTokens: number;
  cost: number;
}

export const NO_USAGE: Usage = { calls: 0, inputTokens: 0, cachedTokens: 0, outputTokens: 0, cost: 0 };

export function addUsage(a: Usage, b: Usage): Usage {
  return {
    calls: a.calls + b.calls,
    inputTokens: a.inputTokens + b.inputTokens,
    cachedTokens: a.cachedTokens + b.cachedTokens,
    outputTokens: a.outputTokens + b.outputTokens,
    cost: Math.round((a.cost + b.cost) * 1e9) / 1e9,
  };
}

/** How many of a `forEach`'s items stand where. A blocked one waits for a person, or has failed under `collect`. */
export type Progress = { pending: number; running: number; completed: number; blocked: number };

export type Warning = { code: string; message: string; node?: string };

/** The workflow's result. */
export interface Result<Value = Json> {
  status: "completed" | "completed_with_warnings";
  result: Value;
  warnings: Warning[];
  usage: Usage;
}

export const TASK_KINDS = ["human", "tool", "incident", "conflict", "budget"] as const;
export type TaskKind = (typeof TASK_KINDS)[number];

/** Something that waits for a person. */
export interface Task {
  id: string;
  kind: TaskKind;
  /** Null for an incident that concerns the whole instance. */
  node: string | null;
  assignees: string[];
  decisions: string[];
  details: JsonObject;
}

/** The answer to the `status` query. */
export interface Status extends Listing {
  status: StatusName;
  process: string;
  /** Null until the definition has been loaded. */
  version: number | null;
  active: { node: string; visit: number; branch: string }[];
  /** Its own, and some of its descendants'. */
  tasks: Task[];
  /** Present when descendants have more tasks than are listed. */
  taskTotal?: number;
  /** Of each `forEach` under way, by node. */
  progress?: Record<string, Progress>;
  backTargets: { node: string; visit: number }[];
  usage: Usage;
  warnings: Warning[];
  /** Why a failed instance failed. */
  error?: { code: string; message: string };
  /** Present while records cannot be stored. */
  sync?: { error: string; waitingEvents: number };
}

/** The answer to the `context` query. */
export interface Layers {
  SYSTEM: string;
  PROCESS: { input: Json; vars: JsonObject };
  KNOWLEDGE: JsonObject[];
  HISTORY: JsonObject[];
  WORKING: JsonObject;
  EPHEMERAL: JsonObject;
}
