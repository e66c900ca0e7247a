/** How each effect becomes a Temporal activity, and each of its failures a code. */
import {
  ActivityFailure,
  type ActivityOptions,
  ApplicationFailure,
  CancelledFailure,
  scheduleActivity,
  TimeoutFailure,
} from "@temporalio/workflow";
import { type Failure, messageOf } from "../contract/errors.ts";
import { ENGINE, type Role, TASK_QUEUES } from "../contract/temporal.ts";
import { excerpt } from "../contract/text.ts";
import type { BuiltIn, Effect } from "../engine/core/effects.ts";
import type { Identity } from "../engine/core/state.ts";
import type { StorageActivities } from "../engine/core/storage.ts";

type ActivityEffect = Exclude<Effect, { type: BuiltIn }>;

const ROLE_OF: Record<ActivityEffect["type"], Role> = {
  model: "model",
  summarize: "compression",
  knowledge: "knowledge",
  archive: "knowledge",
  assess: "knowledge",
  review: "knowledge",
  checkTool: "tool",
  tool: "tool",
  toolFacts: "tool",
  keepResult: "tool",
  compensate: "tool",
  hook: "tool",
  evaluate: "storage",
  admit: "storage",
  people: "storage",
  locate: "storage",
  calls: "storage",
  leftCall: "storage",
  standing: "storage",
  restore: "storage",
  slot: "storage",
  version: "storage",
  children: "storage",
  isAlive: "storage",
  forward: "storage",
};

/**
 * A node's `timeout` is enforced by the worker, around the call alone. This much more is for waiting out a store that
 * is down, so that a finished call's result is not lost. A dead worker is noticed by its heartbeat.
 */
const STORE_OUTAGE_MS = 24 * 3_600_000;
/** Temporal keeps 400 bytes of a summary, and a character may take three. */
const SUMMARY_CHARS = 120;

export function summaryText(text: string): string {
  return excerpt(text.replace(/\s+/g, " ").toWellFormed(), SUMMARY_CHARS);
}

function optionsFor(role: Role, summary: string, attempts: number | undefined, timeoutMs: number): ActivityOptions {
  // Whatever has no timeout of its own only talks to the stores.
  const isStorage = timeoutMs === 0;
  return {
    taskQueue: TASK_QUEUES[role],
    summary: summaryText(summary),
    startToCloseTimeout: isStorage ? "5m" : timeoutMs + STORE_OUTAGE_MS,
    heartbeatTimeout: isStorage ? "10s" : "45s",
    cancellationType: "TRY_CANCEL",
    retry: {
      initialInterval: "1s",
      maximumInterval: isStorage ? "5s" : "60s",
      ...(attempts && { maximumAttempts: attempts }),
    },
  };
}

/** An activity's first argument. Its `engine` tells a worker which format the request has. */
export function callerOf(instance: Identity): Identity {
  return { ...instance, engine: ENGINE };
}

export function runEffect(instance: Identity, effect: ActivityEffect): Promise<unknown> {
  const timeoutMs = "timeoutMs" in effect.request ? effect.request.timeoutMs : 0;
  const options = optionsFor(effect.role ?? ROLE_OF[effect.type], effect.summary, effect.attempts, timeoutMs);
  return scheduleActivity(effect.type, [callerOf(instance), effect.request], options);
}

/** Retried for as long as it takes, unless `giveUpAfter` is set. */
export function callStorage<Name extends keyof StorageActivities>(
  name: Name,
  args: Parameters<StorageActivities[Name]>,
  summary: string,
  giveUpAfter?: { attempts: number; ms: number },
): Promise<Awaited<ReturnType<StorageActivities[Name]>>> {
  const options = optionsFor("storage", summary, giveUpAfter?.attempts, 0);
  const [instance, ...rest] = args;
  return scheduleActivity(name, [callerOf(instance), ...rest], {
    ...options,
    ...(giveUpAfter && { scheduleToCloseTimeout: giveUpAfter.ms }),
  });
}

export function activityFailure(error: unknown): Failure {
  const cause = error instanceof ActivityFailure ? error.cause : error;
  if (cause instanceof TimeoutFailure) {
    return {
      code: "TIMEOUT",
      message: cause.timeoutType === "HEARTBEAT" ? "its worker stopped answering" : "no worker finished it in time",
    };
  }
  if (cause instanceof CancelledFailure) return { code: "CANCELLED", message: "it was cancelled" };
  const type = cause instanceof ApplicationFailure ? cause.type : undefined;
  const about = cause instanceof ApplicationFailure ? cause.details?.[0] : undefined;
  return {
    code: type && /^[A-Z_]+$/.test(type) ? type : "INTERNAL",
    message: messageOf(cause),
    ...(typeof about === "string" && { about }),
  };
}
