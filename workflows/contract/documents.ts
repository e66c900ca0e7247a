/** Documents, their versions, and what gates say of them. */
import { z } from "zod";
import { jsonObjectSchema } from "./json.ts";
import type { Page } from "./records.ts";

export const BLOCK_TYPES = [
  "heading",
  "paragraph",
  "list",
  "blockquote",
  "code",
  "table",
  "html",
  "hr",
  "def",
  "frontMatter",
] as const;

/** `rollback` is somebody's choice. `undo` is a send-back taking back a write. */
const VERSION_KINDS = ["create", "write", "patch", "rollback", "undo"] as const;

/** A gate's finding either stops a release, or goes with it as a warning. */
export const SEVERITIES = ["block", "warn"] as const;
export type Severity = (typeof SEVERITIES)[number];

export const documentName = z
  .string()
  .regex(/^[\p{L}\p{N}][\p{L}\p{M}\p{N}_.-]{0,127}$/u, "must have 1 to 128 letters, digits, _, . or -");
const number = z.int().min(1).max(2_000_000_000);
const editors = z.array(z.string().min(1).max(200)).max(100);
const blockId = z.string().max(20);

const blockSchema = z.object({ id: z.string(), type: z.enum(BLOCK_TYPES), markdown: z.string() });
export type Block = z.infer<typeof blockSchema>;

/** Something that the text was written from. */
const sourceSchema = z.strictObject({ id: z.string().min(1).max(200), text: z.string() });
export type Source = z.infer<typeof sourceSchema>;

export const refSchema = z.object({ version: number, hash: z.string().regex(/^[0-9a-f]{64}$/, "must be a SHA-256") });
export type VersionRef = z.infer<typeof refSchema>;

const noted = {
  /** Default: those of the base. */
  sources: z.array(sourceSchema).max(1000).optional(),
  comment: z.string().max(1000).optional(),
};

export const creationSchema = z.strictObject({
  id: documentName.optional(),
  folder: documentName.nullish(),
  editors: editors.optional(),
  markdown: z.string(),
  ...noted,
});
export type Creation = z.infer<typeof creationSchema>;

export const rewriteSchema = z.strictObject({ base: refSchema, markdown: z.string(), ...noted });
export type Rewrite = z.infer<typeof rewriteSchema>;

const editSchema = z.strictObject({
  op: z.enum(["replace", "insertBefore", "insertAfter", "delete"]),
  block: blockId.describe("The id of a block."),
  markdown: z.string().optional().describe("The new text, of one block or several. Leave it out to delete."),
});
export type Edit = z.infer<typeof editSchema>;

export const selectionSchema = z.union([z.literal("all"), z.array(blockId)], 'must be "all" or a list of block ids');
export type Selection = z.infer<typeof selectionSchema>;

export const patchSchema = z.strictObject({
  base: refSchema,
  selection: selectionSchema.optional(),
  edits: z.array(editSchema).min(1, "must not be empty").max(1000),
  ...noted,
});
export type Patch = z.infer<typeof patchSchema>;

export const rollbackSchema = z.strictObject({ base: refSchema, to: number, comment: noted.comment });
export type Rollback = z.infer<typeof rollbackSchema>;

export const sharingSchema = z.strictObject({ editors });

export const versionSchema = z.object({
  document: z.string(),
  version: z.int(),
  /** The SHA-256 of its Markdown. */
  hash: z.string(),
  parent: z.int().nullable(),
  kind: z.enum(VERSION_KINDS),
  /** The version whose content a `rollback` or an `undo` brought back. */
  restores: z.int().nullable(),
  /** Who wrote it, or who started the instance that did. */
  author: z.string().nullable(),
  /** Null for a person's own write, and once the instance has been erased. */
  instance: z.string().nullable(),
  comment: z.string().nullable(),
  released: z.boolean(),
  createdAt: z.string(),
  /** Only in the answer to a write that would have changed nothing. It made no version, and this is the latest. */
  unchanged: z.literal(true).optional(),
});
export type Version = z.infer<typeof versionSchema>;

export const documentSchema = z.object({
  id: z.string(),
  /** The first heading of its latest version. */
  title: z.string(),
  folder: z.string().nullable(),
  owner: z.string().nullable(),
  editors: z.array(z.string()),
  latest: z.int(),
  updatedAt: z.string(),
});
export type DocumentRow = z.infer<typeof documentSchema>;

/** A document at one version. */
export const contentSchema = documentSchema.extend({
  ...versionSchema.shape,
  blocks: z.array(blockSchema),
  sources: z.array(sourceSchema),
});
export type DocumentContent = z.infer<typeof contentSchema>;

const blockChangeSchema = z.object({
  block: z.string(),
  /** A block that has both moved and changed is `changed`. */
  change: z.enum(["same", "added", "removed", "changed", "moved"]),
  before: z.string().nullable(),
  after: z.string().nullable(),
});
export type BlockChange = z.infer<typeof blockChangeSchema>;

export const differenceSchema = z.object({ from: z.int(), to: z.int(), blocks: z.array(blockChangeSchema) });
export type Difference = z.infer<typeof differenceSchema>;

/** `from` is the text that somebody began with, and `markdown` what they have made of it. */
export const mergeRequestSchema = z.strictObject({ from: z.string(), markdown: z.string() });
export type MergeRequest = z.infer<typeof mergeRequestSchema>;

/** A passage that both have changed, each in their own way. An empty text stands for its removal. */
const conflictSchema = z.object({ before: z.string(), mine: z.string(), theirs: z.string() });
export type Conflict = z.infer<typeof conflictSchema>;

export const mergeSchema = z.object({
  /** The latest version, which is the base for writing the merged text. */
  latest: versionSchema.extend({ markdown: z.string() }),
  /** The merged text in order, to be joined with empty lines. */
  parts: z.array(z.union([z.string(), conflictSchema])),
});
export type Merge = z.infer<typeof mergeSchema>;

/** What a property of a process's input is filled with, under `x-document`, when it is started from a document. */
export const DOCUMENT_FIELDS = ["id", "version", "hash", "selection", "none"] as const;

/** A process that the console offers on its page of documents. */
export const documentActionSchema = z.object({
  process: z.string(),
  /** What its button reads, by language. */
  label: z.object({ en: z.string(), zh: z.string() }),
  description: z.string().nullable(),
  input: jsonObjectSchema.meta({ type: "object" }),
  /** The properties of the input that the console fills in. */
  fields: z.record(z.string(), z.enum(DOCUMENT_FIELDS)),
});
export type DocumentAction = z.infer<typeof documentActionSchema>;

/** As in an agent's `check`: `that` is what must hold, and `message` says what to do about it. */
const findingSchema = z.object({
  that: z.string(),
  message: z.string(),
  gate: z.string(),
  severity: z.enum(SEVERITIES),
  block: z.string().nullable(),
});
export type Finding = z.infer<typeof findingSchema>;

export const reportSchema = z.object({
  document: z.string(),
  ...refSchema.shape,
  /** The mean of `scores`, from 0 to 1. */
  score: z.number(),
  scores: z.record(z.string(), z.number()),
  blocked: z.boolean(),
  findings: z.array(findingSchema),
});
export type Report = z.infer<typeof reportSchema>;

export const releaseSchema = reportSchema.extend({ releasedBy: z.string().nullable(), releasedAt: z.string() });
export type Release = z.infer<typeof releaseSchema>;

export const exportSchema = z.object({
  document: z.string(),
  ...refSchema.shape,
  format: z.string(),
  name: z.string(),
  mediaType: z.string(),
  text: z.string(),
  /** What the text refers to, such as its images. Each `name` is a path from the text's folder. */
  files: z.array(z.object({ name: z.string(), mediaType: z.string(), base64: z.string() })).optional(),
});
export type Export = z.infer<typeof exportSchema>;

export type DocumentPaging = { after?: string | undefined; limit?: number | undefined };
/** `search` has words that must all be in the title, the id or the folder. */
export type DocumentFilter = { folder?: string | undefined; search?: string | undefined } & DocumentPaging;
/** The same key and request again give the first answer, and write nothing. */
export type Once = { idempotencyKey?: string | undefined };

export interface DocumentReading {
  /** The newest first. */
  list(query?: DocumentFilter): Promise<Page<DocumentRow>>;
  /** Default: the latest version. */
  read(id: string, version?: number): Promise<DocumentContent>;
  /** The newest first. */
  versions(id: string, paging?: DocumentPaging): Promise<Page<Version>>;
  /** Default: from the parent of `to`, to the latest. */
  difference(id: string, range?: { from?: number | undefined; to?: number | undefined }): Promise<Difference>;
}

/** The documents that somebody may see. The SDK and a tool's context both have this face. */
export interface DocumentAccess extends DocumentReading {
  create(creation: Creation, once?: Once): Promise<Version>;
  /** Like `patch` and `rollback`, it throws `VERSION_CONFLICT` if somebody has written since `base`. */
  write(id: string, rewrite: Rewrite, once?: Once): Promise<Version>;
  patch(id: string, patch: Patch, once?: Once): Promise<Version>;
  rollback(id: string, rollback: Rollback, once?: Once): Promise<Version>;
  /** Lays somebody's edits over the latest version, block by block. It changes nothing. */
  merge(id: string, request: MergeRequest): Promise<Merge>;
  /** Runs the gates, and stores nothing. */
  check(id: string, version?: number): Promise<Report>;
  /** Throws `RELEASE_BLOCKED`. */
  release(id: string, ref: VersionRef): Promise<Release>;
  /** Throws `NOT_RELEASED` or `RELEASE_BLOCKED`. Default: the latest version, as Markdown. */
  export(id: string, options?: { version?: number | undefined; format?: string | undefined }): Promise<Export>;
  /** Only for its owner and the admins, like `delete`. */
  share(id: string, editors: string[]): Promise<DocumentRow>;
  /** With all of its versions and releases. */
  delete(id: string): Promise<void>;
}
