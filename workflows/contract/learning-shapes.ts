/** What the HTTP API gives of reviewed cases and libraries. The workflow imports only `learning.ts`. */
import { z } from "zod";
import { jsonObjectSchema, jsonSchema } from "./json.ts";
import { type Assessment, CASE_OUTCOMES } from "./learning.ts";

const text = z.string();
const int = z.int();
const share = z.number();

export const assessmentSchema = z.strictObject({
  outcome: z.enum(CASE_OUTCOMES),
  case: int.nullable(),
  score: share.nullable(),
  threshold: share.nullable(),
  evidence: z.object({ reviews: int, errors: int, effectiveReviews: int, errorRate: share, bound: share }).nullable(),
}) satisfies z.ZodType<Assessment>;

export const caseSchema = z.object({
  number: int,
  instance: text,
  visit: int,
  time: text,
  text,
  answer: jsonSchema,
  score: share.nullable(),
  assessment: assessmentSchema.nullable(),
  review: z.object({ decision: text, by: text, time: text, isRight: z.boolean(), label: jsonSchema }).nullable(),
});
export type CaseRow = z.infer<typeof caseSchema>;

export const caseDetailSchema = caseSchema.extend({
  precedents: z
    .array(z.object({ similarity: share, agrees: z.boolean(), case: caseSchema.nullable() }))
    .describe("The reviewed cases that made its score. `case` is null for one that has been erased."),
});
export type CaseDetail = z.infer<typeof caseDetailSchema>;

/** All that an agent could read when it answered a case. */
export const caseContextSchema = z.object({
  input: jsonSchema,
  vars: jsonObjectSchema,
  nodes: jsonObjectSchema,
  history: z.array(jsonObjectSchema),
  knowledge: z.array(jsonObjectSchema),
  previous: text.nullable(),
  startedBy: text.nullable(),
});
export type CaseContext = z.infer<typeof caseContextSchema>;

const counts = {
  cases: int,
  reviewed: int,
  agreed: int,
  unattended: int,
  audits: int,
  auditsWrong: int,
  auditsOpen: int,
};

export const reviewedNodeSchema = z.object({
  node: text,
  review: text.describe("The node that reviews it."),
  autonomy: z.object({ maxError: share, audit: share }).nullable(),
  ...counts,
  latest: assessmentSchema.nullable().describe("The latest assessment that worked out a threshold."),
  stopped: z.object({ by: text.nullable(), time: text }).nullable(),
  driftAt: text.nullable(),
  periods: z
    .array(z.object({ from: text, to: text, ...counts, bound: share.nullable() }))
    .describe("Its latest cases in equal parts, oldest first. `bound` is the highest under which one went unattended."),
});
export type ReviewedNode = z.infer<typeof reviewedNodeSchema>;

export const passageSchema = z.object({ citation: text, document: text, heading: text, page: int.nullable(), text });
export type PassageRow = z.infer<typeof passageSchema>;

const documentHead = { library: text, name: text, passages: int };

export const libraryDocumentSchema = z.object({
  ...documentHead,
  addedBy: text.nullable(),
  addedAt: text,
});
export type LibraryDocument = z.infer<typeof libraryDocumentSchema>;

export const addedDocumentSchema = z.object({
  ...documentHead,
  changed: z.boolean(),
  unembedded: int.describe("The library's passages that are found by words alone, because the embeddings failed."),
});
export type AddedDocument = z.infer<typeof addedDocumentSchema>;
