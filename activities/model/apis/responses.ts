/** OpenAI's Responses API, without state: nothing is stored there, and reasoning comes back encrypted with its turn. */
import type { ResponseCreateParams } from "openai/resources/responses/responses";
import { isObject, type Json, type JsonObject, toJson, valueAt } from "../../../workflows/contract/json.ts";
import { type Attachment, type ChatMessage, wireName } from "../../logic/answers/chat.ts";
import type { ApiRequest, ChatApi, Downgrade } from "./chat-api.ts";
import type { Draft } from "./draft.ts";
import { countAt, listAt, textAt } from "./fields.ts";
import { addLogprobs, dataUrlOf, loadOpenAi, schemaFormat, takesSchema } from "./openai-shared.ts";
import { partsOfTurn, type Slot, stateOf } from "./turn-layout.ts";

/** A lower `max_output_tokens` is refused. */
const LEAST_OUTPUT_TOKENS = 16;
const LAST_EVENTS = ["response.completed", "response.incomplete", "response.failed"];

const NO_ENCRYPTED_REASONING: Downgrade = {
  refusal: /encrypted.content.{0,20}not supported/i,
  applies: (body) => "include" in body,
  scope: "model",
};

export const responses: ChatApi = {
  unsupportedParams: () => ["seed"],
  takesSchema,
  hasJsonMode: true,
  hasLogprobs: true,
  cacheWriteFactor: 1,
  downgrades: [NO_ENCRYPTED_REASONING],
  bodyOf,
  paramFields: ({ temperature, topP, reasoningEffort: effort }) =>
    toJson({ temperature, top_p: topP, reasoning: effort && { effort } }),
  loadSdk: () => loadOpenAi((client, body, options) => client.responses.create(body as ResponseCreateParams, options)),
  readerFor,
};

function bodyOf({ endpoint, messages, tools, format, maxTokens, logprobs, downgrades }: ApiRequest): JsonObject {
  const body: JsonObject = { model: endpoint.model, input: messages.flatMap(itemsOf), store: false };
  const include = [
    ...(downgrades.has(NO_ENCRYPTED_REASONING) ? [] : ["reasoning.encrypted_content"]),
    ...(logprobs ? ["message.output_text.logprobs"] : []),
  ];
  if (include.length > 0) body.include = include;
  if (endpoint.stream) body.stream = true;
  if (maxTokens) body.max_output_tokens = Math.max(maxTokens, LEAST_OUTPUT_TOKENS);
  if (format.type === "json") body.text = { format: { type: "json_object" } };
  // Here `strict` is on unless it is turned off, for formats and for tools.
  if (format.type === "schema")
    body.text = { format: { type: "json_schema", strict: false, ...schemaFormat(format.schema) } };
  if (tools.length > 0) body.tools = tools.map((tool) => ({ type: "function", ...tool, strict: false }));
  return body;
}

function itemsOf(message: ChatMessage): JsonObject[] {
  const { role, content } = message;
  if (role === "tool")
    return [{ type: "function_call_output", call_id: wireName(message.toolCallId), output: content }];
  if (role === "user" && message.attachments?.length)
    return [{ role, content: [{ type: "input_text", text: content }, ...message.attachments.map(wireAttachment)] }];
  if (role !== "assistant") return [{ role, content }];
  return partsOfTurn(message, {
    text: (text, fields): JsonObject =>
      fields.id
        ? {
            ...fields,
            type: "message",
            role,
            status: "completed",
            content: [{ type: "output_text", text, annotations: [] }],
          }
        : { ...fields, role, content: text },
    call: ({ id, ...call }, fields) => ({ ...fields, type: "function_call", call_id: wireName(id), ...call }),
  });
}

function wireAttachment(attachment: Attachment): JsonObject {
  return attachment.mediaType.startsWith("image/")
    ? { type: "input_image", image_url: dataUrlOf(attachment), detail: "auto" }
    : { type: "input_file", filename: attachment.name, file_data: dataUrlOf(attachment) };
}

/** The deltas are only for those who watch. The reply is read from the finished items. */
function readerFor(draft: Draft, sent: JsonObject): (received: Json) => void {
  const finished: Json[] = [];
  return (received) => {
    const type = textAt(received, "type");
    if (type === "response.output_text.delta") draft.content += textAt(received, "delta");
    if (type === "response.output_item.done") finished.push(valueAt(received, ["item"]) ?? null);
    const isBody = type === "" && Array.isArray(valueAt(received, ["output"]));
    if (!isBody && !LAST_EVENTS.includes(type)) return;
    const response = isBody ? received : valueAt(received, ["response"]);
    const output = listAt(response, "output");
    readItems(draft, (output.length > 0 ? output : finished).filter(isObject));
    readEnding(draft, response);
    // llama.cpp calls an answer completed even when the cap has cut it off.
    if (draft.usage.output === sent.max_output_tokens) draft.finishReason = "length";
  };
}

function readItems(draft: Draft, items: JsonObject[]): void {
  const layout: Slot[] = [];
  const texts: string[] = [];
  const thoughts: string[] = [];
  for (const item of items) {
    const { type, id, phase, summary = [], encrypted_content } = item;
    const parts = listAt(item, "content");
    if (type === "reasoning") {
      thoughts.push(...[...listAt(item, "summary"), ...parts].map((part) => textAt(part, "text")));
      layout.push({ kind: "reasoning", fields: toJson({ type, id, summary, encrypted_content }) });
    } else if (type === "function_call") {
      const written = textAt(item, "arguments");
      draft.calls.push({ id: textAt(item, "call_id"), name: textAt(item, "name"), arguments: written });
      layout.push({ kind: "call", fields: toJson({ id }) });
    } else if (type === "message") {
      const text = parts.map((part) => textAt(part, "text")).join("");
      const refusal = parts.map((part) => textAt(part, "refusal")).join("");
      if (refusal) draft.mistake = `The answer was a refusal: ${refusal}`;
      for (const part of parts) addLogprobs(draft, listAt(part, "logprobs"));
      texts.push(text);
      layout.push({ kind: "text", length: text.length, fields: toJson({ id, phase }) });
    }
  }
  // Commentary tells what the model is about to do, and would spoil an answer that follows it.
  const answers = items.filter(({ type }) => type === "message").map(({ phase }) => phase !== "commentary");
  const hasAnswer = draft.calls.length === 0 && answers.includes(true);
  draft.content = texts.filter((_, at) => !hasAnswer || answers[at]).join("") || draft.content;
  draft.reasoning = thoughts.filter(Boolean).join("\n\n");
  // Reasoning without its content would be looked up by its id, and nothing was stored.
  if (layout.every(({ kind, fields }) => kind !== "reasoning" || fields.encrypted_content))
    draft.state = stateOf(layout);
}

function readEnding(draft: Draft, response: Json | undefined): void {
  const status = textAt(response, "status");
  const reason = textAt(response, "incomplete_details", "reason");
  if (status === "completed") draft.finishReason = draft.calls.length > 0 ? "tool_calls" : "stop";
  else if (status === "failed") draft.finishReason = "error";
  else draft.finishReason = reason === "max_output_tokens" ? "length" : reason || status;
  draft.model = textAt(response, "model");
  draft.usage = {
    input: countAt(response, "usage", "input_tokens"),
    output: countAt(response, "usage", "output_tokens"),
    cacheRead: countAt(response, "usage", "input_tokens_details", "cached_tokens"),
    cacheWrite: countAt(response, "usage", "input_tokens_details", "cache_write_tokens"),
  };
  draft.isWhole = true;
  draft.isOver = true;
}
