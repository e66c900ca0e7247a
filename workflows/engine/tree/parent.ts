/** A child's side of its parent, and the check by which each notices that the other was terminated. */
import { hashOf } from "../../contract/hash.ts";
import type { State } from "../core/state.ts";
import type { StepContext } from "../core/step-context.ts";
import { beginEnding } from "../core/stop.ts";
import { publicTask } from "../core/tasks.ts";
import { taskTotal } from "../core/waiting.ts";
import { ASLEEP, ask, awaitStored, forget, isDue, once, recall } from "../core/work.ts";
import { childrenOf, descendantTasks, noteReport } from "./children.ts";

const LONGEST_CHECK_MS = 3_600_000;
const ENDED = "ended";

/** Changes whenever something does that the parent shows or acts on. */
function newsOf(state: State): string {
  if (state.status.closedAt !== undefined) return ENDED;
  const [total, isIrreversible] = [taskTotal(state), Object.keys(state.calls.irreversible).length > 0];
  if (total === 0) return isIrreversible ? "irreversible" : "";
  const tasks = [...state.tasks.open.map(publicTask), ...descendantTasks(state)].map(({ id, assignees }) => [
    id,
    assignees,
  ]);
  return hashOf([tasks, total, state.status.interrupted && !state.status.paused, isIrreversible]).slice(0, 16);
}

export function hasNews(state: State): boolean {
  if (!state.ancestry) return false;
  return recall(state.services.report, "news") !== undefined || newsOf(state) !== (state.tree.reported ?? "");
}

/** The parent reads the records, so they are stored first. */
export function advanceReport(ctx: StepContext): void {
  const { state } = ctx;
  const work = state.services.report;
  const news = once(work, "news", () => newsOf(state));
  awaitStored(ctx, work, "stored");
  const to = state.ancestry?.ancestors.at(-1)?.id ?? "";
  ask(ctx, work, "report", () => ({ type: "signal", request: { to, name: "report" }, summary: `report to ${to}` }));
  state.tree.reported = news;
  forget(ctx, work);
}

export function isInTree(state: State): boolean {
  return state.status.closedAt === undefined && (state.ancestry !== undefined || childrenOf(state).length > 0);
}

/** Checks that the parent and the children still run. The pause between checks doubles each time, up to an hour. */
export function advanceLiveness(ctx: StepContext): void {
  const { state } = ctx;
  const work = state.services.liveness;
  const pause = once(work, "pause", () => 1000 * state.settings.limits.livenessSeconds);
  const at = once(work, "at", () => ctx.now + pause);
  if (!isDue(ctx, work, "timer", at, "check that its parent and children still run")) throw ASLEEP;
  once(work, "children", () => {
    for (const { id } of childrenOf(state)) noteReport(state, id, "alive");
  });
  const { uid, id } = state.ancestry?.ancestors.at(-1) ?? {};
  if (uid && id && !state.status.ending) {
    const isAlive = ask(ctx, work, "parent", () => ({
      type: "isAlive",
      request: { uid, id },
      summary: `check that ${id} still runs`,
    }));
    if (!isAlive) beginEnding(ctx, { status: "cancelled" }, "awaitRunning");
  }
  forget(ctx, work);
  once(work, "pause", () => Math.min(2 * pause, LONGEST_CHECK_MS));
}
