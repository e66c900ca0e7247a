/** The tree of open branches, and the one way their overlays change. */

import { foldFor, historyTokens } from "../../context/history.ts";
import { applyChange, type Change, flatten, type Overlay } from "../../context/overlay.ts";
import type { ContextEventType } from "../../contract/events.ts";
import { jsonBytes } from "../../contract/json.ts";
import { historySummarizerOf } from "../../definition/uses.ts";
import type { Branch } from "./branch-state.ts";
import { type JournalRecord, linkOf } from "./journal.ts";
import { ROOT, type Span, type State } from "./state.ts";
import type { Instance, StepContext } from "./step-context.ts";

/**
 * Each event stores what it changed in the context. Every 40th stores the whole context, so a restore reads at most 40.
 */
const CHANGES_PER_BASE = 40;

export function branchOf(state: State, id: string): Branch {
  const branch = state.branches[id];
  if (!branch) throw new Error(`branch "${id}" is not open`);
  return branch;
}

export function childId(parent: string, name: string): string {
  return parent === ROOT ? name : `${parent}/${name}`;
}

/** The ids from the outermost branch down to this one. */
export function lineage(id: string): string[] {
  const names = id === ROOT ? [] : id.split("/");
  return [ROOT, ...names.map((_, at) => names.slice(0, at + 1).join("/"))];
}

export function parentOf(state: State, id: string): Branch | undefined {
  const parent = lineage(id).at(-2);
  return parent === undefined ? undefined : branchOf(state, parent);
}

export function nameOf(id: string): string {
  return id.slice(id.lastIndexOf("/") + 1);
}

/** How users see a branch's id. */
export function labelOf(id: string): string {
  return id === ROOT ? "main" : id;
}

export function isWithin(id: string, outer: string): boolean {
  return outer === ROOT || id === outer || id.startsWith(`${outer}/`);
}

export function isInSpans(spans: readonly Span[], { branch, visit }: { branch: string; visit: number }): boolean {
  return spans.some((span) => isWithin(branch, span.branch) && visit >= span.from && visit <= (span.to ?? visit));
}

/** A branch and all that are open inside it, each before those that it holds. */
export function subtree(state: State, id: string): Branch[] {
  const branch = branchOf(state, id);
  return [branch, ...(branch.region?.branches ?? []).flatMap((name) => subtree(state, childId(id, name)))];
}

/** The overlays that a branch sees, the outermost first. */
export function overlaysOf(state: State, id: string): Overlay[] {
  return lineage(id).map((outer) => branchOf(state, outer).overlay);
}

export function historyBudget({ definition, state }: Instance): number {
  return definition.context?.historyTokens ?? state.settings.limits.historyTokens;
}

/** Changes a branch's overlay, and makes `record` the next link of its snapshot chain. */
export function commitChange(
  ctx: StepContext,
  branch: Branch,
  record: JournalRecord<ContextEventType>,
  change: Change,
): void {
  const history = [...branch.overlay.history, ...(change.history ?? [])];
  // Where a model writes summaries, entries are kept for it beyond the budget, unless it falls far behind.
  const slack = historySummarizerOf(ctx.definition) === undefined ? 1 : 2;
  const fold = change.fold ?? foldFor(history, slack * historyBudget(ctx));
  record.link = { parent: branch.snapshot, change: fold ? { ...change, fold } : change };
  const link = linkOf(record);
  const whole = link && "change" in link ? link.change : change;
  applyChange(branch.overlay, whole);
  ctx.state.spill.grownBytes += jsonBytes([whole.vars, whole.nodes]);
  branch.snapshot = record.event.seq;
  if (++branch.depth >= CHANGES_PER_BASE) commitBase(branch, record);
  if (!fold) return;
  const [tokensBefore, tokensAfter] = [historyTokens(history), historyTokens(branch.overlay.history)];
  record.event.data.folded = { entries: fold.count, tokensBefore, tokensAfter };
}

/** Makes `record` hold a branch's whole overlay, so that no earlier link is needed to read it. */
export function commitBase(branch: Branch, record: JournalRecord): void {
  record.link = { base: flatten([branch.overlay]) };
  branch.snapshot = record.event.seq;
  branch.depth = 0;
}
