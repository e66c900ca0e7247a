/** The seam between the gateway and one wire protocol. A new one is a `ChatApi`, and its line in `registry.ts`. */
import type { Json, JsonObject } from "../../../workflows/contract/json.ts";
import type { ModelParams } from "../../../workflows/definition/common/model-params.ts";
import type { ChatMessage, ToolSpec } from "../../logic/answers/chat.ts";
import type { Endpoint } from "../endpoints/endpoint.ts";
import type { Draft } from "./draft.ts";

export interface ChatApi {
  /** The params, among those given, that this API has no way to send. */
  unsupportedParams(params: ModelParams, endpoint: Endpoint): (keyof ModelParams)[];
  /** Whether it can hold an answer to this schema. */
  takesSchema(schema: JsonObject, endpoint: Endpoint): boolean;
  hasJsonMode: boolean;
  hasLogprobs: boolean;
  /** What a token that is written to the prompt cache costs, in input tokens, unless the model's price says. */
  cacheWriteFactor: number;
  /** Those that only this API knows, in the order in which they are tried. */
  downgrades: Downgrade[];
  /** Without the params, which `paramFields` gives, since the model's `body` setting is laid between the two. */
  bodyOf(request: ApiRequest): JsonObject;
  paramFields(params: ModelParams, endpoint: Endpoint): JsonObject;
  /** The SDK is imported on first use, since that can take half a second. */
  loadSdk(): Promise<Sdk>;
  /** Gives a function that adds an event of a stream, or one whole body, to the draft. */
  readerFor(draft: Draft, sent: JsonObject): (received: Json) => void;
}

/** A request once the gateway has settled what does not depend on the API. */
export interface ApiRequest {
  endpoint: Endpoint;
  /** An assistant message has `providerState` only if this same API, server and model wrote it. */
  messages: ChatMessage[];
  /** Their parameters are a plain object, with no union at the top. */
  tools: ToolSpec[];
  format: { type: "schema"; schema: JsonObject } | { type: "json" } | { type: "prompt" };
  maxTokens: number | undefined;
  logprobs: boolean;
  params: ModelParams;
  downgrades: ReadonlySet<Downgrade>;
}

/** Something that a request gives up, or does otherwise, once a server has refused it. */
export interface Downgrade {
  /** Matches the provider's error. */
  refusal: RegExp;
  /** Whether the refused request had what this would change. */
  applies(body: JsonObject, request: ApiRequest): boolean;
  /** Which later requests start with it: all to this model, those with the same output schema, or none. */
  scope: "model" | "schema" | "request";
}

export interface Sdk {
  /** Sends one request, and leaves the response unread. */
  send(body: JsonObject, connection: Connection): Promise<Response>;
  eventsOf(response: Response): AsyncIterable<{ event: string | null; data: string }>;
}

/** All that an SDK may use. It takes nothing from the environment. */
export interface Connection {
  baseURL: string;
  apiKey: string | undefined;
  /** Options with the same names in every SDK. */
  clientOptions: {
    fetch(url: string | URL | Request, init?: RequestInit): Promise<Response>;
    defaultQuery: Record<string, string>;
    timeout: number;
    maxRetries: 0;
    logLevel: "off";
  };
  /** For the request. A header that is null is left out. */
  headers: Record<string, string | null>;
}

/** The SDKs demand a key, even for a server that has none. The connection's headers keep this one from being sent. */
export const NO_KEY = "none";
