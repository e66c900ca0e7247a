/** The windows that servers report for their loaded models, where a preset knows where to ask. */
import { isObject, type Json } from "../../../workflows/contract/json.ts";
import { patientFetch } from "../../patient-fetch.ts";
import { countAt, listAt } from "../apis/fields.ts";
import type { Endpoint } from "../endpoints/endpoint.ts";

/** A server may be started again with another window. */
const ASK_EVERY_MS = 60_000;
const TIMEOUT_MS = 2000;

export class ServerWindows {
  readonly #known = new Map<string, { tokens: number | undefined; askedAt: number }>();

  of(name: string): number | undefined {
    return this.#known.get(name)?.tokens;
  }

  /** To be called after an answer, since only a loaded model has a window. It never fails. */
  async refresh({ name, model, baseURL, preset: { windowPath } }: Endpoint): Promise<void> {
    const known = this.#known.get(name) ?? { tokens: undefined, askedAt: 0 };
    if (windowPath === undefined || Date.now() - known.askedAt < ASK_EVERY_MS) return;
    this.#known.set(name, Object.assign(known, { askedAt: Date.now() }));
    const url = new URL(baseURL);
    url.pathname = url.pathname.replace(/(\/v1)?\/*$/, windowPath);
    const status = await patientFetch(url, { redirect: "error", signal: AbortSignal.timeout(TIMEOUT_MS) })
      .then((response) => response.json() as Promise<Json>)
      .catch(() => null);
    const loaded = listAt(status, "models").find(
      (one) => isObject(one) && [model, `${model}:latest`].includes(`${one.name}`),
    );
    known.tokens = countAt(loaded, "context_length") || undefined;
  }
}
