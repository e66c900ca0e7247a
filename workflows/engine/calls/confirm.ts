/** What comes before a call: a look for the same write in the record, and a person's confirmation. */

import { StepwellError } from "../../contract/errors.ts";
import { fingerprint } from "../../contract/hash.ts";
import { toJson } from "../../contract/json.ts";
import { asText, excerpt } from "../../contract/text.ts";
import type { LeftCall, ToolRequest } from "../core/effects.ts";
import { barredStarterAt } from "../core/rights.ts";
import { lookUpPeople } from "../core/seats.ts";
import type { State, ToolFacts } from "../core/state.ts";
import { emit, type StepContext } from "../core/step-context.ts";
import { ADMINS, askPerson, closeTask, keptOut, type TaskOrder, taskOf } from "../core/tasks.ts";
import { renderTitle } from "../core/title.ts";
import { FAILED, leftLabelsAt } from "../core/undo.ts";
import { ask, awaitStored, forget, once } from "../core/work.ts";
import type { Visit } from "../core/work-state.ts";
import { keyOf } from "./compensate.ts";

const MOST_TAKEN_OVER = 500;

/** The labels under which a write of this visit may have been left standing before. */
function labelsFor(state: State, { node }: Visit): string[] {
  return [...(state.ancestry?.left ?? []), ...leftLabelsAt(state, node)];
}

/** A write that was left standing, and that this call would repeat. */
export function leftCallLike(ctx: StepContext, visit: Visit, request: ToolRequest): LeftCall | undefined {
  const { state } = ctx;
  const { tool, args, call } = request;
  const labels = labelsFor(state, visit);
  if (labels.length === 0) return undefined;
  awaitStored(ctx, visit, `stored for ${call}`);
  const found = ask(ctx, visit, `left ${call}`, () => ({
    type: "leftCall",
    request: { labels, tool, digest: fingerprint(args) },
    summary: `${visit.node}: look for an earlier call of ${tool}`,
  }));
  if (!found || !state.calls.takenOver.includes(keyOf(found))) return found ?? undefined;
  // Another item has claimed it in the meantime, and the record will know once that is stored.
  const task = taskOf(state, visit, `confirm ${call}`);
  if (task) closeTask(ctx, task, "another call has taken the earlier one's place");
  if (task ?? visit.results[`confirm ${call}`]) once(visit, `ask again ${call}`, () => true);
  forget(ctx, visit, [`stored for ${call}`, `left ${call}`, `confirm ${call}`]);
  return leftCallLike(ctx, visit, request);
}

/** A child or a step that failed and runs again goes on with what it had already done. Any other repeat is a person's choice. */
export function isKeptUnasked({ label, isSame }: LeftCall): boolean {
  return isSame && label.startsWith(FAILED);
}

/** The left call now serves for this one, or this one is made as well, and no other call need ask about it. */
export function takeOver(ctx: StepContext, visit: Visit, tool: string, left: LeftCall, how: "kept" | "repeated"): void {
  const { calls } = ctx.state;
  const { key, by, args } = left;
  calls.takenOver = [...calls.takenOver, keyOf(left)].slice(-MOST_TAKEN_OVER);
  const place = { node: visit.node, visit: visit.id };
  if (how === "kept") emit(ctx, "tool.kept", place, { tool, args }).compensated = { key, by };
  else emit(ctx, "tool.leftStanding", place, { tool, args }).left = { key, by, label: "repeated" };
}

export interface Confirmation {
  request: ToolRequest;
  facts: ToolFacts;
  title: string | undefined;
  left: LeftCall | undefined;
}

/** The arguments are fixed before this, so those that a person confirms are those that run. */
export function confirm(ctx: StepContext, visit: Visit, confirmation: Confirmation): "approve" | "keepEarlier" {
  const { tool, call } = confirmation.request;
  const reply = askPerson(ctx, visit, `confirm ${call}`, () => orderOf(ctx, visit, confirmation));
  if (reply.decision === "approve" || reply.decision === "keepEarlier") return reply.decision;
  forget(ctx, visit, [`confirm ${call}`]);
  const comment = reply.comment === null ? "" : `: ${excerpt(asText(reply.comment), 500)}`;
  throw new StepwellError("TOOL_REJECTED", `${reply.by} rejected the call of ${tool}${comment}`);
}

function orderOf(ctx: StepContext, visit: Visit, { request, facts, title, left }: Confirmation): TaskOrder {
  const { tool, args, call } = request;
  const { assignees: seats = [ADMINS], risk } = facts;
  const barredStarter = barredStarterAt(ctx, visit.node, seats);
  const { ids, isPartial } = lookUpPeople(
    ctx,
    visit,
    `confirmers ${call}`,
    seats,
    keptOut({ exclude: [], barredStarter }),
  );
  if (ids?.length === 0 && !isPartial) {
    forget(ctx, visit, [`confirmers ${call}`]);
    const starter = barredStarter
      ? ` ${barredStarter} started the instance, and may only under selfApproval: allow.`
      : "";
    throw new StepwellError("NO_ASSIGNEE", `Nobody in ${seats.join(", ")} can confirm the call of ${tool}.${starter}`);
  }
  let why = facts.confirm ? undefined : "The context was reconstructed after records were lost.";
  if (left)
    why = `An earlier call of ${tool} was left standing. Approve to make this one as well, or keep that one in its place.`;
  return {
    kind: "tool",
    node: visit.node,
    visit: visit.id,
    seats,
    barredStarter,
    decisions: left ? ["approve", "keepEarlier", "reject"] : ["approve", "reject"],
    details: toJson({
      title: renderTitle(ctx, visit, title),
      tool,
      args,
      risk,
      why,
      earlier: left && { args: left.args, result: left.result },
    }),
  };
}
