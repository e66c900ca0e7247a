/** Asking for writes to be compensated. `calls/compensate.ts` does the work. */
import { own } from "../../contract/json.ts";
import { isWithin } from "./branches.ts";
import { firstIdOf } from "./first-id.ts";
import type { CallScope, JournalRecord } from "./journal.ts";
import { ROOT, type Span, type State } from "./state.ts";
import { BLOCKED, newWork } from "./work.ts";
import type { AnyWork, Undo, UndoOrder, Visit, Work } from "./work-state.ts";

export const WRITES_STANDING = "WRITES_STANDING";

/**
 * Begins the label of writes whose work has failed, and may run again. Unlike those that a person has left standing,
 * they are still due in a later send-back.
 */
export const FAILED = "failed ";
export const FAILED_CHILD = `${FAILED}child `;
/** The visit took its `onError` route. Only the very same call is taken to repeat one of its writes. */
export const FAILED_VISIT = `${FAILED}visit `;

/** The labels under which a node's writes stand for nothing. */
export function leftLabelsAt(state: State, node: string): string[] {
  return [node, FAILED_VISIT + firstIdOf(state, node)].flatMap((key) => own(state.calls.left, key) ?? []);
}

/** The ending will name them, unless the node runs again and comes to the same calls. */
export function strandWrites(state: State, visit: Visit, record: JournalRecord): void {
  const { calls, identity } = state;
  const node = firstIdOf(state, visit.node);
  const label = `${FAILED_VISIT}${identity.uid} ${node}`;
  calls.left[FAILED_VISIT + node] = label;
  calls.hasStranded = true;
  record.failed = { visit: visit.id, label };
}

export const ALL_WRITES: CallScope = { spans: [{ branch: ROOT, from: 0 }] };

export function spanOf({ branch, visit }: { branch: string; visit: number }): Span {
  return { branch, from: visit, to: visit };
}

/** False spares a process that has only read all the look-ups in the record of writes. */
export function mayHaveWrites({ calls, counters }: State): boolean {
  return calls.hasWrites || counters.child > 0;
}

export function abandonedWithin(state: State, branch: string): AnyWork[] {
  return Object.values(state.works).filter((work) => work.abandoned && isWithin(work.branch, branch));
}

export function beginUndo(
  state: State,
  branch: string,
  fields: UndoOrder & Pick<Undo, "node"> & Partial<Pick<Undo, "awaits" | "owner" | "tag" | "abandoned" | "unreached">>,
): void {
  const key = `u${++state.counters.sendBack}`;
  state.works[key] = { ...newWork(key, branch), kind: "undo", awaits: [], ...fields };
}

/** Returns once the writes have been dealt with. */
export function awaitUndo(state: State, work: Work, tag: string, order: UndoOrder & Pick<Undo, "node">): void {
  if (work.results[tag] || !mayHaveWrites(state)) return;
  const isOurs = (one: AnyWork): boolean => one.kind === "undo" && one.owner === work.key && one.tag === tag;
  if (!Object.values(state.works).some(isOurs)) beginUndo(state, work.branch, { ...order, owner: work.key, tag });
  throw BLOCKED;
}

/** The writes of these abandoned visits have been dealt with, so no new visit can take them over. */
export function noteUndone({ sendBack }: State, visits: number[]): void {
  for (const earlier of Object.values(sendBack.earlier).flat())
    if (visits.includes(earlier.visit)) delete earlier.mayStand;
}

/** Whether the writes of visits that the new route does not reach are still being dealt with. */
export function isSweeping(state: State): boolean {
  return state.sendBack.walk !== undefined && Object.values(state.works).some((work) => "unreached" in work);
}
