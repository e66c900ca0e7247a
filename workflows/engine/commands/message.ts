/** A message is refused, or else kept until a node takes it. It is never accepted and then pushed out. */

import { citesOf } from "../../context/scope.ts";
import { REF_BYTES } from "../../context/values.ts";
import type { Command } from "../../contract/commands.ts";
import { isStepwellError, StepwellError } from "../../contract/errors.ts";
import { own } from "../../contract/json.ts";
import { listed, suggest } from "../../contract/text.ts";
import { expressionsIn } from "../../definition/expressions/template.ts";
import { handlersOf } from "../../definition/handlers.ts";
import { isFrom, objectionTo } from "../core/inbox.ts";
import { viewpointAt } from "../core/layers.ts";
import { type Awaited, behaviourOf } from "../core/node-behaviour.ts";
import { authorize, type Plan } from "../core/rights.ts";
import { peopleAhead } from "../core/seats.ts";
import { type Message, ROOT } from "../core/state.ts";
import type { StepContext } from "../core/step-context.ts";
import { isUserId } from "../core/tasks.ts";
import { openVisits } from "../core/waiting.ts";
import type { Visit } from "../core/work-state.ts";
import { planHandledMessage } from "./handled-message.ts";
import { planStaffMessage, withPerson } from "./staff-message.ts";

/** Once this many messages wait, further ones go into files unless they are tiny. */
const INLINE_MESSAGES = 8;

/** A node that takes messages, with its visit if one is waiting now. */
type Taker = Awaited & { node: string; visit: Visit | undefined };

export function planMessage(ctx: StepContext, command: Command<"message">): Plan {
  const { state } = ctx;
  const { actor, text, data, timeZone, onlyIfNamed = false, awaitReply = true } = command;
  const handler = own(ctx.definition.on, command.name ?? "");
  if (command.name !== undefined && handler?.from !== undefined)
    return planHandledMessage(ctx, command, command.name, handler);
  const takers = takersOf(ctx, command.name);
  const { earlyMessages, inlineValueBytes } = state.settings.limits;
  const conversations = takers.filter(({ replies }) => replies).map(({ node }) => node);
  const tasks = conversations.length > 0 ? state.tasks.open.filter(({ kind }) => kind === "human") : [];
  const inlineBytes = state.messages.inbox.length < INLINE_MESSAGES ? inlineValueBytes : REF_BYTES;
  const caller = authorize(ctx, "sender", {
    actor,
    values: { text, data },
    inlineBytes,
    seats: tasks.flatMap(({ seats, details }) => (details.conversation ? seats : [])),
    ...(timeZone !== undefined && { timeZone }),
  });
  if (timeZone !== undefined && caller.timeZone !== timeZone)
    throw new StepwellError("INVALID_COMMAND", 'timeZone must be a time zone such as "Europe/Berlin" or "UTC".');
  const asStaff = conversations.length > 0 && planStaffMessage(ctx, caller, conversations, tasks);
  if (asStaff) return asStaff;
  const { roles, values } = caller;
  const name = takers[0]?.name ?? "";
  const message: Message = { id: state.counters.message + 1, name, actor, roles, text: values.text, data: values.data };
  if (caller.timeZone) message.timeZone = caller.timeZone;
  requireSender(ctx, takers, message, onlyIfNamed);
  // One that is taken at once needs no room. Otherwise others could keep it out for ever.
  if (state.messages.inbox.length >= earlyMessages && !takers.some((taker) => takesNow(ctx, taker, message))) {
    throw new StepwellError(
      "BUSY",
      `${state.messages.inbox.length} messages are already waiting to be taken (limits.earlyMessages). Send this again later.`,
    );
  }
  return {
    caller,
    awaitsReply: awaitReply && conversations.length > 0,
    act: () => {
      state.counters.message++;
      state.messages.inbox.push(message);
      if (conversations.length > 0) state.messages.users = withPerson(state.messages.users, actor);
      for (const work of Object.values(state.works)) work.asleep = false;
    },
  };
}

function takersOf(ctx: StepContext, given: string | undefined): Taker[] {
  const all = Object.entries(ctx.definition.nodes).flatMap(([id, node]) => {
    const awaited = behaviourOf(ctx, node).messageOf?.(node);
    if (!awaited) return [];
    const visit = openVisits(ctx.state).find((one) => one.node === id && one.awaitedMessage && !one.fault);
    return { ...awaited, node: id, visit };
  });
  const names = [...new Set(all.map((one) => one.name))];
  const name = given ?? all.find(({ replies }) => replies)?.name ?? (names.length === 1 ? names[0] : undefined);
  if (name !== undefined && names.includes(name)) return all.filter((one) => one.name === name);
  const what = name === undefined ? "a message without a name" : `a message named "${name}"`;
  const handled = handlersOf(ctx.definition).flatMap(([one, { from }]) => (from === undefined ? [] : one));
  throw new StepwellError(
    "INVALID_COMMAND",
    `Nothing in this process waits for ${what}.${suggest(name ?? "", [...names, ...handled])}`,
  );
}

/** A wait that has not been reached may yet come to name the sender. Then the message is kept, and judged there. */
function requireSender(ctx: StepContext, takers: Taker[], message: Message, onlyIfNamed: boolean): void {
  const named: string[] = [];
  const { startedBy, messages } = ctx.state;
  for (const { from, node, visit, replies } of takers) {
    // A conversation belongs to its starter, or if it names nobody to whoever writes first. It judges no message again.
    const owner = startedBy ?? (from === undefined ? messages.users?.[0] : undefined);
    const owners = replies && owner !== undefined && isUserId(owner) ? [owner] : [];
    const mayChange =
      !visit && !replies && citesOf(expressionsIn(from)).some(([root]) => root !== "input" && root !== "instance");
    if (!onlyIfNamed && ((from === undefined && !(replies && owner)) || mayChange)) return;
    named.push(...owners);
    const at = visit ?? viewpointAt(ROOT, node);
    named.push(...peopleAhead(ctx, ctx.state.services.commands, at, "from", from));
  }
  if (isFrom(message, named)) return;
  throw new StepwellError(
    "FORBIDDEN",
    `${message.actor} may not send "${message.name}". It has to come from ${listed(named) || "somebody"}, or from whom the node's from names.`,
  );
}

function takesNow(ctx: StepContext, { visit, ...awaited }: Taker, message: Message): boolean {
  try {
    return visit !== undefined && objectionTo(ctx, ctx.state.services.commands, visit, awaited, message) === undefined;
  } catch (error) {
    if (!isStepwellError(error)) throw error;
    return false;
  }
}
