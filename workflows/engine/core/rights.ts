/** Who the sender of a command is, and what that lets them do. Deciding, reassigning, confirming and jumping all ask here. */

import { isStepwellError, StepwellError } from "../../contract/errors.ts";
import { claimOf } from "../../contract/signing.ts";
import { listed } from "../../contract/text.ts";
import { nodeOf } from "../../definition/lookup.ts";
import type { AuthorizeRequest, Caller, Person } from "./effects.ts";
import { sharedKeysOf } from "./node-behaviour.ts";
import type { OpenTask, QueuedCommand } from "./state.ts";
import type { Instance, StepContext } from "./step-context.ts";
import { isUserId, publicTask } from "./tasks.ts";
import { ask } from "./work.ts";

/** A command's check either refuses by throwing, or gives what to do. Up to then it has changed nothing. */
export interface Plan {
  caller: Caller;
  act(): void;
  /** It is a message whose answer carries the reply. */
  awaitsReply?: boolean;
}

type Question = Omit<AuthorizeRequest, "inlineBytes" | "seats" | "proof"> &
  Partial<Pick<AuthorizeRequest, "inlineBytes" | "seats">>;

/**
 * Has a worker verify the signature of the command that is being judged, look its sender up, check their data against a
 * form, and move large values into files. The activity that does this is named `admit`.
 */
export function authorize(ctx: StepContext, tag: string, question: Question): Caller {
  const { services, settings, commands } = ctx.state;
  const { name, body, receivedAt } = commands.queue[0] as QueuedCommand;
  return ask(ctx, services.commands, `admit ${tag}`, () => ({
    type: "admit",
    request: {
      seats: [],
      inlineBytes: settings.limits.inlineValueBytes,
      ...question,
      proof: { ...claimOf(name, body), signature: body.signature, at: receivedAt },
    },
    summary: `check the rights of ${question.actor}`,
  }));
}

/** Whether the command that is being judged has a good signature. If it was refused before `authorize`, this asks now. */
export function isSignatureVerified(ctx: StepContext): boolean {
  const { services, commands } = ctx.state;
  const { actor, signature } = (commands.queue[0] as QueuedCommand).body;
  if (signature === undefined) return false;
  const [, authorized] = Object.entries(services.commands.results).find(([tag]) => tag.startsWith("admit ")) ?? [];
  if (authorized) return "value" in authorized;
  try {
    authorize(ctx, "signature", { actor, values: {} });
    return true;
  } catch (error) {
    if (!isStepwellError(error)) throw error;
    return false;
  }
}

export function isAdmin(person: Person): boolean {
  return person.roles.includes("admin");
}

export function requireAdmin(caller: Person, action: string): void {
  if (!isAdmin(caller))
    throw new StepwellError("FORBIDDEN", `Only an admin may ${action}, and ${caller.id} is not one.`);
}

export function fills(person: Person, seat: string): boolean {
  return seat.startsWith("role:")
    ? person.roles.includes(seat.slice("role:".length))
    : seat === "anyone" || seat === person.id;
}

/** Who may not settle a task, by any means. */
export type Bars = { exclude?: string[]; barredStarter?: string | undefined };

export function isExcluded({ exclude = [], barredStarter }: Bars, person: Person): boolean {
  return person.id === barredStarter || exclude.some((seat) => fills(person, seat));
}

/**
 * The starter, unless they may settle the tasks of this node. They may where it names them, among the seats `named`,
 * or under `selfApproval: allow`. A role, `anyone`, being an admin or a reassignment is not enough.
 */
export function barredStarterAt({ definition, state }: Instance, id: string, named: string[]): string | undefined {
  const { selfApproval = definition.selfApproval } = sharedKeysOf(nodeOf(definition, id));
  const { startedBy } = state;
  if (startedBy === null || selfApproval === "allow") return undefined;
  return isUserId(startedBy) && named.includes(startedBy) ? undefined : startedBy;
}

/** Refuses somebody who is barred from a task. `action` says what they tried, as in "jump past review". */
export function requireNotExcluded(bars: Bars, person: Person, action: string): void {
  if (!isExcluded(bars, person)) return;
  const why = isExcluded({ exclude: bars.exclude ?? [] }, person)
    ? "They are excluded from it, so somebody else has to."
    : "They started this instance, so somebody else has to, unless the definition says selfApproval: allow.";
  throw new StepwellError("FORBIDDEN", `${person.id} may not ${action}. ${why}`);
}

/** On what ground somebody acts on a task. */
export type Standing =
  | { as: "assignee"; seat: string }
  | { as: "substitute"; seat: string; for: string }
  | { as: "delegate"; for: string }
  | { as: "admin" };

export function standingOf(
  task: Bars & Pick<OpenTask, "seats" | "delegations">,
  caller: Pick<Caller, "id" | "roles" | "standsInFor">,
): Standing | undefined {
  if (isExcluded(task, caller)) return undefined;
  const advised = task.delegations.find(({ to }) => to === caller.id);
  if (advised) return { as: "delegate", for: advised.from };
  const seatOf = (person: Person): string | undefined => {
    if (isExcluded(task, person) || task.delegations.some(({ from }) => from === person.id)) return undefined;
    const filled = task.seats.filter((seat) => fills(person, seat));
    return filled.includes(person.id) ? person.id : filled[0];
  };
  const own = seatOf(caller);
  if (own) return { as: "assignee", seat: own };
  for (const absent of caller.standsInFor) {
    const seat = seatOf(absent);
    if (seat) return { as: "substitute", seat, for: absent.id };
  }
  return isAdmin(caller) ? { as: "admin" } : undefined;
}

export function requireStanding(task: OpenTask, caller: Caller): Standing {
  const standing = standingOf(task, caller);
  if (standing) return standing;
  requireNotExcluded(task, caller, `act on task ${task.id}`);
  const delegate = task.delegations.find(({ from }) => from === caller.id)?.to;
  let why = `It waits for ${listed(publicTask(task).assignees)}.`;
  if (delegate)
    why = `They delegated it to ${delegate}, who has not answered yet. To withdraw that, reassign with mode: remove.`;
  throw new StepwellError("FORBIDDEN", `${caller.id} may not act on task ${task.id}. ${why}`);
}
