/** Texts in a table, as a search reads them. Cases and passages have the same columns for that. */
import type { Database, Queryable, SqlValue } from "../../infra/database/database.ts";
import type { Collection, Stored } from "../logic/learning/search.ts";

const CHANGES_AT_ONCE = 5000;

export interface Table {
  name: string;
  /** The condition that picks the collection's rows, over the first parameters. */
  where: string;
  values: SqlValue[];
  /** SQL for an item's own fields, its group, and the text that is embedded. */
  columns: string;
  group: string;
  embedded: string;
  /** Locks the collection, and gives the first of `count` new revisions. */
  revise(tx: Queryable, count: number): Promise<number>;
}

export function sqlCollection<Item>(database: Database, table: Table): Collection<Item> {
  const { name, where, values } = table;
  const [first, second, third, fourth, fifth] = [1, 2, 3, 4, 5].map((at) => `$${values.length + at}`);
  return {
    key: JSON.stringify([name, values]),
    changesAfter: (revision, embedder) =>
      database.query(
        `select number as id, revision, ${table.group} as "group", words, case when embedder = ${second} then signs end as signs
         from ${name} where ${where} and revision > ${first} order by revision limit ${CHANGES_AT_ONCE}`,
        [...values, revision, embedder],
      ),
    read: (ids, embedder) =>
      database.query<Stored<Item>>(
        `select found.* from unnest(${first}::bigint[]) as wanted (id), lateral (
           select number as id, ${table.columns}, case when embedder = ${second} then vector end as vector
           from ${name} where ${where} and number = wanted.id and words is not null limit 1
         ) as found`,
        [...values, ids, embedder],
      ),
    // At random, so that a text which the endpoint refuses does not hold up the others for good.
    unembedded: (embedder, most) =>
      database.query(
        `select * from (
           select number as id, ${table.embedded} as text from ${name}
           where ${where} and revision is not null and words <> '' and embedder is distinct from ${first} limit 200
         ) as missing order by random() limit ${second}`,
        [...values, embedder, most],
      ),
    saveVectors: (embedder, vectors) =>
      database.transaction(async (tx) => {
        await tx.query(
          `update ${name} set embedder = ${first}, vector = made.vector, signs = made.signs, revision = ${second}::bigint + made.rank - 1
           from unnest(${third}::bigint[], ${fourth}::text[], ${fifth}::text[]) with ordinality as made (id, vector, signs, rank)
           where ${where} and number = made.id`,
          [
            ...[...values, embedder, await table.revise(tx, vectors.length)],
            ...[vectors.map(({ id }) => id), vectors.map(({ vector }) => vector), vectors.map(({ signs }) => signs)],
          ],
        );
      }),
  };
}
