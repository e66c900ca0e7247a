import { ActivityFailure, ApplicationFailure, isCancellation, scheduleLocalActivity } from "@temporalio/workflow";
import type { Effect } from "../engine/core/effects.ts";
import type { Identity } from "../engine/core/state.ts";
import { callerOf, runEffect, summaryText } from "./activities.ts";

type ToolEffect = Extract<Effect, { type: "tool" }>;

/** A row of calls must stay within one workflow task's `Allowance`, or the next would wait for a timer. */
const CALLS_IN_A_ROW = 80;
/** Their results reach the server in one message. */
const ROW_BYTES = 1024 * 1024;
const ROW_MS = 500;
const CALL_MS = 2000;

/**
 * Runs tools as local activities. While one runs, its workflow task stays open, and the instance takes no command and
 * starts nothing else. So a row of them is cut short by a call on a tool worker, which also gets any call that fails here.
 */
export class LocalCalls {
  readonly #mostCalls: number;
  #row: { calls: number; began: number } | undefined;

  constructor(resultBytes: number) {
    this.#mostCalls = Math.min(CALLS_IN_A_ROW, ROW_BYTES / resultBytes);
  }

  async run(instance: Identity, effect: ToolEffect): Promise<unknown> {
    this.#row ??= { calls: 0, began: Date.now() };
    let { attempts } = effect;
    if (++this.#row.calls <= this.#mostCalls && Date.now() - this.#row.began < ROW_MS) {
      try {
        return await scheduleLocalActivity("tool", [callerOf(instance), effect.request], {
          summary: summaryText(effect.summary),
          scheduleToCloseTimeout: CALL_MS,
          cancellationType: "TRY_CANCEL",
          retry: { maximumAttempts: 1 },
        });
      } catch (error) {
        const cause = error instanceof ActivityFailure ? error.cause : error;
        // Only the tool's own failure uses up an attempt. A worker that lacks the tool has made none.
        const hasRun = cause instanceof ApplicationFailure && cause.type !== "UNKNOWN_TOOL";
        if (isCancellation(error) || (hasRun && (cause.nonRetryable || attempts === 1))) throw error;
        if (hasRun && attempts) attempts--;
      }
    }
    return runEffect(instance, { ...effect, ...(attempts && { attempts }) }).finally(() => this.endRow());
  }

  /** For news from the server, which comes only in a new workflow task. */
  endRow(): void {
    this.#row = undefined;
  }
}
