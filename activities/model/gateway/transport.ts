/** One exchange with a provider: its deadlines, and reading what comes back. */
import { finished } from "node:stream";
import { createParser } from "eventsource-parser";
import { messageOf } from "../../../workflows/contract/errors.ts";
import type { JsonObject } from "../../../workflows/contract/json.ts";
import { Complaint, reportsError } from "./complaint.ts";
import type { Draft } from "./draft.ts";
import type { Endpoint } from "./endpoint.ts";
import { parsed } from "./fields.ts";
import { post, type Response } from "./post.ts";

export const MAX_REPLY_BYTES = 64 * 2 ** 20;
/** How long a response may take to end after its last event. */
const LINGER_MS = 1000;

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
    const response = await post(endpoint, JSON.stringify(body), controller.signal);
    idle?.refresh();
    const pieces = textOf(response, () => idle?.refresh());
    if (response.statusCode >= 300) throw await complaintOf(response, pieces);
    await read(pieces, draft);
  } catch (error) {
    controller.signal.throwIfAborted();
    // Hanging up stops a model that is still writing.
    controller.abort();
    throw error;
  } finally {
    clearTimeout(total);
    clearTimeout(idle);
    signal.removeEventListener("abort", cancel);
  }
}

async function* textOf({ body }: Response, onBytes: () => void): AsyncIterable<string> {
  const decoder = new TextDecoder();
  let size = 0;
  try {
    for await (const bytes of body.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
      onBytes();
      size += bytes.length;
      if (size > MAX_REPLY_BYTES) throw new Error(`its reply is over ${MAX_REPLY_BYTES / 2 ** 20} MiB`);
      yield decoder.decode(bytes, { stream: true });
    }
  } finally {
    if (!body.destroyed) release(body);
  }
}

/** Destroying a body closes its connection, and the next call would pay for a new one. So it may end first. */
function release(body: Response["body"]): void {
  const timer = setTimeout(() => body.destroy(), LINGER_MS).unref();
  finished(body.resume(), () => clearTimeout(timer));
}

/** The status stands even if the body is cut short. */
async function complaintOf({ statusCode, headers }: Response, pieces: AsyncIterable<string>): Promise<Complaint> {
  let text = "";
  try {
    for await (const piece of pieces) text += piece;
  } catch (error) {
    text ||= messageOf(error);
  }
  const said = statusCode < 400 && headers.location ? `it redirects to ${headers.location}` : (parsed(text) ?? text);
  return new Complaint(said, { status: statusCode, headers });
}

/** Tells a stream from plain JSON by its first character, because simple servers get the content type wrong. */
async function read(pieces: AsyncIterable<string>, draft: Draft): Promise<void> {
  let [held, isDone] = ["", false];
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
  for await (const text of pieces) {
    if (text.trim()) isStream ??= !/^\s*[{[<]/.test(text);
    held += text;
    if (!isStream) continue;
    parser.feed(held);
    held = "";
    if (isDone) break;
  }
  if (isStream) parser.feed("\n\n");
  else take(held, false);
  if (draft.isWhole || (isStream && draft.finishReason)) return;
  throw new Error(isStream ? "its stream ended before the answer did" : "its reply is not a chat completion");
}
