/** An identity's stores in memory, filled from the samples, for the gates and the context pack to read. */
import { readdirSync, readFileSync } from "node:fs";
import { stringify } from "yaml";
import { evaluate } from "../../activities/evaluators/evaluate.ts";
import { piecesOf, plainText, StepwellError } from "../../client/index.ts";
import { articleIn } from "../../examples/writer/corpus/article-file.ts";
import { articleOf } from "../../examples/writer/corpus/library.ts";
import { memoriesIn, statementOf } from "../../examples/writer/corpus/memories.ts";
import { derivedProfile } from "../../examples/writer/corpus/profile.ts";
import { GATES, reviewOf } from "../../examples/writer/gates/review.ts";
import { documentSettingsSchema } from "../../infra/config/documents.ts";

const SAMPLES = "examples/writer/samples";

export const blocksOf = (markdown) =>
  piecesOf(markdown).map((piece, at) => ({ id: `b${at + 1}`, ...piece, text: plainText(piece) }));
export const fileOf = (name, content) => articleIn(name, Buffer.from(content));
export const articleFrom = ({ id, markdown }) => articleOf({ id, blocks: blocksOf(markdown) });

export const files = readdirSync(SAMPLES).map((name) => fileOf(name, readFileSync(`${SAMPLES}/${name}`)));
export const articles = files.map(articleFrom);
export const memories = articles.flatMap(memoriesIn);
export const profile = derivedProfile(articles);

export async function review(markdown, { sources = [], records = [] } = {}) {
  const page = (items) => ({ items, next: null });
  const stored = new Map([
    ...files.map(({ id, markdown }) => [id, markdown]),
    ...records.map((id) => [id, ""]),
    ["profile", `\`\`\`\n${stringify(profile)}\`\`\``],
  ]);
  const entries = memories.map((memory, at) => ({ id: `k${at}`, status: "active", ...statementOf(memory) }));
  const around = {
    knowledge: {
      list: async ({ visibility }) => page(entries.filter((one) => !visibility || one.visibility === visibility)),
    },
    documents: {
      list: async () => page(files),
      async read(id) {
        if (!stored.has(id)) throw new StepwellError("NOT_FOUND", id);
        return { id, blocks: blocksOf(stored.get(id)) };
      },
    },
  };
  const draft = { id: "d", version: 1, hash: "h", blocks: blocksOf(markdown), sources };
  return reviewOf(await evaluate(draft, documentSettingsSchema.parse(GATES), around));
}
