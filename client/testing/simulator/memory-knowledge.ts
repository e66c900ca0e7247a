import { z } from "zod";
import type { Entry } from "../../../activities/logic/knowledge/entry.ts";
import { Flywheel } from "../../../activities/logic/knowledge/flywheel.ts";
import { mostRelevantFirst, termsOf } from "../../../activities/logic/knowledge/relevance.ts";
import {
  isFoundUnnamed,
  isOffered,
  keysOf,
  type Ranked,
  select,
} from "../../../activities/logic/knowledge/selection.ts";
import { chooseUnasked } from "../../../activities/logic/knowledge/unasked.ts";
import { entryWords, queryWords } from "../../../activities/logic/knowledge/words.ts";
import { StepwellError } from "../../../workflows/contract/errors.ts";
import type { Archived, KnowledgeQuery, Known, Lesson } from "../../../workflows/contract/knowledge.ts";
import { statementFields } from "../../../workflows/contract/knowledge-entries.ts";
import { parseWith, problemsText } from "../../../workflows/contract/problems.ts";

/** An entry that is known from the start. Without `process` it serves any. */
export const knowledgeSeedSchema = z
  .strictObject(statementFields)
  .refine(
    ({ scope, node }) => scope === undefined || (scope === "activity") === (node !== undefined),
    'needs a node in the scope "activity", and in no other',
  )
  .refine(({ scope, process }) => scope !== "global" || process === undefined, "cannot be global and name a process");
export type KnowledgeSeed = z.infer<typeof knowledgeSeedSchema>;

/** The knowledge store of simulations, which may share one. It has the engine's rules, but no embeddings. */
export class MemoryKnowledge {
  readonly #entries = new Set<Entry>();
  #made = 0;

  constructor(seeds: readonly KnowledgeSeed[] = []) {
    const parsed = parseWith(z.object({ knowledge: z.array(knowledgeSeedSchema) }), { knowledge: seeds });
    if ("problems" in parsed) throw new StepwellError("INVALID_INPUT", problemsText(parsed.problems, "The seeds"));
    this.#change((flywheel) => {
      for (const seed of structuredClone(parsed.value.knowledge))
        flywheel.state({ ...seed, scope: seed.scope ?? (seed.node ? "activity" : "process") });
    });
  }

  /** Oldest first, the retired included. */
  get entries(): (Omit<Entry, "hundredths"> & { confidence: number })[] {
    return [...this.#entries].map(({ hundredths, ...entry }) => ({ ...entry, confidence: hundredths / 100 }));
  }

  lookUp(query: KnowledgeQuery): Known[] {
    const entries = [...this.#entries];
    const { prefixes } = keysOf(query);
    const browsed = entries.filter((entry) => isOffered(entry, query) && prefixes.some((p) => entry.key.startsWith(p)));
    const found = {
      searched: this.#search({ query: query.unasked && String(query.unasked.about), ...query }),
      browsed,
      entries,
    };
    if (query.unasked) Object.assign(found, { searched: chooseUnasked(query, found).chosen, browsed: [] });
    return structuredClone(select(query, found));
  }

  archive(process: string, lessons: Lesson[]): Archived {
    return this.#change((flywheel) => flywheel.learn(process, structuredClone(lessons)));
  }

  #search(query: KnowledgeQuery): Ranked[] {
    if (query.query === undefined) return [];
    const indexed = [...this.#entries]
      .filter(({ retired, process }) => !retired && (process === "" || process === query.process))
      .map((entry) => ({ entry, words: new Set(entryWords(entry)) }));
    const count = (word: string): number => indexed.filter(({ words }) => words.has(word)).length;
    const terms = termsOf(
      new Map(queryWords(query.query, query.unasked !== undefined).map((word) => [word, count(word)])),
      indexed.length,
    );
    return mostRelevantFirst(
      indexed
        .filter(({ entry }) => isOffered(entry, query) && isFoundUnnamed(entry, query))
        .map(({ entry, words }) => ({
          entry,
          relevance: terms.reduce((sum, { word, weight }) => sum + (words.has(word) ? weight : 0), 0),
        })),
    );
  }

  #change<T>(turn: (flywheel: Flywheel) => T): T {
    const flywheel = new Flywheel(this.#entries, () => `k${++this.#made}`);
    const result = turn(flywheel);
    for (const { entry } of flywheel.changes) this.#entries.add(entry);
    return result;
  }
}
