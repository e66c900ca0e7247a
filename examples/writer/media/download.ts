/** The only requests that the writer makes. Each goes to an allowed origin, also after a redirect, and is bounded. */
import type { z } from "zod";
import { refusal } from "../refusal.ts";

const REDIRECTS = 5;
const JSON_BYTES = 1024 * 1024;

export function checkAllowed(address: string, origins: string[]): URL {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password && origins.includes(url.origin))
    return url;
  throw refusal("FORBIDDEN", `${url?.host || "That address"} is not an allowed host.`);
}

async function bodyOf(response: Response, host: string, maxBytes: number): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  // What arrives is counted, since a stated length may be absent, or that of the compressed body.
  for await (const chunk of response.body ?? []) {
    size += chunk.length;
    if (size > maxBytes) throw refusal("TOO_LARGE", `The answer of ${host} is larger than ${maxBytes} bytes.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export async function download(
  address: string,
  origins: string[],
  maxBytes: number,
  signal?: AbortSignal,
): Promise<Buffer> {
  for (let url = checkAllowed(address, origins), hops = 0; hops <= REDIRECTS; hops++) {
    const response = await fetch(url, { redirect: "manual", signal });
    if (response.ok) return bodyOf(response, url.host, maxBytes);
    await response.body?.cancel();
    const { status, headers } = response;
    const location = status < 400 && headers.get("location");
    if (status === 429 || status >= 500) throw new Error(`${url.host} answered ${status}.`);
    if (!location || !URL.canParse(location, url.href)) throw refusal("NOT_FOUND", `${url.host} answered ${status}.`);
    url = checkAllowed(new URL(location, url).href, origins);
  }
  throw refusal("NOT_FOUND", `There were more than ${REDIRECTS} redirects.`);
}

/** From an endpoint that the settings name. It may redirect only to itself. */
export async function downloadJson<Value>(url: URL, schema: z.ZodType<Value>, signal?: AbortSignal): Promise<Value> {
  const body = await download(url.href, [url.origin], JSON_BYTES, signal);
  try {
    return schema.parse(JSON.parse(body.toString()));
  } catch {
    throw refusal("INVALID_OUTPUT", `The answer of ${url.host} lacks what is needed to use and credit it.`);
  }
}
