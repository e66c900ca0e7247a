import type { DocumentSettings, Gate } from "../../infra/config/documents.ts";
import { excerpt } from "../../workflows/contract/text.ts";
import { plainText } from "../logic/documents/markdown.ts";
import { runsOf, sentencesOf, termsOf } from "../logic/documents/wording.ts";
import { everyItem } from "./pages.ts";

/** Shorter sentences recur by chance. */
const LEAST_TERMS = 8;
const RUN_TERMS = 4;
/** The share of a sentence's runs that one document must have. A long sentence with a word changed still counts. */
const REPEATED_FROM = 0.7;

/** Quotations and code may repeat. The score is the share of sentences that are new. */
export function repetition({ severity, folder }: NonNullable<DocumentSettings["repetition"]>): Gate {
  return {
    name: "repetition",
    severity,
    async run(draft, { documents, signal }) {
      const sentences = draft.blocks
        .filter(({ type }) => type === "paragraph" || type === "list")
        .flatMap((block) => sentencesOf(block).map((text) => ({ block: block.id, text, terms: termsOf(text) })))
        .filter(({ terms }) => terms.length >= LEAST_TERMS)
        .map(({ terms, ...sentence }) => ({ ...sentence, runs: runsOf(terms, RUN_TERMS), from: "" }));
      for await (const { id } of everyItem((page) => documents.list({ folder, ...page }), signal)) {
        if (id === draft.id) continue;
        const { blocks } = await documents.read(id);
        const known = new Set(blocks.flatMap((block) => runsOf(termsOf(plainText(block)), RUN_TERMS)));
        for (const sentence of sentences)
          if (sentence.runs.filter((run) => known.has(run)).length >= REPEATED_FROM * sentence.runs.length)
            sentence.from = id;
      }
      const findings = sentences
        .filter(({ from }) => from)
        .map(({ block, text, from }) => ({
          that: "no sentence is repeated from the corpus",
          message: `"${excerpt(text, 120)}" is already in ${from}. Say it anew.`,
          block,
        }));
      return { score: 1 - findings.length / (sentences.length || 1), findings };
    },
  };
}
