/** The built-in gates guard private memories. This one guards the rest of a private article. */
import { defineGate, termsOf } from "../../../client/index.ts";
import { type Article, articlesOf } from "../corpus/library.ts";

const QUOTATION_TERMS = 8;

function runsIn(text: string): string[] {
  const terms = termsOf(text);
  return terms.slice(QUOTATION_TERMS - 1).map((_, at) => terms.slice(at, at + QUOTATION_TERMS).join(" "));
}

export const privateArticles = defineGate({
  name: "privateArticles",
  async run({ blocks }, { documents }) {
    const articles = await articlesOf(documents);
    const runsOf = (wanted: Article["visibility"]): string[] =>
      articles.filter(({ visibility }) => visibility === wanted).flatMap(({ texts }) => texts.flatMap(runsIn));
    const secret = new Set(runsOf("private"));
    if (secret.size > 0) for (const run of runsOf("public")) secret.delete(run);
    // A finding goes into prompts, so it names neither the words nor the article.
    const findings = blocks
      .filter(({ markdown, text }) => [markdown, text].flatMap(runsIn).some((run) => secret.has(run)))
      .map(({ id }) => ({
        that: "public text quotes no private article",
        message: "It quotes a private article. Remove that.",
        block: id,
      }));
    return { findings };
  },
});
