import type { JsonObject } from "../../../workflows/contract/json.ts";
import type { Known } from "../../../workflows/contract/knowledge.ts";
import { type KnowledgeSeed, MemoryKnowledge } from "./memory-knowledge.ts";

/** A store with the entries that a real instance was shown, as its KNOWLEDGE layers give them. */
export function recordedKnowledge(shown: JsonObject[]): MemoryKnowledge {
  const seeds = (shown as Known[]).map(({ key, value, node, confidence, visibility }): [string, KnowledgeSeed] => [
    JSON.stringify([key, node]),
    { key, value, confidence, visibility, ...(node !== undefined && { node }) },
  ]);
  return new MemoryKnowledge([...new Map(seeds).values()]);
}
