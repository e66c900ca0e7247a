/** Turns a request into the body that one provider takes. */
import { isObject, type JsonObject } from "../../../workflows/contract/json.ts";
import {
  type Attachment,
  type ChatMessage,
  type ChatRequest,
  type ToolCall,
  wireName,
} from "../../../workflows/nodes/agent/chat.ts";
import type { Concession } from "./concessions.ts";
import type { Endpoint } from "./endpoint.ts";
import { parsed } from "./fields.ts";
import { isStrictSchema } from "./strict-schema.ts";

type Concessions = ReadonlySet<Concession>;

export function bodyOf(request: ChatRequest, endpoint: Endpoint, concessions: Concessions): JsonObject {
  const { preset } = endpoint;
  const { tools = [], maxTokens } = request;
  const logprobs = request.logprobs && !concessions.has("noLogprobs");
  const stream = endpoint.stream && (preset.streamsLogprobsWithTools || !logprobs || tools.length === 0);
  const format = formatOf(request, endpoint, concessions);
  const messages = completed(request.messages, format?.type === "json_object", preset.prefills);
  const field = concessions.has("noReasoning") ? null : preset.reasoningField;
  const demandsReasoning = (preset.demandsReasoning && tools.length > 0) || concessions.has("alwaysReasoning");

  const body: JsonObject = {
    model: endpoint.model,
    messages: messages.map((message) => wireMessage(message, field, demandsReasoning)),
    ...(stream ? { stream } : preset.unstreamedBody),
  };
  if (stream && !concessions.has("noStreamUsage")) body.stream_options = { include_usage: true };
  if (maxTokens) body[concessions.has("newOutputCap") ? "max_completion_tokens" : preset.outputCap] = maxTokens;
  if (format) body.response_format = format;
  if (logprobs) body.logprobs = true;
  if (tools.length > 0)
    body.tools = tools.map(({ name, description, parameters }) => ({
      type: "function",
      function: { name, description, parameters },
    }));
  return body;
}

function formatOf(
  { output, tools }: ChatRequest,
  endpoint: Endpoint,
  concessions: Concessions,
): JsonObject | undefined {
  const { preset, structuredOutput } = endpoint;
  if (!output || structuredOutput === "prompt" || (tools?.length && !preset.formatWithTools)) return undefined;
  const isOfObject = output.type === "object";
  if (structuredOutput === "schema" && !concessions.has("noSchema") && (isOfObject || preset.anySchemaRoot)) {
    const strict = isStrictSchema(output);
    return { type: "json_schema", json_schema: { name: "output", schema: output, ...(strict && { strict }) } };
  }
  // JSON mode would force an object on a schema that wants a list or a word.
  return isOfObject && !concessions.has("noJsonMode") ? { type: "json_object" } : undefined;
}

function completed(given: ChatMessage[], isJsonMode: boolean, prefills: boolean): ChatMessage[] {
  const messages = [...given];
  if (prefills && messages.at(-1)?.role === "assistant") messages.push({ role: "user", content: "Go on." });
  // JSON mode is refused unless the prompt has the word.
  const asksForJson = ({ role, content }: ChatMessage): boolean =>
    (role === "system" || role === "user") && /json/i.test(content);
  if (!isJsonMode || messages.some(asksForJson)) return messages;
  const system = messages[0]?.role === "system" ? `${messages.shift()?.content}\n\n` : "";
  return [{ role: "system", content: `${system}Answer in JSON.` }, ...messages];
}

function wireMessage(message: ChatMessage, reasoningField: string | null, demandsReasoning: boolean): JsonObject {
  const { role } = message;
  // Half of a surrogate pair is not UTF-8, and some servers refuse the whole body for it.
  const content = message.content.toWellFormed();
  if (role === "tool") return { role, content, tool_call_id: message.toolCallId };
  if (role === "user" && message.attachments?.length)
    return { role, content: [{ type: "text", text: content }, ...message.attachments.map(wireAttachment)] };
  if (role !== "assistant") return { role, content };
  const wire: JsonObject = { role, content };
  if (message.toolCalls?.length) wire.tool_calls = message.toolCalls.map(wireCall);
  if (reasoningField && message.reasoning) wire[reasoningField] = message.reasoning;
  if (demandsReasoning) wire.reasoning_content = message.reasoning ?? "";
  return wire;
}

function wireAttachment({ name, mediaType, base64 }: Attachment): JsonObject {
  const url = `data:${mediaType};base64,${base64}`;
  return mediaType.startsWith("image/")
    ? { type: "image_url", image_url: { url } }
    : { type: "file", file: { filename: name, file_data: url } };
}

/** A server may refuse the conversation for ever after a call with a malformed name, or arguments that are no object. */
function wireCall({ id, name, arguments: written }: ToolCall): JsonObject {
  const safe = isObject(parsed(written)) ? written : JSON.stringify({ malformed_arguments: written });
  return { id, type: "function", function: { name: wireName(name), arguments: safe } };
}
