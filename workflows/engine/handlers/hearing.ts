/** Whether a handler is heard as things stand, and from where its expressions are read. */
import { own } from "../../contract/json.ts";
import type { Handler } from "../../definition/common/handler-schema.ts";
import { isEnd, onwardFrom, usualNodes } from "../../definition/graph.ts";
import { duringOf } from "../../definition/handlers.ts";
import type { Viewpoint } from "../core/layers.ts";
import { ROOT, type State } from "../core/state.ts";
import type { Instance } from "../core/step-context.ts";
import { openVisits } from "../core/waiting.ts";
import type { Visit } from "../core/work-state.ts";
import { standingAt } from "../send-back/walk.ts";

const WHOLE_INSTANCE: Viewpoint = { branch: ROOT, node: "", working: { previous: null, data: {} } };

/** The open visits that its `during` names. */
export function visitsUnder(state: State, handler: Handler): Visit[] {
  const nodes = duringOf(handler);
  return openVisits(state).filter(({ node, abandoned }) => nodes.includes(node) && !abandoned);
}

export function viewpointFor(during: Visit | undefined): Viewpoint {
  return during ?? WHOLE_INSTANCE;
}

/** Whether it will never be heard again. A send-back does not open it again. */
export function hasExpired({ state }: Instance, name: string, { until, max }: Handler): boolean {
  const count = own(state.handlers?.counts, name) ?? 0;
  return (
    count >= (max ?? state.settings.limits.maxVisits) || (until !== undefined && Boolean(own(state.flow.visits, until)))
  );
}

/** After a withdrawal, a late document must not bring the case back to life. */
export function isOffTheUsualWay({ state, definition }: Instance): boolean {
  const standing = standingAt(state);
  return state.handlers?.leftAt !== undefined || (standing.length > 0 && standing.every((id) => isEnd(definition, id)));
}

export function noteReturn({ state, definition }: Instance): void {
  const { handlers } = state;
  if (!handlers?.leftAt) return;
  const usual = usualNodes(definition);
  const ahead = onwardFrom(
    definition,
    standingAt(state).filter((id) => usual.has(id)),
  );
  if (handlers.leftAt.some((id) => ahead.has(id))) delete handlers.leftAt;
}
