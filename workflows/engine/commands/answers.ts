/** Answering a command: at once, or for a message to a conversation once there is a reply. */

import type { Answer } from "../../contract/commands.ts";
import { jsonBytes } from "../../contract/json.ts";
import { usedCommandId } from "../../contract/signing.ts";
import { isWithin } from "../core/branches.ts";
import type { Sender, State } from "../core/state.ts";
import type { StepContext } from "../core/step-context.ts";
import { isBusy } from "../core/work.ts";
import { descendantTasks } from "../tree/children.ts";

/** Long ids and long refusals must not make the state too large to cross continue-as-new. */
const ANSWER_BYTES = 256 * 1024;
/** A sender holds up continue-as-new, so it does not wait through more visits than this. */
const MOST_VISITS_AWAITED = 100;

const sizes = new WeakMap<object, number>();

export type Asker = Pick<Sender, "commandId" | "signatureVerified" | "digest" | "tickets">;

/** The answer that a repeat of a `commandId` gets. Undefined if it is to be judged afresh. */
export function standingAnswer(
  { commands }: State,
  commandId: string,
  digest: string | undefined,
  isSigned: boolean,
): Answer | undefined {
  const [, given, signatureVerified, first = digest] = commands.answers.findLast(([id]) => id === commandId) ?? [];
  // BUSY asks for the same command again. And a refused unsigned command must not use up a `commandId`, or anybody
  // could block the signed command that carries it.
  if (given?.ok === false && (given.code === "BUSY" || (isSigned && !signatureVerified))) return undefined;
  return given && first !== digest ? usedCommandId(commandId) : given;
}

export function answer(
  ctx: StepContext,
  { commandId, signatureVerified = false, digest, tickets }: Asker,
  given: Answer,
): void {
  const { settings } = ctx.state;
  const { answers } = ctx.state.commands;
  for (const ticket of tickets) ctx.answers.push({ ticket, answer: given });
  if (commandId === undefined) return;
  answers.push(digest ? [commandId, given, signatureVerified, digest] : [commandId, given, signatureVerified]);
  const sizeOf = (kept: object): number => sizes.get(kept) ?? sizes.set(kept, jsonBytes(kept)).get(kept) ?? 0;
  let bytes = answers.reduce((sum, kept) => sum + sizeOf(kept), 0);
  while (answers.length > settings.limits.commandAnswers || bytes > ANSWER_BYTES) {
    // Unverified answers go first. Otherwise a flood of forgeries could push a signed command out, and let it be replayed.
    const oldest = answers.findIndex(([, , isVerified]) => !isVerified);
    bytes -= sizeOf(answers.splice(Math.max(0, oldest), 1)[0] ?? []);
  }
}

/** Whether nothing in a branch will happen before a person acts, a message comes or time passes. */
function isAtRest(state: State, branch: string): boolean {
  if (state.journal.awaited > state.journal.stored) return false;
  // An instance that is ending has yet to say how an entry came out.
  if (state.status.ending && state.messages.receipts?.length && state.tasks.open.length === 0) return false;
  return Object.values(state.works).every(
    (work) => !isWithin(work.branch, branch) || (work.kind === "child" ? work.interrupted : !isBusy(work)),
  );
}

/**
 * Answers the senders of messages who need wait no longer. If a reply made its node leave, the answer waits to see
 * whether a task follows. A message that cannot be replied to now stays in the inbox, and its sender gets no reply.
 */
export function releaseSenders(ctx: StepContext): void {
  const { state } = ctx;
  for (const sender of state.messages.senders) {
    const { reply, since } = sender;
    const visit = reply && state.works[reply.visit];
    // A message stays in the inbox for as long as more may be said to it.
    const hasStayed =
      visit?.kind === "visit" &&
      !visit.outcome &&
      !state.messages.inbox.some(({ id }) => id === sender.message) &&
      state.journal.awaited <= state.journal.stored;
    const isOver = state.status.closedAt !== undefined || state.counters.visit - since > MOST_VISITS_AWAITED;
    if (!hasStayed && !isOver && !isAtRest(state, reply?.branch ?? "")) continue;
    const task = (state.tasks.open.at(-1) ?? descendantTasks(state).at(-1))?.id;
    state.messages.senders = state.messages.senders.filter((other) => other !== sender);
    answer(ctx, sender, { ok: true, ...(reply && { reply: reply.text }), ...(task && { task }) });
  }
}
