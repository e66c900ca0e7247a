/** OpenAI's Chat Completions API, which nearly every provider and local server speaks in some dialect. */
import type { ChatCompletionCreateParams } from "openai/resources/chat/completions";
import { isObject, type Json, type JsonObject, toJson, valueAt } from "../../../workflows/contract/json.ts";
import type { Attachment, ChatMessage } from "../../logic/answers/chat.ts";
import type { ApiRequest, ChatApi, Downgrade } from "./chat-api.ts";
import { ChatCompletionsReader } from "./chat-completions-reader.ts";
import { listAt } from "./fields.ts";
import { dataUrlOf, loadOpenAi, schemaFormat, takesSchema } from "./openai-shared.ts";

type AssistantMessage = Extract<ChatMessage, { role: "assistant" }>;

const UNKNOWN_FIELD = "unsupported|unknown|unrecognized|not (permitted|allowed)|extra_forbidden";
/** What Gemini documents for a tool call that it did not write itself. */
const UNSIGNED = { google: { thought_signature: "skip_thought_signature_validator" } };

const assistantsIn = (body: JsonObject): JsonObject[] =>
  listAt(body, "messages")
    .filter(isObject)
    .filter(({ role }) => role === "assistant");

const NO_STREAM_USAGE: Downgrade = {
  refusal: /stream_options|include_usage/i,
  applies: (body) => "stream_options" in body,
  scope: "model",
};
const NEW_OUTPUT_CAP: Downgrade = {
  refusal: /use .?max_completion_tokens/i,
  applies: (body) => "max_tokens" in body,
  scope: "model",
};
const NO_EARLIER_REASONING: Downgrade = {
  refusal: new RegExp(`^(?=.*reasoning(?!_effort))(?=.*(${UNKNOWN_FIELD}))`, "is"),
  applies: (body) => assistantsIn(body).some((one) => one.reasoning_content ?? one.reasoning),
  scope: "model",
};
const ALWAYS_REASONING: Downgrade = {
  refusal: /^(?=.*reasoning_content)(?=.*(passed back|missing))/is,
  applies: (body) => assistantsIn(body).some((one) => one.reasoning_content === undefined),
  scope: "model",
};
const ALWAYS_SIGNATURES: Downgrade = {
  refusal: /missing.{0,10}thought.signature/i,
  applies: (body, { endpoint }) =>
    !endpoint.preset.demandsSignatures && assistantsIn(body).some((one) => one.tool_calls),
  scope: "model",
};

export const chatCompletions: ChatApi = {
  unsupportedParams: (params, { preset, body }) => preset.ignoredParams(params, body),
  takesSchema,
  hasJsonMode: true,
  hasLogprobs: true,
  cacheWriteFactor: 1,
  downgrades: [NO_STREAM_USAGE, NEW_OUTPUT_CAP, NO_EARLIER_REASONING, ALWAYS_REASONING, ALWAYS_SIGNATURES],
  bodyOf,
  paramFields: ({ temperature, topP, seed, reasoningEffort }, { preset }) => ({
    ...toJson({ temperature, top_p: topP, seed }),
    ...(reasoningEffort && preset.effortFields(reasoningEffort)),
  }),
  loadSdk: () =>
    loadOpenAi((client, body, options) => client.chat.completions.create(body as ChatCompletionCreateParams, options)),
  readerFor(draft) {
    const reader = new ChatCompletionsReader(draft);
    return (chunk) => reader.add(chunk);
  },
};

function bodyOf(request: ApiRequest): JsonObject {
  const { endpoint, tools, format, maxTokens, logprobs, downgrades } = request;
  const { preset } = endpoint;
  const stream = endpoint.stream && (preset.streamsLogprobsWithTools || !logprobs || tools.length === 0);
  const body: JsonObject = {
    model: endpoint.model,
    messages: request.messages.map((message) => wireMessage(message, request)),
    ...(stream ? { stream } : preset.unstreamedBody),
  };
  if (stream && !downgrades.has(NO_STREAM_USAGE)) body.stream_options = { include_usage: true };
  if (maxTokens) body[downgrades.has(NEW_OUTPUT_CAP) ? "max_completion_tokens" : preset.outputCap] = maxTokens;
  if (format.type === "json") body.response_format = { type: "json_object" };
  if (format.type === "schema")
    body.response_format = { type: "json_schema", json_schema: schemaFormat(format.schema) };
  if (logprobs) body.logprobs = true;
  if (tools.length > 0) body.tools = tools.map((tool) => ({ type: "function", function: tool }));
  return body;
}

function wireMessage(message: ChatMessage, request: ApiRequest): JsonObject {
  const { role, content } = message;
  if (role === "assistant") return wireAssistant(message, request);
  if (role === "tool") return { role, content, tool_call_id: message.toolCallId };
  if (role === "system" || !message.attachments?.length) return { role, content };
  const files = message.attachments.map((attachment) => wireAttachment(attachment, request));
  return { role, content: [{ type: "text", text: content }, ...files] };
}

function wireAssistant(message: AssistantMessage, { endpoint: { preset }, tools, downgrades }: ApiRequest): JsonObject {
  const { role, content, reasoning, toolCalls = [] } = message;
  const wire: JsonObject = { role, content };
  const demandsSignature = preset.demandsSignatures || downgrades.has(ALWAYS_SIGNATURES);
  const kept = listAt(message.providerState, "extraContent");
  // Of calls that are made together, only the first is signed.
  const extras: Json[] = kept.length === 0 && demandsSignature ? [UNSIGNED] : kept;
  if (toolCalls.length > 0) {
    wire.tool_calls = toolCalls.map(({ id, name, arguments: written }, at) => {
      const extra = valueAt(extras, [String(at)]);
      return {
        id,
        type: "function",
        function: { name, arguments: written },
        ...(extra ? { extra_content: extra } : {}),
      };
    });
  }
  if (preset.reasoningField && reasoning && !downgrades.has(NO_EARLIER_REASONING))
    wire[preset.reasoningField] = reasoning;
  if ((preset.demandsReasoning && tools.length > 0) || downgrades.has(ALWAYS_REASONING))
    wire.reasoning_content = reasoning ?? "";
  return wire;
}

function wireAttachment(attachment: Attachment, { endpoint: { preset } }: ApiRequest): JsonObject {
  const url = dataUrlOf(attachment);
  return attachment.mediaType.startsWith("image/") || preset.pdfPart === "image_url"
    ? { type: "image_url", image_url: { url } }
    : { type: "file", file: { filename: attachment.name, file_data: url } };
}
