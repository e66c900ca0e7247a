/** The real model at `OPENAI_BASE_URL`. Its answers are kept on disk, so that a run which was stopped can go on. */
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { hashOf } from "../workflows/contract/hash.ts";
import type { JsonObject } from "../workflows/contract/json.ts";

const ANSWER_TOKENS = 80;
const CACHE = process.env.STEPWELL_BENCH_CACHE ?? "node_modules/.cache/stepwell-dialogues";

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
  const file = join(CACHE, `${hashOf(body)}.json`);
  if (!existsSync(file)) {
    const response = await fetch(`${process.env.OPENAI_BASE_URL}/chat/completions`, {
      method: "POST",
      headers: { "content-type": "application/json", authorization: `Bearer ${process.env.OPENAI_API_KEY ?? "none"}` },
      body: JSON.stringify(body),
    });
    if (!response.ok) throw new Error(`The model answered ${response.status}: ${await response.text()}`);
    mkdirSync(CACHE, { recursive: true });
    writeFileSync(file, await response.text());
  }
  const { choices, usage } = JSON.parse(readFileSync(file, "utf8")) as Completion;
  const { message, finish_reason: finishReason = "error" } = choices[0] ?? {};
  spent.calls++;
  spent.input += usage.prompt_tokens;
  spent.output += usage.completion_tokens;
  spent.unfinished += Number(finishReason !== "stop");
  return { content: message?.content ?? "", finishReason };
}
