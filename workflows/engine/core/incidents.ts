import type { Failure } from "../../contract/errors.ts";
import type { JsonObject } from "../../contract/json.ts";
import type { Reply } from "./state.ts";
import type { StepContext } from "./step-context.ts";
import { beginEnding } from "./stop.ts";
import { askPerson } from "./tasks.ts";
import { forget } from "./work.ts";
import type { Work } from "./work-state.ts";

interface Incident {
  node: string | null;
  visit: number | null;
  canSkip: boolean;
  /** For work that can have several at once. */
  tag?: string;
  details?: JsonObject;
}

/** Asks the admins what to do about a failure. Gives their `retry` or `skip`; on `fail` it ends the instance. */
export function decideIncident(ctx: StepContext, work: Work, error: Failure, incident: Incident): Reply | undefined {
  const { tag = "incident" } = incident;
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
  beginEnding(ctx, { status: "failed", error }, "awaitRunning");
  return undefined;
}

/**
 * Holds new steps once a reset has been noticed, which is at the first `sync` after it, until an admin says to go on.
 */
export function advanceReset(ctx: StepContext): void {
  const error: Failure = {
    code: "INSTANCE_RESET",
    message:
      "The workflow was reset. What it did after the reset point may be done again, with the same idempotency keys. " +
      "Decide retry to go on.",
  };
  decideIncident(ctx, ctx.state.services.reset, error, { node: null, visit: null, canSkip: false });
  ctx.state.status.wasReset = false;
}
