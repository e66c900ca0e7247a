/** The one lifecycle of visits and items: perform, then complete. On a failure: fail, then perhaps an incident. */

import { type Failure, failureOf, isConfigurationFault, isStepwellError } from "../../contract/errors.ts";
import { toJson } from "../../contract/json.ts";
import { excerpt } from "../../contract/text.ts";
import { nodeOf } from "../../definition/lookup.ts";
import type { Node } from "../../definition/schema.ts";
import { decideIncident } from "../core/incidents.ts";
import { behaviourOf } from "../core/node-behaviour.ts";
import type { StepContext } from "../core/step-context.ts";
import { withdrawTasks } from "../core/tasks.ts";
import { renderTitle } from "../core/title.ts";
import { ASLEEP, forget, forgetFailures } from "../core/work.ts";
import type { Visit } from "../core/work-state.ts";
import { ITEM } from "./item.ts";
import { PATH_VISIT } from "./visit.ts";
import type { VisitRole } from "./visit-role.ts";

const ALWAYS_INCIDENTS = ["OUTCOME_UNKNOWN", "VOTE_SPLIT"];

export function advanceVisit(ctx: StepContext, visit: Visit): void {
  const node = nodeOf(ctx.definition, visit.node);
  const role = visit.item ? ITEM : PATH_VISIT;
  if (visit.fault) {
    settleIncident(ctx, visit, node, role, visit.fault);
    return;
  }
  try {
    role.complete(ctx, visit, node, role.perform(ctx, visit, node));
  } catch (error) {
    if (!isStepwellError(error)) throw error;
    const { code, message } = failureOf(error);
    withdrawTasks(ctx, visit, `the ${role.noun} failed`);
    forget(ctx, visit, Object.keys(visit.waiting));
    visit.needsPerson = ALWAYS_INCIDENTS.includes(code) || isConfigurationFault(error);
    role.fail(ctx, visit, node, { code, message: excerpt(message, role.messageChars) });
  }
}

function settleIncident(ctx: StepContext, visit: Visit, node: Node, role: VisitRole, fault: Failure): void {
  const offer = role.incidentOf(ctx, visit, node, fault);
  if (!offer) throw ASLEEP;
  const { canSkip, form, details } = offer;
  const reply = decideIncident(ctx, visit, fault, {
    node: visit.node,
    visit: visit.id,
    canSkip,
    details: toJson({ title: renderTitle(ctx, visit, node.title), ...details, forms: form && { skip: form } }),
  });
  if (!reply) return;
  role.resume?.(ctx, visit, fault);
  if (reply.decision === "retry") forgetFailures(ctx, visit);
  else role.skip(ctx, visit, behaviourOf(ctx, node).skip?.(ctx, visit, node, reply.data, reply.by), reply, fault);
}
