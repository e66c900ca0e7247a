/** What a worker or the server needs to search cases and libraries. */
import type { Configuration } from "../../infra/config/configuration.ts";
import type { Database } from "../../infra/database/database.ts";
import { hasCode, messageOf } from "../../workflows/contract/errors.ts";
import { durationMs } from "../../workflows/definition/time/duration.ts";
import type { Payer } from "../../workflows/engine/core/state.ts";
import { Ledger } from "../budgets/ledger.ts";
import { meteredEmbed } from "../knowledge/embeddings/metered.ts";
import type { LearningStores } from "../logic/learning/learning.ts";
import { type Embedder, Search } from "../logic/learning/search.ts";
import { sqlCases } from "./case-store.ts";
import { LibraryStore } from "./library-store.ts";

/** After a failure the endpoint is left alone, so that an outage does not cost every case its timeout. */
const REST_MS = 30_000;
const BATCH_TIMEOUT_MS = 60_000;

/** Embeddings are charged to the tenant's day, and to `payers`. */
export type StoresFor = (tenant: string, payers?: Payer[]) => LearningStores & { libraries: LibraryStore };

export function learningStores(
  database: Database,
  configuration: Configuration,
  warn: (message: string) => void,
): StoresFor {
  const shared = { cases: sqlCases(database), libraries: new LibraryStore(database), search: new Search() };
  const settings = configuration.knowledge.embeddings;
  const ledger = new Ledger(database);
  let restsUntil = 0;
  return (tenant, payers = []) => {
    const account = { tenant, payers, perDay: configuration.quotaOf(tenant).perDay };
    const embedder: Embedder | undefined = settings && {
      name: [settings.model, settings.dimensions].filter(Boolean).join(" "),
      minSimilarity: settings.minSimilarity,
      async embed(texts) {
        if (Date.now() < restsUntil) return undefined;
        try {
          const timeoutMs = texts.length > 1 ? BATCH_TIMEOUT_MS : durationMs(settings.timeout);
          return await meteredEmbed({ ledger, settings }, account, texts, timeoutMs);
        } catch (error) {
          if (!hasCode(error, "MODEL_FAILED", "INVALID_INPUT", "BUDGET_EXCEEDED")) throw error;
          if (hasCode(error, "MODEL_FAILED")) restsUntil = Date.now() + REST_MS;
          warn(`Cases and libraries are searched by words alone: ${messageOf(error)}`);
          return undefined;
        }
      },
    };
    return { ...shared, embedder };
  };
}
