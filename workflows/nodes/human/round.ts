/** What a task takes over from the round before: its people and their votes, the form as it was typed, and the changes. */
import { fingerprint } from "../../contract/hash.ts";
import { isObject, type Json, type JsonObject, own, toJson } from "../../contract/json.ts";
import { pathTemplate } from "../../definition/expressions/template.ts";
import { formOf } from "../../definition/nodes/human.ts";
import { edgesOf } from "../../definition/routes.ts";
import type { NodeOf } from "../../definition/schema.ts";
import { compute, type Earlier, earlierOf, evaluate, type StepContext, type Visit } from "../../engine/node-api.ts";
import type { Cast, HumanData, Memo } from "./data.ts";
import type { Seating } from "./seats.ts";

type Human = NodeOf<"human">;

/** A memo stays in the state for as long as its visit is on the live path, so a larger value goes into a file. */
const MEMO_VALUE_BYTES = 1024;
/** Room for the most votes that a task can have. Their own large values are references already. */
const VOTES_BYTES = 256 * 1024;

export interface Round {
  memo: Memo;
  defaults: Json | undefined;
  changes: Json | undefined;
  votes: Cast[];
}

export function memoOf({ data, reassigned, outcome }: Visit<HumanData>): JsonObject {
  const { submitted, ...memo } = data.memo ?? {};
  const isAnswered = isObject(outcome?.output) && outcome.output.data !== null;
  const votes = outcome ? undefined : data.ballot?.votes;
  return toJson({ ...memo, ...(reassigned && { reassigned }), votes, submitted: isAnswered ? undefined : submitted });
}

/** `shown` and `defaults` are as the node gives them now. */
export function roundOf(
  ctx: StepContext,
  visit: Visit<HumanData>,
  node: Human,
  { seats, exclude }: Seating,
  { shown, defaults }: Pick<Memo, "shown" | "defaults">,
): Round {
  const small = compute(ctx, visit, "memo", () => ({
    operation: { kind: "copy" },
    data: toJson({ shown, defaults }),
    inlineBytes: MEMO_VALUE_BYTES,
  }));
  const memo: Memo = { ...small, seating: fingerprint([seats, exclude]) };
  const earlier = earlierOf(ctx.state, visit);
  const { _changes, _retractedBy } = visit.working.data;
  if (!earlier) return { memo, defaults, changes: _changes, votes: [] };

  const before: Memo = earlier.memo ?? {};
  const reopens = earlier.wasReturned || _retractedBy !== undefined;
  if (reopens && before.reassigned && before.seating === memo.seating) memo.reassigned = before.reassigned;
  const submitted = submittedIn(ctx, visit, node, earlier);
  if (submitted) memo.submitted = submitted;
  const refill =
    submitted &&
    compute(ctx, visit, "refill", () => ({
      operation: { kind: "refill" },
      data: { ...submitted, after: defaults ?? null },
    }));
  return {
    memo,
    defaults: refill ? (refill.defaults ?? undefined) : defaults,
    changes: _changes ?? changesSince(ctx, visit, earlier, shown),
    votes: reopens ? standingVotes(ctx, visit, node, earlier) : [],
  };
}

function submittedIn(ctx: StepContext, visit: Visit, node: Human, { output, memo }: Earlier): Memo["submitted"] {
  const templates = { answer: pathTemplate(["output", "data"]), decision: pathTemplate(["output", "decision"]) };
  const { answer = null, decision } = evaluate(
    ctx,
    visit,
    "answered",
    { kind: "render", templates },
    { names: { output } },
  );
  const before: Memo = memo ?? {};
  if (answer === null) return before.submitted;
  const { properties } = formOf(own(node.decisions, String(decision))) ?? node.form ?? { properties: {} };
  return { answer, before: before.defaults ?? null, fields: isObject(properties) ? Object.keys(properties) : null };
}

/** For somebody who is asked again under `then: return`, and did not send the work back themselves. */
function changesSince(ctx: StepContext, visit: Visit, earlier: Earlier, shown: Json | undefined): Json | undefined {
  if (!earlier.wasReturned || "_degradationLevel" in visit.working.data) return undefined;
  const before = earlier.memo?.shown;
  if (shown === undefined) return ctx.state.sendBack.walk?.changes;
  if (before === undefined) return undefined;
  return compute(ctx, visit, "changes", () => ({ operation: { kind: "compare" }, data: { before, after: shown } }))
    .changes;
}

/** Votes stand if they were cast on the same values, but for those that sent the work back or were taken back. */
function standingVotes(ctx: StepContext, visit: Visit, node: Human, earlier: Earlier): Cast[] {
  const { _retractedBy } = visit.working.data;
  // A retraction restores all that was voted on, except what a handler has written.
  const isSameRound = _retractedBy && Object.keys(ctx.state.handlers?.written ?? {}).length === 0;
  if (!node.rule || node.rule === "any" || (earlier.inputHash !== visit.inputHash && !isSameRound)) return [];
  const operation = { kind: "render", templates: { votes: pathTemplate(["output", "votes"]) } } as const;
  const extra = { names: { output: earlier.output }, inlineBytes: VOTES_BYTES };
  const held = earlier.memo?.votes ?? evaluate(ctx, visit, "votes", operation, extra).votes ?? null;
  const { votes } = Array.isArray(held)
    ? { votes: held }
    : compute(ctx, visit, "whole votes", () => ({
        operation: { kind: "copy" },
        data: { votes: held },
        inlineBytes: VOTES_BYTES,
      }));
  const goesBack = (decision: string): boolean =>
    edgesOf(own(node.decisions, decision) ?? []).every(({ back }) => back);
  return (Array.isArray(votes) ? (votes as Cast[]) : []).filter(
    ({ by, decision }) => by !== _retractedBy && !goesBack(decision),
  );
}
