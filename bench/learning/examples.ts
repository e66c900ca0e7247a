/** Whether a real model routes Banking77's tickets better with examples than without, by the code of `stepwell eval`. */

import { embedMissing } from "../../activities/logic/learning/search.ts";
import { Gateway } from "../../activities/model/gateway/gateway.ts";
import { say } from "../../client/cli/common/output.ts";
import { chatWith } from "../../client/cli/learning/real-ports.ts";
import { evaluate } from "../../client/testing/evaluation/evaluate.ts";
import { MemoryLearning } from "../../client/testing/simulator/memory-learning.ts";
import { stageOf } from "../../client/testing/simulator/simulate.ts";
import { configure } from "../../infra/config/configuration.ts";
import type { NodeOf } from "../../workflows/definition/schema.ts";
import type { Row } from "../measure.ts";
import { seeded } from "../random.ts";
import { embedderFor, readTickets, shuffled, TRIAGE } from "./tickets.ts";

const REVIEWED = 2000;

export async function examples(count = 60): Promise<Row[]> {
  if (!process.env.OPENAI_BASE_URL) say("Set OPENAI_BASE_URL to the server of a real chat model.");
  const all = process.env.OPENAI_BASE_URL ? readTickets() : [];
  const embedder = all.length > 0 && (await embedderFor(all));
  if (!embedder) return [];
  const tickets = shuffled(all, seeded(1));
  const classify = tickets.slice(count, count + REVIEWED).map(({ text, team }) => ({ like: text, answer: { team } }));
  const learning = new MemoryLearning({ embedder, reviewed: { classify } });
  const { definition, fakes } = stageOf(TRIAGE, { learning });
  await learning.portFor({}, definition.name, "classify");
  await embedMissing(
    learning.cases.reviewed({ tenant: "default", process: definition.name, node: "classify" }),
    embedder,
    REVIEWED,
  );

  // Both variants are told the teams, in the part of the prompt that a server caches, and can answer nothing else.
  const teams = [...new Set(all.map(({ team }) => team))].sort();
  const output = {
    type: "object",
    required: ["team"],
    additionalProperties: false,
    properties: { team: { enum: teams } },
  };
  const told = { ...definition, system: `${definition.system} The teams are: ${teams.join(", ")}.` };
  const { examples: _, ...plain } = told.nodes.classify as NodeOf<"agent">;
  const gateway = new Gateway(configure({}, process.cwd()).models);
  const [without, withExamples] = await evaluate({
    node: "classify",
    variants: [
      { name: "without", definition: { ...told, nodes: { ...told.nodes, classify: plain } } },
      { name: "with", definition: told },
    ],
    cases: tickets.slice(0, count).map(({ text, team }) => ({ name: text, input: { text }, expected: { team } })),
    scoring: {},
    stageFor: () => ({ ...fakes, ports: { chat: (request) => chatWith(gateway, { ...request, output }) } }),
    concurrency: 2,
  });
  if (!without || !withExamples?.comparison) return [];
  if (without.errors + withExamples.errors > 0) throw new Error("Some calls of the model have failed.");
  const { better, worse, interval } = withExamples.comparison;
  const points = interval.map((share) => Math.round(100 * share)).join(" to ");
  return [
    {
      what: `right of ${count} tickets, with examples from ${REVIEWED} reviewed ones`,
      measured: `${withExamples.passed}: ${better.length} better, ${worse.length} worse, ${points} points; ${withExamples.usage.inputTokens} tokens`,
      baseline: `${without.passed} without; ${without.usage.inputTokens} tokens`,
      ratio: withExamples.passed / without.passed,
      goal: [1.01, Number.POSITIVE_INFINITY],
    },
  ];
}
