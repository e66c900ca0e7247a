/** What every activity shares: heartbeats, deadlines, and failures that carry a code. */
import { setTimeout as delay } from "node:timers/promises";
import { ApplicationFailure, CancelledFailure, Context } from "@temporalio/activity";
import { failureOf, hasCode, isStepwellError, StepwellError } from "../workflows/contract/errors.ts";
import { isObject } from "../workflows/contract/json.ts";
import { ENGINE } from "../workflows/contract/temporal.ts";
import { excerpt } from "../workflows/contract/text.ts";
import { type Heartbeats, showWaiting } from "./heartbeats.ts";

const STORE_RETRY_MS = 1000;
/** Node fires a longer timer at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** A failure that another attempt may get past. Any other `StepwellError` is final. */
export class PassingFault extends StepwellError {
  readonly retryAfterMs: number | undefined;

  constructor(code: string, message: string, retryAfterMs?: number) {
    super(code, message);
    this.retryAfterMs = retryAfterMs;
  }
}

type Activity = (...args: never[]) => Promise<unknown>;

/** During a deploy, a request may be in a newer format than this worker reads. Another attempt finds a newer worker. */
function checkEngine(caller: unknown): void {
  const engine = isObject(caller) ? Number(caller.engine) : 0;
  if (engine > ENGINE)
    throw new PassingFault(
      "UNAVAILABLE",
      `The instance runs on engine ${engine}, and this worker has ${ENGINE}. Upgrade it.`,
    );
}

export function asActivities(
  functions: object,
  redact: (text: string) => string,
  heartbeats: Heartbeats,
): Record<string, Activity> {
  const wrap =
    (run: Activity): Activity =>
    async (...args) => {
      const context = Context.current();
      const stopBeating = heartbeats.keep(context);
      try {
        checkEngine(args[0]);
        return await run(...args);
      } catch (error) {
        if (context.cancellationDetails?.cancelRequested) throw new CancelledFailure("cancelled");
        const { code, message, about } = failureOf(error);
        const isPassing = error instanceof PassingFault || !isStepwellError(error) || hasCode(error, "UNAVAILABLE");
        const nextRetryDelay = error instanceof PassingFault ? error.retryAfterMs : undefined;
        const text = excerpt(redact(message), 2000).toWellFormed();
        throw ApplicationFailure.create({
          type: code,
          message: text,
          nonRetryable: !isPassing,
          nextRetryDelay,
          ...(typeof about === "string" && { details: [about] }),
          ...(code === "QUEUED" && { category: "BENIGN" }),
        });
      } finally {
        stopBeating();
      }
    };
  return Object.fromEntries(Object.entries(functions).map(([name, run]) => [name, wrap(run)]));
}

/** Gives up at the deadline or on cancellation, whether or not `work` heeds its signal. */
export async function withDeadline<T>(ms: number, what: string, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const { cancellationSignal } = Context.current();
  const controller = new AbortController();
  const { signal } = controller;
  const cancel = (): void =>
    controller.abort(new PassingFault("CANCELLED", `${what} was stopped, by a cancellation or with its worker.`));
  const timer = setTimeout(
    () => controller.abort(new PassingFault("TIMEOUT", `${what} took longer than ${ms / 1000} s.`)),
    Math.min(ms, LONGEST_TIMER_MS),
  );
  cancellationSignal.addEventListener("abort", cancel);
  try {
    if (cancellationSignal.aborted) cancel();
    signal.throwIfAborted();
    const aborted = new Promise<never>((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
    return await Promise.race([aborted, work(signal)]);
  } finally {
    clearTimeout(timer);
    cancellationSignal.removeEventListener("abort", cancel);
  }
}

/** Waits out a store that is down. An outage must use up none of a step's attempts, nor lose what a call returned. */
export async function untilAvailable<T>(operation: () => Promise<T>): Promise<T> {
  for (let waiting: Context | undefined; ; ) {
    try {
      const result = await operation();
      if (waiting) showWaiting(waiting);
      return result;
    } catch (error) {
      if (!hasCode(error, "UNAVAILABLE")) throw error;
      waiting = Context.current();
      showWaiting(waiting, error.message);
      await delay(STORE_RETRY_MS, undefined, { signal: waiting.cancellationSignal });
    }
  }
}
