/** A rate limit lasts a minute or more, so it outlasts the few seconds that Temporal leaves between a step's attempts. */
import { setTimeout as delay } from "node:timers/promises";
import { PassingFault } from "../../runtime.ts";

/** What one attempt waits at the least, the wait before the next attempt included. */
const WAIT_PER_ATTEMPT_MS = 60_000;
const FIRST_WAIT_MS = 1000;
const LONGEST_BACKOFF_MS = 30_000;
/** Calls that were refused together must not all come back together. */
const JITTER = 0.25;

/** The provider is limiting requests, or is overloaded. */
export class RateLimited extends PassingFault {}

/**
 * Makes `call` again while it is rate limited. A wait that would go past the attempt's minute is left to Temporal, as the
 * `retryAfterMs` of what is thrown, so that it holds no worker's slot. An aborted `signal` ends the waiting at once.
 */
export async function waitOutRateLimits<T>(
  call: () => Promise<T>,
  signal: AbortSignal,
  sleep: (ms: number) => Promise<void> = (ms) => delay(ms, undefined, { signal }),
): Promise<T> {
  for (let tries = 0, waitedMs = 0; ; tries++) {
    try {
      return await call();
    } catch (error) {
      if (!(error instanceof RateLimited)) throw error;
      // A request that may have been billed is not repeated beyond the step's attempts.
      const backoffMs =
        "unbilled" in error ? Math.min(FIRST_WAIT_MS * 2 ** tries, LONGEST_BACKOFF_MS) : WAIT_PER_ATTEMPT_MS;
      const waitMs = Math.ceil(Math.max(error.retryAfterMs ?? 0, backoffMs) * (1 + JITTER * Math.random()));
      const later = new PassingFault(error.code, error.message, waitMs);
      waitedMs += waitMs;
      if (waitedMs >= WAIT_PER_ATTEMPT_MS) throw later;
      await sleep(waitMs).catch(() => Promise.reject(later));
      if (signal.aborted) throw later;
    }
  }
}
