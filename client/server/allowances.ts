/** How much one caller may ask of this server. Each server counts for itself. */
import { getConnInfo } from "@hono/node-server/conninfo";
import type { Context } from "hono";
import { LRUCache } from "lru-cache";
import type { Configuration } from "../../infra/config/configuration.ts";
import { StepwellError } from "../../workflows/contract/errors.ts";
import type { Caller, Claims } from "./caller.ts";

/** Without sign-in all callers count as one, so they get more. */
const DEFAULTS = {
  signedIn: { requestsPerMinute: 3000, streams: 100 },
  shared: { requestsPerMinute: 300_000, streams: 1000 },
};
const MINUTE_MS = 60_000;

function keyOf(who: Claims | undefined): string {
  return JSON.stringify([who?.tenant, who?.actor]);
}

export class Allowances {
  readonly #perMinute: number;
  readonly #mostStreams: number;
  /** Token buckets. One that is forgotten is full. */
  readonly #buckets = new LRUCache<string, { left: number; at: number }>({ max: 20_000 });
  readonly #streams = new Map<string, number>();

  constructor({ auth, http }: Configuration) {
    const standard = auth ? DEFAULTS.signedIn : DEFAULTS.shared;
    this.#perMinute = http.requestsPerMinute ?? standard.requestsPerMinute;
    this.#mostStreams = http.streams ?? standard.streams;
  }

  /** Throws `BUSY`. */
  spend(context: Context, who: Claims | undefined): void {
    this.#take(context, keyOf(who));
  }

  /** Failed sign-ins count by address and apart, so that they cannot shut out others behind the same proxy. */
  spendStranger(context: Context): void {
    this.#take(context, getConnInfo(context).remote.address ?? "");
  }

  /** Throws `BUSY`, or gives what to call when the stream has ended. */
  openStream(caller: Caller): () => void {
    const key = keyOf(caller.signedIn ? caller : undefined);
    const open = this.#streams.get(key) ?? 0;
    if (open >= this.#mostStreams)
      throw new StepwellError("BUSY", `You have ${open} event streams open, which is the limit (http.streams).`);
    this.#streams.set(key, open + 1);
    return () => {
      const left = (this.#streams.get(key) ?? 1) - 1;
      if (left > 0) this.#streams.set(key, left);
      else this.#streams.delete(key);
    };
  }

  #take(context: Context, key: string): void {
    const [now, most] = [performance.now(), this.#perMinute];
    const bucket = this.#buckets.get(key) ?? { left: most, at: now };
    const left = Math.min(most, bucket.left + ((now - bucket.at) * most) / MINUTE_MS);
    this.#buckets.set(key, { left: left >= 1 ? left - 1 : left, at: now });
    if (left >= 1) return;
    context.header("retry-after", String(Math.ceil(((1 - left) * MINUTE_MS) / most / 1000)));
    throw new StepwellError("BUSY", `The limit is ${most} requests a minute (http.requestsPerMinute).`);
  }
}
