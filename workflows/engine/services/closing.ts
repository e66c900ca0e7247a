import { flatten } from "../../context/overlay.ts";
import { resolvedBytes } from "../../context/values.ts";
import { isStepwellError } from "../../contract/errors.ts";
import type { EventData } from "../../contract/events.ts";
import { hasValueRef } from "../../contract/files.ts";
import type { StatusName } from "../../contract/instance.ts";
import type { Json } from "../../contract/json.ts";
import { counted } from "../../contract/text.ts";
import { branchOf } from "../core/branches.ts";
import { compute } from "../core/compute.ts";
import { dropMessages, namesAwaitedBy, replyTo } from "../core/inbox.ts";
import { takeReceipts } from "../core/receipts.ts";
import { ROOT, type State } from "../core/state.ts";
import { emit, type StepContext, warn } from "../core/step-context.ts";
import { awaitUndo, mayHaveWrites, WRITES_STANDING } from "../core/undo.ts";
import { ask, awaitStored, BLOCKED, forget } from "../core/work.ts";
import type { Ending } from "../core/work-state.ts";
import { isListingDue } from "./listing.ts";

export function endStatus(state: State, ending: Ending): StatusName {
  return ending.status === "completed" && state.status.warnings.length > 0 ? "completed_with_warnings" : ending.status;
}

/** Makes the final event, once all that was changing the world has settled. */
export function advanceClosing(ctx: StepContext, ending: Ending): void {
  const { state } = ctx;
  // Earlier hooks go first, so that a failure among them is recorded before the final event.
  if (Object.keys(state.works).length > 0 || (state.hooks.notices.length > 0 && ending.status !== "cancelled"))
    throw BLOCKED;
  if (isListingDue(ctx)) throw BLOCKED;
  const { undoAtEnd } = state.status;
  if (undoAtEnd)
    awaitUndo(state, state.services.closing, "undone", { node: null, scope: undoAtEnd, ifIrreversible: "leave" });
  warnOfStandingWrites(ctx, ending);
  if (state.messages.inbox.length > 0)
    dropMessages(ctx, namesAwaitedBy(ctx, Object.keys(ctx.definition.nodes)), "the instance ended");
  if (ending.status === "completed") {
    ending.result = inlined(ctx, ending.result);
    for (const [name, join] of Object.entries(flatten([branchOf(state, ROOT).overlay]).unsettled)) {
      if (join)
        warn(ctx, {
          code: "MERGE_CONFLICT",
          message: `branches disagreed on vars.${name}, and nothing set it since`,
          node: join,
        });
    }
    archiveLessons(ctx);
  }
  for (const service of ["spill", "summary", "children", "liveness"] as const) forget(ctx, state.services[service]);
  for (const { node, room, message, text } of takeReceipts(state, ROOT, ending.status)) {
    emit(ctx, "message.replied", { node }, { text, room });
    replyTo(ctx, state.services.closing, message, text);
  }
  const { usage } = state.budget;
  const { warnings } = state.status;
  const record = emit(ctx, `instance.${ending.status}`, {}, {
    ...ending,
    status: endStatus(state, ending),
    usage,
    warnings,
  } as EventData<`instance.${Ending["status"]}`>);
  state.status.closedAt = record.event.seq;
  state.journal.awaited = record.event.seq;
}

/** Names every write that stands for nothing: all of them unless the instance completes, and else those of dropped work. */
function warnOfStandingWrites(ctx: StepContext, ending: Ending): void {
  const { state } = ctx;
  const work = state.services.closing;
  const of = state.status.undoAtEnd?.of;
  const all = ending.status !== "completed" || of !== undefined;
  if (!mayHaveWrites(state) || !(all || state.calls.hasStranded)) return;
  awaitStored(ctx, work, "writes stored");
  const writes = ask(ctx, work, "standing", () => ({
    type: "standing",
    request: { all, of },
    summary: "list the writes that stand",
  }));
  for (const { tool, node, count, instance } of writes) {
    const message = `${counted(count, "call")} of ${tool}${instance ? ` in ${instance}` : ""} ${count === 1 ? "was" : "were"} not compensated`;
    warn(ctx, { code: WRITES_STANDING, message, node });
  }
}

/** A child's work may yet be sent back, so its root archives for it. A root that release 0.1.0 started does not. */
function archiveLessons(ctx: StepContext): void {
  const { state, definition } = ctx;
  const learners = Object.values(state.settings.processes ?? {}).filter(({ learns }) => learns);
  const withChildren = !state.ancestry && state.counters.child > 0 && learners.length > 0;
  if (state.ancestry && learners.length > 0) return;
  if (!state.knowledge.hasLessons && !withChildren) return;
  const work = state.services.closing;
  awaitStored(ctx, work, "lessons stored");
  const request = { process: definition.name, ...(withChildren && { withChildren }) };
  try {
    const archived = ask(ctx, work, "archive", () => ({
      type: "archive",
      request,
      summary: "archive what was learned",
    }));
    emit(ctx, "knowledge.archived", {}, archived);
  } catch (error) {
    if (!isStepwellError(error)) throw error;
    warn(ctx, { code: "NOT_LEARNED", message: `What was learned could not be archived: ${error.message}` });
  }
}

/** A stock Temporal client cannot follow a reference, so a result is given whole if it can be. */
function inlined(ctx: StepContext, result: Json): Json {
  const inlineBytes = ctx.state.settings.limits.inlineResultBytes;
  if (!hasValueRef(result) || resolvedBytes(result) > inlineBytes) return result;
  try {
    const job = { operation: { kind: "copy" }, data: { result }, inlineBytes } as const;
    return compute(ctx, ctx.state.services.closing, "result", () => job).result ?? null;
  } catch (error) {
    if (!isStepwellError(error)) throw error;
    warn(ctx, { code: error.code, message: `the result could not be read back from its files: ${error.message}` });
    return result;
  }
}
