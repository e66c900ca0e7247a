/** What a worker does for a review: it says whether a case needs a person, and keeps what that person has decided. */
import { LRUCache } from "lru-cache";
import { fingerprint } from "../../../workflows/contract/hash.ts";
import { jsonBytes, own } from "../../../workflows/contract/json.ts";
import type { Assessment, CaseOutcome } from "../../../workflows/contract/learning.ts";
import { nodeOf } from "../../../workflows/definition/lookup.ts";
import { formOf } from "../../../workflows/definition/nodes/human.ts";
import { reviewerOf } from "../../../workflows/definition/reviews.ts";
import type { Definition } from "../../../workflows/definition/schema.ts";
import type { AssessRequest, CaseRequest, ReviewRequest } from "../../../workflows/engine/core/effects.ts";
import type { Identity } from "../../../workflows/engine/core/state.ts";
import { correctionIn } from "../effects/review-corrections.ts";
import type { CaseStore, FoundCase, NodeState, Reviewed } from "./cases.ts";
import { driftIn } from "./drift.ts";
import { designOf } from "./setup.ts";
import { type Earned, earnedBy } from "./threshold.ts";

/** A larger answer still counts as right or wrong, but is no precedent. */
export const ANSWER_BYTES = 64 * 1024;
/** Evidence reaches back so far that its audits would hold this many errors at the rate `maxError`. */
const ERRORS_IN_EVIDENCE = 50;
const MOST_CASES_IN_EVIDENCE = 200_000;
/** Without any review a threshold is still worked out again this often, since evidence ages and can be erased. */
const KEPT = { ms: 60_000, cases: 100 };

/** The values in a request must have their references read in. */
export class Reviewing {
  readonly #cases: CaseStore;
  readonly #random: () => number;
  readonly #earned = new LRUCache<string, Earned & { revision: number; uses: number }>({ max: 1000, ttl: KEPT.ms });

  /** `random` gives a number from 0 up to 1 that nobody can foresee. */
  constructor(cases: CaseStore, random: () => number) {
    this.#cases = cases;
    this.#random = random;
  }

  async assess(instance: Identity, definition: Definition, request: AssessRequest): Promise<Assessment> {
    const { of, found } = await this.#find(instance, definition, request);
    const { reviewVisit, startedBy, wasSentBack, audit } = request;
    const unscored = { case: found?.number ?? null, score: null, threshold: null, evidence: null };
    if (found?.assessment && found.reviewVisit === reviewVisit) return found.assessment;
    if (found?.visit !== request.visit) return { ...unscored, outcome: wasSentBack ? "sentBack" : "noModelAnswer" };
    if (found.assessment) return { ...unscored, outcome: "sentBack" };

    const state = await this.#cases.stateOf(of);
    // After an upgrade, the answer may have been made under other rules than those which hold now.
    const isCurrent = found.setup.startsWith(designOf(definition, request.node));
    const earned = isCurrent ? await this.#earnedBy(of, found.setup, state, request) : undefined;
    const { threshold = null, evidence = null } = earned ?? {};
    const outcome = reasonForPerson(found, request, state, threshold) ?? (await this.#draw(of, found, request));
    const weight = isCurrent ? weightOf(outcome, audit) : 0;
    const assessment = { outcome, case: found.number, score: found.score, threshold, evidence };
    return this.#cases.assess(found.number, assessment, { reviewVisit, weight, startedBy });
  }

  async review(instance: Identity, definition: Definition, request: ReviewRequest): Promise<{ isCorrection: boolean }> {
    const { of, found } = await this.#find(instance, definition, request);
    const { answer, data, accepts, decision, by } = request;
    const agent = nodeOf(definition, request.node);
    const reviewer = reviewerOf(definition, request.node)?.node;
    const form = reviewer && (formOf(own(reviewer.decisions, decision)) ?? reviewer.form);
    const given = correctionIn(data, answer, form, agent.type === "agent" ? agent.output : undefined);
    const isCorrection = given !== undefined;
    const isRight = accepts && !isCorrection;
    const label = isCorrection ? given : isRight ? answer : null;
    if (found)
      await this.#cases.review(of, found.number, {
        ...{ decision, by, isRight },
        label: jsonBytes(label) <= ANSWER_BYTES ? label : null,
      });
    return { isCorrection };
  }

  async #find(
    { uid, tenant }: Identity,
    { name }: Definition,
    { node, visit, answer }: CaseRequest,
  ): Promise<{ of: Reviewed; found: FoundCase | undefined }> {
    const of = { tenant, process: name, node };
    return { of, found: await this.#cases.find(of, { uid, visit, digest: fingerprint(answer) }) };
  }

  /** A starter who withdraws a case that was drawn, and sends it again, must not get a second draw. */
  async #draw(of: Reviewed, { text }: FoundCase, { startedBy, audit }: AssessRequest): Promise<CaseOutcome> {
    if (await this.#cases.owesAudit(of, startedBy, text)) return "auditOwed";
    return this.#random() < audit ? "audit" : "unattended";
  }

  async #earnedBy(of: Reviewed, setup: string, state: NodeState, { maxError, audit }: AssessRequest): Promise<Earned> {
    const key = JSON.stringify([of, setup, maxError, audit, state.evidenceAfter]);
    const kept = this.#earned.get(key);
    if (kept?.revision === state.revision && ++kept.uses < KEPT.cases) return kept;
    const latest = Math.min(MOST_CASES_IN_EVIDENCE, Math.round(ERRORS_IN_EVIDENCE / (maxError * audit)));
    const observations = await this.#cases.observations(of, { setup, after: state.evidenceAfter, latest });
    const drift = driftIn(observations, maxError);
    if (drift.is === "proven") {
      await this.#cases.noteDrift(of, drift.after);
      return earnedBy([], maxError);
    }
    const earned = { ...earnedBy(observations, maxError), ...(drift.is === "suspected" && { threshold: null }) };
    this.#earned.set(key, { ...earned, revision: state.revision, uses: 0 });
    return earned;
  }
}

/**
 * How much a case's review counts as evidence. While there is a threshold, people see every case under it and only the
 * share `audit` of those above it, so an audit must count for 1 / `audit` of the others. While people see all cases, each
 * is as much of a random sample as an audit is.
 */
function weightOf(outcome: CaseOutcome, audit: number): number {
  if (outcome === "belowThreshold" || outcome === "auditOwed") return audit;
  return Number(outcome === "audit" || outcome === "notEarned" || outcome === "stopped");
}

function reasonForPerson(
  { score }: FoundCase,
  { wasSentBack, isAllowed }: AssessRequest,
  { isStopped }: NodeState,
  threshold: number | null,
): CaseOutcome | undefined {
  if (wasSentBack || score === null) return "sentBack";
  if (!isAllowed) return "outsideWhen";
  if (isStopped) return "stopped";
  if (threshold === null) return "notEarned";
  return score < threshold ? "belowThreshold" : undefined;
}
