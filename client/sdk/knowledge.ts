import type {
  EntryFilter,
  Feedback,
  Imported,
  KnowledgeDetail,
  KnowledgeEntry,
  Review,
  Statement,
  Undo,
} from "../../workflows/contract/knowledge-entries.ts";
import type { Page } from "../../workflows/contract/records.ts";
import type { Records } from "./records.ts";
import { type Claims, jsonRequest } from "./requests.ts";

type Paging = { after?: string | undefined; limit?: number | undefined };

const PAGE_ENTRIES = 1000;

/** A tenant's knowledge, over HTTP. */
export class Knowledge {
  readonly #records: Records;
  readonly #caller: Claims;

  constructor(records: Records, caller: Claims = {}) {
    this.#records = records;
    this.#caller = caller;
  }

  /** The newest first. `{ mark: "any" }` gives the review queue. */
  list(filter: EntryFilter & Paging = {}): Promise<Page<KnowledgeEntry>> {
    return this.#records.json("/knowledge", { ...filter, ...this.#caller });
  }

  /** Every page of `list`. */
  async *entries(filter: EntryFilter = {}): AsyncGenerator<KnowledgeEntry> {
    let after: string | undefined;
    do {
      const { items, next } = await this.list({ ...filter, after, limit: PAGE_ENTRIES });
      yield* items;
      after = next ?? undefined;
    } while (after !== undefined);
  }

  /** The paging is of its history. */
  show(id: string, paging: Paging = {}): Promise<KnowledgeDetail> {
    return this.#records.json(`/knowledge/${encodeURIComponent(id)}`, { ...paging, ...this.#caller });
  }

  /** Another value on the same key, in the same place, is retired. */
  add(statement: Statement): Promise<KnowledgeEntry> {
    return this.#post("", statement);
  }

  /** Adds all of them or none. */
  import(entries: Statement[]): Promise<Imported> {
    return this.#post("/import", { entries });
  }

  /** Gives the entry, or its successor if it now has one. */
  feedback(id: string, feedback: Feedback): Promise<KnowledgeEntry> {
    return this.#post(`/${encodeURIComponent(id)}/feedback`, feedback);
  }

  /** Gives the entry, or its successor if it now has one. */
  review(id: string, review: Review): Promise<KnowledgeEntry> {
    return this.#post(`/${encodeURIComponent(id)}/review`, review);
  }

  /** Takes back a person's latest review, correction or addition. Gives the entry that stood before it, if any did. */
  undo(id: string, undo: Undo = {}): Promise<KnowledgeEntry> {
    return this.#post(`/${encodeURIComponent(id)}/undo`, undo);
  }

  /** With its history, for good. The entries before and after it on its key stay. */
  async delete(id: string): Promise<void> {
    await this.#records.json(`/knowledge/${encodeURIComponent(id)}`, this.#caller, { method: "DELETE" });
  }

  #post<T>(path: string, body: object): Promise<T> {
    return this.#records.json(`/knowledge${path}`, this.#caller, jsonRequest("POST", body));
  }
}
