/** What an SDK is given to reach a provider. Its `fetch` decides where the key may go, and what counts as an error. */
import { messageOf } from "../../../workflows/contract/errors.ts";
import { patientFetch } from "../../patient-fetch.ts";
import type { Connection } from "../apis/chat-api.ts";
import type { Endpoint } from "../endpoints/endpoint.ts";

/** The answer is to be fetched from elsewhere, as some hosts say of a slow call. */
const SEE_OTHER = 303;
/** A 301 or 302 would lose the body. */
const FOLLOWED = [SEE_OTHER, 307, 308];
const MOST_REDIRECTS = 5;
/** All that another origin gets. `fetch` itself would drop `authorization`, but not a key in any other header. */
const PUBLIC_HEADERS = ["accept", "content-type", "user-agent", "anthropic-version"];
const NEVER_CONNECTED =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT)$|CERT|^ERR_SSL_WRONG_VERSION|^UNABLE_TO_VERIFY/;
const NEVER_SENT = /^bad port$|^Proxy |_PROXY is not a URL$/;

/** No connection was made, so the provider saw nothing. */
export class Unreached extends Error {}

export function connectionTo(
  endpoint: Endpoint,
  apiKey: string | undefined,
  fetch: Connection["clientOptions"]["fetch"],
): Connection {
  const { origin, pathname, searchParams } = new URL(endpoint.baseURL);
  const defaultQuery = Object.fromEntries(searchParams);
  return {
    baseURL: origin + pathname.replace(/\/+$/, ""),
    apiKey,
    clientOptions: { fetch, defaultQuery, timeout: endpoint.timeoutMs, maxRetries: 0, logLevel: "off" },
    headers: { ...(apiKey === undefined && { authorization: null }), ...endpoint.headers },
  };
}

/** Gives a response of any status. */
export async function fetchFollowing(first: URL, init: RequestInit): Promise<Response> {
  const headers = new Headers(init.headers);
  const publicHeaders = [...headers].filter(([name]) => PUBLIC_HEADERS.includes(name));
  let [url, request] = [first, init];
  for (let redirects = 0; ; redirects++) {
    const response = await patientFetch(url, {
      ...request,
      headers: url.origin === first.origin ? headers : publicHeaders,
      redirect: "manual",
    }).catch((error: unknown) => Promise.reject(unreached(error) ?? error));
    const next = redirects < MOST_REDIRECTS && targetOf(response, url);
    if (!next) return response;
    await response.body?.cancel();
    if (response.status === SEE_OTHER) request = { ...request, method: "GET", body: null };
    url = next;
  }
}

function targetOf({ status, headers }: Response, from: URL): URL | undefined {
  const location = headers.get("location");
  if (!FOLLOWED.includes(status) || location === null) return undefined;
  const target = URL.parse(location, from.href);
  return target && /^https?:$/.test(target.protocol) ? target : undefined;
}

function unreached(error: unknown): Unreached | undefined {
  // A name with several addresses fails once for each.
  if (error instanceof AggregateError) return unreached(error.errors[0]);
  if (!(error instanceof Error)) return undefined;
  const { code = "", syscall } = error as NodeJS.ErrnoException;
  if (syscall === "connect" || NEVER_CONNECTED.test(code)) return new Unreached(code);
  return NEVER_SENT.test(messageOf(error)) ? new Unreached(messageOf(error)) : unreached(error.cause);
}
