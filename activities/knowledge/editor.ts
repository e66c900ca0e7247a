/** What a person does to a tenant's knowledge. Each method is one transaction. */
import type { Database, Queryable } from "../../infra/database/database.ts";
import { StepwellError } from "../../workflows/contract/errors.ts";
import type {
  Feedback,
  Imported,
  KnowledgeEntry,
  Review,
  Statement,
} from "../../workflows/contract/knowledge-entries.ts";
import type { Entry } from "../logic/knowledge/entry.ts";
import type { Flywheel } from "../logic/knowledge/flywheel.ts";
import { KnowledgeReader } from "./reader.ts";
import { changeEntries, ENTRY, lockKnowledge } from "./rows.ts";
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
      const { entry } = await changeEntries(tx, this.#person, [statement.key], (flywheel) => flywheel.state(statement));
      return reader.entry(entry.id);
    });
  }

  async import(statements: readonly Statement[]): Promise<Imported> {
    const imported = { created: 0, replaced: 0, edited: 0, unchanged: 0 };
    const keys = statements.map(({ key }) => key);
    await this.#locked((tx) =>
      changeEntries(tx, this.#person, keys, (flywheel) => {
        for (const statement of statements) imported[flywheel.state(statement).outcome]++;
      }),
    );
    if (imported.created >= ANALYZE_FROM) await this.#database.script("analyze knowledge, knowledge_words");
    return imported;
  }

  /** Gives the entry, or its successor if it now has one. */
  feedBack(id: string, feedback: Feedback): Promise<KnowledgeEntry> {
    return this.#change(id, feedback.comment, (flywheel, entry) => flywheel.feedBack(entry, feedback));
  }

  /** Gives the entry, or its successor if it now has one. */
  review(id: string, review: Review): Promise<KnowledgeEntry> {
    return this.#change(id, review.comment, (flywheel, entry, { rival }) =>
      flywheel.review(entry, { ...review, value: review.value === undefined ? rival : review.value }),
    );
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
    comment: string | undefined,
    turn: (flywheel: Flywheel, entry: Entry, shown: KnowledgeEntry) => Entry,
  ): Promise<KnowledgeEntry> {
    return this.#locked(async (tx, reader) => {
      const shown = await reader.entry(id);
      const changed = await changeEntries(tx, { ...this.#person, comment }, [shown.key], (flywheel, entries) => {
        const entry = entries.find((live) => live.id === id);
        if (entry) return turn(flywheel, entry, shown);
        const successor = shown.replacedBy === null ? "" : ` ${shown.replacedBy} took its place.`;
        throw new StepwellError("INVALID_TARGET", `The entry ${id} is retired.${successor}`);
      });
      return reader.entry(changed.id);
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
