import type { Failure } from "../../contract/errors.ts";
import type { JsonObject } from "../../contract/json.ts";
import type { Node } from "../../definition/schema.ts";
import type { Reply } from "../core/state.ts";
import type { StepContext } from "../core/step-context.ts";
import type { Outcome, Visit } from "../core/work-state.ts";

/**
 * Where a visit on the live path (`visit.ts`) and an item of a `forEach` (`item.ts`) differ. `lifecycle.ts` takes both
 * through the same stages, and calls these on the way.
 */
export interface VisitRole {
  /** What events and tasks call it. */
  noun: "step" | "item";
  /** How much of a failure's message is kept. */
  messageChars: number;
  /** Does the node's work. Like `complete`, it may wait, and a `StepwellError` fails the visit. */
  perform(ctx: StepContext, visit: Visit, node: Node): Outcome;
  /** Hands the outcome on, and ends the visit. */
  complete(ctx: StepContext, visit: Visit, node: Node, outcome: Outcome): void;
  /**
   * Records a failure, and deals with it as the definition says. Setting `visit.fault` leaves it to an incident,
   * as `visit.needsPerson` demands whatever the definition says.
   */
  fail(ctx: StepContext, visit: Visit, node: Node, error: Failure): void;
  /** What the incident about a fault offers and shows. Undefined if the fault is for other work to settle. */
  incidentOf(ctx: StepContext, visit: Visit, node: Node, fault: Failure): IncidentOffer | undefined;
  /** An admin has chosen `retry` or `skip`. */
  resume?(ctx: StepContext, visit: Visit, fault: Failure): void;
  /** Goes on with the admin's `reply.data` as the output. `skipped` is what the node's own `skip` made of that. */
  skip(ctx: StepContext, visit: Visit, skipped: Outcome | undefined, reply: Reply, fault: Failure): void;
}

export interface IncidentOffer {
  canSkip: boolean;
  /** The schema of the output that a `skip` gives. */
  form: JsonObject | undefined;
  details?: JsonObject;
}
