/** What waits for people, and what may begin. */

import type { State } from "./state.ts";
import { isSweeping } from "./undo.ts";
import { dependentsOf, isBusy } from "./work.ts";
import type { AnyWork, Visit } from "./work-state.ts";

/** Items are not among them. */
export function openVisits(state: State): Visit[] {
  return Object.values(state.works).filter((work): work is Visit => work.kind === "visit" && !work.item);
}

/** Whether it has taken its turn at the record of writes. One does at a time, so that no write is compensated twice. */
export function isCompensating(work: AnyWork): boolean {
  return work.kind !== "visit" && "turn" in work.results;
}

/** Whether nothing but a person's answer can move this work. */
export function isParked(state: State, work: AnyWork): boolean {
  if (work.kind === "child") return work.interrupted;
  if (work.sharesTask) return true;
  const hasTask = state.tasks.open.some((task) => task.work === work.key);
  if (work.kind !== "visit") {
    const isHeldUp = (key: string): boolean => state.works[key] !== undefined && isParked(state, state.works[key]);
    const isQueued = Object.values(state.works).some((other) => other.fault && isCompensating(other));
    return hasTask || isQueued || work.awaits.some(isHeldUp);
  }
  // An agent may have one call that waits to be confirmed while another still runs.
  if (isBusy(work)) return false;
  if (work.fault) return hasTask || work.item !== undefined;
  const dependents = dependentsOf(state, work);
  return (hasTask || dependents.length > 0) && dependents.every((one) => isParked(state, one));
}

/** Its own open tasks, and all of its descendants'. */
export function taskTotal({ tasks, works }: State): number {
  return Object.values(works).reduce(
    (sum, work) => sum + (work.kind === "child" ? work.taskTotal : 0),
    tasks.open.length,
  );
}

/** Whether nothing but a person's answer can move the instance. */
export function isWaitingOnPeople(state: State): boolean {
  if (taskTotal(state) === 0) return false;
  const works = Object.values(state.works);
  const isHeldUp = state.status.wasReset || isSweeping(state) || works.some((work) => work.abandoned);
  return (
    works.every((work) => isParked(state, work)) &&
    (isHeldUp || Object.values(state.branches).every(({ at }) => at.kind !== "entering"))
  );
}

/** New visits and items also wait while too many hooks, large values or unstored events have piled up. */
export function mayBegin(state: State): boolean {
  const { journal, settings } = state;
  if (
    state.status.queued ||
    state.status.paused ||
    state.status.wasReset ||
    state.hooks.notices.length >= settings.limits.waitingHooks
  )
    return false;
  if (state.spill.grownBytes > 2 * settings.limits.inlineContextBytes) return false;
  if (journal.written - journal.stored < settings.limits.unsyncedEvents) return true;
  journal.awaited = journal.written;
  return false;
}

/**
 * How many steps each open branch may run at once. The limit of the tree is shared out downwards, so that no instance
 * has to ask another.
 */
export function widthFor(state: State): number {
  const branches = Object.values(state.branches).filter(({ at }) => at.kind === "busy" || at.kind === "entering");
  return Math.max(
    1,
    Math.floor((state.ancestry?.width ?? state.settings.limits.treeSteps) / Math.max(1, branches.length)),
  );
}
