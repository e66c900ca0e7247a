/** Turns a request into the body that one provider takes. What differs between APIs is left to them. */

import type { ApiName } from "../../../infra/config/model.ts";
import { StepwellError } from "../../../workflows/contract/errors.ts";
import { isObject, type JsonObject, own, toJson } from "../../../workflows/contract/json.ts";
import type { ModelParams } from "../../../workflows/definition/common/model-params.ts";
import {
  attachmentsIn,
  type ChatMessage,
  type ChatRequest,
  type ToolCall,
  wireName,
} from "../../logic/answers/chat.ts";
import type { ApiRequest, ChatApi, Downgrade } from "../apis/chat-api.ts";
import { parsed } from "../apis/fields.ts";
import { APIS } from "../apis/registry.ts";
import type { Endpoint } from "../endpoints/endpoint.ts";
import { NO_EFFORT, NO_JSON_MODE, NO_LOGPROBS, NO_PROVIDER_STATE, NO_SCHEMA, OTHER_API } from "./downgrades.ts";
import { withPlainParameters } from "./tool-parameters.ts";

type Downgrades = ReadonlySet<Downgrade>;

/** One HTTP request, ready to be sent. */
export interface Prepared {
  api: ChatApi;
  request: ApiRequest;
  body: JsonObject;
  /** Marks the `providerState` of its reply. No other API, server or model would accept that state. */
  stateOwner: string;
}

const OUTPUT_CAPS = ["max_tokens", "max_completion_tokens", "max_output_tokens"];

/** Throws a final `MODEL_FAILED` if the request has something that the provider would leave out in silence. */
export function prepare(chat: ChatRequest, configured: Endpoint, downgrades: Downgrades): Prepared {
  const params: ModelParams = { ...toJson(configured.params), ...toJson(chat.params ?? {}) };
  if (downgrades.has(NO_EFFORT)) params.reasoningEffort ??= "none";
  const apis = apisThatTake(params, configured);
  const name = (downgrades.has(OTHER_API) && apis[1]) || apis[0];
  const endpoint: Endpoint = { ...configured, apis: name === apis[0] ? apis : [name] };
  const api = APIS[name];
  const stateOwner = `${name} ${new URL(endpoint.baseURL).host} ${endpoint.model}`;
  const format = formatOf(chat, api, endpoint, downgrades);
  const messages = chat.messages.map((one) => cleaned(one, downgrades.has(NO_PROVIDER_STATE) ? "" : stateOwner));
  checkPdfs(messages, endpoint);
  const request: ApiRequest = {
    endpoint,
    messages: completed(messages, format.type === "json", endpoint.preset.prefills),
    tools: (chat.tools ?? []).map(withPlainParameters),
    format,
    maxTokens: chat.maxTokens,
    logprobs: Boolean(chat.logprobs) && api.hasLogprobs && !downgrades.has(NO_LOGPROBS),
    params,
    downgrades,
  };
  const body = merged(withSetting(api.bodyOf(request), request), api.paramFields(params, endpoint));
  return { api, request, body, stateOwner };
}

function apisThatTake(params: ModelParams, endpoint: Endpoint): Endpoint["apis"] {
  const refusedBy = (name: ApiName): (keyof ModelParams)[] =>
    APIS[name].unsupportedParams(params, endpoint).filter((key) => params[key] !== undefined);
  const [first, ...others] = endpoint.apis.filter((name) => refusedBy(name).length === 0);
  if (first) return [first, ...others];
  const { name, apis, preset } = endpoint;
  const refused = refusedBy(apis[0]).map((key) => `params.${key} (${params[key]})`);
  throw new StepwellError(
    "MODEL_FAILED",
    `The model "${name}" cannot take ${refused.join(" or ")} on the API "${apis[0]}". ` +
      `Remove that from the node or from models.${name}.params. ${preset.advice.params ?? ""}`.trim(),
  );
}

/** Such a model is given a PDF's text, so it meets the file only when it stands in for one that takes PDFs. */
function checkPdfs(messages: ChatMessage[], { name, takesPdfs }: Endpoint): void {
  if (takesPdfs) return;
  if (attachmentsIn(messages).every(({ mediaType }) => mediaType.startsWith("image/"))) return;
  throw new StepwellError(
    "MODEL_FAILED",
    `The model "${name}" takes no PDFs. Set pdf: "text" on the model that fails over to it.`,
  );
}

function formatOf(
  { output: schema, tools }: ChatRequest,
  api: ChatApi,
  endpoint: Endpoint,
  downgrades: Downgrades,
): ApiRequest["format"] {
  const { preset, structuredOutput } = endpoint;
  if (!schema || structuredOutput === "prompt" || (tools?.length && !preset.formatWithTools)) return { type: "prompt" };
  if (structuredOutput === "schema" && !downgrades.has(NO_SCHEMA) && api.takesSchema(schema, endpoint))
    return { type: "schema", schema };
  // JSON mode would force an object on a schema that wants a list or a word.
  const takesJson = api.hasJsonMode && preset.schemas !== "strict" && schema.type === "object";
  return { type: takesJson && !downgrades.has(NO_JSON_MODE) ? "json" : "prompt" };
}

function cleaned(message: ChatMessage, stateOwner: string): ChatMessage {
  // Half of a surrogate pair is not UTF-8, and some servers refuse the whole body for it.
  const content = message.content.toWellFormed();
  if (message.role !== "assistant") return { ...message, content };
  const { providerState, toolCalls = [], ...rest } = message;
  const isOwn = providerState?.owner === stateOwner;
  return { ...rest, content, toolCalls: toolCalls.map(cleanedCall), ...(isOwn && { providerState }) };
}

/** A server may refuse the conversation for ever after a call with a malformed name, or arguments that are no object. */
function cleanedCall({ id, name, arguments: written }: ToolCall): ToolCall {
  const safe = isObject(parsed(written)) ? written : JSON.stringify({ malformed_arguments: written });
  return { id, name: wireName(name), arguments: safe };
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

/** Lays the model's `body` setting over a body. It cannot raise the request's cap, on which a budget may depend. */
function withSetting(built: JsonObject, { endpoint, maxTokens }: ApiRequest): JsonObject {
  const body = merged(built, endpoint.body);
  if (maxTokens === undefined) return body;
  for (const key of OUTPUT_CAPS.filter((one) => one in endpoint.body))
    body[key] = Math.min(Number(body[key]), maxTokens);
  return body;
}

/** Objects are merged key by key, unless they are of different `type`s. A null removes its key. */
function merged(under: JsonObject, over: JsonObject): JsonObject {
  const entries = Object.entries({ ...under, ...over }).flatMap(([key, value]) => {
    if (!Object.hasOwn(over, key)) return [[key, value]];
    const below = own(under, key);
    const isAlike = isObject(below) && isObject(value) && (value.type ?? below.type) === below.type;
    return value === null ? [] : [[key, isAlike ? merged(below, value) : value]];
  });
  return Object.fromEntries(entries);
}
