/**
 * How straight-line code waits without holding a position on the stack.
 *
 * A piece of work is run from the top each time it wakes. `ask` returns a result that has already come in, or else
 * issues the effect and unwinds. So code before an `ask` may run many times, and must change nothing, or do so `once`.
 */
import { errorOf } from "../../contract/errors.ts";
import type { Effect, EffectType, Order, ReplyTo } from "./effects.ts";
import { ROOT, type Settled, type State } from "./state.ts";
import type { StepContext } from "./step-context.ts";
import type { AnyWork, Visit, Work } from "./work-state.ts";

/** Thrown to wait for a result, an answer or a message. Whatever delivers one wakes the work. */
export const ASLEEP: unique symbol = Symbol("asleep");
/** Thrown to wait for some other part of the state to change. The work is tried again in every step. */
export const BLOCKED: unique symbol = Symbol("blocked");

/** Whether what was thrown only says that the work has to wait. */
export function isWaiting(signal: unknown): boolean {
  return signal === ASLEEP || signal === BLOCKED;
}

export function newWork(key: string, branch: string = ROOT): Work {
  return { key, branch, results: {}, waiting: {} };
}

/** Gives a visit or an item its number, and adds it to the work under way. */
export function openVisit(
  state: State,
  branch: string,
  fields: Pick<Visit, "node" | "working" | "since" | "owner" | "item">,
): Visit {
  const id = ++state.counters.visit;
  const visit: Visit = { ...newWork(`v${id}`, branch), kind: "visit", id, ...fields, ephemeral: {}, data: {} };
  state.works[visit.key] = visit;
  return visit;
}

export function workOf(state: State, key: string): Work | undefined {
  const services: Record<string, Work> = state.services;
  return state.works[key] ?? services[key] ?? state.handlers?.timers[key];
}

/** The items, children and compensations that work for a visit. */
export function dependentsOf(state: State, { key }: Work): AnyWork[] {
  return Object.values(state.works).filter((work) => work.owner === key && !work.abandoned);
}

/** Whether it has an effect out, other than a timer. */
export function isBusy({ waiting }: Work): boolean {
  return Object.values(waiting).some(({ isTimer }) => !isTimer);
}

export function isChangingWorld({ waiting }: Work): boolean {
  return Object.values(waiting).some(({ changesWorld }) => changesWorld);
}

/** All that it has asked for, answered or not. */
export function tagsOf({ results, waiting }: Work): string[] {
  return Object.keys({ ...results, ...waiting });
}

/** A visit's place on the live path, which is its owner's if it is an item. */
export function placeOf({ id, branch, item }: Visit): { visit: number; branch: string } {
  return { visit: item?.of ?? id, branch };
}

/** Runs `advance` unless the work is asleep. True if it ran to its end. */
export function attempt(work: Work, advance: () => void): boolean {
  if (work.asleep) return false;
  try {
    advance();
    return true;
  } catch (signal) {
    if (!isWaiting(signal)) throw signal;
    work.asleep = signal === ASLEEP;
    return false;
  }
}

/** The result under `tag`, or undefined while it is awaited. The first call issues the effect. A failure is thrown. */
function poll<Type extends EffectType>(
  ctx: StepContext,
  work: Work,
  tag: string,
  order: () => Order<Type>,
): { value: ReplyTo<Type> } | undefined {
  const settled = work.results[tag];
  if (settled && "failure" in settled) throw errorOf(settled.failure);
  if (settled) return settled as { value: ReplyTo<Type> };
  if (!work.waiting[tag]) {
    const effect = { ...order(), id: `${work.key}.${++ctx.state.counters.effect}` } as Effect;
    work.waiting[tag] = {
      id: effect.id,
      ...(effect.changesWorld && { changesWorld: true }),
      ...(effect.type === "timer" && { isTimer: true }),
    };
    ctx.effects.push(effect);
  }
  return undefined;
}

export function ask<Type extends EffectType>(
  ctx: StepContext,
  work: Work,
  tag: string,
  order: () => Order<Type>,
): ReplyTo<Type> {
  const settled = poll(ctx, work, tag, order);
  if (!settled) throw ASLEEP;
  return settled.value;
}

/** Runs `make` the first time only, and gives its value ever after. */
export function once<T>(work: Work, tag: string, make: () => T): T {
  work.results[tag] ??= { value: make() ?? null };
  return (work.results[tag] as { value: T }).value;
}

/** Gives the tag back, and notes that it belongs to the visit's way out rather than to its work. */
export function leavingTag(visit: Visit, tag: string): string {
  if (!visit.leavingTags?.includes(tag)) visit.leavingTags = [...(visit.leavingTags ?? []), tag];
  return tag;
}

/** The tag for what a visit computes about a waiting message. */
export function messageTag(message: number): string {
  return `match ${message}`;
}

/** What has come in under `tag`, without asking for it. */
export function recall<T>(work: Work, tag: string): T | undefined {
  const settled = work.results[tag];
  return settled && "value" in settled ? (settled.value as T) : undefined;
}

/** Whether the time has come. The deadline is absolute, so that it can cross into another run. */
export function isDue(ctx: StepContext, work: Work, tag: string, at: number, summary: string): boolean {
  if (at <= ctx.now && !work.waiting[tag]) return true;
  return poll(ctx, work, tag, () => ({ type: "timer", request: { at }, summary })) !== undefined;
}

/** Waits until every event so far is stored, since no activity may read what `sync` has not acknowledged. */
export function awaitStored(ctx: StepContext, work: Work, tag: string): void {
  requireStored(
    ctx.state,
    once(work, tag, () => ctx.state.journal.written),
  );
}

export function requireStored({ journal }: State, seq: number): void {
  if (journal.stored >= seq) return;
  journal.awaited = Math.max(journal.awaited, seq);
  throw BLOCKED;
}

/** For work that is about to begin another model or tool call, which a pause holds back as it does a new visit. */
export function waitIfPaused({ status }: State): void {
  if (status.paused || status.wasReset) throw BLOCKED;
}

/** Hands a result to whatever asked for it. One that nobody waits for any more changes nothing. */
export function deliver(state: State, effectId: string, settled: Settled): void {
  const work = workOf(state, effectId.slice(0, effectId.lastIndexOf(".")));
  const tag = Object.keys(work?.waiting ?? {}).find((key) => work?.waiting[key]?.id === effectId);
  if (!work || tag === undefined) return;
  delete work.waiting[tag];
  work.results[tag] = settled;
  work.asleep = false;
}

/** Drops what has come in under these tags, and cancels what has not. */
export function forget(ctx: StepContext, work: Work, tags: string[] = tagsOf(work)): void {
  for (const tag of tags) {
    const id = work.waiting[tag]?.id;
    const unsent = ctx.effects.findIndex((effect) => effect.id === id);
    if (unsent >= 0) ctx.effects.splice(unsent, 1);
    else if (id) ctx.cancelled.push(id);
    delete work.waiting[tag];
    delete work.results[tag];
  }
  work.asleep = false;
}

/** Makes the next run ask again for whatever failed. */
export function forgetFailures(ctx: StepContext, work: Work): void {
  forget(
    ctx,
    work,
    Object.keys(work.results).filter((tag) => "failure" in (work.results[tag] ?? {})),
  );
}
