/** An instance's way to reviewed cases and libraries, over whichever stores hold them. */
import { StepwellError } from "../../../workflows/contract/errors.ts";
import type { CaseStore, NewCase } from "./cases.ts";
import { type Neighbour, weighed } from "./precedents.ts";
import { findPassages, type Libraries, type Retrieval, type Retrieved } from "./retrieval.ts";
import { type Embedder, meaningOf, type Search, wordsIn } from "./search.ts";
import { pack } from "./vectors.ts";

/** The reviewed cases that are like a text, and what a later search will find that text by. */
export type Similar = Pick<NewCase, "words" | "embedded"> & { neighbours: Neighbour[] };

export interface LearningPort {
  /** `group` is that of `examples.within`: undefined for all cases, and null for none. */
  similar(question: { node: string; text: string; group: string | null | undefined }): Promise<Similar>;
  retrieve(from: string[], query: string, limit: number): Promise<Retrieved[]>;
  keep(node: string, one: Omit<NewCase, "uid">): Promise<void>;
  noteShown(node: string, examples: Neighbour[]): Promise<void>;
}

export interface LearningStores {
  cases: CaseStore;
  libraries: Libraries;
  search: Search;
  embedder: Embedder | undefined;
}

export function learningPort(
  { cases, libraries, search, embedder }: LearningStores,
  { tenant, process, uid }: { tenant: string; process: string; uid: string },
): LearningPort {
  return {
    async similar({ node, text, group }) {
      const of = { tenant, process, node };
      const [words, meaning, { driftAfter }] = [
        wordsIn(text),
        ...(await Promise.all([meaningOf(text, embedder), cases.stateOf(of)])),
      ];
      const matches = group === null ? [] : await search.similar(cases.reviewed(of), { words, meaning, group });
      return {
        words: words.join(" "),
        embedded: meaning && { embedder: meaning.embedder.name, ...pack(meaning.vector) },
        // An instance's own earlier rounds are no second opinion.
        neighbours: weighed(
          matches.filter((match) => match.uid !== uid),
          driftAfter,
        ),
      };
    },
    async retrieve(from, query, limit) {
      const found: Retrieval["libraries"] = {};
      for (const name of from) {
        const passages = await libraries.passagesOf(tenant, name);
        if (!passages)
          throw new StepwellError(
            "INVALID_CONFIG",
            `The tenant "${tenant}" has no library "${name}". Make it with: stepwell library add ${name} FILE`,
          );
        found[name] = passages;
      }
      return findPassages(search, embedder, { libraries: found, query, limit });
    },
    keep: (node, one) => cases.add({ tenant, process, node }, { ...one, uid }),
    async noteShown(node, examples) {
      const sources = [...new Set(examples.map((one) => one.uid))];
      if (sources.length > 0) await cases.noteShown({ tenant, process, node }, uid, sources);
    },
  };
}
