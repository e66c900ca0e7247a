/** A `forEach`: a cursor over its list, a window of items at work, and the results so far. */

import { citesOf } from "../../context/scope.ts";
import { errorOf } from "../../contract/errors.ts";
import type { Progress } from "../../contract/instance.ts";
import { isObject, type Json, type JsonObject, jsonBytes, own, toJson } from "../../contract/json.ts";
import { expressionsIn } from "../../definition/expressions/template.ts";
import type { Node } from "../../definition/schema.ts";
import { listTemplate } from "../../definition/sites.ts";
import { overlaysOf } from "../core/branches.ts";
import { promptBudget } from "../core/budget.ts";
import { compute, evaluate } from "../core/compute.ts";
import { keptBy, scopeOf } from "../core/layers.ts";
import type { Finished } from "../core/lists.ts";
import { behaviourOf, type NodeWith, sharedKeysOf } from "../core/node-behaviour.ts";
import type { State } from "../core/state.ts";
import { emit, type StepContext } from "../core/step-context.ts";
import type { Each } from "../core/visit-parts.ts";
import { isParked, mayBegin, widthFor } from "../core/waiting.ts";
import { ASLEEP, BLOCKED, dependentsOf, forget, forgetFailures, once, openVisit, recall } from "../core/work.ts";
import type { Outcome, Visit } from "../core/work-state.ts";
import { itemBasis, itemIdentity, standingItems } from "./keep-items.ts";

export type FanOut = NodeWith<"forEach"> & { forEach: string | Json[] };

/** The items, and by index those whose earlier writes stand. Either may be a reference. */
type Lists = { list: Json; standing: Json };

const PAGE_ITEMS = 100;
const ITEM_BYTES = 1024;
/** Of a prompt's budget. The rest is for instructions, tools and the answer. */
const WINDOW_SHARE = 0.5;
/** Results go to a file once they take this much. Items wait while twice as much is still in the state. */
const RESULT_BYTES = 32 * 1024;

export function fansOut(node: Node): node is FanOut {
  return sharedKeysOf(node).forEach !== undefined;
}

export function hasFailedItem(visit: Visit): boolean {
  return visit.each?.blamed !== undefined;
}

function itemsOf(state: State, visit: Visit): Visit[] {
  return dependentsOf(state, visit).filter((work) => work.kind === "visit");
}

export function progressOf(state: State, visit: Visit): Progress | undefined {
  const { each } = visit;
  if (!each) return undefined;
  const items = itemsOf(state, visit);
  const parked = items.filter((item) => isParked(state, item)).length;
  return {
    pending: each.count - each.next,
    running: items.length - parked,
    completed: each.finished - each.failed,
    blocked: parked + each.failed,
  };
}

export function takeResult(visit: Visit, index: number, finished: Finished): void {
  const { each } = visit;
  if (!each) throw new Error(`visit ${visit.id} has no forEach`);
  each.recent[index] = finished;
  each.recentBytes += jsonBytes(finished);
  each.finished++;
  if ("error" in finished) each.failed++;
}

export function performEach(ctx: StepContext, visit: Visit, node: FanOut): Outcome {
  const { state } = ctx;
  const mostItems = state.settings.limits.forEachItems;
  const batch = node.batch === "window" ? { tokens: promptBudget(ctx) * WINDOW_SHARE } : node.batch;
  const operation = { kind: "list", templates: listTemplate(node.forEach), batch, mostItems } as const;
  const { list = [], count } = evaluate(ctx, visit, "list", operation);
  const standing = standingItems(ctx, visit, node, list);
  visit.each ??= {
    count: Number(count),
    next: 0,
    finished: 0,
    failed: 0,
    reused: 0,
    recent: {},
    recentBytes: 0,
    parts: [],
  };
  const { each } = visit;
  checkFailures(ctx, visit, node, each);
  // Each of these may be waiting for a worker, which must not hold up the other.
  for (const advance of [
    () => putAway(ctx, visit, each),
    () => beginItems(ctx, visit, node, each, { list, standing }),
  ]) {
    try {
      advance();
    } catch (signal) {
      if (signal !== ASLEEP) throw signal;
    }
  }
  if (each.finished < each.count || recall(visit, "putting away")) throw BLOCKED;

  const {
    output = [],
    kept = {},
    items = null,
  } = compute(ctx, visit, "results", () => ({
    operation: { kind: "results", collects: node.onItemError === "collect" },
    data: { parts: [...each.parts.map(({ value }) => value), each.recent] },
  }));
  state.forEach.progress[visit.node] = progressOf(state, visit) as Progress;
  if (node.key !== undefined) state.forEach.keyedResults[visit.node] = kept;
  const remarks = [each.failed > 0 && `${each.failed} failed`, each.reused > 0 && `${each.reused} kept from before`];
  return {
    output,
    next: { route: node.next },
    ...(items !== null && { items }),
    ...(node.key !== undefined && { change: { kept: { [visit.node]: kept } } }),
    ...(remarks.some(Boolean) && { reason: `of ${each.count} items, ${remarks.filter(Boolean).join(" and ")}` }),
  };
}

/** Under `onItemError: fail` an item's failure is the visit's. If the visit is retried, so is the item. */
function checkFailures(ctx: StepContext, visit: Visit, node: FanOut, each: Each): void {
  if (node.onItemError !== "fail") return;
  const failed = itemsOf(ctx.state, visit).filter(({ fault, needsPerson }) => fault && !needsPerson);
  const [first] = failed;
  if (each.blamed === undefined && first?.fault) {
    each.blamed = first.key;
    throw errorOf({ code: first.fault.code, message: `Item ${first.item?.index} failed: ${first.fault.message}` });
  }
  delete each.blamed;
  for (const item of failed) {
    delete item.fault;
    forgetFailures(ctx, item);
  }
}

function putAway(ctx: StepContext, visit: Visit, each: Each): void {
  if (each.recentBytes < RESULT_BYTES && !recall(visit, "putting away")) return;
  const indexes = once(visit, "putting away", () => Object.keys(each.recent));
  let [from, size] = [each.parts.length, indexes.length];
  for (; (each.parts[from - 1]?.size ?? Number.POSITIVE_INFINITY) <= size; from--)
    size += each.parts[from - 1]?.size ?? 0;
  const { all = null } = compute(ctx, visit, "put away", () => ({
    operation: { kind: "gather" },
    data: {
      parts: [
        ...each.parts.slice(from).map(({ value }) => value),
        Object.fromEntries(indexes.map((index) => [index, each.recent[index] ?? null])),
      ],
    },
    inlineBytes: 0,
  }));
  each.parts = [...each.parts.slice(0, from), { size, value: all }];
  for (const index of indexes) delete each.recent[index];
  each.recentBytes = jsonBytes(each.recent);
  forget(ctx, visit, ["putting away", "put away"]);
  putAway(ctx, visit, each);
}

function beginItems(ctx: StepContext, visit: Visit, node: FanOut, each: Each, lists: Lists): void {
  const { state } = ctx;
  const { forEachConcurrency, waitingItems } = state.settings.limits;
  const items = itemsOf(state, visit);
  const parked = items.filter((item) => isParked(state, item) && !item.sharesTask).length;
  const width = widthFor(state);
  const slots = Math.min(node.concurrency ?? forEachConcurrency, width, each.count);
  let free = parked >= waitingItems ? 0 : slots - (items.length - parked);
  while (free > 0 && each.next < each.count && mayBegin(state)) {
    if (each.recentBytes >= 2 * RESULT_BYTES) putAway(ctx, visit, each);
    const index = each.next;
    const page = pageAt(ctx, visit, node, lists, index - (index % PAGE_ITEMS));
    const [kept, hash = null] = [page[`kept ${index}`], page[`hash ${index}`]];
    const [inputHash, madeBy] = [page[`made from ${index}`], page[`made by ${index}`]];
    if (kept === undefined) {
      begin(ctx, visit, page[`label ${index}`], {
        of: visit.id,
        index,
        value: page[`item ${index}`] ?? null,
        hash,
        width: Math.floor(width / slots),
        ...toJson({ inputHash }),
      });
      free--;
    } else {
      takeResult(visit, index, { result: kept, hash, ...(madeBy && { made: [String(inputHash), Number(madeBy)] }) });
      each.reused++;
    }
    if (++each.next % PAGE_ITEMS === 0 || each.next === each.count) forget(ctx, visit, ["page"]);
  }
}

function pageAt(ctx: StepContext, visit: Visit, node: FanOut, lists: Lists, from: number): JsonObject {
  const identity = node.key === undefined ? undefined : itemIdentity(ctx, visit, node, node.key);
  return compute(ctx, visit, "page", () => {
    const basis = itemBasis(ctx, visit, node);
    const label = behaviourOf(ctx, node).labelsItself ? undefined : node.label;
    // The target of a send-back reuses no results: all its items run again.
    const kept = visit.working.data._feedback
      ? null
      : (own(ctx.state.forEach.keyedResults, visit.node) ??
        keptBy(overlaysOf(ctx.state, visit.branch), visit.node) ??
        null);
    return {
      operation: { kind: "page", from, size: PAGE_ITEMS, identity, label, basis },
      data: { ...lists, kept, scope: scopeOf(ctx, visit, citesOf(expressionsIn(toJson({ identity, label, basis })))) },
      inlineBytes: ITEM_BYTES,
    };
  });
}

function begin(ctx: StepContext, visit: Visit, label: Json | undefined, item: NonNullable<Visit["item"]>): void {
  const { _feedback, ...data } = visit.working.data;
  // The earlier output of all items is too much to show to each.
  const feedback = isObject(_feedback) ? { _feedback: { ..._feedback, output: null } } : {};
  const { id } = openVisit(ctx.state, visit.branch, {
    node: visit.node,
    owner: visit.key,
    item,
    working: { ...visit.working, data: { ...data, ...toJson(feedback) } },
  });
  emit(
    ctx,
    "item.started",
    { node: visit.node, visit: id },
    { of: visit.id, index: item.index, label: label as string | undefined },
  );
}
