/** Taking work away: for a send-back, a jump, a join that has enough, or the end of the instance. */

import { own, toJson } from "../../contract/json.ts";
import type { Branch } from "./branch-state.ts";
import { branchOf, childId, isWithin, lineage } from "./branches.ts";
import type { CallScope } from "./journal.ts";
import { ROOT, type Span, type State } from "./state.ts";
import { emit, type StepContext, warn } from "./step-context.ts";
import { withdrawTasks } from "./tasks.ts";
import { ALL_WRITES, spanOf } from "./undo.ts";
import { dependentsOf, forget, isChangingWorld } from "./work.ts";
import type { AnyWork, CancelMode, Ending, Visit } from "./work-state.ts";

const HARSHEST_FIRST: CancelMode[] = ["awaitNothing", "awaitRunning", "awaitAll"];

/** Whether it stands at an incident that has to be answered before anybody knows what it did to the world. */
function isInDoubt({ state }: StepContext, work: AnyWork): boolean {
  if (work.fault)
    return work.kind === "visit" ? work.fault.code === "OUTCOME_UNKNOWN" : work.fault.code !== "IRREVERSIBLE";
  return state.tasks.open.some((task) => task.work === work.key && task.details.code === "OUTCOME_UNKNOWN");
}

function stopWork(ctx: StepContext, work: AnyWork, reason: string, cancelMode: CancelMode): void {
  if (work.kind === "child") {
    // A child is cancelled in the same mode as this instance's own work, unless it already has a harsher one.
    const harshest = HARSHEST_FIRST.find((mode) => mode === work.cancelMode || mode === cancelMode);
    Object.assign(work, { cancelMode: harshest, abandoned: true, asleep: false });
    return;
  }
  if (work.kind === "visit") stopDependents(ctx, work, reason, cancelMode);
  const isRunning = isChangingWorld(work) || (work.kind !== "visit" && !work.fault);
  if (!isRunning && !isInDoubt(ctx, work)) removeWork(ctx, work, reason);
  else if (cancelMode === "awaitAll" || (cancelMode === "awaitRunning" && isRunning))
    Object.assign(work, { abandoned: true, asleep: false });
  else {
    const node = (work.kind === "sendBack" ? work.target.node : work.node) ?? undefined;
    if (work.kind === "visit")
      warn(ctx, { code: "OUTCOME_UNKNOWN", message: "a tool may or may not have done its work", node });
    else if (work.fault || isChangingWorld(work))
      warn(ctx, { code: "COMPENSATION_FAILED", message: "a compensation was cut short, and may not be done", node });
    ctx.state.calls.hasStranded = true;
    removeWork(ctx, work, reason);
  }
}

/** A new send-back may make a write fit again that would have had to change, so the question about it is withdrawn. */
export function withdrawSweeps(ctx: StepContext, reason: string): void {
  for (const work of Object.values(ctx.state.works)) if ("unreached" in work) stopWork(ctx, work, reason, "awaitAll");
}

export function stopDependents(ctx: StepContext, visit: Visit, reason: string, cancelMode: CancelMode): void {
  for (const work of dependentsOf(ctx.state, visit)) stopWork(ctx, work, reason, cancelMode);
}

/** The children that handlers have started. */
export function stopChildrenBeside(ctx: StepContext, reason: string): void {
  for (const work of Object.values(ctx.state.works))
    if (work.kind === "child" && work.owner === undefined) stopWork(ctx, work, reason, "awaitAll");
}

/** Ends work that did not finish. Its late results and answers change nothing. */
export function removeWork(ctx: StepContext, work: AnyWork, reason: string): void {
  withdrawTasks(ctx, work, reason);
  forget(ctx, work);
  delete ctx.state.works[work.key];
  if (work.kind === "visit" && !work.item) emit(ctx, "node.cancelled", { node: work.node, visit: work.id }, { reason });
}

/** Stops what a branch itself is doing, and leaves any region that it has open. */
export function stopOwnWork(ctx: StepContext, branch: Branch, reason: string, cancelMode: CancelMode): void {
  const work = branch.at.kind === "busy" ? ctx.state.works[branch.at.work] : undefined;
  if (work) stopWork(ctx, work, reason, cancelMode);
  branch.at = { kind: "stopped" };
}

/** Has a visit's node entered again. Its deadlines and the timers of handlers keep running. */
export function restartVisit(ctx: StepContext, { branch: id, node, working, since }: Visit, reason: string): void {
  const { handlers } = ctx.state;
  if (handlers) handlers.reopened[node] = (own(handlers.reopened, node) ?? 0) + 1;
  const branch = branchOf(ctx.state, id);
  stopOwnWork(ctx, branch, reason, "awaitAll");
  branch.at = { kind: "entering", node, working, ...toJson({ since }) };
}

/** Stops a branch and removes all that are open inside it. Its own overlay stays. */
export function stopBranch(ctx: StepContext, branch: Branch, reason: string, cancelMode: CancelMode): void {
  stopOwnWork(ctx, branch, reason, cancelMode);
  for (const name of branch.region?.branches ?? []) dropBranch(ctx, childId(branch.id, name), reason, cancelMode);
  delete branch.region;
}

export function dropBranch(ctx: StepContext, id: string, reason: string, cancelMode: CancelMode): void {
  stopBranch(ctx, branchOf(ctx.state, id), reason, cancelMode);
  delete ctx.state.branches[id];
}

export interface HowToEnd {
  /** Whether to compensate every write. Default: as the definition says, for a failure or a cancellation. */
  compensate?: boolean | undefined;
  /** The branch that has reached an `end`. The work of the branches beside it is dropped. */
  from?: string;
}

/** The branches that run beside this one, at any depth, since their splits. */
function spansBeside(state: State, branch: string): Span[] {
  return lineage(branch).flatMap((outer) => {
    const { region } = branchOf(state, outer);
    const others = (region?.branches ?? []).map((name) => childId(outer, name)).filter((id) => !isWithin(branch, id));
    return others.map((id) => ({ branch: id, from: region?.firstVisit ?? 0 }));
  });
}

function writesToUndo({ state, definition }: StepContext, ending: Ending, how: HowToEnd): CallScope | undefined {
  const isCompleted = ending.status === "completed";
  if (how.compensate ?? (!isCompleted && definition.compensate)) return ALL_WRITES;
  if (!isCompleted && how.from === undefined) return undefined;
  const undecided = Object.values(state.sendBack.earlier).flatMap((visits) =>
    visits.filter(({ mayStand }) => mayStand),
  );
  const spans = [...spansBeside(state, how.from ?? ROOT), ...undecided.map(spanOf)];
  return spans.length > 0 ? { spans } : undefined;
}

/** Begins the end of the instance. Only a cancellation overrides an end that has begun. */
export function beginEnding(ctx: StepContext, ending: Ending, given: CancelMode, how: HowToEnd = {}): void {
  const { state } = ctx;
  if (state.status.closedAt !== undefined || (state.status.ending && ending.status !== "cancelled")) return;
  // Lessons are archived only on success, so once archiving has started, a cancel is too late.
  if (state.services.closing.waiting.archive) return;
  state.status.ending = ending;
  state.status.undoAtEnd = writesToUndo(ctx, ending, how);
  // A write that is cut off could not be compensated, since nobody would know its result.
  const cancelMode = state.status.undoAtEnd && given === "awaitNothing" ? "awaitAll" : given;
  const reason = `the instance ${ending.status === "cancelled" ? "was cancelled" : ending.status}`;
  for (const work of Object.values(state.works)) if (state.works[work.key]) stopWork(ctx, work, reason, cancelMode);
  for (const branch of Object.values(state.branches)) branch.at = { kind: "stopped" };
  withdrawTasks(ctx, state.services.reset, reason);
  forget(ctx, state.services.admission);
  forget(ctx, state.services.summary);
  forget(ctx, state.services.closing);
}
