/** Anthropic's Messages API. */
import type { MessageCreateParams } from "@anthropic-ai/sdk/resources/messages";
import { isObject, type Json, type JsonObject, own, toJson, valueAt } from "../../../workflows/contract/json.ts";
import { type Attachment, type ChatMessage, wireName } from "../../logic/answers/chat.ts";
import { closedSchema } from "./anthropic-schema.ts";
import { type ApiRequest, type ChatApi, type Downgrade, NO_KEY, type Sdk } from "./chat-api.ts";
import type { Draft } from "./draft.ts";
import { withoutVariable } from "./environment.ts";
import { countAt, listAt, numberAt, parsed, textAt } from "./fields.ts";
import { partsOfTurn, type Slot, stateOf } from "./turn-layout.ts";

/** The API demands a cap, and thinking counts toward it. */
const DEFAULT_MAX_TOKENS = 16_000;
/** The last version of the API with `temperature` and `top_p`. The SDK asks for a later one. */
const SAMPLING_VERSION = "2023-06-01";
const CACHE = { cache_control: { type: "ephemeral" } };
const FINISH_REASONS: Record<string, string> = {
  end_turn: "stop",
  stop_sequence: "stop",
  tool_use: "tool_calls",
  max_tokens: "length",
  model_context_window_exceeded: "length",
};
const MISTAKES: Record<string, string> = {
  refusal: "The answer was a refusal.",
  schema_enforcement_failed: "The answer did not fit its schema.",
};

/** For other servers that speak this API. */
const NO_CACHING: Downgrade = { refusal: /cache_control/i, applies: () => true, scope: "model" };

export const anthropic: ChatApi = {
  unsupportedParams: ({ reasoningEffort }, { headers }) => [
    "seed",
    ...(headers["anthropic-version"] === SAMPLING_VERSION ? [] : (["temperature", "topP"] as const)),
    ...(reasoningEffort === "minimal" ? (["reasoningEffort"] as const) : []),
  ],
  takesSchema: (schema) => closedSchema(schema) !== undefined,
  hasJsonMode: false,
  hasLogprobs: false,
  cacheWriteFactor: 1.25,
  downgrades: [NO_CACHING],
  bodyOf,
  paramFields: ({ temperature, topP, reasoningEffort: effort }) => ({
    ...toJson({ temperature, top_p: topP }),
    ...(effort === "none" ? { thinking: { type: "disabled" } } : effort && { output_config: { effort } }),
  }),
  loadSdk,
  readerFor,
};

async function loadSdk(): Promise<Sdk> {
  const [sdk, { Stream }] = await Promise.all([
    import("@anthropic-ai/sdk"),
    import("@anthropic-ai/sdk/core/streaming"),
  ]);
  return {
    send(body: unknown, { baseURL, apiKey = NO_KEY, clientOptions, headers }) {
      // An option that is left undefined is read from the environment. The gateway has its own traces and deadlines.
      const unset = { webhookKey: null, openTelemetry: false, streamIdleTimeout: null } as const;
      // The SDK adds the `/v1` itself.
      const options = { ...clientOptions, ...unset, baseURL: baseURL.replace(/\/v1$/, ""), apiKey };
      const client = withoutVariable("ANTHROPIC_CUSTOM_HEADERS", () => new sdk.Anthropic(options));
      return client.messages.create(body as MessageCreateParams, { headers }).asResponse();
    },
    eventsOf: (response) => Stream.rawEvents(response),
  };
}

function bodyOf({ endpoint, messages, tools, format, maxTokens, params, downgrades }: ApiRequest): JsonObject {
  const system = messages.flatMap(({ role, content }) => (role === "system" ? textBlocks(content) : []));
  const turns = turnsOf(messages);
  if (!downgrades.has(NO_CACHING)) {
    // A write costs extra, so a question that no later request will repeat is left out. The mark before the last one
    // finds what the previous request wrote, however many blocks have come since.
    const goesOn = tools.length > 0 || turns.length > 1;
    const asked = goesOn ? turns.filter(({ role }) => role === "user").slice(-2) : [];
    for (const blocks of [system, ...asked.map(({ content }) => content)]) Object.assign(blocks.at(-1) ?? {}, CACHE);
  }
  const body: JsonObject = { model: endpoint.model, max_tokens: maxTokens ?? DEFAULT_MAX_TOKENS, messages: turns };
  const schema = format.type === "schema" && closedSchema(format.schema);
  if (system.length > 0) body.system = system;
  if (endpoint.stream) body.stream = true;
  if (schema) body.output_config = { format: { type: "json_schema", schema } };
  if (params.reasoningEffort) body.thinking = { type: "adaptive" };
  if (tools.length > 0) body.tools = tools.map(({ parameters, ...tool }) => ({ ...tool, input_schema: parameters }));
  return body;
}

/** Turns alternate, and all the results of a turn's calls open the user turn that follows it. */
function turnsOf(messages: ChatMessage[]): { role: string; content: JsonObject[] }[] {
  const turns: ReturnType<typeof turnsOf> = [];
  for (const message of messages) {
    const role = message.role === "assistant" ? "assistant" : "user";
    const [blocks, last] = [blocksOf(message), turns.at(-1)];
    if (last?.role === role) last.content.push(...blocks);
    else if (blocks.length > 0) turns.push({ role, content: blocks });
  }
  const rank = ({ type }: JsonObject): number => (type === "tool_result" ? 0 : 1);
  for (const { content } of turns) content.sort((a, b) => rank(a) - rank(b));
  // The first turn and the last must be the user's.
  if (turns[0]?.role !== "user") turns.unshift({ role: "user", content: textBlocks("Begin.") });
  if (turns.at(-1)?.role !== "user") turns.push({ role: "user", content: textBlocks("Go on.") });
  return turns;
}

function blocksOf(message: ChatMessage): JsonObject[] {
  const { role, content } = message;
  if (role === "system") return [];
  if (role === "user") return [...(message.attachments ?? []).map(wireAttachment), ...textBlocks(content)];
  // Ids have the same alphabet as names here, and another provider may have made them.
  if (role === "tool") return [{ type: "tool_result", tool_use_id: wireName(message.toolCallId), content }];
  return partsOfTurn(message, {
    text: (text) => ({ type: "text", text }),
    call: (call) => ({ type: "tool_use", id: wireName(call.id), name: call.name, input: parsed(call.arguments) ?? {} }),
  });
}

function textBlocks(text: string): JsonObject[] {
  return text.trim() ? [{ type: "text", text }] : [];
}

function wireAttachment({ name, mediaType, base64 }: Attachment): JsonObject {
  const source = { type: "base64", media_type: mediaType, data: base64 };
  return mediaType.startsWith("image/") ? { type: "image", source } : { type: "document", source, title: name };
}

function readerFor(draft: Draft): (received: Json) => void {
  const blocks = new Map<number | undefined, JsonObject>();
  const usage: JsonObject = {};
  return (received) => {
    const type = textAt(received, "type");
    const [index, delta] = [numberAt(received, "index"), valueAt(received, ["delta"])];
    const message = type === "message_start" ? valueAt(received, ["message"]) : received;
    const [started, counted] = [valueAt(received, ["content_block"]), valueAt(message, ["usage"])];
    draft.model ||= textAt(message, "model");
    // Each count is a total so far, and a later event may leave one out or give it as null.
    for (const [key, count] of Object.entries(isObject(counted) ? counted : {})) usage[key] = count ?? usage[key] ?? 0;
    if (isObject(started)) blocks.set(index, started);
    const block = blocks.get(index);
    if (type === "content_block_delta" && block) {
      for (const key of ["text", "thinking", "signature", "partial_json"])
        if (textAt(delta, key)) block[key] = textAt(block, key) + textAt(delta, key);
    }
    draft.content += textAt(started, "text") + textAt(delta, "text");
    const reason = textAt(delta, "stop_reason") || textAt(received, "stop_reason");
    if (!reason) return;
    readBlocks(draft, type === "message_delta" ? [...blocks.values()] : listAt(received, "content").filter(isObject));
    const cacheRead = countAt(usage, "cache_read_input_tokens");
    const cacheWrite = countAt(usage, "cache_creation_input_tokens");
    const input = countAt(usage, "input_tokens") + cacheRead + cacheWrite;
    draft.usage = { input, output: countAt(usage, "output_tokens"), cacheRead, cacheWrite };
    draft.finishReason = own(FINISH_REASONS, reason) ?? reason;
    draft.mistake = own(MISTAKES, reason) ?? "";
    draft.isWhole = true;
    draft.isOver = true;
  };
}

function readBlocks(draft: Draft, blocks: JsonObject[]): void {
  const layout: Slot[] = [];
  draft.content = "";
  for (const block of blocks) {
    if (block.type === "text") {
      draft.content += textAt(block, "text");
      layout.push({ kind: "text", length: textAt(block, "text").length, fields: {} });
    } else if (block.type === "tool_use") {
      const written = textAt(block, "partial_json") || JSON.stringify(block.input ?? {});
      draft.calls.push({ id: textAt(block, "id"), name: textAt(block, "name"), arguments: written });
      layout.push({ kind: "call", fields: {} });
    } else if (block.type === "thinking" || block.type === "redacted_thinking") {
      draft.reasoning += textAt(block, "thinking");
      layout.push({ kind: "reasoning", fields: block });
    }
  }
  draft.state = stateOf(layout);
}
