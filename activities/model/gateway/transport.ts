/** One HTTP request to a provider. */
import { createParser } from "eventsource-parser";
import OpenAI, { APIError } from "openai";
import type { Json, JsonObject } from "../../../workflows/contract/json.ts";
import { patientFetch } from "../../patient-fetch.ts";
import { Complaint, reportsError } from "./complaint.ts";
import type { Draft } from "./draft.ts";
import type { Endpoint } from "./endpoint.ts";
import { parsed } from "./fields.ts";

export const MAX_REPLY_BYTES = 64 * 2 ** 20;
/** How long a response may take to end after its last event. */
const LINGER_MS = 1000;

class Client extends OpenAI {
  /** The package keeps only `error` of the body, and several servers put their message elsewhere. */
  protected override makeStatusError(
    status: number,
    body: object | undefined,
    text: string | undefined,
    headers: Headers,
  ): APIError {
    const error = new APIError(status, undefined, undefined, headers);
    return Object.assign(error, { cause: new Complaint((body as Json) ?? text ?? "", { status, headers }) });
  }
}

/** There are as many as configured models. */
const clients = new Map<string, OpenAI>();

function clientFor(endpoint: Endpoint): OpenAI {
  const key = JSON.stringify([endpoint.baseURL, endpoint.apiKey]);
  const client = clients.get(key) ?? newClient(endpoint);
  clients.set(key, client);
  return client;
}

function newClient({ baseURL, apiKey }: Endpoint): OpenAI {
  // The package adds headers from OPENAI_* variables, which are not meant for every provider.
  const headers = { "content-type": "application/json", ...(apiKey && { authorization: `Bearer ${apiKey}` }) };
  return new Client({
    baseURL,
    apiKey: "unused",
    fetch: (url, init) => patientFetch(url, { ...init, headers }),
    // Temporal does the retrying, and the package's timeout does not cover the body.
    maxRetries: 0,
    timeout: 2 ** 31 - 1,
    logLevel: "off",
  });
}

/**
 * Fills `draft`, which keeps what arrived before a failure. Throws a `Complaint` for an error that the provider
 * reported, the reason of `signal` once that aborts, and otherwise an error whose message says what broke.
 */
export async function exchange(endpoint: Endpoint, body: JsonObject, draft: Draft, signal: AbortSignal): Promise<void> {
  const { name, timeoutMs, idleTimeoutMs } = endpoint;
  const controller = new AbortController();
  const limit = (ms: number, what: string, setting: string): NodeJS.Timeout =>
    setTimeout(() => controller.abort(new Error(`it ${what} ${ms / 1000} s (models.${name}.${setting})`)), ms);
  const total = limit(timeoutMs, "took longer than", "timeout");
  // Without a stream, a server that is at work is silent too.
  const idle = body.stream ? limit(idleTimeoutMs, "was silent for", "idleTimeout") : undefined;
  const cancel = (): void => controller.abort(signal.reason);
  signal.addEventListener("abort", cancel);
  try {
    signal.throwIfAborted();
    // The package's own reader takes a cut stream for a whole one, and hides the keep-alives.
    const response = await clientFor(endpoint)
      .post("/chat/completions", { body, signal: controller.signal })
      .asResponse();
    idle?.refresh();
    await read(response, draft, () => idle?.refresh());
  } catch (error) {
    controller.signal.throwIfAborted();
    throw error instanceof APIError && error.cause instanceof Complaint ? error.cause : error;
  } finally {
    clearTimeout(total);
    clearTimeout(idle);
    signal.removeEventListener("abort", cancel);
  }
}

/** Tells a stream from plain JSON by its first character, because simple servers get the content type wrong. */
async function read(response: Response, draft: Draft, onBytes: () => void): Promise<void> {
  const decoder = new TextDecoder();
  let [held, size, isDone] = ["", 0, false];
  let isStream: boolean | undefined;
  const take = (text: string, isError: boolean): void => {
    const value = parsed(text);
    if (value !== undefined) draft.add(value);
    if (isError || reportsError(value ?? null)) throw new Complaint(value ?? text);
    if (value === undefined) throw new Error("its reply is not a chat completion");
  };
  const parser = createParser({
    onEvent({ event, data }) {
      isDone ||= data.startsWith("[DONE]");
      if (!isDone && data.trim() && event !== "ping") take(data, event === "error");
    },
  });
  try {
    for await (const bytes of response.body?.values({ preventCancel: true }) ?? []) {
      onBytes();
      size += bytes.length;
      if (size > MAX_REPLY_BYTES) throw new Error(`its reply is over ${MAX_REPLY_BYTES / 2 ** 20} MiB`);
      const text = decoder.decode(bytes, { stream: true });
      if (text.trim()) isStream ??= !/^\s*[{[<]/.test(text);
      held += text;
      if (!isStream) continue;
      parser.feed(held);
      held = "";
      if (isDone) break;
    }
  } finally {
    if (response.body) release(response.body.getReader(), isDone).catch(() => undefined);
  }
  if (isStream) parser.feed("\n\n");
  else take(held, false);
  if (draft.isWhole || (isStream && draft.finishReason)) return;
  throw new Error(isStream ? "its stream ended before the answer did" : "its reply is not a chat completion");
}

/** Cancelling a body closes its connection, and the next call would pay for a new one. So a whole answer may end first. */
async function release(reader: ReadableStreamDefaultReader<unknown>, mayEnd: boolean): Promise<void> {
  const cancel = (): Promise<void> => reader.cancel().catch(() => undefined);
  if (mayEnd) {
    const timer = setTimeout(cancel, LINGER_MS).unref();
    await reader.read().finally(() => clearTimeout(timer));
  }
  await cancel();
}
