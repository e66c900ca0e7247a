/** Summaries that a model writes beside the running step. One that fails is dropped for a deterministic one. */
import { countToSummarize, type Entry, forSummarizer } from "../../context/history.ts";
import { isStepwellError } from "../../contract/errors.ts";
import { addUsage, NO_USAGE } from "../../contract/instance.ts";
import { excerpt } from "../../contract/text.ts";
import { historySummarizerOf } from "../../definition/uses.ts";
import { commitChange, historyBudget, labelOf } from "../core/branches.ts";
import { capsOf, promptBudget } from "../core/budget.ts";
import type { SummaryReply, SummaryRequest } from "../core/effects.ts";
import { emit, type StepContext } from "../core/step-context.ts";
import { ask, forget, once, recall, waitIfPaused } from "../core/work.ts";
import type { Work } from "../core/work-state.ts";

/** What the ledger has as the node of a summary of HISTORY. */
const SUMMARY_NODE = "(summary)";

/** Of HISTORY's budget. */
const SUMMARY_SHARE = 0.2;
const ATTEMPTS = 2;
const TIMEOUT_MS = 120_000;

type Subject = Pick<SummaryRequest, "node" | "visit" | "model" | "of">;

/** Never fails: whatever goes wrong is the reply's `problem`. */
export function askSummary(ctx: StepContext, work: Work, subject: () => Subject): SummaryReply {
  let reply: SummaryReply;
  try {
    reply = ask(ctx, work, "summary", () => {
      waitIfPaused(ctx.state);
      const request = {
        ...subject(),
        caps: capsOf(ctx),
        budgetTokens: promptBudget(ctx),
        mostTokens: Math.floor(historyBudget(ctx) * SUMMARY_SHARE),
        timeoutMs: TIMEOUT_MS,
      };
      const summary =
        "entries" in request.of ? "summarize the older HISTORY" : `${request.node}: summarize its older turns`;
      return { type: "summarize", request, summary, attempts: ATTEMPTS };
    });
  } catch (error) {
    if (!isStepwellError(error)) throw error;
    reply = { problem: excerpt(error.message, 300), usage: NO_USAGE };
  }
  forget(ctx, work, ["summary"]);
  ctx.state.budget.usage = addUsage(ctx.state.budget.usage, reply.usage);
  return reply;
}

/** A branch's oldest entries, and what tells whether they still are. */
type Chosen = { branch: string; count: number; names: string };

function namesOf(entries: Entry[]): string {
  return entries.map((entry) => ("visit" in entry ? entry.visit : `s${entry.entries}`)).join();
}

function choose(ctx: StepContext): Chosen | undefined {
  for (const { id, overlay } of Object.values(ctx.state.branches)) {
    const count = countToSummarize(overlay.history, historyBudget(ctx));
    if (count > 0) return { branch: id, count, names: namesOf(overlay.history.slice(0, count)) };
  }
  return undefined;
}

export function isSummaryDue(ctx: StepContext): boolean {
  if (historySummarizerOf(ctx.definition) === undefined) return false;
  return (recall(ctx.state.services.summary, "chosen") ?? choose(ctx)) !== undefined;
}

export function advanceSummary(ctx: StepContext): void {
  const { state, definition } = ctx;
  const work = state.services.summary;
  const { branch: id, count, names } = once(work, "chosen", () => choose(ctx) as Chosen);
  const branch = state.branches[id];
  const entries = branch?.overlay.history.slice(0, count) ?? [];
  // A join, a send-back or a deterministic fold may have taken these entries away in the meantime.
  const isCurrent = branch !== undefined && namesOf(entries) === names;
  if (isCurrent || work.results.summary) {
    const { text, problem, usage } = askSummary(ctx, work, () => ({
      node: SUMMARY_NODE,
      visit: 0,
      model: historySummarizerOf(definition) ?? "",
      of: { entries: entries.map(forSummarizer) },
    }));
    const record = emit(ctx, "context.summarized", {}, { of: "HISTORY", branch: labelOf(id), usage, problem });
    const fold = { count, summaryTokens: Math.floor(historyBudget(ctx) / 2), ...(text && { text }) };
    if (isCurrent) commitChange(ctx, branch, record, { fold });
  }
  forget(ctx, work);
}
