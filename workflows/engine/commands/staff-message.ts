/** A message to a conversation from somebody who works on a task. It goes to the user, and is never taken for theirs. */
import { StepwellError } from "../../contract/errors.ts";
import { isValueRef } from "../../contract/files.ts";
import type { Caller } from "../core/effects.ts";
import { type Plan, standingOf } from "../core/rights.ts";
import type { OpenTask } from "../core/state.ts";
import { emit, type StepContext } from "../core/step-context.ts";
import { openVisits } from "../core/waiting.ts";

const MOST_PEOPLE = 20;

/** The first stays, since a conversation may belong to them. */
export function withPerson(people: string[] = [], id: string): string[] {
  if (people.includes(id)) return people;
  return [...people.slice(0, 1), ...people.slice(1).slice(2 - MOST_PEOPLE), id];
}

/**
 * Undefined if the sender is no staff. Whoever may settle a task that has taken over one of `conversations` is, and
 * the starter and those who have written as the user never are.
 */
export function planStaffMessage(
  ctx: StepContext,
  caller: Caller,
  conversations: string[],
  tasks: OpenTask[],
): Plan | undefined {
  const { state } = ctx;
  const { id, values } = caller;
  if (id === state.startedBy || state.messages.users?.includes(id)) return undefined;
  const theirs = tasks.filter((one) => standingOf(one, caller));
  const task = theirs.find(({ details }) => conversations.includes(String(details.conversation)));
  if (!task) return refuseFormerStaff(ctx, caller, conversations, theirs);
  const { text } = values;
  if (isValueRef(text)) throw new StepwellError("TOO_LARGE", "That message is too long. Send it in parts.");
  if (typeof text !== "string" || text.trim() === "")
    throw new StepwellError("INVALID_COMMAND", "A message to the user needs a text.");
  return {
    caller,
    act: () => {
      state.messages.staff = withPerson(state.messages.staff, id);
      const place = { node: task.node ?? undefined, visit: task.visit ?? undefined, actor: id };
      emit(ctx, "message.replied", place, { text, room: null });
      state.journal.awaited = state.journal.written;
    },
  };
}

/** `from` may name the staff too. What they write outside a hand-over would be answered as the user's. */
function refuseFormerStaff(ctx: StepContext, caller: Caller, conversations: string[], theirs: OpenTask[]): undefined {
  const { state } = ctx;
  if (state.messages.staff?.includes(caller.id))
    throw new StepwellError(
      "TASK_CLOSED",
      `${caller.id} no longer has this conversation, so the message was not sent.`,
    );
  const task = theirs.find((one) => standingOf(one, caller)?.as !== "admin" && !one.seats.includes("anyone"));
  if (!task || openVisits(state).some(({ node }) => conversations.includes(node))) return undefined;
  throw new StepwellError(
    "FORBIDDEN",
    `${caller.id} has a task at "${task.node}", which cannot write to the user. For that, the node needs conversation: ${conversations[0]}.`,
  );
}
