/** A visit's end: `set`, the choice of route, the HISTORY entry, and the move to what comes next. */

import { entryOf, type VisitEntry } from "../../context/history.ts";
import { type Change, flatten, type VisitRef, type Working } from "../../context/overlay.ts";
import { citesOf } from "../../context/scope.ts";
import { paths } from "../../contract/files.ts";
import { fingerprint } from "../../contract/hash.ts";
import { type JsonObject, mapValues, own, toJson } from "../../contract/json.ts";
import { expressionsIn, pathTemplate } from "../../definition/expressions/template.ts";
import { isEnd } from "../../definition/graph.ts";
import { formatOf } from "../../definition/lookup.ts";
import { setFromOutput } from "../../definition/reviews.ts";
import { edgesOf } from "../../definition/routes.ts";
import type { Edge, Node, Route } from "../../definition/schema.ts";
import { branchOf, commitChange, overlaysOf } from "../core/branches.ts";
import { evaluate, renderAll } from "../core/compute.ts";
import { conflictsRead, resolveFirst } from "../core/conflicts.ts";
import { type Extra, pathHashOf, workingLayer } from "../core/layers.ts";
import { behaviourOf, sharedKeysOf } from "../core/node-behaviour.ts";
import { noteForReceipts } from "../core/receipts.ts";
import { closeRegion, giveUpRegion, moveTo, openRegion } from "../core/regions.ts";
import { emit, isoTime, type StepContext, warn } from "../core/step-context.ts";
import { beginEnding, stopDependents } from "../core/stop.ts";
import { withdrawTasks } from "../core/tasks.ts";
import { mayHaveWrites, strandWrites } from "../core/undo.ts";
import { forget, leavingTag } from "../core/work.ts";
import type { Outcome, Visit } from "../core/work-state.ts";
import { planDeclaredBack, withinMax } from "../send-back/declared.ts";
import { earlierOf } from "../send-back/earlier.ts";
import { notePassed } from "../send-back/walk.ts";
import { planLessons } from "./learn.ts";

/** Everything that can wait or fail comes first, so that the context changes all at once or not at all. */
export function leave(ctx: StepContext, visit: Visit, node: Node, outcome: Outcome): void {
  const { state } = ctx;
  const { output, next, error } = outcome;
  const gained = withCorrection(ctx, visit, outcome, withConflictsSettled(ctx, visit, node, outcome));
  // A node that has failed has no output, not even that of an earlier turn of a loop.
  if (error) Object.assign(gained, { error: { ...error, node: visit.node }, nodes: { [visit.node]: null } });
  const ownOutput = output === undefined ? {} : { [visit.node]: output };
  const extra = (vars: JsonObject): Extra => ({
    names: { output: output ?? null },
    overlay: flatten([gained, { nodes: ownOutput, vars }]),
  });

  const writes =
    error || outcome.timedOut ? {} : renderAll(ctx, visit, leavingTag(visit, "set"), node.set ?? {}, extra({}));
  const chosen = "route" in next ? chooseEdge(ctx, visit, next.route, extra(writes)) : undefined;
  const { preserve = [], compress = [] } = sharedKeysOf(node);
  const kept = output === undefined ? [] : preserve;
  const preserved = renderAll(
    ctx,
    visit,
    leavingTag(visit, "preserve"),
    Object.fromEntries(kept.map((field) => [field, fieldTemplate(field)])),
    extra(writes),
  );
  const recordLessons = planLessons(ctx, visit, node, outcome, extra(writes));
  const sender = outcome.sender ?? { comment: outcome.reason ?? chosen?.why ?? null };
  const goingBack =
    chosen?.edge.back !== undefined && planDeclaredBack(ctx, visit, chosen.edge, sender, gained.livePath ?? {});

  stopDependents(ctx, visit, "its step was left", "awaitAll");
  withdrawTasks(ctx, visit, "its step was left");
  recordLessons();
  const branch = branchOf(state, visit.branch);
  const entry = entryOf({
    id: visit.id,
    node: visit.node,
    output,
    preserved,
    compress,
    reasons: [outcome.reason, chosen?.why],
    originalPath: paths.original(state.identity.id, visit.id),
  });
  const record = emit(
    ctx,
    error ? "node.failed" : "node.completed",
    { node: visit.node, visit: visit.id },
    {
      output,
      error,
      set: Object.keys(writes).length > 0 ? Object.keys(writes) : undefined,
      to: chosen?.edge.to,
      back: goingBack ? chosen?.edge.back : undefined,
      branches: "branches" in next ? next.branches : undefined,
      timedOut: outcome.timedOut,
      corrected: outcome.corrects?.node,
    },
  );
  record.working = workingLayer(overlaysOf(state, branch.id), visit.working);
  if (entry.original) record.shortened = true;
  record.onPath = true;
  if (error && !goingBack && (visit.hasWritten || visit.each || formatOf(node).startsChild) && mayHaveWrites(state))
    strandWrites(state, visit, record);
  commitChange(ctx, branch, record, changeOf(ctx, visit, node, outcome, gained, writes, entry));
  if (outcome.warning) warn(ctx, outcome.warning);
  forget(ctx, visit);
  delete state.works[visit.key];
  notePassed(state, visit, output);
  noteForReceipts(state, visit, {
    hasFailed: error !== undefined,
    hasChosen: Boolean(outcome.sender ?? outcome.timedOut) || ("route" in next && edgesOf(next.route).length > 1),
  });
  if (error) giveUpRegion(ctx, branch);
  else closeRegion(state, branch);

  const passing = passingOn(visit, outcome);
  const previous = output === undefined ? visit.working.previous : visit.node;
  if (goingBack) goingBack();
  else if ("ending" in next) {
    const from = isEnd(ctx.definition, visit.node) ? { from: branch.id } : {};
    beginEnding(ctx, next.ending, "awaitAll", { compensate: next.compensate, ...from });
  } else if ("branches" in next) openRegion(ctx, branch, visit.node, next.branches, { previous, data: {}, ...passing });
  else
    moveTo(ctx, branch, chosen?.edge.to ?? "", {
      ...nextWorking(ctx, visit, outcome, previous, chosen?.edge),
      ...passing,
    });
}

/** What the context gains, once a person has chosen any variable in dispute that `set` or the route is about to read. */
function withConflictsSettled(ctx: StepContext, visit: Visit, node: Node, outcome: Outcome): Change {
  const { next, error, timedOut, change = {} } = outcome;
  const conflicts = conflictsRead([...overlaysOf(ctx.state, visit.branch), change], () => {
    const set = error || timedOut ? {} : (node.set ?? {});
    const guards = "route" in next ? edgesOf(next.route).flatMap(({ when }) => when ?? []) : [];
    return [...citesOf(expressionsIn(set)), ...citesOf(guards).filter(([, name = ""]) => !Object.hasOwn(set, name))];
  });
  const settled = resolveFirst(ctx, visit, conflicts);
  if (!settled) return { ...change };
  return {
    ...change,
    vars: { ...change.vars, ...settled.vars },
    unsettled: { ...change.unsettled, ...settled.unsettled },
  };
}

function withCorrection(ctx: StepContext, visit: Visit, { corrects }: Outcome, gained: Change): Change {
  if (!corrects) return gained;
  const { node, output } = corrects;
  const nodes = { ...gained.nodes, [node]: output };
  const extra = { names: { output }, overlay: flatten([{ ...gained, nodes }]) };
  const vars = renderAll(ctx, visit, leavingTag(visit, "correction"), setFromOutput(ctx.definition, node), extra);
  return { ...gained, nodes, vars: { ...gained.vars, ...vars } };
}

/** A send-back's comment goes on past nodes that cannot take it, and past a decision that stands. */
function passingOn({ working }: Visit, { isKept }: Outcome): Pick<Working, "passing"> {
  const { _feedback, _retryCount = 1 } = working.data;
  const passing = working.passing ?? (isKept && _feedback ? { _feedback, _retryCount } : undefined);
  return passing ? { passing } : {};
}

/** What a later round needs to know of a visit, to tell whether its result still holds. */
function visitRefOf(ctx: StepContext, visit: Visit, node: Node, outcome: Outcome): VisitRef {
  const { state } = ctx;
  const { error, timedOut, warning, isKept, items, change } = outcome;
  const earlier = earlierOf(state, visit);
  const holder = overlaysOf(state, visit.branch).findLast(({ livePath }) => own(livePath, visit.node));
  return {
    visit: visit.id,
    branch: visit.branch,
    ...toJson({
      before: holder?.livePath[visit.node]?.visit,
      inputHash: error || timedOut || warning ? undefined : visit.inputHash,
      items,
      files: visit.inputHash === undefined ? undefined : change?.files,
      memo: isKept ? earlier?.memo : behaviourOf(ctx, node).memoOf?.(visit),
    }),
  };
}

function fieldTemplate(field: string): string {
  return pathTemplate(field === "output" ? ["output"] : ["output", ...field.split(".")]);
}

function chooseEdge(ctx: StepContext, visit: Visit, route: Route, extra: Extra): { edge: Edge; why?: string } {
  const edges = edgesOf(route);
  const conditions = edges.flatMap(({ when }) => when ?? []);
  const { index = -1, why } =
    conditions.length > 0 ? evaluate(ctx, visit, leavingTag(visit, "route"), { kind: "first", conditions }, extra) : {};
  const edge = edges.at(Number(index));
  if (!edge) throw new Error(`"${visit.node}" has an empty route`);
  const taken = withinMax(ctx.state, visit.node, edge);
  const reasons = [why, taken === edge ? undefined : `already sent back ${edge.max} times`].filter(Boolean);
  return reasons.length > 0 ? { edge: taken, why: reasons.join("; ") } : { edge: taken };
}

function changeOf(
  ctx: StepContext,
  visit: Visit,
  node: Node,
  outcome: Outcome,
  gained: Change,
  writes: JsonObject,
  entry: VisitEntry,
): Change {
  const before = gained.pathHash ?? pathHashOf(overlaysOf(ctx.state, visit.branch));
  // A join's output only repeats those of its branches.
  const output = gained.pathHash ? null : outcome.output;
  const change: Change = {
    ...gained,
    livePath: { ...gained.livePath, [visit.node]: visitRefOf(ctx, visit, node, outcome) },
    pathHash: fingerprint([before, visit.node, output, gained.vars, writes, outcome.error?.code]),
    history: [...(gained.history ?? []), entry],
  };
  if (Object.keys(writes).length === 0) return change;
  change.vars = { ...gained.vars, ...writes };
  const { unsettled } = flatten(
    [...overlaysOf(ctx.state, visit.branch), gained].map((one) => ({ unsettled: one.unsettled ?? {} })),
  );
  const settled = Object.fromEntries(Object.entries(writes).filter(([name]) => own(unsettled, name)));
  if (Object.keys(settled).length > 0) change.unsettled = { ...gained.unsettled, ...mapValues(settled, () => null) };
  return change;
}

/** A node without an output passes WORKING's `previous` on, and notes there which way it went, as a split does. */
function nextWorking(
  ctx: StepContext,
  visit: Visit,
  outcome: Outcome,
  previous: string | null,
  edge: Edge | undefined,
): Working {
  if (outcome.output !== undefined || outcome.error) return { previous, data: { ...outcome.stamps } };
  const { _mergedConflicts } = visit.working.data;
  return {
    previous,
    data: toJson({ _mergedConflicts, _branch: edge?.to, _branchOrigin: visit.node, _splitTimestamp: isoTime(ctx.now) }),
  };
}
