/** The real model that the environment names, through Stepwell's gateway. Answers are cached by request. */
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { ChatReply, ChatRequest } from "../../activities/logic/answers/chat.ts";
import { Gateway } from "../../activities/model/gateway/gateway.ts";
import type { ModelCall } from "../../client/testing/simulator/fakes.ts";
import { cacheFolder } from "../../infra/local/cache.ts";
import { hashOf } from "../../workflows/contract/hash.ts";
import type { Json } from "../../workflows/contract/json.ts";

const { OPENAI_BASE_URL: baseURL, OPENAI_API_KEY: apiKey, STEPWELL_MODEL: model = "default" } = process.env;
const CACHE = process.env.STEPWELL_BENCH_CACHE ?? join(cacheFolder(), "answers");
/** No case needs more, and a model that repeats itself would go on for minutes. */
const ANSWER_TOKENS = 400;

export const hasModel = Boolean(baseURL ?? apiKey);
const gateway = new Gateway({ default: { baseURL, apiKey, model, params: { temperature: 0 }, idleTimeout: "10m" } });

type Asked = Pick<ChatRequest, "messages" | "output" | "tools">;

export async function ask({ messages, output, tools }: Asked): Promise<ChatReply> {
  const request = { model: "default", messages, output, tools, maxTokens: ANSWER_TOKENS };
  const file = join(CACHE, `${hashOf([baseURL ?? null, model, request])}.json`);
  if (existsSync(file)) return JSON.parse(readFileSync(file, "utf8"));
  const reply = await gateway.chat(request, { signal: new AbortController().signal, attempt: 1 });
  mkdirSync(CACHE, { recursive: true });
  writeFileSync(file, JSON.stringify(reply));
  return reply;
}

/** The same, as the `model` of a simulation. */
export async function realModel({ messages, output, tools }: ModelCall): Promise<Json> {
  const { text, toolCalls, finishReason } = await ask({
    messages,
    output,
    tools: tools.length > 0 ? tools : undefined,
  });
  return { $reply: { content: text, toolCalls, finishReason } };
}
