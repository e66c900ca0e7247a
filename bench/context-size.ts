/** The size of prompts in a long run, on the pure core with a scripted model and the default settings for context. */

import { simulate } from "../client/testing/simulator/simulate.ts";
import type { Row } from "./measure.ts";
import { tokensOf } from "./tokens.ts";

const OUTPUT_TOKENS = 500;
const SUMMARY_TOKENS = 300;
const STEPS = { total: 200, early: 50, late: 1000, around: 25 };
const INSTRUCTION = "Write the next part of the report.";
const PRESERVED = "ORD-7731/β: 不要拆箱, 1 249,50 €";
/** Each of these is one token after a space. */
const WORDS = "the order was held because a supplier changed its price and we asked finance to review it again".split(
  " ",
);

/** The same text for the same seed. */
function prose(tokens: number, seed: number): string {
  let state = seed + 1;
  return Array.from({ length: tokens }, () => {
    state = (state * 48_271) % 2_147_483_647;
    return WORDS[state % WORDS.length];
  }).join(" ");
}

interface Step {
  prompt: string;
  tokens: number;
  /** Of the summary calls since the previous step. */
  summaryTokens: number;
  /** What this step would send if every message were appended. */
  appendedTokens: number;
}

async function play(count: number): Promise<Step[]> {
  const steps: Step[] = [];
  let [summaryTokens, appended] = [0, 0];
  const run = await simulate(
    {
      name: "report",
      budget: { calls: 2 * count },
      nodes: {
        first: { type: "agent", prompt: INSTRUCTION, output: { type: "object" }, preserve: ["order"], next: "write" },
        write: {
          type: "agent",
          prompt: INSTRUCTION,
          maxVisits: count,
          next: [{ when: `visits.write < ${count - 1}`, to: "write" }, "done"],
        },
        done: { type: "end" },
      },
    },
    {
      // A summary does not repeat the preserved value: carrying that is the engine's job.
      summarize({ messages }) {
        summaryTokens += tokensOf(messages.map(({ content }) => content));
        return prose(SUMMARY_TOKENS, steps.length);
      },
      model({ node, prompt, messages }) {
        const tokens = tokensOf(messages.map(({ content }) => content));
        const text = prose(OUTPUT_TOKENS, steps.length);
        const output = node === "first" ? JSON.stringify({ order: PRESERVED, text }) : text;
        steps.push({ prompt, tokens, summaryTokens, appendedTokens: appended + tokensOf([INSTRUCTION]) });
        summaryTokens = 0;
        appended += tokensOf([INSTRUCTION, output]);
        return output;
      },
    },
  );
  if (steps.length !== count) throw new Error(`The run is ${run.status().status} after ${steps.length} steps.`);
  const summaries = run.events.filter((event) => event.type === "context.summarized");
  if (summaries.length === 0 || summaries.some(({ data }) => data.problem))
    throw new Error("The scripted summaries were not used.");
  return steps;
}

export async function contextSize(): Promise<Row[]> {
  const steps = await play(STEPS.late + STEPS.around);
  const sum = (key: Exclude<keyof Step, "prompt">): number =>
    steps.slice(0, STEPS.total).reduce((total, step) => total + step[key], 0);
  const largestAround = (step: number): number =>
    Math.max(...steps.slice(step - STEPS.around, step + STEPS.around).map(({ tokens }) => tokens));
  const sent = sum("tokens") + sum("summaryTokens");
  const [early, late] = [largestAround(STEPS.early), largestAround(STEPS.late)];
  const preserving = steps.slice(1).filter(({ prompt }) => prompt.includes(PRESERVED)).length;
  return [
    {
      what: `prompt tokens in ${STEPS.total} steps of ${OUTPUT_TOKENS}-token outputs (scripted)`,
      measured: `${sent}, of them ${sum("summaryTokens")} for summaries`,
      baseline: `${sum("appendedTokens")} appending every message`,
      ratio: sent / sum("appendedTokens"),
      goal: [0, 0.1],
    },
    {
      what: "prompts with the first step's preserved value, word for word",
      measured: `${preserving}`,
      baseline: `${steps.length - 1} later prompts`,
      ratio: preserving / (steps.length - 1),
      goal: [1, 1],
    },
    {
      what: `largest prompt within ${STEPS.around} steps (scripted)`,
      measured: `${late} tokens at step ${STEPS.late}`,
      baseline: `${early} tokens at step ${STEPS.early}`,
      ratio: late / early,
      goal: [0, 1],
    },
  ];
}
