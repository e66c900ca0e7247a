/** Taking work away: for a send-back, a jump, a join that has enough, or the end of the instance. */
import { branchOf, childId, isWithin } from "./branches.ts";
import type { AnyWork, Branch, Ending, State, Visit } from "./state.ts";
import { emit, type Run, warn } from "./step-context.ts";
import { withdrawTasks } from "./tasks.ts";
import { dependentsOf, forget } from "./work.ts";

/**
 * How much to wait for.
 * - `all`: running changes to the world, compensation, and incidents about either.
 * - `running`: the same, but an open incident is dropped, because an admin has said to go on.
 * - `nothing`: even running tools are cancelled.
 */
export type Patience = "all" | "running" | "nothing";

const STOPS = { all: "withdraw", running: "dismiss", nothing: "cancel" } as const;

function isChangingWorld(work: AnyWork): boolean {
  return Object.values(work.waiting).some(({ changesWorld }) => changesWorld);
}

/** Whether it stands at an incident that has to be answered before anybody knows what it did to the world. */
function isInDoubt({ state }: Run, work: AnyWork): boolean {
  if (work.fault) return work.kind === "sendBack" || work.fault.code === "OUTCOME_UNKNOWN";
  return state.tasks.some((task) => task.work === work.key && task.details.code === "OUTCOME_UNKNOWN");
}

function stopWork(run: Run, work: AnyWork, reason: string, patience: Patience): void {
  if (work.kind === "child") {
    // It is stopped as patiently as this instance's own work, and is awaited to its end.
    const stop = (["cancel", "dismiss", "withdraw"] as const).find(
      (one) => one === work.stop || one === STOPS[patience],
    );
    Object.assign(work, { stop, abandoned: true, asleep: false });
    return;
  }
  if (work.kind === "visit") stopDependents(run, work, reason, patience);
  const isRunning = isChangingWorld(work) || (work.kind === "sendBack" && !work.fault);
  if (!isRunning && !isInDoubt(run, work)) removeWork(run, work, reason);
  else if (patience === "all" || (patience === "running" && isRunning))
    Object.assign(work, { abandoned: true, asleep: false });
  else {
    const [node, code, message] =
      work.kind === "visit"
        ? [work.node, "OUTCOME_UNKNOWN", "a tool may or may not have done its work"]
        : [work.target.node, "COMPENSATION_FAILED", "a send-back was cut short, and some calls may not be compensated"];
    warn(run, { code, message, node });
    removeWork(run, work, reason);
  }
}

export function stopDependents(run: Run, visit: Visit, reason: string, patience: Patience): void {
  for (const work of dependentsOf(run.state, visit)) stopWork(run, work, reason, patience);
}

/** Ends work that did not finish. Its late results and answers change nothing. */
export function removeWork(run: Run, work: AnyWork, reason: string): void {
  withdrawTasks(run, work, reason);
  forget(run, work);
  delete run.state.works[work.key];
  if (work.kind === "visit" && !work.item) emit(run, "node.cancelled", { node: work.node, visit: work.id }, { reason });
}

/** Stops what a branch itself is doing, and leaves any region that it has open. */
export function stopOwnWork(run: Run, branch: Branch, reason: string, patience: Patience): void {
  const work = branch.at.kind === "busy" ? run.state.works[branch.at.work] : undefined;
  if (work) stopWork(run, work, reason, patience);
  branch.at = { kind: "stopped" };
  delete branch.detour;
}

/** Stops a branch and removes all that are open inside it. Its own overlay stays. */
export function stopBranch(run: Run, branch: Branch, reason: string, patience: Patience): void {
  stopOwnWork(run, branch, reason, patience);
  for (const name of branch.region?.branches ?? []) dropBranch(run, childId(branch.id, name), reason, patience);
  delete branch.region;
}

export function dropBranch(run: Run, id: string, reason: string, patience: Patience): void {
  stopBranch(run, branchOf(run.state, id), reason, patience);
  delete run.state.branches[id];
}

export function abandonedWithin(state: State, branch: string): AnyWork[] {
  return Object.values(state.works).filter((work) => work.abandoned && isWithin(work.branch, branch));
}

/** Begins the end of the instance. Only a cancellation overrides an end that has begun. */
export function beginEnding(run: Run, ending: Ending, patience: Patience): void {
  const { state } = run;
  if (state.closedAt !== undefined || (state.ending && ending.status !== "cancelled")) return;
  // An instance that has begun to teach what it learned has completed.
  if (state.services.closing.waiting.archive) return;
  state.ending = ending;
  const reason = `the instance ${ending.status === "cancelled" ? "was cancelled" : ending.status}`;
  for (const work of Object.values(state.works)) if (state.works[work.key]) stopWork(run, work, reason, patience);
  for (const branch of Object.values(state.branches)) branch.at = { kind: "stopped" };
  withdrawTasks(run, state.services.reset, reason);
  forget(run, state.services.admission);
  forget(run, state.services.summary);
  forget(run, state.services.closing);
}
