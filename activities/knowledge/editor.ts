/** What a person does to a tenant's knowledge. Each method is one transaction. */
import type { Database, Queryable } from "../../infra/database/database.ts";
import { StepwellError } from "../../workflows/contract/errors.ts";
import type {
  Feedback,
  Imported,
  KnowledgeEntry,
  Review,
  Statement,
  Undo,
} from "../../workflows/contract/knowledge-entries.ts";
import type { Entry } from "../logic/knowledge/entry.ts";
import { Flywheel } from "../logic/knowledge/flywheel.ts";
import { KnowledgeReader } from "./reader.ts";
import { changeEntries, ENTRY, lockKnowledge, newEntryId, readEntries } from "./rows.ts";
import { keepForUndo, takeUndo } from "./undo.ts";
import { countWords } from "./word-index.ts";

/** After this many new entries the planner's statistics are out of date, and PGlite never renews them by itself. */
const ANALYZE_FROM = 1000;

export class KnowledgeEditor {
  readonly #database: Database;
  readonly #person: { tenant: string; actor: string | undefined };

  constructor(database: Database, tenant: string, actor?: string) {
    this.#database = database;
    this.#person = { tenant, actor };
  }

  add(statement: Statement): Promise<KnowledgeEntry> {
    return this.#locked(async (tx, reader) => {
      const { result, before } = await changeEntries(
        tx,
        this.#person,
        [statement.key],
        (flywheel) => flywheel.state(statement).entry,
      );
      await keepForUndo(tx, result.id, before);
      return reader.entry(result.id);
    });
  }

  async import(statements: readonly Statement[]): Promise<Imported> {
    const keys = statements.map(({ key }) => key);
    const { result: imported } = await this.#locked((tx) =>
      changeEntries(tx, this.#person, keys, (flywheel) => stateAll(flywheel, statements)),
    );
    if (imported.created >= ANALYZE_FROM) await this.#database.script("analyze knowledge, knowledge_words");
    return imported;
  }

  /** What `import` would answer now. */
  async rehearse(statements: readonly Statement[]): Promise<Imported> {
    const keys = statements.map(({ key }) => key);
    return stateAll(new Flywheel(await readEntries(this.#database, this.#person.tenant, keys), newEntryId), statements);
  }

  /** Gives the entry, or its successor if it now has one. */
  feedBack(id: string, feedback: Feedback): Promise<KnowledgeEntry> {
    return this.#change(id, feedback, (flywheel, entry) => flywheel.feedBack(entry, feedback));
  }

  /** Gives the entry, or its successor if it now has one. */
  review(id: string, review: Review): Promise<KnowledgeEntry> {
    return this.#change(id, review, (flywheel, entry, { rival }) =>
      flywheel.review(entry, { ...review, value: review.value === undefined ? rival : review.value }),
    );
  }

  /** Takes back the entry's latest change. Gives the entry that stood before it, if any did. */
  undo(id: string, { seen }: Undo = {}): Promise<KnowledgeEntry> {
    return this.#locked(async (tx, reader) => {
      const { key } = checkSeen(await reader.entry(id), seen);
      const before = await takeUndo(tx, id);
      const ids = [id, ...before.map((state) => state.id)];
      const turn = (flywheel: Flywheel, entries: Entry[]): Entry => flywheel.undo(entryAmong(entries, id), before);
      return reader.entry((await changeEntries(tx, this.#person, [key], turn, ids)).result.id);
    });
  }

  /** With its history. Unlike retiring, this leaves nothing of it. */
  delete(id: string): Promise<void> {
    const { tenant } = this.#person;
    return this.#locked(async (tx, reader) => {
      await reader.entry(id);
      const sql = `delete from knowledge where tenant = $1 and id = $2 returning ${ENTRY}`;
      await countWords(tx, tenant, await tx.query<Entry>(sql, [tenant, id]), []);
      await tx.query("update knowledge set replaces = null where replaces = $1", [id]);
    });
  }

  #change(
    id: string,
    { comment, seen, decision }: Partial<Review>,
    turn: (flywheel: Flywheel, entry: Entry, shown: KnowledgeEntry) => Entry,
  ): Promise<KnowledgeEntry> {
    return this.#locked(async (tx, reader) => {
      const shown = checkSeen(await reader.entry(id), seen);
      if (shown.status === "retired" && decision !== "restore") {
        const successor = shown.replacedBy === null ? "" : ` ${shown.replacedBy} took its place.`;
        throw new StepwellError("INVALID_TARGET", `The entry ${id} is retired.${successor}`);
      }
      const { result, before } = await changeEntries(
        tx,
        { ...this.#person, comment },
        [shown.key],
        (flywheel, entries) => turn(flywheel, entryAmong(entries, id), shown),
        [id],
      );
      await keepForUndo(tx, result.id, before);
      return reader.entry(result.id);
    });
  }

  #locked<T>(work: (tx: Queryable, reader: KnowledgeReader) => Promise<T>): Promise<T> {
    const { tenant } = this.#person;
    return this.#database.transaction(async (tx) => {
      await lockKnowledge(tx, tenant);
      return work(tx, new KnowledgeReader(tx, tenant));
    });
  }
}

function stateAll(flywheel: Flywheel, statements: readonly Statement[]): Imported {
  const imported = { created: 0, replaced: 0, edited: 0, unchanged: 0 };
  for (const statement of statements) imported[flywheel.state(statement).outcome]++;
  return imported;
}

function checkSeen(entry: KnowledgeEntry, seen: string | undefined): KnowledgeEntry {
  if (seen === undefined || seen === entry.updatedAt) return entry;
  throw new StepwellError("VERSION_CONFLICT", `"${entry.key}" has changed since you read it. Nothing was changed.`);
}

function entryAmong(entries: Entry[], id: string): Entry {
  const entry = entries.find((one) => one.id === id);
  if (!entry) throw new Error(`The entry ${id} vanished while its tenant was locked.`);
  return entry;
}
