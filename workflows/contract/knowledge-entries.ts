/** Knowledge as people manage it, over HTTP. */
import { z } from "zod";
import { hasValueRef } from "./files.ts";
import { isDeeperThan, jsonBytes, jsonSchema } from "./json.ts";
import { KEY_CHARS, KNOWLEDGE_SCOPES, KNOWLEDGE_VALUE_BYTES, VISIBILITIES } from "./knowledge.ts";

/** Why an entry waits for a person: a value differed from it, or differed in part, or it has reached 0.90. */
export const MARKS = ["review", "update", "promotion"] as const;
export type Mark = (typeof MARKS)[number];

export const MATCHES = ["equal", "partial", "different"] as const;
export type Match = (typeof MATCHES)[number];

export const DECISIONS = ["keep", "replace", "retire", "promote", "restore"] as const;

export const CHANGES = [
  "created",
  "confirmed",
  "disputed",
  /** A global entry, by a process that learned another value for itself. */
  "overridden",
  "edited",
  "kept",
  "promoted",
  "retired",
  "restored",
  /** A person took back the change before it. */
  "undone",
] as const;
export type ChangeKind = (typeof CHANGES)[number];

/** In one import, which is one transaction. */
const IMPORT_ENTRIES = 100_000;
export const IMPORT_BYTES = 64 * 1024 * 1024;
const VALUE_LEVELS = 64;

const name = z
  .string()
  .min(1, "must not be empty")
  .max(KEY_CHARS, `may have ${KEY_CHARS} characters at most`)
  .refine((text) => !/[\0\p{Cs}]/u.test(text), "must not hold NUL or half a character");

const value = jsonSchema
  .refine((given) => !isDeeperThan(given, VALUE_LEVELS), { error: "is nested too deeply", abort: true })
  .refine((given) => !hasValueRef(given), "must not refer to an instance's files")
  .refine((given) => jsonBytes(given) <= KNOWLEDGE_VALUE_BYTES, `may have ${KNOWLEDGE_VALUE_BYTES} bytes at most`);

const CONFIDENCE_FORM = "must be a number from 0.50 to 1.00, with two decimals at most";
const confidence = z
  .number(CONFIDENCE_FORM)
  .refine((given) => given >= 0.5 && given <= 1 && Math.round(given * 100) / 100 === given, CONFIDENCE_FORM);

export const statementFields = {
  key: name,
  value,
  /** By default the narrowest that `process` and `node` allow. */
  scope: z.enum(KNOWLEDGE_SCOPES).optional(),
  process: name.optional(),
  node: name.optional(),
  confidence: confidence.optional(),
  visibility: z.enum(VISIBILITIES).optional(),
  /** It reaches only a node that asks for its key. */
  keyed: z.boolean().optional(),
};

/** An entry as a person states it. */
export const statementSchema = z.strictObject(statementFields).superRefine(({ scope, process, node }, context) => {
  const meant = scope ?? (node ? "activity" : process ? "process" : "global");
  const needs = { process: meant !== "global", node: meant === "activity" };
  for (const [field, given] of [["process", process] as const, ["node", node] as const]) {
    if (needs[field] === (given !== undefined)) continue;
    const message = `${needs[field] ? "is needed" : "has no place"} in the scope "${meant}"`;
    context.addIssue({ code: "custom", path: [field], message, input: given ?? null });
  }
});
export type Statement = z.infer<typeof statementSchema>;

export const importSchema = z.strictObject({
  entries: z.array(statementSchema).max(IMPORT_ENTRIES, `may be ${IMPORT_ENTRIES} at most`),
});

export const importedSchema = z.object({ created: z.int(), replaced: z.int(), edited: z.int(), unchanged: z.int() });
export type Imported = z.infer<typeof importedSchema>;

const comment = z.string().max(1000).optional();

/** The value that proved right, or else only how the stored one compared with it. */
export const feedbackSchema = z
  .strictObject({ value: value.optional(), match: z.enum(MATCHES).optional(), comment })
  .refine((given) => (given.value === undefined) !== (given.match === undefined), "needs either a value or a match");
export type Feedback = z.infer<typeof feedbackSchema>;

/** The entry's `updatedAt` as the person saw it. If the entry has changed since, the answer is `VERSION_CONFLICT`. */
const seen = z.string().max(40).optional();

/** `replace` takes `value`, or else the entry's `rival`. */
export const reviewSchema = z
  .strictObject({
    decision: z.enum(DECISIONS),
    value: value.optional(),
    visibility: statementFields.visibility,
    comment,
    seen,
  })
  .refine((given) => given.value === undefined || given.decision === "replace", "takes a value only to replace")
  .refine((given) => !given.visibility || given.decision === "replace", "takes a visibility only to replace");
export type Review = z.infer<typeof reviewSchema>;

export const undoSchema = z.strictObject({ seen });
export type Undo = z.infer<typeof undoSchema>;

/** What came of reading a file of entries. With a `problem`, nothing was imported. */
export const fileImportSchema = importedSchema.extend({
  problem: z.string().optional(),
  /** How many rows are bad, where the others could be imported without them. */
  badRows: z.int().optional(),
  /** The names in the file's header. */
  columns: z.array(z.string()),
  /** The first entries, as they were read. */
  sample: z.array(z.object({ key: z.string(), value: jsonSchema })),
  /** What the file has besides rows, the bad rows that were left out, and values that could be read in another way. */
  skipped: z.array(z.string()),
  leftOut: z.array(z.string()),
  notes: z.array(z.string()),
});
export type FileImport = z.infer<typeof fileImportSchema>;

export const entryFilterSchema = z.strictObject({
  /** Words that an entry must all have, in its key or its value. The start of a word is enough. */
  search: z.string().max(1000).optional(),
  /** May end in `*`. */
  key: name.optional(),
  scope: z.enum(KNOWLEDGE_SCOPES).optional(),
  process: name.optional(),
  node: name.optional(),
  visibility: z.enum(VISIBILITIES).optional(),
  /** Default: all but the retired. */
  status: z.enum(["active", "dormant", "retired", "all"]).optional(),
  /** `any` gives the review queue. */
  mark: z.enum([...MARKS, "any"]).optional(),
});
export type EntryFilter = z.infer<typeof entryFilterSchema>;

export const entrySchema = z.object({
  id: z.string(),
  key: z.string(),
  value: jsonSchema,
  scope: z.enum(KNOWLEDGE_SCOPES),
  process: z.string().nullable(),
  node: z.string().nullable(),
  confidence: z.number(),
  visibility: z.enum(VISIBILITIES),
  /** It reaches only a node that asks for its key. */
  keyed: z.boolean(),
  /** `active` is injected. `dormant` is below 0.70: not injected, but still scored. */
  status: z.enum(["active", "dormant", "retired"]),
  /** How often it has been confirmed. */
  uses: z.int(),
  mark: z.enum(MARKS).nullable(),
  /** The latest value that differed from it, while it is marked for that. */
  rival: jsonSchema.optional(),
  /** The ids of the entries before and after it on its key. */
  replaces: z.string().nullable(),
  replacedBy: z.string().nullable(),
  createdAt: z.string(),
  updatedAt: z.string(),
});
export type KnowledgeEntry = z.infer<typeof entrySchema>;

const changeSchema = z.object({
  time: z.string(),
  change: z.enum(CHANGES),
  /** After the change. */
  confidence: z.number(),
  /** The value that differed. */
  value: jsonSchema.optional(),
  /** A visit, or else a person. Neither is left once the instance has been erased. */
  source: z.object({ instance: z.string(), node: z.string(), visit: z.int() }).nullable(),
  actor: z.string().nullable(),
  comment: z.string().nullable(),
});
export type KnowledgeChange = z.infer<typeof changeSchema>;

/** The latest changes, newest first. `historyNext` is the `after` that gives older ones. */
export const entryDetailSchema = entrySchema.extend({
  history: z.array(changeSchema),
  historyNext: z.string().nullable(),
  /** Whether its latest change can be taken back. */
  undoable: z.boolean(),
});
export type KnowledgeDetail = z.infer<typeof entryDetailSchema>;
