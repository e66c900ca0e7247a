/** Entries and their history, for people. */

import type { Queryable } from "../../infra/database/database.ts";
import { StepwellError } from "../../workflows/contract/errors.ts";
import type { Json } from "../../workflows/contract/json.ts";
import type {
  ChangeKind,
  EntryFilter,
  KnowledgeChange,
  KnowledgeDetail,
  KnowledgeEntry,
} from "../../workflows/contract/knowledge-entries.ts";
import type { Page } from "../../workflows/contract/records.ts";
import { type Entry, INJECTED_HUNDREDTHS } from "../logic/knowledge/entry.ts";
import { Conditions } from "../sql/conditions.ts";
import { type Paging, pageOf } from "../sql/paging.ts";
import { keyStartsWith } from "./offered.ts";
import { ENTRY } from "./rows.ts";
import { typedQuery } from "./typed-search.ts";
import { isUndoable } from "./undo.ts";

interface EntryRow extends Entry {
  number: number;
  /** As text, since SQL's null and JSON's must stay apart. */
  rival: string | null;
  replaced_by: string | null;
  created_at: Date;
  updated_at: Date;
}

interface ChangeRow {
  number: number;
  time: Date;
  change: ChangeKind;
  hundredths: number;
  value: string | null;
  instance: string | null;
  node: string;
  visit: number;
  actor: string | null;
  comment: string | null;
}

const ENTRIES = `select ${ENTRY}, number, created_at, updated_at,
  (select id from knowledge as later where later.replaces = knowledge.id and knowledge.retired
     order by number desc limit 1) as replaced_by,
  (select value::text from knowledge_changes where entry = knowledge.id and knowledge.mark in ('review', 'update')
     and change in ('disputed', 'overridden') order by number desc limit 1) as rival
  from knowledge`;

const WITH_STATUS = {
  active: `not retired and hundredths >= ${INJECTED_HUNDREDTHS}`,
  dormant: `not retired and hundredths < ${INJECTED_HUNDREDTHS}`,
  retired: "retired",
  all: "true",
};

/** One tenant's knowledge. With `publicOnly` it has no private entry, and nothing of what instances said of the rest. */
export class KnowledgeReader {
  readonly #database: Queryable;
  readonly #tenant: string;
  readonly #publicOnly: boolean;

  constructor(database: Queryable, tenant: string, { publicOnly }: { publicOnly: boolean } = { publicOnly: false }) {
    this.#database = database;
    this.#tenant = tenant;
    this.#publicOnly = publicOnly;
  }

  /** The newest first. */
  async list(filter: EntryFilter, { after, limit }: Paging): Promise<Page<KnowledgeEntry>> {
    const { search, key, status, mark } = filter;
    const where = new Conditions()
      .add(status ? WITH_STATUS[status] : "not retired")
      .given(after, (last) => `number < ${last}`);
    for (const column of ["scope", "process", "node", "visibility"] as const)
      where.given(filter[column], (wanted) => `${column} = ${wanted}`);
    if (key) where.add(key.endsWith("*") ? keyStartsWith(where, key.slice(0, -1)) : `key = ${where.bind(key)}`);
    if (mark) where.add(mark === "any" ? "mark is not null" : `mark = ${where.bind(mark)}`);
    if (search?.trim()) {
      const query = await typedQuery(this.#database, this.#tenant, search);
      where.add(query ? `words @@ ${where.bind(query)}::tsquery` : "false");
    }
    return pageOf(await this.#rows(where, limit + 1), limit, "number", (row) => this.#entryOf(row));
  }

  async entry(id: string): Promise<KnowledgeEntry> {
    const where = new Conditions().given(id, (wanted) => `id = ${wanted}`);
    const [row] = await this.#rows(where, 1);
    if (!row) throw new StepwellError("NOT_FOUND", `There is no knowledge entry "${id}".`);
    return this.#entryOf(row);
  }

  async detail(id: string, { after, limit }: Paging): Promise<KnowledgeDetail> {
    const entry = await this.entry(id);
    if (this.#publicOnly) return { ...entry, history: [], historyNext: null, undoable: false };
    const rows = await this.#database.query<ChangeRow>(
      `select number, time, change, hundredths, value::text, instance, node, visit, actor, comment from knowledge_changes
       where entry = $1 and ($2::bigint is null or number < $2) order by number desc limit $3`,
      [id, after ?? null, limit + 1],
    );
    const { items, next } = pageOf(rows, limit, "number", changeOf);
    return { ...entry, history: items, historyNext: next, undoable: await isUndoable(this.#database, id) };
  }

  #rows(where: Conditions, limit: number): Promise<EntryRow[]> {
    where.add(`tenant = ${where.bind(this.#tenant)}`);
    if (this.#publicOnly) where.add("visibility = 'public'");
    return this.#database.query(
      `${ENTRIES} where ${where} order by number desc limit ${where.bind(limit)}`,
      where.values,
    );
  }

  #entryOf(row: EntryRow): KnowledgeEntry {
    const { id, key, value, scope, hundredths, visibility, keyed, uses, mark, replaces } = row;
    return {
      ...{ id, key, value, scope, process: row.process || null, node: row.node || null },
      ...{ confidence: hundredths / 100, visibility, keyed, uses, mark, replaces, replacedBy: row.replaced_by },
      status: row.retired ? "retired" : hundredths < INJECTED_HUNDREDTHS ? "dormant" : "active",
      ...(row.rival !== null && !this.#publicOnly && { rival: JSON.parse(row.rival) as Json }),
      createdAt: row.created_at.toISOString(),
      updatedAt: row.updated_at.toISOString(),
    };
  }
}

function changeOf({
  time,
  change,
  hundredths,
  value,
  instance,
  node,
  visit,
  actor,
  comment,
}: ChangeRow): KnowledgeChange {
  return {
    time: time.toISOString(),
    change,
    confidence: hundredths / 100,
    ...(value !== null && { value: JSON.parse(value) as Json }),
    source: instance === null ? null : { instance, node, visit },
    actor,
    comment,
  };
}
