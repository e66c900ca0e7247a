/** A tool that is an activity of somebody else's worker, which follows none of our conventions. */

import { ActivityFailure, ApplicationFailure, scheduleActivity } from "@temporalio/workflow";
import { isDeeperThan, jsonBytes } from "../contract/json.ts";
import { isLostConnection } from "../contract/lost-connection.ts";
import { excerpt } from "../contract/text.ts";
import type { Effect } from "../engine/core/effects.ts";
import { summaryText } from "./activities.ts";
import { unreadable } from "./payloads.ts";

/** The result passes through the state, which has to stay small enough to cross continue-as-new. */
const RESULT_BYTES = 256 * 1024;
const RESULT_LEVELS = 500;

export async function runForeign({
  request,
  summary,
  attempts,
  changesWorld,
}: Extract<Effect, { type: "foreign" }>): Promise<unknown> {
  const { type, taskQueue, argument, timeoutMs, failsAs } = request;
  const result = await scheduleActivity(type, [argument], {
    taskQueue,
    summary: summaryText(summary),
    startToCloseTimeout: timeoutMs,
    cancellationType: "TRY_CANCEL",
    retry: { initialInterval: "1s", maximumInterval: "60s", maximumAttempts: attempts ?? 1 },
  }).catch((error) => {
    const cause = error instanceof ActivityFailure ? error.cause : undefined;
    if (!(cause instanceof ApplicationFailure)) throw error;
    const isLost = changesWorld && failsAs === "TOOL_FAILED" && isLostConnection(cause);
    const code = cause.type === "OUTCOME_UNKNOWN" || isLost ? "OUTCOME_UNKNOWN" : failsAs;
    throw ApplicationFailure.nonRetryable(excerpt(`${type} failed: ${cause.message}`, 2000), code);
  });
  const isTooLarge = isDeeperThan(result, RESULT_LEVELS) || jsonBytes(result) > RESULT_BYTES;
  const fault =
    unreadable(result) ?? (isTooLarge ? `it has more than ${RESULT_BYTES} bytes, or is nested too deeply` : undefined);
  if (fault === undefined) return result;
  throw ApplicationFailure.nonRetryable(
    `${type} ran, but its result cannot be kept: ${fault}.`,
    changesWorld ? "OUTCOME_UNKNOWN" : "INVALID_OUTPUT",
  );
}
