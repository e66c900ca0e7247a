import { z } from "zod";
import type { DocumentAccess, DocumentPaging, Version } from "../../workflows/contract/documents.ts";
import type { FileRef } from "../../workflows/contract/files.ts";
import { isObject, type Json, type JsonObject } from "../../workflows/contract/json.ts";
import type { EntryFilter, Imported, KnowledgeEntry, Statement } from "../../workflows/contract/knowledge-entries.ts";
import type { Page } from "../../workflows/contract/records.ts";
import { callable, duration } from "./forms.ts";

/** The working files that a visit sees. They flow along the process, and a send-back restores them. */
export interface WorkingFiles {
  list(): Promise<{ name: string; file: FileRef }[]>;
  /** By name, or by a reference to an upload or to a working file of this instance's tree. */
  read(file: string | FileRef): Promise<Uint8Array>;
  write(name: string, content: string | Uint8Array, mediaType?: string): Promise<FileRef>;
}

/** A tenant's knowledge, private entries included. A process adds to it with `learn`. */
export interface KnowledgeReading {
  /** The newest first. */
  list(filter?: EntryFilter & DocumentPaging): Promise<Page<KnowledgeEntry>>;
}

/**
 * A tool changes knowledge in the name of the instance's starter, who must be an admin where there is sign-in. The change
 * holds at once, and no send-back takes it back.
 */
export interface ToolKnowledge extends KnowledgeReading {
  import(entries: Statement[]): Promise<Imported>;
  delete(id: string): Promise<void>;
}

/** The documents that the instance's starter may see. A repeated attempt at a call repeats none of its writes. */
export interface ToolDocuments extends DocumentAccess {
  /** For `compensate`: takes back a write, or throws `VERSION_CONFLICT` if somebody has written since. */
  undo(written: Pick<Version, "document" | "version" | "hash" | "unchanged">): Promise<void>;
}

export interface ToolContext {
  /** The same for every attempt at this call, and new in each round. Hand it to the system that you call. */
  idempotencyKey: string;
  /** Aborts on a timeout, a cancellation, or the end of a worker's grace time. */
  signal: AbortSignal;
  instanceId: string;
  tenant: string;
  node: string;
  files: WorkingFiles;
  documents: ToolDocuments;
  knowledge: ToolKnowledge;
  /** If `run` then succeeds, the instance will end as `completed_with_warnings`. */
  warn(code: string, message: string): void;
}

const activitySchema = z.strictObject({ type: z.string().min(1), taskQueue: z.string().min(1) });
/** A Temporal activity of another worker, in any language. */
export type Activity = z.infer<typeof activitySchema>;

export interface Tool<Args = Json, Result = unknown> {
  name: string;
  description?: string;
  input?: z.ZodType<Args> | JsonObject;
  /** Default: `write`. */
  risk?: "read" | "write" | "external";
  scopes?: string[];
  /** A person approves each call first: the admins, or `assignees`. */
  confirm?: boolean;
  assignees?: string[];
  /** Running it twice with one idempotency key does no harm, so it may be retried. */
  idempotent?: boolean;
  timeout?: string;
  /** For a quick `read` tool: it runs on the workflow worker, as a local activity. */
  local?: boolean;
  /** Arguments that a model may never choose: an agent that lists the tool must `bind` them. */
  mustBind?: string[];
  run?(args: Args, context: ToolContext): Result | Promise<Result>;
  /** In the place of `run`. It gets `{ args, idempotencyKey }`. */
  activity?: Activity;
  /** Undoes a call when work is sent back past it. "none": it is harmless to leave done. */
  compensate?: "none" | Compensation<Args, Result> | Activity;
}

/** The keys that say how a tool may be used, for a configured tool and an MCP server alike. */
export const policyKeys = {
  risk: z.enum(["read", "write", "external"]).optional(),
  scopes: z.array(z.string().min(1)).optional(),
  confirm: z.boolean().optional(),
  assignees: z.array(z.string().min(1)).min(1).optional(),
  idempotent: z.boolean().optional(),
  timeout: duration.optional(),
};

export const toolSchema = z
  .strictObject({
    name: z.string().regex(/^[\p{L}\p{N}_.-]{1,64}$/u, "must have 1 to 64 letters, digits, _, . or -"),
    description: z.string().optional(),
    input: z.custom((value) => isObject(value), "must be a zod schema or JSON Schema").optional(),
    ...policyKeys,
    local: z.boolean().optional(),
    mustBind: z.array(z.string().min(1)).optional(),
    run: callable().optional(),
    activity: activitySchema.optional(),
    compensate: z
      .custom(
        (value) => value === "none" || typeof value === "function" || activitySchema.safeParse(value).success,
        'must be a function, "none" or { type, taskQueue }',
      )
      .optional(),
  })
  .refine(({ run, activity }) => (run === undefined) !== (activity === undefined), "needs either run or activity")
  .refine(({ local, risk, run }) => !local || (risk === "read" && run), {
    path: ["local"],
    message: 'needs risk: "read" and a run function, because Temporal may repeat a local activity',
  });

/** Taken from a method, so that a tool with narrow types still fits in a list of tools. */
type Compensation<Args, Result> = { undo(args: Args, result: Result, context: ToolContext): unknown }["undo"];

/** Only adds types. */
export function defineTool<Args = JsonObject, Result = unknown>(tool: Tool<Args, Result>): Tool<Args, Result> {
  return tool;
}
