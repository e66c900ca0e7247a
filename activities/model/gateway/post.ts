/** Sends a chat request. It uses undici's own interface, since `fetch` and its web streams take twice the CPU time. */
import { type Dispatcher, request } from "undici";
import type { Endpoint } from "./endpoint.ts";

export type Response = Dispatcher.ResponseData;

/** The answer is to be fetched from elsewhere, as some hosts say of a slow call. */
const SEE_OTHER = 303;
/** A 301 or 302 would lose the body. */
const FOLLOWED = [SEE_OTHER, 307, 308];
const MOST_REDIRECTS = 5;
const NEVER_CONNECTED =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT)$|CERT|^ERR_SSL_WRONG_VERSION|^UNABLE_TO_VERIFY/;

/** No connection was made, so the provider saw nothing. Its message is the system's code. */
export class Unreached extends Error {}

/** Gives a response of any status. It goes through the global dispatcher, which is where a proxy is set. */
export async function post({ baseURL, apiKey }: Endpoint, body: string, signal: AbortSignal): Promise<Response> {
  let url = new URL(baseURL);
  url.pathname = url.pathname.replace(/\/*$/, "/chat/completions");
  const { origin } = url;
  let sent: string | null = body;
  for (let redirects = 0; ; redirects++) {
    const response = await send(url, url.origin === origin ? apiKey : undefined, sent, signal);
    const next = redirects < MOST_REDIRECTS && targetOf(response, url);
    if (!next) return response;
    await response.body.dump();
    if (response.statusCode === SEE_OTHER) sent = null;
    url = next;
  }
}

function targetOf({ statusCode, headers: { location } }: Response, from: URL): URL | undefined {
  if (!FOLLOWED.includes(statusCode) || typeof location !== "string") return undefined;
  const target = URL.parse(location, from.href);
  return target && /^https?:$/.test(target.protocol) ? target : undefined;
}

function send(url: URL, apiKey: string | undefined, body: string | null, signal: AbortSignal): Promise<Response> {
  const headers = {
    "content-type": "application/json",
    "user-agent": "stepwell",
    ...(apiKey && { authorization: `Bearer ${apiKey}` }),
  };
  return new Promise((resolve, reject) => {
    // Undici heeds the signal only once it has a connection.
    const abort = (): void => reject(signal.reason);
    signal.addEventListener("abort", abort, { once: true });
    // The caller has the deadlines. Undici's own would give up after five minutes of silence.
    request(url, { method: body ? "POST" : "GET", headers, body, signal, headersTimeout: 0, bodyTimeout: 0 })
      .then(resolve, (error: unknown) => reject(unreached(error) ?? error))
      .finally(() => signal.removeEventListener("abort", abort));
  });
}

function unreached(error: unknown): Unreached | undefined {
  // A name with several addresses fails once for each.
  if (error instanceof AggregateError) return unreached(error.errors[0]);
  const { code = "", syscall } = error as NodeJS.ErrnoException;
  return syscall === "connect" || NEVER_CONNECTED.test(code) ? new Unreached(code) : undefined;
}
