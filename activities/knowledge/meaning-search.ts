/** Search by meaning. It only ever adds to the search by words: whatever goes wrong here is a warning. */
import { setTimeout as delay } from "node:timers/promises";
import type { EmbeddingSettings } from "../../infra/config/knowledge.ts";
import type { Database } from "../../infra/database/database.ts";
import { hasCode, messageOf } from "../../workflows/contract/errors.ts";
import type { KnowledgeQuery } from "../../workflows/contract/knowledge.ts";
import { durationMs } from "../../workflows/definition/time/duration.ts";
import { Ledger } from "../budgets/ledger.ts";
import type { Entry } from "../logic/knowledge/entry.ts";
import { textOf } from "../logic/knowledge/words.ts";
import { type Account, meteredEmbed } from "./embeddings/metered.ts";
import { Vectors } from "./vectors.ts";

/** Some providers take no more in one request. */
const TEXTS_AT_ONCE = 10;
const BATCH_TIMEOUT_MS = 60_000;
/** After a failure the endpoint is left alone, so that an outage does not cost every search its timeout. */
const REST_MS = 30_000;

export class MeaningSearch {
  readonly #database: Database;
  readonly #ledger: Ledger;
  readonly #settings: EmbeddingSettings;
  readonly #warn: (message: string) => void;
  readonly #timeoutMs: number;
  readonly #catchingUp = new Map<string, Promise<unknown>>();
  readonly #restsUntil = { search: 0, catchUp: 0 };
  #vectors: Vectors | undefined;

  constructor(database: Database, settings: EmbeddingSettings, warn: (message: string) => void) {
    this.#database = database;
    this.#ledger = new Ledger(database);
    this.#settings = settings;
    this.#warn = warn;
    this.#timeoutMs = durationMs(settings.timeout);
  }

  /** The query is charged to the whole account. Entries serve every instance, so only the tenant's day pays for them. */
  async nearest(accountOf: () => Promise<Account>, query: KnowledgeQuery): Promise<Entry[]> {
    if (Date.now() < this.#restsUntil.search) return [];
    try {
      const account = await accountOf();
      const [vector = []] = await this.#embed(account, [query.query ?? ""], this.#timeoutMs);
      const vectors = this.#vectorsOf(vector.length);
      await this.#catchUp({ ...account, payers: [] }, vectors);
      return await vectors.nearest(account.tenant, query, vector, this.#settings.minSimilarity);
    } catch (error) {
      if (hasCode(error, "MODEL_FAILED")) this.#restsUntil.search = Date.now() + REST_MS;
      this.#warn(`Knowledge is searched by words alone: ${messageOf(error)}`);
      return [];
    }
  }

  #embed(account: Account, texts: string[], timeoutMs: number): Promise<number[][]> {
    return meteredEmbed({ ledger: this.#ledger, settings: this.#settings }, account, texts, timeoutMs);
  }

  /** The first answer tells the dimensions. An endpoint that changes them has changed its model. */
  #vectorsOf(dimensions: number): Vectors {
    if (this.#vectors?.dimensions === dimensions) return this.#vectors;
    this.#vectors = new Vectors(this.#database, this.#settings.model, dimensions);
    this.#vectors.index().catch((error) => this.#warn(`pgvector is installed but not used: ${messageOf(error)}`));
    return this.#vectors;
  }

  /** Embeds the tenant's new entries. Searches wait for that as long as the timeout, and then it goes on behind them. */
  #catchUp(account: Account, vectors: Vectors): Promise<unknown> | undefined {
    const { tenant } = account;
    if (!this.#catchingUp.has(tenant) && Date.now() >= this.#restsUntil.catchUp) {
      const work = this.#embedNew(account, vectors)
        .catch((error) => {
          // One tenant's spent budget is no reason for the others to wait.
          if (!hasCode(error, "BUDGET_EXCEEDED")) this.#restsUntil.catchUp = Date.now() + REST_MS;
          this.#warn(`New knowledge is not embedded yet: ${messageOf(error)}`);
        })
        .finally(() => this.#catchingUp.delete(tenant));
      this.#catchingUp.set(tenant, Promise.race([work, delay(this.#timeoutMs, undefined, { ref: false })]));
    }
    return this.#catchingUp.get(tenant);
  }

  async #embedNew(account: Account, vectors: Vectors): Promise<void> {
    const { tenant } = account;
    for (;;) {
      const entries = await vectors.unembedded(tenant, TEXTS_AT_ONCE);
      if (entries.length === 0) return;
      const embedded = await this.#embedEach(account, entries.map(textOf));
      if (embedded.some((vector) => vector && vector.length !== vectors.dimensions))
        throw new Error("The endpoint's vectors differ in their dimensions.");
      await vectors.save(tenant, entries, embedded);
    }
  }

  /** A text that the model refuses gets null, so that it does not hold up those after it. */
  async #embedEach(account: Account, texts: string[]): Promise<(number[] | null)[]> {
    try {
      return await this.#embed(account, texts, BATCH_TIMEOUT_MS);
    } catch (error) {
      if (!hasCode(error, "INVALID_INPUT")) throw error;
      if (texts.length > 1) return (await Promise.all(texts.map((text) => this.#embedEach(account, [text])))).flat();
      // Some providers answer 400 to anything once an account is in arrears, and then this throws.
      await this.#embed(account, ["a test"], BATCH_TIMEOUT_MS);
      this.#warn(`An entry will be found by its words alone: ${error.message}`);
      return [null];
    }
  }
}
