/** Whether a handler is heard as things stand, and from where its expressions are read. */
import { own } from "../../contract/json.ts";
import type { Handler } from "../../definition/common/handler-schema.ts";
import { isEnd, onwardFrom, usualNodes } from "../../definition/graph.ts";
import { duringOf, handlersOf } from "../../definition/handlers.ts";
import { handlerStateOf } from "../core/handler-writes.ts";
import { type Viewpoint, viewpointAt } from "../core/layers.ts";
import { ROOT, type State } from "../core/state.ts";
import type { Instance } from "../core/step-context.ts";
import { openVisits } from "../core/waiting.ts";
import type { Visit } from "../core/work-state.ts";
import { standingAt } from "../send-back/walk.ts";

/** The open visits that its `during` names. */
export function visitsUnder(state: State, handler: Handler): Visit[] {
  const nodes = duringOf(handler);
  return openVisits(state).filter(({ node, abandoned }) => nodes.includes(node) && !abandoned);
}

/** Whether a branch stands just before the node, as it does while a pause holds it back. */
export function isAboutToEnter({ branches }: State, node: string): boolean {
  return Object.values(branches).some(({ at }) => at.kind === "entering" && at.node === node);
}

export function viewpointFor(during: Visit | undefined): Viewpoint {
  return during ?? viewpointAt(ROOT);
}

/** Whether it will never be heard again. Neither a send-back nor an upgrade opens it again. */
export function hasExpired({ state }: Instance, name: string, { max }: Handler): boolean {
  const count = own(state.handlers?.counts, name) ?? 0;
  return count >= (max ?? state.settings.limits.maxVisits) || state.handlers?.expired.includes(name) === true;
}

/** The usual nodes at which work stands, and all that lies ahead of those. */
function usualWayAhead({ state, definition }: Instance): Set<string> {
  const usual = usualNodes(definition);
  return onwardFrom(
    definition,
    standingAt(state).filter((id) => usual.has(id)),
  );
}

/** A late document must not bring a case back to life that has been withdrawn or refused. */
export function isOffItsWay(instance: Instance, { during, until }: Handler): boolean {
  const { state, definition } = instance;
  if (during !== undefined) return false;
  if (until !== undefined) return !usualWayAhead(instance).has(until);
  const standing = standingAt(state);
  return state.handlers?.leftAt !== undefined || (standing.length > 0 && standing.every((id) => isEnd(definition, id)));
}

/** Called whenever the work may have moved. A node that a pause keeps it from entering has been reached too. */
export function noteProgress(instance: Instance): void {
  const { state, definition } = instance;
  if (!definition.on) return;
  const handlers = handlerStateOf(state);
  const isReached = (id: string): boolean => Boolean(own(state.flow.visits, id)) || isAboutToEnter(state, id);
  for (const [name, { until }] of handlersOf(definition))
    if (until !== undefined && !handlers.expired.includes(name) && isReached(until)) handlers.expired.push(name);
  if (!handlers.leftAt) return;
  const ahead = usualWayAhead(instance);
  if (handlers.leftAt.some((id) => ahead.has(id))) delete handlers.leftAt;
}
