/** The activities of the knowledge queue. */
import type { Configuration } from "../../infra/config/configuration.ts";
import type { Stores } from "../../infra/stores.ts";
import type { Archived, KnowledgeQuery, Known } from "../../workflows/contract/knowledge.ts";
import type { Identity } from "../../workflows/engine/state.ts";
import { countLessons, liveLessons } from "./archive.ts";
import { lookUp } from "./look-up.ts";

export interface KnowledgeActivities {
  knowledge(instance: Identity, query: KnowledgeQuery): Promise<{ entries: Known[] }>;
  archive(instance: Identity, request: { process: string }): Promise<Archived>;
}

export function knowledgeActivities(stores: Stores, _configuration: Configuration): KnowledgeActivities {
  const { database } = stores;
  return {
    knowledge: async ({ tenant }, query) => ({ entries: await lookUp(database, tenant, query) }),
    archive: async (instance, { process }) =>
      countLessons(database, instance, process, await liveLessons(stores, instance)),
  };
}
