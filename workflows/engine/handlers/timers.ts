/** The handlers that have an `after`. */
import { failureOf, hasCode, isStepwellError } from "../../contract/errors.ts";
import { fingerprint } from "../../contract/hash.ts";
import { own } from "../../contract/json.ts";
import { excerpt } from "../../contract/text.ts";
import type { Handler } from "../../definition/common/handler-schema.ts";
import { duringOf, handlersOf } from "../../definition/handlers.ts";
import { deadlineAt } from "../core/deadline.ts";
import { firstIdOf } from "../core/first-id.ts";
import { handlerStateOf } from "../core/handler-writes.ts";
import { decideIncident } from "../core/incidents.ts";
import { isoTime, type StepContext } from "../core/step-context.ts";
import { withdrawTasks } from "../core/tasks.ts";
import { ASLEEP, attempt, BLOCKED, forget, forgetFailures, isDue, newWork, once, waitIfPaused } from "../core/work.ts";
import type { Timer } from "../core/work-state.ts";
import { planHandler } from "./act.ts";
import { hasExpired, isAboutToEnter, isOffItsWay, viewpointFor, visitsUnder } from "./hearing.ts";

/** The timers that should be running. A key changes with its `after`, so an upgrade that changes one sets it anew. */
function wantedTimers(ctx: StepContext): Timer[] {
  const { state } = ctx;
  if (state.status.ending) return [];
  return handlersOf(ctx.definition).flatMap(([name, handler]) => {
    if (handler.after === undefined || hasExpired(ctx, name, handler)) return [];
    const key = `h${fingerprint([name, handler.after])}`;
    if (handler.during === undefined)
      return own(state.handlers?.counts, name)
        ? []
        : [{ ...newWork(key), handler: name, since: Date.parse(state.startedAt) }];
    return duringOf(handler).flatMap((node) => {
      const visit = visitsUnder(state, handler).find((one) => one.node === node);
      // A visit that a handler or an upgrade starts again is the same entry, also while a pause holds it back.
      const entry = (own(state.flow.visits, node) ?? 0) - (own(state.handlers?.reopened, node) ?? 0) + (visit ? 0 : 1);
      const timer = {
        ...newWork(`${key} ${firstIdOf(state, node)} ${entry}`),
        handler: name,
        during: node,
        since: visit?.since ?? ctx.now,
      };
      return visit || (isAboutToEnter(state, node) && own(state.handlers?.timers, timer.key)) ? [timer] : [];
    });
  });
}

/** Sets and cancels timers, and fires one that is due. True if anything has changed. */
export function advanceTimers(ctx: StepContext): boolean {
  const { state, definition } = ctx;
  if (!definition.on && !state.handlers) return false;
  const wanted = wantedTimers(ctx);
  const { timers } = handlerStateOf(state);
  const { written } = state.journal;
  for (const timer of Object.values(timers).filter(({ key }) => !wanted.some((one) => one.key === key))) {
    withdrawTasks(ctx, timer, "its timer is no longer needed");
    forget(ctx, timer);
    delete timers[timer.key];
  }
  for (const timer of wanted) timers[timer.key] ??= timer;
  const advance = (timer: Timer): boolean => {
    const handler = own(definition.on, timer.handler);
    return handler !== undefined && !timer.isOver && attempt(timer, () => advanceTimer(ctx, timer, handler));
  };
  return Object.values(timers).some(advance) || state.journal.written > written;
}

function advanceTimer(ctx: StepContext, timer: Timer, handler: Handler): void {
  if (timer.fault) {
    const reply = decideIncident(ctx, timer, timer.fault, { node: null, visit: null, canSkip: true });
    if (reply?.decision === "skip") timer.isOver = true;
    forgetFailures(ctx, timer);
    return;
  }
  try {
    fireWhenDue(ctx, timer, handler);
  } catch (error) {
    if (!isStepwellError(error)) throw error;
    // No sender could try again, so the timer waits instead.
    if (hasCode(error, "BUSY")) throw BLOCKED;
    const { code, message } = failureOf(error);
    timer.fault = { code, message: excerpt(`on ${timer.handler}: ${message}`, 2000) };
  }
}

function fireWhenDue(ctx: StepContext, timer: Timer, handler: Handler): void {
  const { state } = ctx;
  const { handler: name, since } = timer;
  const during = visitsUnder(state, handler).find(({ node }) => node === timer.during);
  const written = { key: "after", form: "by", text: handler.after ?? "", from: since } as const;
  const at = once(timer, "at", () => deadlineAt(ctx, timer, viewpointFor(during), written));
  if (!isDue(ctx, timer, "due", at, `on ${name}: at ${isoTime(at)}`)) throw ASLEEP;
  waitIfPaused(state);
  if (state.status.queued || (timer.during !== undefined && !during) || isOffItsWay(ctx, handler)) throw BLOCKED;
  const act = planHandler(ctx, { name, handler, during, work: timer });
  forget(ctx, timer);
  timer.isOver = true;
  act?.();
}
