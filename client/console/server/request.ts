import { StepwellError } from "../../../workflows/contract/errors.ts";
import { pathTo, type Query } from "../shell/address.tsx";
import { kept } from "../shell/kept.ts";

/** An API key or an access token. It lasts as long as the tab. */
export const token = kept<string>("token", "", "sessionStorage");

/** Throws a `StepwellError`: the server's own, or `OFFLINE` if it did not answer. */
export async function request(segments: string[], query: Query = {}, init: RequestInit = {}): Promise<Response> {
  const headers = new Headers(init.headers);
  if (token.get() && !headers.has("authorization")) headers.set("authorization", `Bearer ${token.get()}`);
  const response = await fetch(pathTo(["api", ...segments], query), { ...init, headers }).catch((error) => {
    throw init.signal?.aborted ? error : new StepwellError("OFFLINE", "");
  });
  if (response.ok) return response;
  const { code = "UNAVAILABLE", message = `HTTP ${response.status}` } = await response.json().catch(() => ({}));
  throw new StepwellError(code, message);
}

export async function get<T>(segments: string[], query?: Query): Promise<T> {
  return (await request(segments, query)).json();
}

function withJson(method: string, body: object, headers: Record<string, string> = {}): RequestInit {
  return { method, headers: { "content-type": "application/json", ...headers }, body: JSON.stringify(body) };
}

export async function post<T>(
  segments: string[],
  body: object,
  query?: Query,
  headers?: Record<string, string>,
): Promise<T> {
  return (await request(segments, query, withJson("POST", body, headers))).json();
}

export async function put(segments: string[], body: object, query?: Query): Promise<void> {
  await request(segments, query, withJson("PUT", body));
}

/** The file's name goes with it, in the query. */
export async function postFile<T>(
  segments: string[],
  file: File,
  query?: Query,
  headers?: Record<string, string>,
): Promise<T> {
  return (await request(segments, { ...query, name: file.name }, { method: "POST", headers, body: file })).json();
}

/** `randomUUID` is missing on a page that is served over plain HTTP. */
export function randomId(bytes = 12): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(bytes)), (one) => one.toString(16).padStart(2, "0")).join("");
}
