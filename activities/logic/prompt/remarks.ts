/** What people have said about the work. It reaches the model as messages, and never in a fence. */

import type { ModelContext } from "../../../workflows/context/parts.ts";
import { resolve, type ValueStore } from "../../../workflows/context/values.ts";
import { isObject, type Json, type JsonObject, own } from "../../../workflows/contract/json.ts";
import { asText } from "../../../workflows/contract/text.ts";
import type { Definition } from "../../../workflows/definition/schema.ts";
import { fenceInline, harmless, harmlessJson, oneMessage } from "./fence.ts";
import { isEmpty } from "./pieces.ts";
import { countTokens } from "./tokenizer.ts";

/** A turn of a chat, in words alone. */
export type Said = { role: "user" | "assistant"; content: string };

/** One time that a node's work was sent back. */
export interface Round {
  /** WORKING's `_feedback`: `{ from, by, comment, output }`, with `votes` if it cut a vote short. */
  feedback: JsonObject;
  /** The output of the step that sent it back, if that step ended by doing so. */
  verdict?: Json | undefined;
  /** The work was a `forEach`, so what was said is of all its items, and no one item's answer is at hand. */
  isOfAllItems: boolean;
}

/** What a decision holds besides the comment of the person who settled it: other voters' comments, and a form. */
function restOfDecision(decision: Json | undefined, by: Json | undefined): string[] {
  const { votes, data } = isObject(decision) ? decision : {};
  const others = (Array.isArray(votes) ? votes.filter(isObject) : []).filter(
    (vote) => vote.by !== by && !isEmpty(vote.comment),
  );
  return [
    ...others.map(
      (vote) => `Another reviewer, who decided "${vote.decision}", adds: ${harmless(asText(vote.comment ?? ""))}`,
    ),
    ...(isEmpty(data) ? [] : [`The reviewer's form holds: ${harmlessJson(data ?? null)}`]),
  ];
}

/** A step that is no person's may quote outside text in its reason, so that stays fenced. */
function objectionOf({
  feedback: { by = null, comment = null, votes = null },
  verdict,
}: Pick<Round, "feedback" | "verdict">): string {
  if (by === null) {
    const found = [verdict, comment].flatMap((part) => (isEmpty(part) ? [] : fenceInline(asText(part ?? ""))));
    return ["Your answer did not pass a check.", ...(found.length > 0 ? ["The check found:"] : []), ...found].join(
      "\n",
    );
  }
  const said = [...(isEmpty(comment) ? [] : [harmless(asText(comment))]), ...restOfDecision(verdict ?? { votes }, by)];
  return said.length > 0
    ? `Correction to your answer: ${said.join("\n")}`
    : "A reviewer has sent your answer back, and gave no reason.";
}

/**
 * The turns that follow the task: each earlier answer as the assistant's, and what was said against it as the user's.
 * Every objection is kept, and so is the last answer. Older answers stay while they fit in `roomTokens`.
 */
export async function roundTurns(
  rounds: Round[],
  { roomTokens, hasTools }: { roomTokens: number; hasTools: boolean },
  store: ValueStore,
): Promise<Said[]> {
  const turns: Said[] = [];
  let room = roomTokens;
  for (const [age, round] of rounds.toReversed().entries()) {
    const feedback = (await resolve(round.feedback, store)) as JsonObject;
    const verdict = await resolve(round.verdict ?? null, store);
    const answer = round.isOfAllItems || isEmpty(feedback.output) ? "" : oneMessage(asText(feedback.output ?? ""));
    const objection = objectionOf({ feedback, verdict });
    room -= countTokens(answer);
    const isShown = answer !== "" && (age === 0 || room >= 0);
    const revise = [hasTools && CALL_AGAIN, REVISE, age === 0 && rounds.length > 1 && STILL_HOLD].filter(Boolean);
    const content = isShown
      ? `${objection}\n\n${revise.join(" ")}`
      : `${round.isOfAllItems ? OF_ALL_ITEMS : OF_UNSEEN_ANSWER}\n${objection}`;
    turns.unshift(...(isShown ? [{ role: "assistant", content: answer } as const] : []), { role: "user", content });
  }
  return turns;
}

const REVISE = "Give only the corrected answer, in full.";
const STILL_HOLD = "My earlier corrections still hold.";
/** A send-back has compensated those calls. A model that only reworded its answer would confirm a cancelled booking. */
const CALL_AGAIN =
  "The tool calls behind that answer no longer count, so make again any that the corrected answer needs.";
const OF_UNSEEN_ANSWER = "On an earlier answer, which is not shown here, you were told:";
const OF_ALL_ITEMS =
  "This task is done for each item of a list. Of the earlier results, this was said. Apply what concerns your item.";

/** What a person wrote with the decision that led straight to this step, or "" if it follows no such comment. */
export async function decisionRemark(
  definition: Definition,
  context: ModelContext,
  store: ValueStore,
): Promise<string> {
  const entry = context.history.findLast(
    (one) => "node" in one && !["choice", "split"].includes(own(definition.nodes, one.node)?.type ?? ""),
  );
  if (!entry || !("node" in entry) || own(definition.nodes, entry.node)?.type !== "human") return "";
  const { previous } = context.working;
  // A task that timed out passes an older output on, which could be any outside data with the same keys.
  if (!isObject(previous) || !entry.reason?.startsWith(`${previous.by} decided ${previous.decision}`)) return "";
  const comment = await resolve(previous.comment ?? null, store);
  if (isEmpty(comment)) return "";
  return `A reviewer has just decided "${previous.decision}", and wrote:\n${harmless(asText(comment))}`;
}
