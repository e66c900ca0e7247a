/** The activities of the knowledge queue. */

import { log } from "@temporalio/activity";
import type { Configuration } from "../../infra/config/configuration.ts";
import type { Stores } from "../../infra/stores.ts";
import type { Archived, KnowledgeQuery, Known } from "../../workflows/contract/knowledge.ts";
import type { Identity } from "../../workflows/engine/core/state.ts";
import { Payers } from "../budgets/payers.ts";
import { FileSystem } from "../files/file-system.ts";
import { valueStoreOf } from "../files/value-store.ts";
import { addArchived, nothingArchived } from "../logic/knowledge/flywheel.ts";
import { withAboutAsText } from "../logic/knowledge/unasked.ts";
import { countLessons, liveDescendants, liveLessons } from "./archive.ts";
import type { Account } from "./embeddings/metered.ts";
import { noteShown } from "./forget.ts";
import { lookUp } from "./look-up.ts";
import { MeaningSearch } from "./meaning-search.ts";

export interface KnowledgeActivities {
  knowledge(instance: Identity, query: KnowledgeQuery): Promise<{ entries: Known[] }>;
  archive(instance: Identity, request: { process: string; withChildren?: true }): Promise<Archived>;
}

export function knowledgeActivities(stores: Stores, configuration: Configuration): KnowledgeActivities {
  const { database } = stores;
  const { embeddings } = configuration.knowledge;
  const meaning = embeddings && new MeaningSearch(database, embeddings, (message) => log.warn(message));
  const payers = new Payers(database);
  return {
    async knowledge(instance, given) {
      const query = await withAboutAsText(
        given,
        valueStoreOf(new FileSystem(stores, instance), configuration.limits.fileBytes),
      );
      const { tenant } = instance;
      const { perDay } = configuration.quotaOf(tenant);
      const account = async (): Promise<Account> => ({
        tenant,
        perDay,
        payers: await payers.of(instance, query.process),
      });
      const entries = await lookUp(database, tenant, query, meaning && ((asked) => meaning.nearest(account, asked)));
      await noteShown(database, instance, entries);
      return { entries };
    },
    async archive(instance, { process, withChildren }) {
      let archived = nothingArchived();
      for (const one of [...(withChildren ? await liveDescendants(database, instance) : []), { ...instance, process }])
        archived = addArchived(
          archived,
          await countLessons(database, one, one.process, await liveLessons(stores, one)),
        );
      return archived;
    },
  };
}
