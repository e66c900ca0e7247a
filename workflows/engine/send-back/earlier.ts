/** The visits that a send-back abandons are put aside here, until new ones take their places. */
import type { Overlay, VisitRef } from "../../context/overlay.ts";
import { type Json, jsonBytes, own, toJson } from "../../contract/json.ts";
import { nodeOf } from "../../definition/lookup.ts";
import { isInSpans, isWithin, subtree } from "../core/branches.ts";
import type { Turn } from "../core/effects.ts";
import { outputOf } from "../core/layers.ts";
import { behaviourOf } from "../core/node-behaviour.ts";
import type { Earlier, Span, State } from "../core/state.ts";
import type { StepContext } from "../core/step-context.ts";
import { openVisits } from "../core/waiting.ts";
import type { SendBack, Visit } from "../core/work-state.ts";

interface Abandonment {
  /** The outermost branch that is sent back. */
  holder: string;
  spans: Span[];
  returns: boolean;
  wasForced: boolean;
  redone: Span[];
}

export function earlierVisits(state: State, node: string): Earlier[] {
  return own(state.sendBack.earlier, node) ?? [];
}

/** The abandoned visit whose place this one takes. */
export function earlierOf(state: State, { node, replaces }: Visit): Earlier | undefined {
  return earlierVisits(state, node).find(({ visit }) => visit === replaces);
}

/** Those whose writes are neither kept nor compensated yet. */
export function undecidedVisits(state: State): (Earlier & { node: string })[] {
  return Object.entries(state.sendBack.earlier).flatMap(([node, visits]) =>
    visits.flatMap((earlier) => (earlier.mayStand ? { ...earlier, node } : [])),
  );
}

function earlierFrom({ via, before, ...visitRef }: VisitRef, output: Json, kept: Json | undefined): Earlier {
  return { ...visitRef, output, ...toJson({ kept }) };
}

function underReturn(earlier: Earlier, { wasForced, redone }: Pick<Abandonment, "wasForced" | "redone">): Earlier {
  const mayStand = !isInSpans(redone, earlier);
  return { ...earlier, wasReturned: true, ...(mayStand && { mayStand }), ...(wasForced && { wasForced }) };
}

/** Each node's latest finished visit in the spans, with the overlay that holds it. */
function finishedIn(
  state: State,
  { holder, spans }: Pick<Abandonment, "holder" | "spans">,
): [string, VisitRef, Overlay][] {
  return subtree(state, holder).flatMap(({ overlay }) =>
    Object.entries(overlay.livePath).flatMap(([node, visitRef]): [string, VisitRef, Overlay][] =>
      isInSpans(spans, visitRef) ? [[node, visitRef, overlay]] : [],
    ),
  );
}

function openIn(state: State, holder: string): Visit[] {
  return openVisits(state).filter((visit) => !visit.abandoned && isWithin(visit.branch, holder));
}

/** Call it before any work is stopped. Under `return` it gives `SendBack.loops`. */
export function putAside(ctx: StepContext, abandonment: Abandonment): Record<string, number> | undefined {
  const { state, definition } = ctx;
  const { returns, spans, holder } = abandonment;
  const { earlier } = state.sendBack;
  for (const one of Object.values(earlier).flat()) {
    if (returns || !isInSpans(spans, one)) continue;
    delete one.mayStand;
    delete one.wasReturned;
  }

  const loops: Record<string, number> = {};
  const unfinished = returns ? openIn(state, holder).flatMap((visit) => unfinishedOf(ctx, visit)) : [];
  // An inner branch has the later visit of a node, and comes later.
  const latest = new Map(finishedIn(state, abandonment).map((found) => [found[0], found]));
  for (const [node, visitRef, overlay] of latest.values()) {
    const behaviour = behaviourOf(ctx, nodeOf(definition, node));
    if (
      !behaviour.basisOf ||
      !(returns || behaviour.takesFeedback || behaviour.basisOf(ctx, nodeOf(definition, node)).outlivesRedo)
    )
      continue;
    const one = earlierFrom(visitRef, outputOf([overlay], node), own(overlay.kept, node));
    state.spill.grownBytes += jsonBytes(one.output);
    earlier[node] = [
      returns ? underReturn(one, abandonment) : one,
      ...earlierVisits(state, node).filter(({ visit, mayStand }) => mayStand && visit !== one.visit),
    ];
    const { before, branch } = visitRef;
    if (returns && before !== undefined && isInSpans(spans, { branch, visit: before })) loops[node] = before;
    // Whether a write stands is now for its own visit to say. A `key` would go on serving one that was compensated.
    if (returns && visitRef.items !== undefined) delete state.forEach.keyedResults[node];
  }
  for (const [node, one, replaced] of unfinished) {
    const others = earlierVisits(state, node).filter(({ visit }) => visit !== replaced);
    earlier[node] = others.toSpliced(Number(latest.has(node)), 0, one);
  }
  return returns ? loops : undefined;
}

/** For a visit that is about to start again by itself. */
export function putOpenVisitAside(ctx: StepContext, visit: Visit): void {
  for (const [node, one, replaced] of unfinishedOf(ctx, visit))
    ctx.state.sendBack.earlier[node] = [
      one,
      ...earlierVisits(ctx.state, node).filter((other) => other.visit !== replaced),
    ];
}

/** A task that is open keeps its people and its votes. It takes the place of the visit that it was itself replacing. */
function unfinishedOf(ctx: StepContext, visit: Visit): [string, Earlier, Visit["replaces"]][] {
  const { id, node, branch, inputHash, replaces } = visit;
  const memo = behaviourOf(ctx, nodeOf(ctx.definition, node)).memoOf?.(visit);
  return memo
    ? [[node, { visit: id, branch, output: null, memo, wasReturned: true, ...toJson({ inputHash }) }, replaces]]
    : [];
}

/** The earlier turns of a loop, which only the records have, go before the latest. */
export function addEarlierTurns(state: State, work: SendBack, node: string, turns: Turn[]): void {
  const how = { wasForced: work.wasForced === true, redone: work.redone ?? [] };
  const added = turns.map(({ output, kept, ...visitRef }) => underReturn(earlierFrom(visitRef, output, kept), how));
  const others = earlierVisits(state, node).filter(({ visit }) => !turns.some((turn) => turn.visit === visit));
  state.sendBack.earlier[node] = [...added, ...others];
  state.spill.grownBytes += jsonBytes(added);
}
