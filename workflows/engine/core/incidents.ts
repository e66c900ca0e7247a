import type { Failure } from "../../contract/errors.ts";
import type { JsonObject } from "../../contract/json.ts";
import type { Reply, State } from "./state.ts";
import type { StepContext } from "./step-context.ts";
import { beginEnding } from "./stop.ts";
import { askPerson } from "./tasks.ts";
import { forget } from "./work.ts";
import type { Work } from "./work-state.ts";

/** The tag of an incident that is about a piece of work as a whole. */
export const INCIDENT = "incident";

interface Incident {
  node: string | null;
  visit: number | null;
  canSkip: boolean;
  /** For work that can have several at once. */
  tag?: string;
  details?: JsonObject | undefined;
  isOfCompensation?: true;
}

/** Asks the admins what to do about a failure. Gives their `retry` or `skip`; on `fail` it ends the instance. */
export function decideIncident(ctx: StepContext, work: Work, error: Failure, incident: Incident): Reply | undefined {
  const { tag = INCIDENT } = incident;
  const reply = askPerson(ctx, work, tag, () => ({
    kind: "incident",
    node: incident.node,
    visit: incident.visit,
    decisions: incident.canSkip ? ["retry", "skip", "fail"] : ["retry", "fail"],
    details: { code: error.code, message: error.message, ...incident.details },
  }));
  forget(ctx, work, [tag]);
  if (reply.decision !== "fail") {
    delete work.fault;
    return reply;
  }
  // If the instance was already ending and only waited for this work, it now ends with this failure instead.
  delete ctx.state.status.ending;
  // After a compensation that has failed, trying them all again would only lead to the same incident.
  beginEnding(ctx, { status: "failed", error }, "awaitRunning", incident.isOfCompensation ? { compensate: false } : {});
  return undefined;
}

/** A reset is noticed at the first `sync` after it, or when a worker is asked for a write that it has already made. */
export function holdAfterReset({ status }: State): void {
  status.wasReset = !status.ending;
}

/** Holds new steps until an admin says to go on. */
export function advanceReset(ctx: StepContext): void {
  const error: Failure = {
    code: "INSTANCE_RESET",
    message:
      "The workflow was reset. It will do again what it did after the reset point, but for the writes that it finds on " +
      "record. Decide retry to go on.",
  };
  decideIncident(ctx, ctx.state.services.reset, error, { node: null, visit: null, canSkip: false });
  ctx.state.status.wasReset = false;
}
