import { z } from "zod";

/** Caps on model calls. A key that is left out is not capped. */
export const budgetSchema = z
  .strictObject({
    calls: z.int().min(0),
    inputTokens: z.int().min(0),
    outputTokens: z.int().min(0),
    cost: z.number().min(0),
  })
  .partial();
export type Budget = z.infer<typeof budgetSchema>;

export const BUDGET_KEYS = ["calls", "inputTokens", "outputTokens", "cost"] as const;
