import type { DocumentSettings, Gate, Verdict } from "../../infra/config/documents.ts";
import { runsOf, termsOf } from "../logic/documents/wording.ts";
import { stringsIn } from "../logic/knowledge/words.ts";
import { everyItem } from "./pages.ts";

/** So many terms in a row are a quotation. A shorter value counts only whole, and one too short to be a secret never. */
const QUOTATION_TERMS = 8;
const LEAST = { terms: 4, chars: 12 };

function tellingRuns(text: string): string[] {
  const terms = termsOf(text);
  const isTelling = terms.length >= LEAST.terms || terms.join("").length >= LEAST.chars;
  return isTelling ? runsOf(terms, Math.min(terms.length, QUOTATION_TERMS)) : [];
}

/** Retired entries count too: what is no longer true may still be secret. */
export function privateKnowledge({ severity }: DocumentSettings["privateKnowledge"]): Gate {
  return {
    name: "privateKnowledge",
    severity,
    async run({ blocks }, { knowledge, signal }) {
      const said = blocks.flatMap(({ id, markdown, text }) =>
        [markdown, text].map((form) => ({ id, terms: termsOf(form) })),
      );
      const indexes = new Map<number, Map<string, string>>();
      const blockWith = (run: string): string | undefined => {
        const { length } = run.split(" ");
        const index =
          indexes.get(length) ??
          new Map(said.flatMap(({ id, terms }) => runsOf(terms, length).map((one) => [one, id])));
        return indexes.set(length, index).get(length)?.get(run);
      };
      const findings: Verdict["findings"] = [];
      const published = new Set<string>();
      // The newest come first, so an entry that has been made public is met before the private one that it replaced.
      for await (const { id, key, value, visibility, status } of everyItem(
        (page) => knowledge.list({ status: "all", ...page }),
        signal,
      )) {
        const content = JSON.stringify([key, value]);
        if (visibility === "public" && status !== "retired") published.add(content);
        if (visibility === "public" || (status === "retired" && published.has(content))) continue;
        // Whoever reads the finding may have no right to the entry, so it gives only the id.
        for (const block of new Set(stringsIn(value).flatMap(tellingRuns).map(blockWith)))
          if (block)
            findings.push({
              that: "public text quotes no private knowledge",
              message: `It quotes the private knowledge entry ${id}. Remove that.`,
              block,
            });
      }
      return { findings };
    },
  };
}
