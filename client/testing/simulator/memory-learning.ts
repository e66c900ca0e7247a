import { type LearningPort, learningPort } from "../../../activities/logic/learning/learning.ts";
import { passagesOf, searchedText } from "../../../activities/logic/learning/passages.ts";
import type { LibraryPassage } from "../../../activities/logic/learning/retrieval.ts";
import { Reviewing } from "../../../activities/logic/learning/reviewing.ts";
import { type Embedder, Search, wordsIn } from "../../../activities/logic/learning/search.ts";
import { DEFAULT_TENANT } from "../../../workflows/contract/instance.ts";
import { type Json, own } from "../../../workflows/contract/json.ts";
import type { Identity } from "../../../workflows/engine/core/state.ts";
import { MemoryCases } from "./memory-cases.ts";
import { MemoryCollection } from "./memory-collection.ts";

export interface LearningSeed {
  /** By library and document, its Markdown. A library that is not given is empty. */
  libraries?: Record<string, Record<string, string>> | undefined;
  /** By agent, cases that people have confirmed. They are examples and precedents, and earn no autonomy. */
  reviewed?: Record<string, { like: string; answer: Json }[]> | undefined;
  /** Draws the audits. Default: none is drawn. */
  random?: (() => number) | undefined;
  embedder?: Embedder | undefined;
}

/** Reviewed cases and libraries, for one simulation or shared by many. The code that learns from them is the real one. */
export class MemoryLearning {
  readonly cases = new MemoryCases();
  readonly reviewing: Reviewing;
  readonly #seed: LearningSeed;
  readonly #search = new Search();
  readonly #libraries = new Map<string, MemoryCollection<LibraryPassage>>();
  readonly #seeded = new Set<string>();
  /** Every simulation has the same ids, so each instance gets another here. */
  readonly #uids = new WeakMap<object, string>();
  #instances = 0;

  constructor(seed: LearningSeed = {}) {
    this.#seed = seed;
    this.reviewing = new Reviewing(this.cases, seed.random ?? (() => 1));
  }

  /** `instance` is any object that stands for it. */
  identityOf(instance: object): Identity {
    const uid = this.#uids.get(instance) ?? `simulated-${++this.#instances}`;
    this.#uids.set(instance, uid);
    return { uid, id: uid, tenant: DEFAULT_TENANT };
  }

  async portFor(instance: object, process: string, node: string): Promise<LearningPort> {
    await this.#addSeeds(process, node);
    const libraries = { passagesOf: async (_tenant: string, name: string) => this.#library(name) };
    const stores = { cases: this.cases, libraries, search: this.#search, embedder: this.#seed.embedder };
    return learningPort(stores, { ...this.identityOf(instance), process });
  }

  async #addSeeds(process: string, node: string): Promise<void> {
    if (this.#seeded.has(`${process}/${node}`)) return;
    this.#seeded.add(`${process}/${node}`);
    const of = { tenant: DEFAULT_TENANT, process, node };
    for (const { like: text, answer } of own(this.#seed.reviewed, node) ?? []) {
      const which = { uid: this.identityOf({}).uid, visit: 0, digest: "" };
      const searched = { text, words: wordsIn(text).join(" "), group: null, embedded: undefined };
      await this.cases.add(of, { ...which, ...searched, answer, setup: "", score: null, precedents: [] });
      const { number = 0 } = (await this.cases.find(of, which)) ?? {};
      await this.cases.review(of, number, { decision: "", by: "", label: answer, isRight: true });
    }
  }

  #library(name: string): MemoryCollection<LibraryPassage> {
    const known = this.#libraries.get(name);
    if (known) return known;
    const library = new MemoryCollection<LibraryPassage>(name);
    for (const [document, text] of Object.entries(own(this.#seed.libraries, name) ?? {}))
      for (const passage of passagesOf(text, false)) {
        const words = wordsIn(searchedText(passage)).join(" ");
        library.put(library.revision + 1, { item: { ...passage, document }, words, group: null, embedded: undefined });
      }
    this.#libraries.set(name, library);
    return library;
  }
}
