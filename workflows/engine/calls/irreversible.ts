/** Keeps `calls.irreversible`: a call is in it from the moment that it may have begun, until it has certainly failed. */
import { own } from "../../contract/json.ts";
import type { ToolRequest } from "../core/effects.ts";
import type { State } from "../core/state.ts";
import type { StepContext } from "../core/step-context.ts";
import { forget, once, placeOf, recall } from "../core/work.ts";
import type { Visit } from "../core/work-state.ts";

/** The visit that counts the irreversible calls. The items of a `forEach` share the count of their owner. */
function holderOf(state: State, visit: Visit): Visit {
  const owner = state.works[visit.owner ?? ""];
  return owner?.kind === "visit" ? owner : visit;
}

export function countIrreversible(state: State, visit: Visit, { tool, call: number }: ToolRequest): void {
  const holder = holderOf(state, visit);
  const count = holder.irreversibleCount ?? { calls: 0, before: own(state.calls.irreversible, visit.node) ?? null };
  holder.irreversibleCount = count;
  once(visit, `in ledger ${number}`, () => ++count.calls);
  state.calls.irreversible[visit.node] = { tool, ...placeOf(visit) };
}

export function uncountIrreversible(ctx: StepContext, visit: Visit, number: number): void {
  const { state } = ctx;
  const count = holderOf(state, visit).irreversibleCount;
  if (!count || !recall(visit, `in ledger ${number}`)) return;
  forget(ctx, visit, [`in ledger ${number}`]);
  if (--count.calls > 0) return;
  if (count.before) state.calls.irreversible[visit.node] = count.before;
  else delete state.calls.irreversible[visit.node];
}
