/** Libraries in PostgreSQL. */
import type { Database, Queryable } from "../../infra/database/database.ts";
import { StepwellError } from "../../workflows/contract/errors.ts";
import { citationOf } from "../../workflows/contract/learning.ts";
import type { LibraryDocument, PassageRow } from "../../workflows/contract/learning-shapes.ts";
import { type Passage, searchedText } from "../logic/learning/passages.ts";
import type { Libraries, LibraryPassage } from "../logic/learning/retrieval.ts";
import { type Collection, wordsIn } from "../logic/learning/search.ts";
import { storable } from "../sql/columns.ts";
import { sqlCollection } from "./sql-collection.ts";

const OF_LIBRARY = "tenant = $1 and library = $2";

export interface DocumentName {
  tenant: string;
  library: string;
  name: string;
}

export class LibraryStore implements Libraries {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  async passagesOf(tenant: string, library: string): Promise<Collection<LibraryPassage> | undefined> {
    const [exists] = await this.#database.query(`select from library_documents where ${OF_LIBRARY} limit 1`, [
      tenant,
      library,
    ]);
    if (!exists) return undefined;
    return sqlCollection(this.#database, {
      ...{ name: "passages", where: OF_LIBRARY, values: [tenant, library] },
      ...{ columns: "document, heading, page, text", group: "null", embedded: "heading || E'\\n' || text" },
      revise: async (tx, count) => (await advance(tx, tenant, library, count, 0)).revision,
    });
  }

  /** It takes the place of a document with the same name. Passages that are unchanged keep their numbers. */
  add(
    { tenant, library, name }: DocumentName,
    given: Passage[],
    by: string | undefined,
  ): Promise<{ changed: boolean }> {
    const keyOf = ({ heading, page, text }: Passage): string => JSON.stringify([heading, page, text]);
    const storables = given.map((one) => ({ ...one, heading: storable(one.heading), text: storable(one.text) }));
    const passages = new Map(storables.map((one) => [keyOf(one), one]));
    const document = [tenant, library, name];
    return this.#database.transaction(async (tx) => {
      await advance(tx, tenant, library, 0, 0);
      const stored = await tx.query<Passage & { number: number }>(
        `select number, heading, page, text from passages where ${OF_LIBRARY} and document = $3 and words is not null`,
        document,
      );
      const gone = stored.filter((one) => !passages.delete(keyOf(one))).map(({ number }) => number);
      const added = [...passages.values()];
      if (gone.length + added.length === 0) return { changed: false };
      const next = await advance(tx, tenant, library, gone.length + added.length, added.length);
      await tx.query(
        `insert into library_documents (tenant, library, name, added_by) values ($1, $2, $3, $4)
         on conflict (tenant, library, name) do update set added_by = $4, added_at = now()`,
        [...document, by === undefined ? null : storable(by)],
      );
      await tx.query(
        `update passages set words = null, embedder = null, vector = null, signs = null, revision = $4::bigint + gone.rank - 1
         from unnest($3::integer[]) with ordinality as gone (id, rank) where ${OF_LIBRARY} and number = gone.id`,
        [tenant, library, gone, next.revision],
      );
      await tx.query(
        `insert into passages (tenant, library, document, number, revision, heading, page, text, words)
         select $1, $2, $3, $4::integer + rank - 1, $5::bigint + rank - 1, heading, page, text, words
         from unnest($6::text[], $7::integer[], $8::text[], $9::text[]) with ordinality as added (heading, page, text, words, rank)`,
        [
          ...[...document, next.passage, next.revision + gone.length],
          ...[added.map(({ heading }) => heading), added.map(({ page }) => page), added.map(({ text }) => text)],
          added.map((one) => wordsIn(searchedText(one)).join(" ")),
        ],
      );
      return { changed: true };
    });
  }

  /** One document, or without a name all of them. Their citations no longer open. Gives how many there were. */
  async remove(tenant: string, library: string, name: string | undefined): Promise<number> {
    const removed = await this.#database.query(
      `delete from library_documents where ${OF_LIBRARY} and name = coalesce($3, name) returning name`,
      [tenant, library, name === undefined ? null : storable(name)],
    );
    if (removed.length > 0) return removed.length;
    throw new StepwellError(
      "NOT_FOUND",
      `There is no ${name === undefined ? "" : `"${name}" in the `}library "${library}".`,
    );
  }

  async documents(tenant: string, library: string | undefined): Promise<LibraryDocument[]> {
    const rows = await this.#database.query<Omit<LibraryDocument, "addedAt"> & { addedAt: Date }>(
      `select library, name, added_by as "addedBy", added_at as "addedAt", (
         select count(*) from passages where tenant = $1 and library = own.library and document = own.name and words is not null
       ) as passages
       from library_documents own where tenant = $1 and library = coalesce($2, library) order by library, name`,
      [tenant, library ?? null],
    );
    return rows.map((row) => ({ ...row, addedAt: row.addedAt.toISOString() }));
  }

  /** Also one that a newer version of its document has replaced. */
  async passage(
    tenant: string,
    library: string,
    number: number,
  ): Promise<(PassageRow & { isCurrent: boolean }) | undefined> {
    const [row] = await this.#database.query<LibraryPassage & { isCurrent: boolean }>(
      `select document, heading, page, text, words is not null as "isCurrent" from passages where ${OF_LIBRARY} and number = $3`,
      [tenant, library, number],
    );
    return row && { citation: citationOf(library, number), ...row };
  }

  async countUnembedded(tenant: string, library: string, embedder: string): Promise<number> {
    const [row] = await this.#database.query<{ count: number }>(
      `select count(*) from passages where ${OF_LIBRARY} and words <> '' and embedder is distinct from $3`,
      [tenant, library, embedder],
    );
    return row?.count ?? 0;
  }
}

/** Locks the library, and gives the first of so many new revisions and passage numbers. */
async function advance(
  tx: Queryable,
  tenant: string,
  library: string,
  revisions: number,
  passages: number,
): Promise<{ revision: number; passage: number }> {
  const [next] = await tx.query<{ revision: number; passage: number }>(
    `insert into libraries (tenant, name, revision, passages_made) values ($1, $2, $3, $4) on conflict (tenant, name)
     do update set revision = libraries.revision + $3, passages_made = libraries.passages_made + $4
     returning revision - $3 + 1 as revision, passages_made - $4 + 1 as passage`,
    [tenant, library, revisions, passages],
  );
  return next ?? { revision: 1, passage: 1 };
}
