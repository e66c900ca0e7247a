/** One model call, as a worker makes it: build the prompt, call, check the answer. The workflow never loads this. */
import { contextOfParts } from "../../context/parts.ts";
import { type Ask, buildPrompt, type Prompt } from "../../context/prompt.ts";
import { hold, type ValueStore } from "../../context/values.ts";
import { messageOf } from "../../contract/errors.ts";
import type { Usage } from "../../contract/instance.ts";
import { isDeeperThan, type Json, type JsonObject } from "../../contract/json.ts";
import type { Limits } from "../../contract/limits.ts";
import { problemsText } from "../../contract/problems.ts";
import { excerpt } from "../../contract/text.ts";
import { problemsAgainst } from "../../definition/json-schema.ts";
import { nodeOf } from "../../definition/lookup.ts";
import type { Definition } from "../../definition/schema.ts";
import type { ModelReply, ModelRequest } from "../../engine/effects.ts";
import { systemOf } from "../../engine/layers.ts";

export interface ChatRequest {
  node: string;
  /** A name from the configuration. */
  model: string;
  messages: Prompt["messages"];
  output: JsonObject | undefined;
  maxTokens: number | undefined;
}

export interface ChatReply {
  text: string;
  finishReason: string;
  model: string;
  usage: Usage;
}

interface Turn {
  definition: Definition;
  request: ModelRequest;
  /** The context, with the request's delta applied. */
  parts: JsonObject;
  store: ValueStore;
  limits: Limits;
  chat(request: ChatRequest): Promise<ChatReply>;
  windowOf(model: string): number | undefined;
}

/** `price` is for a million tokens. */
export function usageOf(
  inputTokens: number,
  outputTokens: number,
  price: { input: number; output: number } = { input: 0, output: 0 },
): Usage {
  return { calls: 1, inputTokens, outputTokens, cost: (inputTokens * price.input + outputTokens * price.output) / 1e6 };
}

export async function takeTurn({
  definition,
  request,
  parts,
  store,
  limits,
  chat,
  windowOf,
}: Turn): Promise<Omit<ModelReply, "context">> {
  const node = nodeOf(definition, request.node);
  const agent = node.type === "agent" ? node : undefined;
  const ask: Ask = { prompt: "", ...agent, ...request.question, system: systemOf(definition, request.node) };
  const model = agent?.model ?? "default";
  // A quarter of the window is kept for the answer, unless the node says how long that may be.
  const window = windowOf(model) ?? Number.MAX_SAFE_INTEGER;
  const budget = Math.min(request.budgetTokens, window - (agent?.maxTokens ?? window / 4));
  const { messages, report } = await buildPrompt(ask, contextOfParts(parts), store, budget);
  const reply = await chat({ node: request.node, model, messages, output: ask.output, maxTokens: agent?.maxTokens });
  const read = readAnswer(reply, ask.output, limits.nestingLevels);
  const answer =
    "output" in read
      ? { output: await hold(read.output, store, limits.inlineValueBytes) }
      : { problem: excerpt(read.problem, 1000), text: excerpt(reply.text, 2000) };
  return { answer, model: reply.model, usage: reply.usage, report };
}

/** An answer is usable when it is complete, parses and fits the schema. */
function readAnswer(
  { text, finishReason }: ChatReply,
  schema: JsonObject | undefined,
  levels: number,
): { output: Json } | { problem: string } {
  if (finishReason === "length") return { problem: "The answer was cut off at the token limit. Give a shorter one." };
  if (finishReason !== "stop") return { problem: `The answer did not end normally: ${finishReason}.` };
  if (text.trim() === "") return { problem: "The answer was empty." };
  if (!schema) return { output: text };
  let output: Json;
  try {
    output = JSON.parse(/^\s*```(?:json)?([\s\S]*)```\s*$/i.exec(text)?.[1] ?? text);
  } catch (error) {
    return { problem: `The answer is not JSON: ${messageOf(error)}` };
  }
  if (isDeeperThan(output, levels)) return { problem: `The answer is nested deeper than ${levels} levels.` };
  const problems = problemsAgainst(schema, output);
  return problems.length === 0
    ? { output }
    : { problem: `The answer does not fit the schema: ${problemsText(problems, "the answer")}` };
}
