import { z } from "zod";

/** The configuration's `knowledge`. */
export const knowledgeSettingsSchema = z.strictObject({});
export type KnowledgeSettings = z.infer<typeof knowledgeSettingsSchema>;
