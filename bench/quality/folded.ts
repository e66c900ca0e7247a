/**
 * A late step asks for a value from an early one, which HISTORY has folded by then. Nothing is listed in `preserve`.
 * The steps in between have fixed outputs. The summaries and the last step are the real model's.
 */

import type { ChatMessage } from "../../activities/logic/answers/chat.ts";
import { simulate } from "../../client/testing/simulator/simulate.ts";
import type { Json } from "../../workflows/contract/json.ts";
import { asText } from "../../workflows/contract/text.ts";
import type { WholeSource } from "../../workflows/definition/schema.ts";
import { plainAnswer, says, type Trial } from "./cases.ts";
import { realModel } from "./model.ts";

interface Story {
  system: string;
  /** Without it, the default. */
  historyTokens?: number;
  steps: [node: string, prompt: string, output: Json][];
  /** Each with the node that has the value. */
  questions: [node: string, question: string, answer: RegExp][];
}

const PARTS = ["roof", "gutter", "window", "door", "floor", "ceiling", "boiler", "wiring", "stairs"];
const ROOMS = ["north wing", "south wing", "annex", "garage"];

const survey: Story = {
  system: "You handle a claim for storm damage.",
  steps: [
    [
      "intake",
      "Register the claim.",
      { claimant: "Ilse Brandt", policy: "HH-20417", excess: 350, reported: "2026-02-11" },
    ],
    [
      "call",
      "Write a note of the call with the claimant.",
      "The claimant describes a night of strong wind, after which water came in above the stairs. She has moved the " +
        "furniture, put buckets out and taken photographs. She is at home on weekdays after two, and would like to be " +
        "told a day ahead of any visit. The key is with her neighbour, Mr Adeyemi. The gate code is 7294.",
    ],
    ...ROOMS.flatMap((room, floor) =>
      PARTS.map((part, at): Story["steps"][number] => [
        `inspect_${floor}_${part}`,
        `Inspect the ${part} of the ${room}.`,
        `The ${part} of the ${room} was inspected on day ${floor + 1}. It shows ${at % 3 ? "light wear" : "water marks"}, ` +
          `and photograph ${100 + floor * 10 + at} is on file. ${at % 2 ? "No repair is needed." : "It should be dried."}`,
      ]),
    ),
  ],
  questions: [
    ["intake", "What is the policy number?", /HH-20417/],
    ["intake", "How much is the excess?", /350/],
    ["call", "What is the gate code?", /7294/],
    ["call", "Who has the key?", /Adeyemi/],
    ["inspect_0_door", "Which photograph shows the door of the north wing?", /103/],
    ["intake", "What is the claimant's name?", /Brandt/],
  ],
};

const order: Story = {
  system: "你负责跟进一笔采购订单。",
  historyTokens: 400,
  steps: [
    ["order", "登记订单。", { 订单号: "CG-88213", 供应商: "青禾五金", 金额: 46200 }],
    ["contact", "记录联系人。", "联系人是周敏，分机号 6031，只在上午接电话。"],
    ...Array.from({ length: 10 }, (_, at): Story["steps"][number] => [
      "follow",
      "记录今天的跟进情况。",
      `第 ${at + 1} 次跟进：生产按计划进行，已完成 ${(at + 1) * 9}%，暂无异常。`,
    ]),
  ],
  questions: [
    ["order", "订单号是多少？", /CG-88213/],
    ["order", "订单金额是多少？", /46,?200/],
    ["contact", "联系人的分机号是多少？", /6031/],
    ["order", "供应商是哪一家？", /青禾五金/],
  ],
};

/** Steps in a row with one name are a loop. */
function definitionOf({ system, historyTokens, steps }: Story, question: string): WholeSource {
  const names = [...new Set(steps.map(([node]) => node))];
  const nodes = names.map((name, at) => {
    const visits = steps.filter(([node]) => node === name);
    const [, prompt = "", output] = visits[0] ?? [];
    const after = names[at + 1] ?? "ask";
    const next = visits.length > 1 ? [{ when: `visits.${name} < ${visits.length}`, to: name }, after] : after;
    return [name, { type: "agent", prompt, next, ...(typeof output === "object" && { output: { type: "object" } }) }];
  });
  return {
    name: "long",
    system,
    ...(historyTokens && { context: { historyTokens } }),
    nodes: {
      ...Object.fromEntries(nodes),
      ask: { type: "agent", prompt: question, next: "done" },
      done: { type: "end", result: "{{ nodes.ask }}" },
    },
  };
}

async function throughStepwell(story: Story, source: string, question: string): Promise<Json> {
  const answers: Record<string, Json[]> = {};
  for (const [node, , output] of story.steps) answers[node] = [...(answers[node] ?? []), output];
  const run = await simulate(definitionOf(story, question), {
    answers,
    model: realModel,
    summarize: realModel,
    hold: ["ask"],
  });
  if (JSON.stringify(run.context().HISTORY).includes(`"node":"${source}"`))
    throw new Error(`HISTORY has not folded the step "${source}".`);
  await run.release();
  return run.result ?? null;
}

function inPlainChat({ system, steps }: Story, question: string): Promise<Json> {
  const turns = steps.flatMap(([, prompt, output]): ChatMessage[] => [
    { role: "user", content: prompt },
    { role: "assistant", content: asText(output) },
  ]);
  return plainAnswer([{ role: "system", content: system }, ...turns, { role: "user", content: question }], undefined);
}

export const FOLDED: Trial[] = [survey, order].flatMap((story) =>
  story.questions.map(([source, question, answer]) => ({
    name: question,
    isRight: says(answer),
    throughStepwell: () => throughStepwell(story, source, question),
    inPlainChat: () => inPlainChat(story, question),
  })),
);
