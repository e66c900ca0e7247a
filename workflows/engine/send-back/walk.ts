/** `then: return` walks forward like `redo`. This follows how far it has come, and what it has left behind. */
import { isEqual, type Json, type JsonObject, jsonBytes } from "../../contract/json.ts";
import { onwardFrom } from "../../definition/graph.ts";
import { ROOT, type State } from "../core/state.ts";
import type { StepContext } from "../core/step-context.ts";
import { beginUndo, isSweeping, mayHaveWrites, noteUndone, spanOf } from "../core/undo.ts";
import type { Visit } from "../core/work-state.ts";
import { earlierOf, earlierVisits, undecidedVisits } from "./earlier.ts";

/** The changes go into WORKING, and so into the state. */
const CHANGES_BYTES = 48 * 1024;

/** `stops` are the nodes at which work stands. Call it before the abandoned visits are put aside. */
export function beginWalk(state: State, stops: string[], sender: string | undefined): void {
  // A walk that is still under way has visits to decide on that lie beyond today's stops.
  const under = undecidedVisits(state).length > 0 ? state.sendBack.walk : undefined;
  const walk = under ?? { stops, senders: [], changes: [] };
  state.sendBack.walk = { ...walk, senders: [...new Set([...walk.senders, sender ?? []].flat())] };
}

/** The nodes at which work stands, or which it is about to enter. */
export function standingAt(state: State): string[] {
  return Object.values(state.branches).flatMap(({ at, region }) => {
    const work = at.kind === "busy" ? state.works[at.work] : undefined;
    if (work) return (work.kind === "sendBack" ? work.target.node : work.node) ?? [];
    return at.kind === "entering" ? at.node : (region?.join ?? []);
  });
}

function hasUndecided(state: State, node: string): boolean {
  return earlierVisits(state, node).some(({ mayStand }) => mayStand);
}

/**
 * Compensates the visits that the new route can no longer reach. It comes before any node is entered, so that a write
 * on the new route is not made beside the one that it replaces. True while nodes have to wait.
 */
export function sweep({ state, definition }: StepContext): boolean {
  const { walk } = state.sendBack;
  if (!walk) return false;
  if (isSweeping(state)) return true;
  const undecided = undecidedVisits(state);
  if (undecided.length === 0) return false;
  const ahead = onwardFrom(
    definition,
    standingAt(state),
    (node) => walk.stops.includes(node) && !hasUndecided(state, node),
  );
  const behind = undecided.filter(({ node }) => !ahead.has(node));
  const unreached = behind.map(({ visit }) => visit);
  if (unreached.length === 0) return false;
  if (!mayHaveWrites(state)) {
    noteUndone(state, unreached);
    return false;
  }
  const ifIrreversible = behind.every(({ wasForced }) => wasForced) ? "leave" : "ask";
  beginUndo(state, ROOT, {
    node: behind[0]?.node ?? null,
    scope: { spans: behind.map(spanOf) },
    ifIrreversible,
    unreached,
  });
  return true;
}

/** What a sender's WORKING gains once the work is back. */
export function stampsOnReturn(state: State, node: string): JsonObject {
  const { walk } = state.sendBack;
  return walk?.senders.includes(node) && !hasUndecided(state, node) ? { _changes: walk.changes } : {};
}

/** A visit has finished, so the one whose place it took is no longer needed. */
export function notePassed(state: State, visit: Visit, output: Json | undefined): void {
  const { sendBack } = state;
  const { node } = visit;
  const earlier = earlierOf(state, visit);
  // One that is still undecided was never compared, as when this visit failed at once. A later sweep finds it.
  if (earlier && !earlier.mayStand)
    sendBack.earlier[node] = earlierVisits(state, node).filter((one) => one !== earlier);
  if (earlierVisits(state, node).length === 0) delete sendBack.earlier[node];
  const { walk } = sendBack;
  if (!walk) return;
  if ("_changes" in visit.working.data) walk.senders = walk.senders.filter((one) => one !== node);
  else if (earlier?.wasReturned && earlier.output !== null && !isEqual(earlier.output, output ?? null)) {
    const changes = [...walk.changes, { node, before: earlier.output, after: output ?? null }];
    if (jsonBytes(changes) <= CHANGES_BYTES) walk.changes = changes;
  }
  if (walk.senders.length === 0 && undecidedVisits(state).length === 0) delete sendBack.walk;
}
