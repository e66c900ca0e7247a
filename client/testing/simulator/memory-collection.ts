import type { Collection } from "../../../activities/logic/learning/search.ts";
import type { Packed } from "../../../activities/logic/learning/vectors.ts";

type Entry<Item> = {
  item: Item;
  words: string;
  group: string | null;
  embedded: (Packed & { embedder: string }) | undefined;
};

/** Texts that a search can read, with no database. */
export class MemoryCollection<Item extends { text: string }> implements Collection<Item> {
  readonly key: string;
  readonly #entries = new Map<number, Entry<Item>>();
  /** The id that each revision has changed. */
  readonly #changes: number[] = [];

  constructor(key: string) {
    this.key = key;
  }

  get revision(): number {
    return this.#changes.length;
  }

  put(id: number, entry: Entry<Item>): void {
    this.#entries.set(id, entry);
    this.#changes.push(id);
  }

  changesAfter: Collection<Item>["changesAfter"] = async (revision, embedder) =>
    this.#changes.slice(revision).map((id, at) => {
      const { words = null, group = null } = this.#entries.get(id) ?? {};
      return { id, revision: revision + at + 1, group, words, signs: this.#packed(id, embedder)?.signs ?? null };
    });

  read: Collection<Item>["read"] = async (ids, embedder) =>
    ids.flatMap((id) => {
      const entry = this.#entries.get(id);
      return entry ? [{ ...entry.item, id, vector: this.#packed(id, embedder)?.vector ?? null }] : [];
    });

  unembedded: Collection<Item>["unembedded"] = async (embedder, most) =>
    [...this.#entries]
      .filter(([id]) => !this.#packed(id, embedder))
      .slice(0, most)
      .map(([id, { item }]) => ({ id, text: item.text }));

  saveVectors: Collection<Item>["saveVectors"] = async (embedder, vectors) => {
    for (const { id, ...packed } of vectors) {
      const entry = this.#entries.get(id);
      if (entry) this.put(id, { ...entry, embedded: { ...packed, embedder } });
    }
  };

  #packed(id: number, embedder: string): Packed | undefined {
    const embedded = this.#entries.get(id)?.embedded;
    return embedded?.embedder === embedder ? embedded : undefined;
  }
}
