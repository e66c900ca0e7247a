/**
 * A parent's side of its children. They are abandoned workflows, so that one which waits for a week does not hold up
 * continue-as-new. A child's signal only says to look: what it has done is read from its records, so a signal that is
 * repeated, late or forged changes nothing.
 */

import { isStepwellError, StepwellError } from "../../contract/errors.ts";
import { addUsage, type Task } from "../../contract/instance.ts";
import type { ChildReport } from "../core/effects.ts";
import { expireKnowledge } from "../core/knowledge-epoch.ts";
import { CANCEL_SIGNALS } from "../core/parent-signals.ts";
import { tellAgain, tellChild } from "../core/pause.ts";
import type { Settled, State } from "../core/state.ts";
import { emit, type StepContext, warn } from "../core/step-context.ts";
import { WRITES_STANDING } from "../core/undo.ts";
import { ASLEEP, ask, awaitStored, BLOCKED, forget, once, recall } from "../core/work.ts";
import type { Child } from "../core/work-state.ts";

const LISTED_TASKS = 100;
const CHILDREN_AT_ONCE = 32;
const REMEMBERED_FAILURES = 500;

export function childrenOf(state: State): Child[] {
  return Object.values(state.works).filter((work) => work.kind === "child");
}

export function descendantTasks(state: State): Task[] {
  return childrenOf(state).flatMap(({ tasks }) => tasks);
}

/** Starts the child, and pauses or cancels it if it has to. Everything else comes through `advanceReports`. */
export function advanceChild(ctx: StepContext, child: Child): void {
  const { id, process, node, cancelMode } = child;
  const stop = cancelMode && CANCEL_SIGNALS[cancelMode];
  const hasBegun = child.waiting.start ?? child.results.start;
  try {
    if (stop && !hasBegun) throw new StepwellError("CANCELLED", "It was never started.");
    awaitStored(ctx, child, "stored");
    if (!hasBegun && ctx.state.status.paused) throw BLOCKED;
    const { adopted } = ask(ctx, child, "start", () => ({
      type: "startChild",
      request: { id, process },
      summary: `${node}: call ${process}`,
    }));
    once(child, "started", () => adopted && adopt(ctx.state, child));
  } catch (error) {
    if (!isStepwellError(error)) throw error;
    end(ctx, child, { failure: { code: error.code, message: error.message } });
    return;
  }
  if (stop)
    ask(ctx, child, stop, () => ({ type: "signal", request: { to: id, name: stop }, summary: `${stop} ${id}` }));
  else tellChild(ctx, child);
  throw ASLEEP;
}

function adopt(state: State, child: Child): void {
  noteReport(state, child.id, "alive");
  tellAgain(state, child);
}

export function noteReport(state: State, id: string, look: NonNullable<Child["look"]>): void {
  const child = childrenOf(state).find((one) => one.id === id);
  if (child && child.look !== "alive") child.look = look;
}

function toLookAt(state: State): Child[] {
  return childrenOf(state).filter((child) => child.look && child.results.start);
}

export function isReportDue(state: State): boolean {
  return recall(state.services.children, "chosen") !== undefined || toLookAt(state).length > 0;
}

/** Reads the records of the children that have reported. Reports that come in the meantime share the next read. */
export function advanceReports(ctx: StepContext): void {
  const { state } = ctx;
  const work = state.services.children;
  const request = once(work, "chosen", () => {
    const chosen = toLookAt(state).slice(0, CHILDREN_AT_ONCE);
    const alive = chosen.filter(({ look }) => look === "alive").map(({ id }) => id);
    const others = childrenOf(state).filter((child) => !chosen.includes(child));
    for (const child of chosen) delete child.look;
    return {
      ids: chosen.map(({ id }) => id),
      alive,
      tasks: LISTED_TASKS - others.flatMap(({ tasks }) => tasks).length,
    };
  });
  const summary = `read how ${request.ids.length === 1 ? request.ids[0] : `${request.ids.length} children`} stand`;
  const reports = ask(ctx, work, "children", () => ({ type: "children", request, summary }));
  forget(ctx, work);
  for (const report of reports) {
    const child = childrenOf(state).find(({ id }) => id === report.id);
    if (child) take(ctx, child, report);
  }
  // Tasks that had no room in the list move up when some is freed.
  const hidden = childrenOf(state).find(({ tasks, taskTotal }) => tasks.length < taskTotal);
  if (hidden && descendantTasks(state).length < LISTED_TASKS) hidden.look ??= "records";
}

function take(
  ctx: StepContext,
  child: Child,
  { status, tasks, taskTotal, irreversible, end: ended }: ChildReport,
): void {
  const { state } = ctx;
  const { id, node, process } = child;
  if (irreversible !== null && !child.results.irreversible) {
    once(child, "irreversible", () => true);
    state.calls.irreversible[node] = { tool: irreversible, ...child.place };
  }
  if (ended) {
    const { outcome, usage, warnings } = ended;
    state.budget.usage = addUsage(state.budget.usage, usage);
    // Those writes may yet be compensated, so this instance lists them itself when it ends.
    state.calls.hasStranded ||= warnings.some(({ code }) => code === WRITES_STANDING);
    for (const { code, message, node: inner } of warnings.filter((one) => one.code !== WRITES_STANDING))
      warn(ctx, { code, message: `${process}${inner ? `, at ${inner}` : ""}: ${message}`, node });
    if ("result" in outcome) end(ctx, child, { value: outcome.result });
    else end(ctx, child, { failure: { code: outcome.error.code, message: `${id}: ${outcome.error.message}` } });
    return;
  }
  // A pause hides whether it waits for people, and it reports again when it is resumed.
  const interrupted = (status === "paused" ? child.interrupted : status === "interrupted") && taskTotal > 0;
  if (interrupted !== child.interrupted) {
    emit(
      ctx,
      interrupted ? "child.interrupted" : "child.resumed",
      { node, visit: child.place.visit || undefined },
      { child: id },
    );
    expireKnowledge(state);
  }
  Object.assign(child, { interrupted, tasks, taskTotal });
}

function end(ctx: StepContext, child: Child, settled: Settled): void {
  const { state } = ctx;
  const error = "failure" in settled ? settled.failure : undefined;
  const record = emit(
    ctx,
    "child.ended",
    { node: child.node, visit: child.place.visit || undefined },
    { child: child.id, error },
  );
  const { calls } = state;
  const others = Object.entries(calls.failedChildren).filter(([purpose]) => purpose !== child.purpose);
  if (error || child.abandoned) {
    record.strands = child.id;
    calls.hasStranded = true;
    others.push([child.purpose ?? "", child.id]);
  }
  calls.failedChildren = Object.fromEntries(others.slice(-REMEMBERED_FAILURES));
  forget(ctx, child);
  delete state.works[child.key];
  const owner = state.works[child.owner ?? ""];
  if (child.owner === undefined && error && !child.abandoned)
    warn(ctx, { code: error.code, message: `${child.node}: ${error.message}` });
  if (!owner || child.abandoned) return;
  owner.results[child.tag] = settled;
  if (owner.kind === "visit" && !error) Object.assign(owner, { hasCalled: true, hasWritten: true });
  owner.asleep = false;
}
