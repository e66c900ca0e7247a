/** Access tokens by OAuth's client credentials grant (RFC 6749, section 4.4). */
import { z } from "zod";
import type { OAuthSettings } from "../../../infra/config/service-auth.ts";
import { Refusal } from "../../logic/tools/refusal.ts";
import { patientFetch } from "../../patient-fetch.ts";
import { shortTextOf } from "./body.ts";
import { causeOf, refusalOf } from "./failures.ts";

const ANSWER_MS = 10_000;
const RENEW_EARLY_MS = 60_000;
const TOKENS_REMEMBERED = 8;

const grantSchema = z.object({
  access_token: z.string().regex(/^[!-~]+$/),
  expires_in: z.coerce.number().positive().optional().catch(undefined),
});

export class AccessTokens {
  /** The latest ones, to be cut from whatever the service says. */
  readonly issued: string[] = [];
  readonly #settings: OAuthSettings;
  readonly #place: string;
  readonly #quote: (text: string) => string;
  #current: { token: string; renewAt: number } | undefined;
  #asking: Promise<string> | undefined;
  #isSecretInBody = false;

  /** `place` is where the configuration has these settings. `quote` makes an answer fit for an error. */
  constructor(settings: OAuthSettings, place: string, quote: (text: string) => string) {
    this.#settings = settings;
    this.#place = place;
    this.#quote = quote;
  }

  /** Calls that need a token at the same time share one request. Throws a `Refusal`. */
  async get(): Promise<string> {
    if (this.#current && Date.now() < this.#current.renewAt) return this.#current.token;
    this.#asking ??= this.#ask().finally(() => {
      this.#asking = undefined;
    });
    return this.#asking;
  }

  /** For a token that the service has refused. Another call may have replaced it already. */
  drop(token: string): void {
    if (this.#current?.token === token) this.#current = undefined;
  }

  async #ask(): Promise<string> {
    let response = await this.#post(this.#isSecretInBody);
    // Providers take the secret in a header or in the body, and some in only one of them.
    if ([400, 401, 403].includes(response.status)) {
      await response.body?.cancel();
      response = await this.#post(!this.#isSecretInBody);
      if (response.ok) this.#isSecretInBody = !this.#isSecretInBody;
    }
    const text = await shortTextOf(response);
    if (!response.ok) {
      const message = this.#failure(`it answered ${response.status} ${this.#quote(text)}`);
      const refusal = refusalOf(response, message);
      const isPassing = response.status >= 500 || refusal?.nonRetryable === false;
      throw new Refusal(message, isPassing ? "passing" : "misconfigured", refusal?.retryAfterMs);
    }
    const grant = grantIn(text);
    if (!grant) throw new Refusal(this.#failure("its answer has no access_token"), "passing");
    const { access_token: token, expires_in: seconds = Number.POSITIVE_INFINITY } = grant;
    this.#current = { token, renewAt: Date.now() + Math.max(seconds * 500, seconds * 1000 - RENEW_EARLY_MS) };
    this.issued.unshift(token);
    this.issued.splice(TOKENS_REMEMBERED);
    return token;
  }

  async #post(isSecretInBody: boolean): Promise<Response> {
    const { tokenURL, clientId, clientSecret, scopes = [], audience, resource } = this.#settings;
    const body = new URLSearchParams({
      grant_type: "client_credentials",
      ...(scopes.length > 0 && { scope: scopes.join(" ") }),
      ...(audience && { audience }),
      ...(resource && { resource }),
      ...(isSecretInBody && { client_id: clientId, client_secret: clientSecret }),
    });
    const pair = btoa(`${encodeURIComponent(clientId)}:${encodeURIComponent(clientSecret)}`);
    const headers = { accept: "application/json", ...(!isSecretInBody && { authorization: `Basic ${pair}` }) };
    const signal = AbortSignal.timeout(ANSWER_MS);
    return patientFetch(tokenURL, { method: "POST", headers, body, signal, redirect: "manual" }).catch((error) => {
      throw new Refusal(this.#failure(causeOf(error)), "passing");
    });
  }

  #failure(reason: string): string {
    return `The provider gave no token (see ${this.#place}.auth.oauth in the configuration): ${reason}`;
  }
}

function grantIn(text: string): z.infer<typeof grantSchema> | undefined {
  try {
    return grantSchema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}
