/** Beginning a child, for a visit or a handler. `children.ts` follows it from there. */
import type { Budget } from "../../contract/budget.ts";
import { errorOf, StepwellError } from "../../contract/errors.ts";
import { fingerprint, hashOf } from "../../contract/hash.ts";
import { type Json, own } from "../../contract/json.ts";
import { capsOf } from "../core/budget.ts";
import { firstIdOf } from "../core/first-id.ts";
import { type Pin, ROOT } from "../core/state.ts";
import { emit, type StepContext } from "../core/step-context.ts";
import { ALL_WRITES, awaitUndo, FAILED_CHILD, leftLabelsAt } from "../core/undo.ts";
import { widthFor } from "../core/waiting.ts";
import { ASLEEP, BLOCKED, dependentsOf, newWork, placeOf, waitIfPaused } from "../core/work.ts";
import type { Child, Visit } from "../core/work-state.ts";
import { childrenOf } from "./children.ts";

const MOST_BESIDE = 20;

export interface ChildOrder {
  process: string;
  input: Json;
  label?: string | undefined;
  budget?: Budget | undefined;
  /** The calls that the visit makes side by side, this one included. */
  among?: number;
}

/** The child's result. Its failure or cancellation is thrown, and once that is forgotten a new child is started. */
export function callChild(ctx: StepContext, visit: Visit, tag: string, order: ChildOrder): Json {
  const settled = visit.results[tag];
  if (settled && "failure" in settled) throw errorOf(settled.failure);
  if (settled) return settled.value as Json;
  if (!dependentsOf(ctx.state, visit).some((work) => work.kind === "child" && work.tag === tag))
    begin(ctx, visit, tag, order);
  throw ASLEEP;
}

function begin(ctx: StepContext, visit: Visit, tag: string, order: ChildOrder): void {
  const { state } = ctx;
  waitIfPaused(state);
  const pin = pinOf(ctx, order.process);
  const purpose = fingerprint([firstIdOf(state, visit.node), order.process, order.input]);
  const left = [...leftLabelsAt(state, visit.node), undoFailedChild(ctx, visit, tag, purpose) ?? []].flat();
  const caller = { node: visit.node, branch: visit.branch, owner: visit.key, tag, place: placeOf(visit), purpose };
  start(ctx, pin, order, caller, { visit: visit.id, left, width: visit.item?.width });
}

/**
 * Gives the action that starts a child for a handler. It belongs to no visit, and its place lies before every visit, so
 * no send-back takes it or its writes away.
 */
export function planChildBeside(ctx: StepContext, handler: string, order: ChildOrder): () => void {
  const pin = pinOf(ctx, order.process);
  if (childrenOf(ctx.state).filter(({ owner }) => owner === undefined).length >= MOST_BESIDE)
    throw new StepwellError("BUSY", `${MOST_BESIDE} children of handlers are still running. Send this again later.`);
  const caller = { node: `on ${handler}`, branch: ROOT, tag: "", place: { visit: 0, branch: ROOT } };
  return () => start(ctx, pin, order, caller, { left: [] });
}

function pinOf(ctx: StepContext, process: string): Pin {
  const { processes, limits } = ctx.state.settings;
  const pin = own(processes, process);
  if (!pin)
    throw new StepwellError("UNKNOWN_PROCESS", `"${process}" was not deployed when the root of this tree started.`);
  if (capsOf(ctx).payers.length > limits.callDepth)
    throw new StepwellError("TOO_LARGE", `Calls may be nested ${limits.callDepth} deep at most (limits.callDepth).`);
  return pin;
}

function start(
  ctx: StepContext,
  pin: Pin,
  { input, label, budget = {}, among = 1 }: ChildOrder,
  caller: Pick<Child, "node" | "branch" | "owner" | "tag" | "place" | "purpose">,
  from: { visit?: number; left: string[]; width?: number | undefined },
): void {
  const { state } = ctx;
  const { node, place } = caller;
  const number = ++state.counters.child;
  // After an operator's reset the same call gets the same id, and adopts the child that it had.
  const id = `${pin.name}-${hashOf([state.identity.uid, number, node, input]).slice(0, 20)}`;
  const key = `c${number}`;
  state.works[key] = {
    ...newWork(key),
    ...caller,
    kind: "child",
    id,
    process: pin.name,
    interrupted: false,
    tasks: [],
    taskTotal: 0,
  };
  const width = Math.max(1, Math.floor((from.width ?? widthFor(state)) / among));
  const left = [...(state.ancestry?.left ?? []), ...from.left];
  const ancestry = { ancestors: capsOf(ctx).payers, budget, width, ...(left.length > 0 && { left }) };
  const { processes = {} } = state.settings;
  const data = { child: id, process: pin.name, version: pin.version, label };
  emit(ctx, "child.started", { node, visit: from.visit }, data).child = {
    id,
    ...place,
    label: label ?? null,
    start: { process: pin, input, startedBy: state.startedBy, ancestry, processes },
  };
}

/**
 * If a child for the same work has failed before, this compensates what that one did. It gives the label of the
 * writes that could not be, which the new child must not make again.
 */
function undoFailedChild({ state }: StepContext, visit: Visit, tag: string, purpose: string): string | undefined {
  if (childrenOf(state).some((other) => other.abandoned && other.purpose === purpose)) throw BLOCKED;
  const child = own(state.calls.failedChildren, purpose);
  if (child === undefined) return undefined;
  const label = `${FAILED_CHILD}${state.identity.uid} ${purpose}`;
  const order = {
    node: visit.node,
    scope: { ...ALL_WRITES, child, except: label },
    ifIrreversible: "leave",
    label,
  } as const;
  awaitUndo(state, visit, `undo ${child} for ${tag}`, order);
  return label;
}
