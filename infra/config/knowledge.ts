import { z } from "zod";
import { parseDuration } from "../../workflows/definition/time/duration.ts";
import { duration, hasNoCredentials, httpUrl } from "./forms.ts";

/** A search may wait this long twice, and its activity has 5 minutes. */
const LONGEST_WAIT_MS = 60_000;

const embeddingsSchema = z.strictObject({
  baseURL: httpUrl.refine(hasNoCredentials, "must have no password in it: use apiKey"),
  model: z.string().min(1),
  apiKey: z
    .string()
    .trim()
    .regex(/^[ -~]*$/, "has a character that HTTP cannot carry")
    .optional(),
  /** For a million tokens. A cap on cost needs it. */
  price: z.strictObject({ input: z.number().min(0) }).optional(),
  /** For a model that can shorten its vectors. */
  dimensions: z.int().min(1).optional(),
  /** The cosine below which an entry is no match. Models differ in what unrelated texts score. */
  minSimilarity: z.number().min(-1).max(1).default(0.3),
  /** How long a search waits for the endpoint before it goes by words alone. */
  timeout: duration.refine((text) => (parseDuration(text) ?? 0) <= LONGEST_WAIT_MS, "must be at most 1m").default("3s"),
});
export type EmbeddingSettings = z.infer<typeof embeddingsSchema>;

/** The configuration's `knowledge`. */
export const knowledgeSettingsSchema = z.strictObject({ embeddings: embeddingsSchema.optional() });
export type KnowledgeSettings = z.infer<typeof knowledgeSettingsSchema>;
