/** Requests to one service, with its credentials. */
import type { ServiceAuth } from "../../../infra/config/service-auth.ts";
import { excerpt } from "../../../workflows/contract/text.ts";
import { patientFetch } from "../../patient-fetch.ts";
import { AccessTokens } from "./oauth.ts";

const QUOTED_LENGTH = 1000;
/** In a result, a shorter token could also be an ordinary word. */
const LEAST_IN_RESULT = 16;

export interface Credentials {
  auth?: ServiceAuth | undefined;
  headers?: Record<string, string> | undefined;
}

export class SignedIn {
  readonly #credentials: Credentials;
  readonly #redact: (text: string) => string;
  readonly #tokens: AccessTokens | undefined;

  /** `place` is the service's key in the configuration. `redact` knows the configured secrets, but no token. */
  constructor(credentials: Credentials, place: string, redact: (text: string) => string) {
    const { oauth } = credentials.auth ?? {};
    this.#credentials = credentials;
    this.#redact = redact;
    this.#tokens = oauth && new AccessTokens(oauth, place, (text) => this.quote(text));
  }

  /** It follows no redirect. A 401 means that nothing ran, so the request is sent once more with a new token. */
  async fetch(url: string | URL, init: RequestInit = {}): Promise<Response> {
    const token = await this.#tokens?.get();
    const response = await this.#send(url, init, token);
    if (response.status !== 401 || !this.#tokens || !token) return response;
    await response.body?.cancel();
    this.#tokens.drop(token);
    return this.#send(url, init, await this.#tokens.get());
  }

  /** What the service said, for an error. Secrets go first, since one that is cut in two would not be found. */
  quote(text: string): string {
    return excerpt(this.#withoutTokens(this.#redact(text), 1).replace(/\s+/g, " ").trim(), QUOTED_LENGTH);
  }

  /** A result, without any token that the service has echoed. */
  cleaned(result: unknown): unknown {
    return this.#tokens ? JSON.parse(this.#withoutTokens(JSON.stringify(result), LEAST_IN_RESULT)) : result;
  }

  #withoutTokens(text: string, leastLength: number): string {
    return (this.#tokens?.issued ?? [])
      .filter(({ length }) => length >= leastLength)
      .flatMap((token) => [token, token.replaceAll("/", "\\/")])
      .reduce((clean, token) => clean.replaceAll(token, "[secret]"), text);
  }

  #send(address: string | URL, init: RequestInit, token: string | undefined): Promise<Response> {
    const { bearer = token, basic, apiKey, header, query } = this.#credentials.auth ?? {};
    const url = new URL(address);
    const headers = new Headers(init.headers);
    for (const [name, value] of Object.entries(this.#credentials.headers ?? {})) headers.set(name, value);
    if (bearer) headers.set("authorization", `Bearer ${bearer}`);
    if (basic)
      headers.set("authorization", `Basic ${Buffer.from(`${basic.username}:${basic.password}`).toString("base64")}`);
    if (apiKey && header) headers.set(header, apiKey);
    if (apiKey && query && url.searchParams.get(query) !== apiKey)
      url.search += `${url.search ? "&" : ""}${encodeURIComponent(query)}=${encodeURIComponent(apiKey)}`;
    return patientFetch(url, { ...init, headers, redirect: "manual" });
  }
}
