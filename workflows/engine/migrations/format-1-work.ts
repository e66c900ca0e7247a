/** Work under way as engine 1 has it, with the results that it has memoised. */

import type { Each, IrreversibleCount, Loop, SentRequest } from "../core/visit-parts.ts";
import type { AnyWork, CancelMode, Child, Outcome, SendBack, Visit, Work } from "../core/work-state.ts";
import { type Change1, changeFrom1, type Restored1, restoredFrom1 } from "./format-1-context.ts";

type Visit1 = Omit<Visit, "data" | "outcome" | "replaces"> & {
  exclude?: string[];
  replaces?: object;
  /** The engine's own state lay among the node's. */
  data: { each?: Each; loop?: Loop; sent?: SentRequest; ledger?: IrreversibleCount; awaits?: string };
  outcome?: Omit<Outcome, "change"> & { change?: Change1; inputHash?: string };
  admitted?: boolean;
};
type Child1 = Child & { stop?: "withdraw" | "dismiss" | "cancel"; isHeld?: boolean };
type SendBack1 = SendBack & { sender?: { node: string } };
export type Work1 = Visit1 | Child1 | SendBack1;

const CANCEL_MODES: Record<NonNullable<Child1["stop"]>, CancelMode> = {
  withdraw: "awaitAll",
  dismiss: "awaitRunning",
  cancel: "awaitNothing",
};

export function workFrom1(work: Work1): AnyWork {
  if (work.kind === "visit") return visitFrom1(work);
  return work.kind === "child" ? childFrom1(work) : sendBackFrom1(work);
}

function visitFrom1({ data, outcome, admitted, exclude, replaces, ...visit }: Visit1): Visit {
  const { each, loop, sent, ledger, awaits, ...nodeData } = data;
  // Engine 1 kept neither of these two, and told them from its tags.
  const hasCalled = Object.entries(visit.results).some(
    ([tag, settled]) => tag.startsWith("unknown ") || (/^(call|child)\b/.test(tag) && "value" in settled),
  );
  const leavingTags = Object.keys({ ...visit.results, ...visit.waiting }).filter((tag) =>
    /^(set|route|preserve|learn)\b/.test(tag),
  );
  return {
    ...visit,
    data: nodeData,
    ...(outcome && { outcome: outcome.change ? { ...outcome, change: changeFrom1(outcome.change) } : outcome }),
    ...(admitted && { entryChecked: true }),
    ...(each && { each }),
    ...(loop && { loop }),
    ...(sent && { sentRequest: sent }),
    ...(ledger && { irreversibleCount: ledger }),
    ...(awaits !== undefined && { awaitedMessage: awaits }),
    ...(hasCalled && { hasCalled }),
    ...(outcome?.inputHash && { inputHash: outcome.inputHash }),
    ...(visit.fault?.code === "OUTCOME_UNKNOWN" && { needsPerson: true }),
    ...(leavingTags.length > 0 && { leavingTags }),
  };
}

function childFrom1({ stop, isHeld, ...child }: Child1): Child {
  return {
    ...child,
    ...renameTags(child, { holding: "pausing", hold: "pause signal" }),
    ...(stop && { cancelMode: CANCEL_MODES[stop] }),
    ...(isHeld !== undefined && { toldToPause: isHeld }),
  };
}

function sendBackFrom1({ sender, ...old }: SendBack1): SendBack {
  const isCompensating = "calls" in old.results || "calls" in old.waiting;
  const work: SendBack = {
    ...old,
    results: { ...old.results, ...(isCompensating && { turn: { value: true } }) },
    // Under `return` it only finishes what it has begun to compensate, and a new one takes its place.
    ...(sender && { abandoned: true }),
  };
  const { restore } = work.results;
  if (!restore || "failure" in restore) return work;
  return { ...work, results: { ...work.results, restore: { value: restoredFrom1(restore.value as Restored1) } } };
}

function renameTags({ results, waiting }: Work, names: Record<string, string>): Pick<Work, "results" | "waiting"> {
  const rename = <T>(byTag: Record<string, T>): Record<string, T> =>
    Object.fromEntries(Object.entries(byTag).map(([tag, value]) => [names[tag] ?? tag, value]));
  return { results: rename(results), waiting: rename(waiting) };
}
