/**
 * The size of an agent's prompts on recorded runs: GPT-4o on the airline tasks of Sierra Research's tau-bench (MIT).
 * This measures size, not task success: no model is asked to work from the shorter prompts.
 */
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { countTokens } from "../workflows/context/tokenizer.ts";
import type { Json } from "../workflows/contract/json.ts";
import type { ChatMessage } from "../workflows/nodes/agent/chat.ts";
import { structureOf } from "../workflows/nodes/agent/compact.ts";
import { ANY, type Row } from "./measure.ts";
import { LISTEN, type RecordedRun, replay, type Turn } from "./transcripts-replay.ts";

const RECORDING = "tau-bench/gpt-4o-airline.trials-0-1.jsonl";
const MESSAGE_TOKENS = 4;

export async function transcripts(): Promise<Row[]> {
  const folder = process.env.STEPWELL_DATA;
  if (!folder) {
    console.error(`skipped: set STEPWELL_DATA to the folder that holds ${RECORDING}`);
    return [];
  }
  const lines = (await readFile(join(folder, RECORDING), "utf8")).trim().split("\n");
  const tuning: Measured[] = [];
  const heldOut: Measured[] = [];
  for (const run of lines.map((line): RecordedRun => JSON.parse(line))) {
    const turns = await replay(run);
    (run.trial === 0 && run.task_id < 25 ? tuning : heldOut).push(...turns.map((_, at) => measure(turns, at)));
  }
  const all = [...tuning, ...heldOut];
  const row = (what: string, calls: Measured[], ours: keyof Measured, of: keyof Measured, goal: Row["goal"]): Row => {
    const sum = (key: keyof Measured): number => calls.reduce((total, call) => total + Number(call[key]), 0);
    const [measured, baseline] = [sum(ours), sum(of)];
    return {
      what: `tau-bench: ${what}`,
      measured: `${measured}`,
      baseline: `${baseline}`,
      ratio: measured / baseline,
      goal,
    };
  };
  return [
    row(`tokens outside the policy in ${all.length} calls (size, not task success)`, all, "sent", "full", [0, 0.65]),
    row("the same in the runs tuned on", tuning, "sent", "full", ANY),
    row("the same in the held-out runs", heldOut, "sent", "full", [0, 0.65]),
    row("tokens after the prefix shared with the previous call", all, "sentAnew", "fullAnew", ANY),
    row("shortened results that recall gives whole, of all shortened", all, "reachable", "shortened", [1, 1]),
    row("tool calls that use a value no longer in the prompt, of all", all, "usesLost", "isToolCall", [0, 0.05]),
    row("the same in the runs tuned on", tuning, "usesLost", "isToolCall", ANY),
    row("the same in the held-out runs", heldOut, "usesLost", "isToolCall", [0, 0.05]),
  ];
}

/** One model call. Sizes are in tokens. */
interface Measured {
  full: number;
  sent: number;
  fullAnew: number;
  sentAnew: number;
  shortened: number;
  reachable: number;
  isToolCall: boolean;
  usesLost: boolean;
}

function measure(turns: Turn[], at: number): Measured {
  const { full, sent, call } = turns[at] as Turn;
  const [earlier, previous] = [turns.slice(0, at), turns[at - 1]];
  const policy = countTokens(full[0]?.content ?? "");
  const prompt = sent.messages.map(textOf).join("\n");
  const said = earlier.filter((turn) => turn.call.name === LISTEN).map(({ result }) => result);
  if (![full[1]?.content ?? "", ...said].every((words) => prompt.includes(words)))
    throw new Error("Some of the customer's words did not reach the model.");

  // Turns leave from the front, so the results line up from the end.
  const shown = sent.messages.filter(({ role }) => role === "tool");
  const shortened = earlier.filter(({ result }, index) => {
    const text = shown.at(index - at)?.content ?? "";
    return text !== result && !leavesOf(structureOf(result) ?? result).every((value) => mentions(text, value));
  });
  const canRecall = sent.tools.some(({ name }) => name === "recall");
  const recording = full.map(textOf).join("\n");
  // Free text, such as a sum to work out, counts by its numbers and identifiers.
  const used = leavesOf(JSON.parse(call.arguments)).flatMap((value) => [
    value,
    ...(value.match(/\w*\d(?:\w|[.:-](?=\d))*/g) ?? []),
  ]);
  const lost = used.filter((value) => mentions(recording, value) && !mentions(prompt, value));
  return {
    full: tokensOf(full.map(textOf)) - policy,
    sent: tokensOf(blocksOf(sent)) - policy,
    fullAnew: tokensAnew(full.map(textOf), previous?.full.map(textOf)),
    sentAnew: tokensAnew(blocksOf(sent), previous && blocksOf(previous.sent)),
    shortened: shortened.length,
    reachable: shortened.filter(({ result, recalled }) => canRecall && recalled === result).length,
    isToolCall: call.name !== LISTEN,
    usesLost: lost.length > 0,
  };
}

/** The ids of calls are left out on both sides. */
function textOf(message: ChatMessage): string {
  const calls = message.role === "assistant" ? (message.toolCalls ?? []) : [];
  return [message.content, ...calls.flatMap((call) => [call.name, call.arguments])].filter(Boolean).join(" ");
}

/** The recording has no schemas for the airline's tools, so neither side pays for them. Ours pays for all others. */
function blocksOf({ tools, messages }: Turn["sent"]): string[] {
  const ours = tools.filter(({ name }) => name === LISTEN || name === "recall");
  return [JSON.stringify(ours), ...messages.map(textOf)];
}

function tokensOf(blocks: string[]): number {
  return blocks.reduce((sum, text) => sum + countTokens(text) + MESSAGE_TOKENS, 0);
}

/** What a provider's prefix cache cannot serve, by whole messages. */
function tokensAnew(blocks: string[], before: string[] = []): number {
  const first = blocks.findIndex((text, at) => text !== before[at]);
  return first < 0 ? 0 : tokensOf(blocks.slice(first));
}

function leavesOf(value: Json): string[] {
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(leavesOf) : [String(value)];
}

/** As a whole word, so that 25 is not found in 250. */
function mentions(text: string, value: string): boolean {
  if (value === "") return true;
  for (let at = text.indexOf(value); at >= 0; at = text.indexOf(value, at + 1)) {
    if (!/\w/.test((text[at - 1] ?? "") + (text[at + value.length] ?? ""))) return true;
  }
  return false;
}
