/** An agent's examples and passages: finding them for its prompt, and what becomes of its answer. */
import { StepwellError } from "../../../workflows/contract/errors.ts";
import { fingerprint } from "../../../workflows/contract/hash.ts";
import { type Json, type JsonObject, jsonBytes } from "../../../workflows/contract/json.ts";
import { excerpt, listed } from "../../../workflows/contract/text.ts";
import { expressionsIn, pathTemplates, render } from "../../../workflows/definition/expressions/template.ts";
import { reviewerOf } from "../../../workflows/definition/reviews.ts";
import type { Definition, NodeOf } from "../../../workflows/definition/schema.ts";
import type { ModelReply } from "../../../workflows/engine/core/effects.ts";
import { textOf } from "../knowledge/words.ts";
import { type GroundsTexts, groundsTexts } from "../prompt/grounds-texts.ts";
import type { LearningPort, Similar } from "./learning.ts";
import { scoreOf, settledBy } from "./precedents.ts";
import { checkCitations, DEFAULT_PASSAGES, type Retrieved } from "./retrieval.ts";
import { ANSWER_BYTES } from "./reviewing.ts";
import { setupOf } from "./setup.ts";

type Agent = NodeOf<"agent">;

const DEFAULT_EXAMPLES = 5;
const DEFAULT_SKIP_SCORE = 0.9;
/** Cases are compared by this much of their text. */
const TEXT_CHARS = 20_000;

export interface Grounds {
  texts: GroundsTexts;
  /** The answer that precedents give, if the node lets them. */
  settled: Json | undefined;
  sources: NonNullable<ModelReply["sources"]>;
  check(answer: Json): ReturnType<typeof checkCitations> | undefined;
  /** Keeps an answer for its review. `model` tells who gave it. */
  keep(answer: Json, model: Json): Promise<void>;
}

export interface Asked {
  definition: Definition;
  node: string;
  agent: Agent;
  visit: number;
  /** With the input, if the prompt cites nothing. */
  scope: JsonObject;
  /** Somebody has sent an earlier answer back. */
  hasFeedback: boolean;
}

export function needsGrounds(definition: Definition, id: string, agent: Agent): boolean {
  return agent.retrieve !== undefined || reviewerOf(definition, id) !== undefined;
}

/** What cases are compared by: `examples.like`, or else all that the node cites and reads, or else the input. */
export function likeTemplates({ examples, prompt, reads = [] }: Agent): string[] {
  if (examples) return [examples.like];
  const cited = [...expressionsIn(prompt).map((source) => `{{ ${source} }}`), ...Object.values(pathTemplates(reads))];
  return cited.length > 0 ? cited : ["{{ input }}"];
}

export async function groundsOf(port: LearningPort, asked: Asked): Promise<Grounds> {
  const { definition, node, agent, visit, scope, hasFeedback } = asked;
  const { examples: wanted, retrieve } = agent;
  const text = plainText(render(likeTemplates(agent), scope));
  const group = groupOf(agent, scope);
  const [similar, passages] = await Promise.all([
    reviewerOf(definition, node) && port.similar({ node, text, group }),
    passagesFor(port, agent, scope),
  ]);
  const neighbours = similar?.neighbours ?? [];
  const examples = neighbours
    .filter(({ label }) => label !== null)
    .slice(0, wanted ? (wanted.limit ?? DEFAULT_EXAMPLES) : 0);
  await port.noteShown(node, examples);
  const skipFrom = wanted?.skipModel === true ? DEFAULT_SKIP_SCORE : wanted?.skipModel;

  async function keep({ words, embedded }: Similar, answer: Json, model: Json): Promise<void> {
    const { score, precedents } = scoreOf(answer, neighbours);
    await port.keep(node, {
      ...{ visit, text, words, embedded, precedents, group: group ?? null },
      setup: setupOf(definition, node, [model, embedded?.embedder ?? null]),
      answer: jsonBytes(answer) <= ANSWER_BYTES ? answer : null,
      digest: fingerprint(answer),
      score: hasFeedback ? null : score,
    });
  }

  return {
    texts: groundsTexts(examples, passages, agent),
    settled: skipFrom && !hasFeedback ? settledBy(neighbours, skipFrom) : undefined,
    sources: {
      ...(wanted && { examples: examples.map(({ id }) => id) }),
      ...(retrieve && { passages: passages.map(({ citation }) => citation) }),
    },
    check: (answer) => retrieve && checkCitations(answer, passages, { ...retrieve, from: [retrieve.from].flat() }),
    keep: async (answer, model) => similar && keep(similar, answer, model),
  };
}

function plainText(value: Json): string {
  return excerpt(textOf({ key: "", value: value === null ? "" : value }).trim(), TEXT_CHARS).toWellFormed();
}

/** Undefined stands for all cases. Null stands for none: a case without a key must not meet all others without one. */
function groupOf({ examples }: Agent, scope: JsonObject): string | null | undefined {
  if (examples?.within === undefined) return undefined;
  const key = plainText(render(examples.within, scope));
  return key === "" ? null : fingerprint([examples.within.replace(/\s+/g, ""), key]);
}

async function passagesFor(port: LearningPort, { retrieve }: Agent, scope: JsonObject): Promise<Retrieved[]> {
  if (!retrieve) return [];
  const from = [retrieve.from].flat();
  const passages = await port.retrieve(
    from,
    plainText(render(retrieve.query, scope)),
    retrieve.limit ?? DEFAULT_PASSAGES,
  );
  if (passages.length > 0 || !retrieve.mustCite) return passages;
  throw new StepwellError(
    "INVALID_OUTPUT",
    `The answer must cite a passage, and none in ${listed(from)} fits the query.`,
  );
}
