/** The embeddings of one model, in the database. */
import type { Database } from "../../infra/database/database.ts";
import type { Json } from "../../workflows/contract/json.ts";
import type { KnowledgeQuery } from "../../workflows/contract/knowledge.ts";
import { sha256Of } from "../files/file-system.ts";
import type { Entry } from "../logic/knowledge/entry.ts";
import { Conditions } from "../sql/conditions.ts";
import { mostTrusted, offered } from "./offered.ts";
import { ENTRY, lockKnowledge } from "./rows.ts";

/** The most that pgvector can index. */
const INDEXED_DIMENSIONS = 4000;
/** Without pgvector: how many entries of each place are compared by their signs, and how many of those exactly. */
const SKIMMED = 5000;
const COMPARED = 64;

export interface Unembedded {
  id: string;
  number: number;
  key: string;
  value: Json;
}

const arrayText = (vector: number[]): string => `{${vector}}`;
const signsOf = (vector: number[]): string => vector.map((part) => Number(part > 0)).join("");

export class Vectors {
  readonly dimensions: number;
  readonly #database: Database;
  /** Stands for the model and its dimensions. It is hex, so that it can be written into SQL. */
  readonly #model: string;
  #isIndexed = false;

  constructor(database: Database, model: string, dimensions: number) {
    this.dimensions = dimensions;
    this.#database = database;
    this.#model = sha256Of(`${dimensions} ${model}`).slice(0, 16);
  }

  /** Turns to pgvector if the server has 0.8 or later, whose index goes on until enough rows have passed a filter. */
  async index(): Promise<void> {
    const usable = await this.#database.query(
      `select from pg_available_extensions
       where name = 'vector' and coalesce(installed_version, default_version) !~ '^0\\.[0-7]\\.'`,
    );
    if (usable.length === 0 || this.dimensions > INDEXED_DIMENSIONS) return;
    await this.#database.script(
      `select pg_advisory_xact_lock(hashtext('stepwell vectors'));
       create extension if not exists vector;
       create index if not exists knowledge_vectors_${this.#model} on knowledge_vectors
         using hnsw ((embedding::halfvec(${this.dimensions})) halfvec_ip_ops) where model = '${this.#model}'`,
    );
    this.#isIndexed = true;
  }

  /** Oldest first. An entry's text never changes, so all that is to do lies after the last one done. */
  unembedded(tenant: string, limit: number): Promise<Unembedded[]> {
    return this.#database.query(
      `select id, number, key, value from knowledge where tenant = $1 and not retired
         and number > (select coalesce(max(number), 0) from knowledge_vectors where tenant = $1 and model = $2)
       order by number limit $3`,
      [tenant, this.#model, limit],
    );
  }

  save(tenant: string, entries: Unembedded[], vectors: (number[] | null)[]): Promise<void> {
    return this.#database.transaction(async (tx) => {
      // An erasure may be deleting the same entries.
      await lockKnowledge(tx, tenant);
      await tx.query(
        `insert into knowledge_vectors (entry, tenant, model, number, signs, embedding)
         select id, tenant, $1, number, signs::varbit, embedding::real[]
         from unnest($2::text[], $3::text[], $4::text[]) as batch (id, signs, embedding) join knowledge using (id)
         on conflict do nothing`,
        [
          this.#model,
          entries.map(({ id }) => id),
          vectors.map((vector) => vector && signsOf(vector)),
          vectors.map((vector) => vector && arrayText(vector)),
        ],
      );
    });
  }

  /** The offered entries that are at least `minSimilarity` alike, the nearest first. */
  async nearest(tenant: string, query: KnowledgeQuery, vector: number[], minSimilarity: number): Promise<Entry[]> {
    const sql = new Conditions();
    const asked = `${sql.bind(arrayText(vector))}::text::real[]`;
    const candidates = this.#isIndexed
      ? this.#fromIndex(sql, tenant, query, asked)
      : this.#bySigns(sql, tenant, query, asked, vector);
    const text = `with near as materialized (${candidates})
      select ${ENTRY} from near join knowledge using (id) where similarity >= ${sql.bind(minSimilarity)}::float8
      order by similarity desc, key limit ${sql.bind(query.limit)}`;
    if (!this.#isIndexed) return this.#database.query<Entry>(text, sql.values);
    return this.#database.transaction(async (tx) => {
      await tx.query("set local hnsw.iterative_scan = relaxed_order");
      return tx.query<Entry>(text, sql.values);
    });
  }

  #fromIndex(sql: Conditions, tenant: string, query: KnowledgeQuery, asked: string): string {
    const type = `halfvec(${this.dimensions})`;
    const distance = `embedding::${type} <#> ${asked}::${type}`;
    return `select id, -(${distance}) as similarity from knowledge_vectors join knowledge on id = entry
      where model = '${this.#model}' and ${offered(sql, tenant, query)}
      order by ${distance} limit ${sql.bind(query.limit)}`;
  }

  /** The share of dimensions whose signs differ estimates the angle, at a small part of the cost. */
  #bySigns(sql: Conditions, tenant: string, query: KnowledgeQuery, asked: string, vector: number[]): string {
    return `select id, (select sum(a * b) from unnest(embedding, ${asked}) as pair (a, b)) as similarity from (
        select id, embedding from (${mostTrusted(sql, tenant, query, { limit: SKIMMED, columns: "id" })}) as trusted
          join knowledge_vectors on entry = id and model = '${this.#model}'
        order by bit_count(signs # ${sql.bind(signsOf(vector))}::text::varbit)
        limit ${sql.bind(Math.max(COMPARED, query.limit))}
      ) as skimmed`;
  }
}
