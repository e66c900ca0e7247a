/**
 * A parent's side of its children. They are abandoned workflows, so that one which waits for a week does not hold up
 * continue-as-new. A child's signal only says to look: what it has done is read from its records, so a signal that is
 * repeated, late or forged changes nothing.
 */

import type { Budget } from "../../contract/budget.ts";
import { errorOf, isStepwellError, StepwellError } from "../../contract/errors.ts";
import { fingerprint, hashOf } from "../../contract/hash.ts";
import { addUsage, type Task } from "../../contract/instance.ts";
import { type Json, own } from "../../contract/json.ts";
import { capsOf } from "../core/budget.ts";
import type { ChildReport } from "../core/effects.ts";
import { expireKnowledge } from "../core/knowledge-epoch.ts";
import { CANCEL_SIGNALS } from "../core/parent-signals.ts";
import { tellAgain, tellChild } from "../core/pause.ts";
import type { Settled, State } from "../core/state.ts";
import { emit, type StepContext, warn } from "../core/step-context.ts";
import { ALL_WRITES, awaitUndo, FAILED_CHILD, leftLabelsAt, WRITES_STANDING } from "../core/undo.ts";
import { widthFor } from "../core/waiting.ts";
import {
  ASLEEP,
  ask,
  awaitStored,
  BLOCKED,
  dependentsOf,
  forget,
  newWork,
  once,
  placeOf,
  recall,
  waitIfPaused,
} from "../core/work.ts";
import type { Child, Visit } from "../core/work-state.ts";

const LISTED_TASKS = 100;
const CHILDREN_AT_ONCE = 32;
const REMEMBERED_FAILURES = 500;

export interface ChildOrder {
  process: string;
  input: Json;
  label?: string | undefined;
  budget?: Budget | undefined;
  /** The calls that the visit makes side by side, this one included. */
  among?: number;
}

export function childrenOf(state: State): Child[] {
  return Object.values(state.works).filter((work) => work.kind === "child");
}

export function descendantTasks(state: State): Task[] {
  return childrenOf(state).flatMap(({ tasks }) => tasks);
}

/** The child's result. Its failure or cancellation is thrown, and once that is forgotten a new child is started. */
export function callChild(ctx: StepContext, visit: Visit, tag: string, order: ChildOrder): Json {
  const settled = visit.results[tag];
  if (settled && "failure" in settled) throw errorOf(settled.failure);
  if (settled) return settled.value as Json;
  if (!dependentsOf(ctx.state, visit).some((work) => work.kind === "child" && work.tag === tag))
    begin(ctx, visit, tag, order);
  throw ASLEEP;
}

function begin(
  ctx: StepContext,
  visit: Visit,
  tag: string,
  { process, input, label, budget = {}, among = 1 }: ChildOrder,
): void {
  const { state } = ctx;
  const { processes = {}, limits } = state.settings;
  waitIfPaused(state);
  const pin = own(processes, process);
  if (!pin)
    throw new StepwellError("UNKNOWN_PROCESS", `"${process}" was not deployed when the root of this tree started.`);
  const ancestors = capsOf(ctx).payers;
  if (ancestors.length > limits.callDepth)
    throw new StepwellError("TOO_LARGE", `Calls may be nested ${limits.callDepth} deep at most (limits.callDepth).`);
  const purpose = fingerprint([visit.node, process, input]);
  const left = [
    ...(state.ancestry?.left ?? []),
    ...leftLabelsAt(state.calls, visit.node),
    undoFailedChild(ctx, visit, tag, purpose),
  ];
  const number = ++state.counters.child;
  // After an operator's reset the same call gets the same id, and adopts the child that it had.
  const id = `${pin.name}-${hashOf([state.identity.uid, number, visit.node, input]).slice(0, 20)}`;
  const place = placeOf(visit);
  const key = `c${number}`;
  state.works[key] = {
    ...newWork(key, visit.branch),
    ...{ kind: "child", owner: visit.key, tag, id, process: pin.name, node: visit.node, place, purpose },
    ...{ interrupted: false, tasks: [], taskTotal: 0 },
  } as Child;
  const width = Math.max(1, Math.floor((visit.item?.width ?? widthFor(state)) / among));
  const labels = left.filter((one) => one !== undefined);
  const ancestry = { ancestors, budget, width, ...(labels.length > 0 && { left: labels }) };
  const start = { process: pin, input, startedBy: state.startedBy, ancestry, processes };
  const data = { child: id, process: pin.name, version: pin.version, label };
  emit(ctx, "child.started", { node: visit.node, visit: visit.id }, data).child = {
    id,
    ...place,
    label: label ?? null,
    start,
  };
}

/**
 * If a child for the same work has failed before, this compensates what that one did. It gives the label of the
 * writes that could not be, which the new child must not make again.
 */
function undoFailedChild({ state }: StepContext, visit: Visit, tag: string, purpose: string): string | undefined {
  if (childrenOf(state).some((other) => other.abandoned && other.purpose === purpose)) throw BLOCKED;
  const child = own(state.calls.failedChildren, purpose);
  if (child === undefined) return undefined;
  const label = `${FAILED_CHILD}${state.identity.uid} ${purpose}`;
  const order = {
    node: visit.node,
    scope: { ...ALL_WRITES, child, except: label },
    ifIrreversible: "leave",
    label,
  } as const;
  awaitUndo(state, visit, `undo ${child} for ${tag}`, order);
  return label;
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
    emit(ctx, interrupted ? "child.interrupted" : "child.resumed", { node, visit: child.place.visit }, { child: id });
    expireKnowledge(state);
  }
  Object.assign(child, { interrupted, tasks, taskTotal });
}

function end(ctx: StepContext, child: Child, settled: Settled): void {
  const { state } = ctx;
  const error = "failure" in settled ? settled.failure : undefined;
  const record = emit(ctx, "child.ended", { node: child.node, visit: child.place.visit }, { child: child.id, error });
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
  if (!owner || child.abandoned) return;
  owner.results[child.tag] = settled;
  if (owner.kind === "visit" && !error) Object.assign(owner, { hasCalled: true, hasWritten: true });
  owner.asleep = false;
}
