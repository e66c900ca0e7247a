/** The writer's gates, and the review that sums them up for a rewrite. */
import { z } from "zod";
import { type Config, defineTool, type Finding, type Report } from "../../../client/index.ts";
import { FOLDERS } from "../corpus/library.ts";
import { authenticity } from "./authenticity.ts";
import { media } from "./media.ts";
import { privateArticles } from "./private-articles.ts";
import { structure } from "./structure.ts";
import { rhythm, tone, vocabulary } from "./style.ts";

export const GATES = {
  repetition: { folder: FOLDERS.articles },
  grounding: {},
  gates: [tone, vocabulary, rhythm, structure, authenticity, privateArticles, media],
} satisfies Config["documents"];

/** The three gates for privacy count once, so that passing them does not make up for a poor style. */
const ASPECTS = {
  tone: ["tone"],
  vocabulary: ["vocabulary"],
  rhythm: ["rhythm"],
  structure: ["structure"],
  authenticity: ["authenticity"],
  repetition: ["repetition"],
  privacy: ["personalData", "privateKnowledge", "privateArticles"],
  grounding: ["grounding"],
};

export interface Review extends Omit<Report, "findings"> {
  findings: Omit<Finding, "that">[];
  /** The blocks that a rewrite may change. */
  selection: string[];
}

export function reviewOf({ findings, ...report }: Report): Review {
  const aspects = Object.entries(ASPECTS).map(
    ([aspect, gates]) => [aspect, Math.min(...gates.map((gate) => report.scores[gate] ?? 0))] as const,
  );
  return {
    ...report,
    score: Math.round((1000 * aspects.reduce((sum, [, score]) => sum + score, 0)) / aspects.length) / 1000,
    scores: Object.fromEntries(aspects),
    findings: findings.map(({ that, ...finding }) => finding),
    selection: [...new Set(findings.flatMap(({ block }) => block ?? []))],
  };
}

export const reviewDraft = defineTool({
  name: "reviewDraft",
  description: "Scores a draft on eight aspects, and gives its blocks and the findings on them.",
  input: z.object({ document: z.string() }),
  risk: "read",
  async run({ document }, { documents }) {
    const { version, blocks } = await documents.read(document);
    return { ...reviewOf(await documents.check(document, version)), blocks };
  },
});
