import { LRUCache } from "lru-cache";
import type { Database } from "../../infra/database/database.ts";
import { applyDelta, type ContextDelta } from "../../workflows/context/parts.ts";
import { hasCode, StepwellError } from "../../workflows/contract/errors.ts";
import type { JsonObject } from "../../workflows/contract/json.ts";
import type { Identity } from "../../workflows/engine/core/state.ts";
import { sha256Of } from "../files/file-system.ts";

/** Bounds how many links a worker that has not seen the instance has to read. */
const LINKS_PER_BASE = 50;
/** Links wait this long for others to be written with, which is less than a model takes to answer. */
const GATHER_MS = 150;
const CACHE_BYTES = 64 * 1024 * 1024;

export interface Chained {
  parts: JsonObject;
  /** Links since one that holds the whole. */
  depth: number;
}

type LinkRow = [uid: string, tenant: string, hash: string, parent: string | null, delta: string];

/** The chain of contexts that an instance's model calls were made with. The workflow sends only what is new. */
export class ModelContexts {
  readonly #database: Database;
  readonly #cache = new LRUCache<string, Chained>({ maxSize: CACHE_BYTES });
  #unwritten: LinkRow[] = [];

  constructor(database: Database) {
    this.#database = database;
  }

  /** Throws `CONTEXT_LOST` if the base cannot be read. The workflow then sends the whole. */
  async extend({ uid }: Identity, delta: ContextDelta): Promise<Chained> {
    if (delta.base === null) return { parts: delta.put, depth: 0 };
    const base = this.#cache.get(`${uid} ${delta.base}`) ?? (await this.#load(uid, delta.base));
    return { parts: applyDelta(base.parts, delta), depth: (base.depth + 1) % LINKS_PER_BASE };
  }

  /**
   * The context's hash. Its link is written while the model thinks, and nothing waits for that: a link that is lost or
   * late only makes the workflow send the whole.
   */
  keep({ uid, tenant }: Identity, delta: ContextDelta, context: Chained): string {
    const link: ContextDelta = context.depth === 0 ? { base: null, put: context.parts, drop: [] } : delta;
    const text = JSON.stringify(link);
    const hash = sha256Of(text);
    if (this.#unwritten.length === 0) setTimeout(() => this.#write(), GATHER_MS);
    this.#unwritten.push([uid, tenant, hash, link.base, text]);
    // Contexts of one chain share their unchanged parts, so each costs about its link and its own keys.
    this.#cache.set(`${uid} ${hash}`, context, { size: 2 * text.length + 100 * Object.keys(context.parts).length });
    return hash;
  }

  #write(): void {
    const rows = this.#unwritten.splice(0);
    this.#database
      .query(
        `insert into model_contexts (uid, tenant, hash, parent, delta)
         select uid, tenant, hash, parent, delta::json from set_config('synchronous_commit', 'off', true),
           unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[]) as link (uid, tenant, hash, parent, delta)
         on conflict do nothing`,
        [0, 1, 2, 3, 4].map((column) => rows.map((row) => row[column] ?? null)),
      )
      .catch(() => undefined);
  }

  async #load(uid: string, hash: string): Promise<Chained> {
    const links = await this.#database
      .query<{ delta: ContextDelta }>(
        `with recursive chain as (
           select parent, delta, 0 as depth from model_contexts where uid = $1 and hash = $2
           union all
           select link.parent, link.delta, depth + 1 from chain join model_contexts link on link.uid = $1 and link.hash = chain.parent
         ) select delta from chain order by depth desc`,
        [uid, hash],
      )
      .catch((error) => (hasCode(error, "UNAVAILABLE") ? [] : Promise.reject(error)));
    if (links[0]?.delta.base !== null)
      throw new StepwellError("CONTEXT_LOST", "The previous call's context cannot be read.");
    return {
      parts: links.reduce<JsonObject>((parts, { delta }) => applyDelta(parts, delta), {}),
      depth: links.length - 1,
    };
  }
}
