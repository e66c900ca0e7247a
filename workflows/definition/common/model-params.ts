import { z } from "zod";

/** How a model samples and thinks. A model's settings have these, and a node's are laid over them. */
export const modelParamsSchema = z.strictObject({
  temperature: z.number().min(0).max(2).optional(),
  topP: z.number().min(0).max(1).optional(),
  seed: z.int().optional(),
  reasoningEffort: z.enum(["none", "minimal", "low", "medium", "high", "xhigh", "max"]).optional(),
});
export type ModelParams = z.infer<typeof modelParamsSchema>;
