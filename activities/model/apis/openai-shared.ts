/** What Chat Completions and the Responses API have in common. */
import type { OpenAI } from "openai";
import { type Json, type JsonObject, valueAt } from "../../../workflows/contract/json.ts";
import type { Attachment } from "../../logic/answers/chat.ts";
import type { Endpoint } from "../endpoints/endpoint.ts";
import { type Connection, NO_KEY, type Sdk } from "./chat-api.ts";
import type { Draft } from "./draft.ts";
import { withoutVariable } from "./environment.ts";
import { numberAt, textAt } from "./fields.ts";
import { isStrictSchema } from "./strict-schema.ts";

type Create = (
  client: OpenAI,
  body: unknown,
  options: Pick<Connection, "headers">,
) => { asResponse(): Promise<Response> };

export async function loadOpenAi(create: Create): Promise<Sdk> {
  const [sdk, streaming] = await Promise.all([import("openai"), import("openai/core/streaming")]);
  return {
    send(body, { baseURL, apiKey = NO_KEY, clientOptions, headers }) {
      // An option that is left undefined is read from the environment.
      const unset = { adminAPIKey: null, organization: null, project: null, webhookSecret: null };
      const options = { ...clientOptions, ...unset, baseURL, apiKey };
      const client = withoutVariable("OPENAI_CUSTOM_HEADERS", () => new sdk.OpenAI(options));
      return create(client, body, { headers }).asResponse();
    },
    // The SDK's `Stream` reads on after `[DONE]`, and fails on the pings that some servers send. This is its decoder.
    eventsOf: (response) => streaming._iterSSEMessages(response, new AbortController()),
  };
}

export function takesSchema(schema: JsonObject, { preset: { schemas } }: Endpoint): boolean {
  return schemas === "any" || (schemas === "strict" ? isStrictSchema(schema) : schema.type === "object");
}

export function schemaFormat(schema: JsonObject): JsonObject {
  return { name: "output", schema, ...(isStrictSchema(schema) && { strict: true }) };
}

export function dataUrlOf({ mediaType, base64 }: Attachment): string {
  return `data:${mediaType};base64,${base64}`;
}

export function addLogprobs(draft: Draft, entries: Json[]): void {
  for (const entry of entries) {
    const [token, logprob] = [textAt(entry, "token"), numberAt(entry, "logprob")];
    // The token that ends the answer is no part of it, and a server may list it only when it does not stream.
    const bytes = valueAt(entry, ["bytes"]);
    const isEmpty = token === "" && Array.isArray(bytes) && bytes.length === 0;
    if (logprob !== undefined && !isEmpty) draft.tokens.push({ token, logprob });
  }
}
