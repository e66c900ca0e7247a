/** A `human` node with `reviews`: its decision labels an agent's answer, and under `autonomy` it may need nobody. */
import { DEFAULT_AUDIT } from "../../contract/learning.ts";
import type { NodeOf } from "../../definition/schema.ts";
import {
  ask,
  type CaseRequest,
  earlierOf,
  emit,
  evaluate,
  once,
  outputOf,
  overlaysOf,
  type Reply,
  type StepContext,
  type Visit,
} from "../../engine/node-api.ts";

type Human = NodeOf<"human">;

/** Undefined if the work has come here on a way that does not lead through the agent. */
function caseOf({ state }: StepContext, visit: Visit, node: string): CaseRequest | undefined {
  const overlays = overlaysOf(state, visit.branch);
  const answered = overlays.findLast(({ livePath }) => Object.hasOwn(livePath, node))?.livePath[node];
  if (!answered) return undefined;
  const place = { node, visit: answered.visit, reviewVisit: visit.id };
  return { definition: state.process.hash, ...place, answer: outputOf(overlays, node) };
}

/** Whether the case takes the first decision without a person. A worker draws the audits, so no history foretells them. */
export function goesUnattended(ctx: StepContext, visit: Visit, { reviews, autonomy }: Human): boolean {
  const subject = autonomy && reviews !== undefined ? caseOf(ctx, visit, reviews) : undefined;
  if (!autonomy || !subject) return false;
  const { maxError, audit = DEFAULT_AUDIT, when } = autonomy;
  const isAllowed =
    when === undefined || evaluate(ctx, visit, "autonomy", { kind: "each", conditions: { when } }).when === true;
  const wasSentBack = earlierOf(ctx.state, visit) !== undefined || "_feedback" in visit.working.data;
  const assessment = ask(ctx, visit, "assess", () => ({
    type: "assess",
    request: { ...subject, maxError, audit, isAllowed, wasSentBack, startedBy: ctx.state.startedBy },
    summary: `${visit.node}: does this case need a person?`,
  }));
  once(visit, "assessed", () => {
    emit(ctx, "review.assessed", { node: visit.node, visit: visit.id }, { of: subject.node, maxError, ...assessment });
  });
  return assessment.outcome === "unattended";
}

/** Stores a person's decision as the case's label. True if its data takes the place of the agent's answer. */
export function recordReview(ctx: StepContext, visit: Visit, node: Human, { decision, by, data }: Reply): boolean {
  const subject = node.reviews === undefined ? undefined : caseOf(ctx, visit, node.reviews);
  if (!subject) return false;
  const accepts = decision === Object.keys(node.decisions)[0];
  const { isCorrection } = ask(ctx, visit, "review", () => ({
    type: "review",
    request: { ...subject, decision, accepts, by, data },
    summary: `${visit.node}: keep the review of ${subject.node}`,
  }));
  return isCorrection;
}
