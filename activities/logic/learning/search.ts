/** Finds the texts of a collection that are most like a given one: by words, and by meaning where there are embeddings. */
import { LRUCache } from "lru-cache";
import { entryWords } from "../knowledge/words.ts";
import { type Indexed, TextIndex } from "./text-index.ts";
import { cosine, type Packed, pack } from "./vectors.ts";

/** A node's reviewed cases, or a library's passages. `embedder` names the model whose vectors are meant. */
export interface Collection<Item> {
  key: string;
  /** The next changes after a revision, in order. None once there are no more. */
  changesAfter(revision: number, embedder: string): Promise<Indexed[]>;
  /** Leaves out what has been erased. */
  read(ids: number[], embedder: string): Promise<Stored<Item>[]>;
  /** Some of the texts that have no vector of this model. */
  unembedded(embedder: string, most: number): Promise<{ id: number; text: string }[]>;
  saveVectors(embedder: string, vectors: (Packed & { id: number })[]): Promise<void>;
}

export type Stored<Item> = Item & { id: number; vector: string | null };

export interface Embedder {
  name: string;
  /** The cosine below which a passage is no match. */
  minSimilarity: number;
  /** Vectors of length 1. Undefined if the endpoint has failed, and the search has to go by words alone. */
  embed(texts: string[]): Promise<number[][] | undefined>;
}

export interface Query {
  words: string[];
  meaning: { embedder: Embedder; vector: number[] } | undefined;
  group?: string | undefined;
}

/** `similarity` goes from 0 to 1, and is made of the other two. */
export type Match<Item> = Stored<Item> & { similarity: number; byWords: number; byMeaning: number | undefined };

/** Of the similarity, where both texts have a vector. Words still tell apart the names and codes that embeddings blur. */
const MEANING_SHARE = 0.8;
const MOST_WORDS = 1000;
/** After a change of the embedding model, each search embeds so many more of the older texts. */
const CAUGHT_UP_AT_ONCE = 10;
/** An index is built anew after this long, so that the words of an erased text leave memory too. */
const INDEX_MS = 3_600_000;
const MOST_INDEXES = 200;

export function wordsIn(text: string): string[] {
  return entryWords({ key: "", value: text }).slice(0, MOST_WORDS);
}

export async function meaningOf(text: string, embedder: Embedder | undefined): Promise<Query["meaning"]> {
  const [vector] = (text.trim() && (await embedder?.embed([text]))) || [];
  return embedder && vector && { embedder, vector };
}

/** `updating` lets searches take turns to read the changes. `lacksVectors` holds while some text may have none. */
type Loaded = { index: TextIndex; updating: Promise<unknown>; lacksVectors: boolean };

export class Search {
  readonly #loaded = new LRUCache<string, Loaded>({ max: MOST_INDEXES, ttl: INDEX_MS, ttlAutopurge: true });

  /** The most similar first. It gives some dozens at most, however many there are. */
  async similar<Item>(collection: Collection<Item>, { words, meaning, group }: Query): Promise<Match<Item>[]> {
    const embedder = meaning?.embedder.name ?? "";
    const index = await this.#upToDate(collection, meaning?.embedder);
    const question = { words, group, signs: meaning && pack(meaning.vector).signs };
    for (;;) {
      const shortlist = index.shortlist(question);
      const stored = shortlist.size > 0 ? await collection.read([...shortlist.keys()], embedder) : [];
      if (stored.length === shortlist.size)
        return stored
          .map((item) => matchOf(item, shortlist.get(item.id) ?? 0, meaning?.vector))
          .sort((a, b) => b.similarity - a.similarity || b.id - a.id);
      // Erased texts have taken places on the shortlist.
      for (const id of shortlist.keys()) if (!stored.some((item) => item.id === id)) index.remove(id);
    }
  }

  async #upToDate<Item>(collection: Collection<Item>, embedder: Embedder | undefined): Promise<TextIndex> {
    const key = JSON.stringify([collection.key, embedder?.name]);
    const loaded = this.#loaded.get(key) ?? {
      index: new TextIndex(),
      updating: Promise.resolve(),
      lacksVectors: false,
    };
    if (!this.#loaded.has(key)) this.#loaded.set(key, loaded);
    const update = (): Promise<void> => readChanges(loaded, collection, embedder?.name ?? "");
    loaded.updating = loaded.updating.then(update, update);
    await loaded.updating;
    if (embedder && loaded.lacksVectors) {
      loaded.lacksVectors = false;
      if ((await embedMissing(collection, embedder, CAUGHT_UP_AT_ONCE)) > 0) loaded.lacksVectors = true;
    }
    return loaded.index;
  }
}

async function readChanges<Item>(loaded: Loaded, collection: Collection<Item>, embedder: string): Promise<void> {
  for (;;) {
    const changes = await collection.changesAfter(loaded.index.revision, embedder);
    if (changes.length === 0) return;
    for (const change of changes) loaded.index.put(change);
    loaded.lacksVectors ||= changes.some(({ words, signs }) => words !== null && signs === null);
  }
}

/** Embeds some of the texts that have no vector, and tells how many. */
export async function embedMissing<Item>(
  collection: Collection<Item>,
  embedder: Embedder,
  most: number,
): Promise<number> {
  const missing = await collection.unembedded(embedder.name, most);
  const vectors = missing.length > 0 ? await embedder.embed(missing.map(({ text }) => text)) : undefined;
  if (!vectors) return 0;
  await collection.saveVectors(
    embedder.name,
    missing.map(({ id }, at) => ({ id, ...pack(vectors[at] ?? []) })),
  );
  return missing.length;
}

function matchOf<Item>(item: Stored<Item>, byWords: number, vector: number[] | undefined): Match<Item> {
  const byMeaning = vector && item.vector !== null ? cosine(vector, item.vector) : undefined;
  const blend = byMeaning === undefined ? byWords : MEANING_SHARE * byMeaning + (1 - MEANING_SHARE) * byWords;
  return { ...item, similarity: Math.max(0, Math.min(1, blend)), byWords, byMeaning };
}
