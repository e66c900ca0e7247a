import { z } from "zod";

const KIB = 1024;
const MIB = 1024 * KIB;

function limit(standard: number, most: number = Number.MAX_SAFE_INTEGER, least: number = 1): z.ZodDefault<z.ZodInt> {
  return z.int().min(least).max(most).default(standard);
}

/** Everything that can grow has a bound here. The upper ends keep payloads within what Temporal accepts. */
export const limitsSchema = z.strictObject({
  definitionBytes: limit(MIB, 1.5 * MIB),
  definitionNodes: limit(2000),
  inputBytes: limit(MIB, 1.5 * MIB),
  commandBytes: limit(256 * KIB, MIB),
  nestingLevels: limit(64, 500),
  fileBytes: limit(64 * MIB),
  // The engine's own small forms, such as a budget's raise, must always stay inline.
  inlineValueBytes: limit(8 * KIB, 64 * KIB, 2 * KIB),
  inlineContextBytes: limit(256 * KIB, 512 * KIB),
  inlineResultBytes: limit(256 * KIB, 512 * KIB),
  maxVisits: limit(100),
  maxTurns: limit(25),
  modelCalls: limit(1000),
  promptTokens: limit(12_000),
  historyTokens: limit(2000),
  knowledgeEntries: limit(20, 100),
  /** Of the entries that a node gets without asking for them. */
  knowledgeTokens: limit(1000),
  callDepth: limit(8, 64),
  forEachItems: limit(100_000),
  forEachConcurrency: limit(16, 200),
  waitingItems: limit(100, 200),
  treeSteps: limit(64, 1000),
  livenessSeconds: limit(30, 3600),
  earlyMessages: limit(100, 500),
  waitingCommands: limit(1000),
  commandAnswers: limit(1000, 1000),
  unsyncedEvents: limit(1000, 5000),
  waitingHooks: limit(50, 100),
  eventsPerRun: limit(4000, 20_000),
});
export type Limits = z.infer<typeof limitsSchema>;

export const DEFAULT_LIMITS: Limits = limitsSchema.parse({});
