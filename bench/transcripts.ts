/**
 * What an agent's prompts cost on recorded runs: GPT-4o on the airline tasks of Sierra Research's tau-bench (MIT).
 * This measures the bill and what the prompts hold, not task success: no model is asked.
 */
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { ChatMessage } from "../activities/logic/answers/chat.ts";
import { say } from "../client/cli/common/output.ts";
import { ANY, type Row } from "./measure.ts";
import { tokensOf } from "./tokens.ts";
import { LISTEN, type RecordedRun, replay, type Turn } from "./transcripts-replay.ts";

const RECORDING = "tau-bench/gpt-4o-airline.trials-0-1.jsonl";
const CACHED_PRICE = 0.1;

export async function transcripts(): Promise<Row[]> {
  const folder = process.env.STEPWELL_DATA;
  if (!folder) {
    say(`Set STEPWELL_DATA to a folder that holds ${RECORDING}.`);
    return [];
  }
  const lines = (await readFile(join(folder, RECORDING), "utf8")).trim().split("\n");
  const calls: Measured[] = [];
  for (const line of lines) {
    const turns = await replay(JSON.parse(line) as RecordedRun);
    calls.push(...turns.map((_, at) => measure(turns, at)));
  }
  const row = (what: string, ours: keyof Measured, of: keyof Measured, goal: Row["goal"]): Row => {
    const sum = (key: keyof Measured): number => calls.reduce((total, call) => total + Number(call[key]), 0);
    const [measured, baseline] = [sum(ours), sum(of)];
    return {
      what: `tau-bench: ${what}`,
      measured: `${Math.round(measured)}`,
      baseline: `${Math.round(baseline)}`,
      ratio: measured / baseline,
      goal,
    };
  };
  return [
    row(`the bill for ${calls.length} calls, cached tokens at a tenth`, "sentBill", "fullBill", [0, 1]),
    row("the same against a full transcript with minified JSON", "sentBill", "minifiedBill", ANY),
    row("tokens sent", "sentTokens", "fullTokens", ANY),
    row("results with every value in its place, of all in all prompts", "intact", "results", [1, 1]),
    row("results that recall gives whole, of all", "isRecalled", "isCall", [1, 1]),
    row("prompts that start with the whole prompt before, of all", "isAppended", "isCall", ANY),
  ];
}

/** One model call. A bill is in tokens at the full price. */
interface Measured {
  isCall: true;
  fullTokens: number;
  sentTokens: number;
  fullBill: number;
  minifiedBill: number;
  sentBill: number;
  /** The results that came before this call, the customer's words among them. */
  results: number;
  intact: number;
  isRecalled: boolean;
  isAppended: boolean;
}

function measure(turns: Turn[], at: number): Measured {
  const turn = turns[at] as Turn;
  const { full, sent, result, recalled } = turn;
  const [earlier, previous] = [turns.slice(0, at), turns[at - 1]];
  if (!sent.messages.some(({ content }) => content.includes(full[1]?.content ?? "")))
    throw new Error("The customer's first words did not reach the model.");

  const billBy = (blocks: (turn: Turn) => string[]): number => billOf(blocks(turn), previous ? blocks(previous) : []);
  const blocks = blocksOf(sent);
  // Turns leave from the front, so the results line up from the end.
  const shown = sent.messages.filter(({ role }) => role === "tool");
  return {
    isCall: true,
    fullTokens: tokensOf(full.map(textOf)),
    sentTokens: tokensOf(blocks),
    fullBill: billBy((each) => each.full.map(textOf)),
    minifiedBill: billBy((each) => each.full.map(textOf).map(normalized)),
    sentBill: billBy((each) => blocksOf(each.sent)),
    results: earlier.length,
    intact: earlier.filter((each, index) => isSame(shown.at(index - at)?.content, each.result)).length,
    isRecalled: isSame(recalled, result),
    isAppended: !previous || blocksOf(previous.sent).every((text, index) => text === blocks[index]),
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

/** A provider's cache serves the whole messages at the start that the previous call had too. */
function billOf(blocks: string[], before: string[]): number {
  const firstNew = blocks.findIndex((text, at) => text !== before[at]);
  const cached = firstNew < 0 ? blocks.length : firstNew;
  return CACHED_PRICE * tokensOf(blocks.slice(0, cached)) + tokensOf(blocks.slice(cached));
}

/** The same text, or the same JSON but for its spacing. */
function isSame(shown: string | undefined, result: string): boolean {
  return shown !== undefined && normalized(shown) === normalized(result);
}

function normalized(text: string): string {
  try {
    return JSON.stringify(JSON.parse(text));
  } catch {
    return text;
  }
}
