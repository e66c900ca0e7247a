/** One exchange with a provider, through its SDK: the deadlines, the limit on size, and whether the answer was whole. */
import { messageOf } from "../../../workflows/contract/errors.ts";
import type { Sdk } from "../apis/chat-api.ts";
import type { Draft } from "../apis/draft.ts";
import { parsed } from "../apis/fields.ts";
import type { Secrets } from "../endpoints/secrets.ts";
import { connectionTo, fetchFollowing } from "./connection.ts";
import { ProviderError, reportsError } from "./provider-error.ts";
import type { Prepared } from "./request.ts";

export const MAX_REPLY_BYTES = 64 * 2 ** 20;
/** How long a response may take to end after its last event. */
const LINGER_MS = 1000;
const NOT_AN_ANSWER = "its reply is not a model's answer";

type Pieces = AsyncGenerator<Uint8Array>;

/**
 * Fills `draft`, which keeps what arrived before a failure. Throws a `ProviderError` for an error that the provider
 * reported, the reason of `signal` once that aborts, and otherwise an error whose message says what broke.
 */
export async function exchange(prepared: Prepared, secrets: Secrets, draft: Draft, signal: AbortSignal): Promise<void> {
  const { api, body, request } = prepared;
  const { name, timeoutMs, idleTimeoutMs } = request.endpoint;
  const sdk = await api.loadSdk();
  signal.throwIfAborted();
  const controller = new AbortController();
  const aborted = new Promise<never>((_, reject) => controller.signal.addEventListener("abort", reject));
  const limit = (ms: number, what: string, setting: string): NodeJS.Timeout =>
    setTimeout(() => controller.abort(new Error(`it ${what} ${ms / 1000} s (models.${name}.${setting})`)), ms);
  const total = limit(timeoutMs, "took longer than", "timeout");
  let idle: NodeJS.Timeout | undefined;
  const cancel = (): void => controller.abort(signal.reason);
  signal.addEventListener("abort", cancel);

  // An SDK rewords what its `fetch` throws, and keeps only part of an error's body. So the failure goes around it.
  let failure: unknown;
  const fetch = async (url: string | URL | Request, init?: RequestInit): Promise<Response> => {
    try {
      const response = await fetchFollowing(new URL(String(url)), { ...init, signal: controller.signal });
      if (!response.ok) throw await errorIn(response);
      return response;
    } catch (error) {
      failure = error;
      throw error;
    }
  };
  try {
    const apiKey = await Promise.race([aborted, secrets.key()]);
    // Without a stream, a server that is at work is silent too.
    if (body.stream) idle = limit(idleTimeoutMs, "was silent for", "idleTimeout");
    const response = await sdk.send(body, connectionTo(request.endpoint, apiKey, fetch));
    idle?.refresh();
    await read(
      piecesOf(response, () => idle?.refresh()),
      sdk,
      api.readerFor(draft, body),
      draft,
    );
  } catch (error) {
    controller.signal.throwIfAborted();
    // Hanging up stops a model that is still writing.
    controller.abort();
    throw failure ?? error;
  } finally {
    clearTimeout(total);
    clearTimeout(idle);
    signal.removeEventListener("abort", cancel);
  }
}

async function* piecesOf({ body }: Response, onBytes?: () => void): Pieces {
  if (!body) return;
  const reader = body.getReader();
  let size = 0;
  try {
    for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
      onBytes?.();
      size += piece.value.length;
      if (size > MAX_REPLY_BYTES) throw new Error(`its reply is over ${MAX_REPLY_BYTES / 2 ** 20} MiB`);
      yield piece.value;
    }
  } finally {
    void release(reader);
  }
}

/** Cancelling a body closes its connection, and the next call would pay for a new one. So it may end first. */
async function release(reader: ReadableStreamDefaultReader<Uint8Array>): Promise<void> {
  const timer = setTimeout(() => reader.cancel().catch(() => undefined), LINGER_MS).unref();
  try {
    while (!(await reader.read()).done);
  } catch {
    // The exchange is over, whatever becomes of the rest.
  }
  clearTimeout(timer);
}

/** The status stands even if the body is cut short. */
async function errorIn(response: Response): Promise<ProviderError> {
  const decoder = new TextDecoder();
  let text = "";
  try {
    for await (const piece of piecesOf(response)) text += decoder.decode(piece, { stream: true });
  } catch (error) {
    text ||= messageOf(error);
  }
  const location = response.status < 400 && response.headers.get("location");
  return new ProviderError(location ? `it redirects to ${location}` : (parsed(text) ?? text), response);
}

/** Tells a stream from plain JSON by its first character, because simple servers get the content type wrong. */
async function read(
  pieces: Pieces,
  sdk: Sdk,
  add: ReturnType<Prepared["api"]["readerFor"]>,
  draft: Draft,
): Promise<void> {
  const take = (text: string, isError: boolean): void => {
    const value = parsed(text);
    if (value !== undefined) add(value);
    if (isError || reportsError(value ?? null)) throw new ProviderError(value ?? text);
    if (value === undefined) throw new Error(NOT_AN_ANSWER);
  };
  const decoder = new TextDecoder();
  let start = "";
  const bytes: Uint8Array[] = [];
  while (start === "") {
    const piece = await pieces.next();
    if (piece.done) throw new Error(NOT_AN_ANSWER);
    bytes.push(piece.value);
    start = decoder.decode(piece.value, { stream: true }).trimStart();
  }
  if (/^[{[<]/.test(start)) {
    for await (const piece of pieces) bytes.push(piece);
    take(new TextDecoder().decode(Buffer.concat(bytes)), false);
    if (!draft.isWhole) throw new Error(NOT_AN_ANSWER);
    return;
  }
  for await (const { event, data } of sdk.eventsOf(new Response(rejoined(bytes, pieces)))) {
    if (data.startsWith("[DONE]")) break;
    if (data.trim() && event !== "ping") take(data, event === "error");
    if (draft.isOver) break;
  }
  if (!draft.isWhole && !draft.finishReason) throw new Error("its stream ended before the answer did");
}

async function* rejoined(first: Uint8Array[], rest: Pieces): Pieces {
  try {
    yield* first;
    yield* rest;
    // The last event counts even if no blank line follows it.
    yield Buffer.from("\n\n");
  } finally {
    await rest.return(undefined);
  }
}
