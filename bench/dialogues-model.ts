/** The real model at `OPENAI_BASE_URL`. With `STEPWELL_BENCH_CACHE`, a run that was stopped can go on from there. */
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Agent, fetch } from "undici";
import { hashOf } from "../workflows/contract/hash.ts";
import type { JsonObject } from "../workflows/contract/json.ts";

const ANSWER_TOKENS = 160;
/** On a busy CPU, reading a long prompt can outlast the five minutes that `fetch` waits. */
const PATIENT = new Agent({ headersTimeout: 0 });
const CACHE = process.env.STEPWELL_BENCH_CACHE;

export type Message = { role: string; content: string };
export type Spent = { calls: number; input: number; output: number; unfinished: number };

interface Completion {
  choices: { message: { content: string }; finish_reason: string }[];
  usage: { prompt_tokens: number; completion_tokens: number };
}

/** Adds the provider's own token counts to `spent`. */
export async function complete(
  messages: Message[],
  schema: JsonObject | undefined,
  spent: Spent,
): Promise<{ content: string; finishReason: string }> {
  const body = {
    model: process.env.STEPWELL_MODEL,
    messages,
    temperature: 0,
    max_tokens: ANSWER_TOKENS,
    response_format: { type: "json_schema", json_schema: { name: "answer", schema } },
  };
  const { choices, usage } = JSON.parse(await answerTo(body)) as Completion;
  const { message, finish_reason: finishReason = "error" } = choices[0] ?? {};
  spent.calls++;
  spent.input += usage.prompt_tokens;
  spent.output += usage.completion_tokens;
  spent.unfinished += Number(finishReason !== "stop");
  return { content: message?.content ?? "", finishReason };
}

async function answerTo(body: object): Promise<string> {
  const file = CACHE && join(CACHE, `${hashOf(body)}.json`);
  if (file && existsSync(file)) return readFileSync(file, "utf8");
  const response = await fetch(`${process.env.OPENAI_BASE_URL}/chat/completions`, {
    dispatcher: PATIENT,
    method: "POST",
    headers: { "content-type": "application/json", authorization: `Bearer ${process.env.OPENAI_API_KEY ?? "none"}` },
    body: JSON.stringify(body),
  });
  const text = await response.text();
  if (!response.ok) throw new Error(`The model answered ${response.status}: ${text}`);
  if (file) {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
  }
  return text;
}
