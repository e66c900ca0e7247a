/** Where work can be sent back to, and what going there takes away. */
import type { VisitRef } from "../../context/overlay.ts";
import { StepwellError } from "../../contract/errors.ts";
import { own } from "../../contract/json.ts";
import { likelySpelling, listed } from "../../contract/text.ts";
import { areSiblings } from "../../definition/graph.ts";
import type { Branch } from "../core/branch-state.ts";
import { branchOf, isInSpans, lineage, subtree } from "../core/branches.ts";
import { ROOT, type Span, type State, type Target } from "../core/state.ts";
import type { Instance } from "../core/step-context.ts";
import type { SendBack, Visit } from "../core/work-state.ts";

/** The branches whose visits led to where `from` stands. An admin who names no task stands everywhere. */
export function branchesBehind(state: State, from: Pick<Visit, "branch"> | undefined): Branch[] {
  const id = from?.branch ?? ROOT;
  return [
    ...lineage(id)
      .slice(0, -1)
      .map((outer) => branchOf(state, outer)),
    ...subtree(state, id),
  ];
}

export function targetOf(node: string, { visit, branch, via }: VisitRef): Target {
  return { node, visit, branch, ...(via && { via }) };
}

export function sendBacksUnderWay(state: State): SendBack[] {
  return Object.values(state.works).filter((work) => work.kind === "sendBack");
}

/** Whether a send-back that has begun has already taken this visit off the live path. */
export function isBeingAbandoned(state: State, target: Target): boolean {
  return sendBacksUnderWay(state).some(({ spans }) => isInSpans(spans, target));
}

/** Each node's latest visit on the live path, oldest first. */
export function backTargets({ state, definition }: Instance, from: Visit | undefined): Target[] {
  const latest = new Map<string, Target>();
  for (const { overlay } of branchesBehind(state, from)) {
    for (const [node, visitRef] of Object.entries(overlay.livePath)) latest.set(node, targetOf(node, visitRef));
  }
  return [...latest.values()]
    .filter((target) => !isBeingAbandoned(state, target) && !(from && areSiblings(definition, from.node, target.node)))
    .sort((a, b) => a.visit - b.visit);
}

export function noSuchTarget(instance: Instance, from: Visit | undefined, to: string | number): StepwellError {
  const { definition } = instance;
  const valid = backTargets(instance, from).map(({ node }) => node);
  let cause = `${typeof to === "number" ? `Visit ${to}` : `"${to}"`} is not on the live path.`;
  if (typeof to === "string" && !own(definition.nodes, to)) {
    const likely = likelySpelling(to, Object.keys(definition.nodes));
    cause = `"${to}" is not a node.${likely ? ` Did you mean "${likely}"?` : ""}`;
  } else if (typeof to === "string" && from && areSiblings(definition, from.node, to)) {
    cause = `"${to}" is in a branch that runs beside this one.`;
  }
  return new StepwellError("INVALID_TARGET", `${cause} Valid targets: ${listed(valid.reverse()) || "none"}.`);
}

/** The branches from the one whose overlay holds a target down to the one that it ran in. */
export function stagesOf({ branch, via = [] }: Target): string[] {
  return lineage(branch).slice(-via.length - 1);
}

export function holderOf(target: Target): string {
  return stagesOf(target)[0] ?? ROOT;
}

/** All that comes after a target: in its own branch from the target on, and in each outer one from the join on. */
export function spansAfter(target: Target): Span[] {
  return stagesOf(target).map((branch, at) => ({ branch, from: target.via?.[at] ?? target.visit }));
}
