/** Commands are judged one at a time, in the order they came. A refusal has a stable code and changes nothing. */

import {
  COMMAND_NAMES,
  type Command,
  type CommandName,
  commandSchemas,
  idSchema,
  isCommandName,
} from "../../contract/commands.ts";
import { type Failure, failureOf, isStepwellError, StepwellError } from "../../contract/errors.ts";
import {
  isDeeperThan,
  isObject,
  type Json,
  type JsonObject,
  jsonBytes,
  mapValues,
  toJson,
  withoutNulls,
} from "../../contract/json.ts";
import { parseWith, problemsText } from "../../contract/problems.ts";
import { commandDigest, usedCommandId } from "../../contract/signing.ts";
import { excerpt, suggest } from "../../contract/text.ts";
import { ownerOfTask } from "../../contract/tree.ts";
import { isSignatureVerified, type Plan } from "../core/rights.ts";
import type { QueuedCommand } from "../core/state.ts";
import { emit, type StepContext } from "../core/step-context.ts";
import { forget } from "../core/work.ts";
import { planUpgrade } from "../upgrade/upgrade.ts";
import { type Asker, answer, standingAnswer } from "./answers.ts";
import { planDecide } from "./decide.ts";
import { planCompensate, planComplete, planPause } from "./instance.ts";
import { planMessage } from "./message.ts";
import { planReassign } from "./reassign.ts";
import { planRetract, planRouteBack } from "./route-back.ts";
import { planRouteTo } from "./route-to.ts";
import { planForward, planRetry } from "./tree.ts";

const PLANNERS: { [Name in CommandName]: (ctx: StepContext, command: Command<Name>) => Plan } = {
  decide: planDecide,
  routeTo: planRouteTo,
  routeBack: planRouteBack,
  retract: planRetract,
  reassign: planReassign,
  complete: planComplete,
  compensate: planCompensate,
  message: planMessage,
  retry: planRetry,
  upgrade: planUpgrade,
  pause: (ctx, command) => planPause(ctx, command, true),
  resume: (ctx, command) => planPause(ctx, command, false),
};

interface Arrival {
  name: string;
  body: unknown;
  ticket: string;
  unreadable?: string | undefined;
}

type Envelope = Asker & { name: string; actor?: string | undefined; via?: string | undefined };

export function receiveCommand(ctx: StepContext, arrival: Arrival): void {
  const { state } = ctx;
  const { name, body, ticket } = arrival;
  const idAt = (key: string): string | undefined => idSchema.safeParse(isObject(body) ? body[key] : undefined).data;
  const commandId = idAt("commandId");
  const isSigned = isObject(body) && typeof body.signature === "string";
  const isSound = isObject(body) && !isDeeperThan(body, state.settings.limits.nestingLevels);
  const digest = commandId !== undefined && isSound ? commandDigest(name, body) : undefined;
  if (isRepeat(ctx, { commandId, digest, tickets: [ticket] }, isSigned)) return;
  // A signed command is queued even if a waiting one has the same id, because that one may be a forgery.
  const queued = isSigned || !digest ? undefined : state.commands.queue.find((one) => one.digest === digest);
  queued?.tickets.push(ticket);
  if (queued) return;
  try {
    state.commands.queue.push({ ...parseCommand(ctx, arrival), ...toJson({ digest }) });
  } catch (error) {
    if (!isStepwellError(error)) throw error;
    refuse(
      ctx,
      { name: excerpt(name, 100), actor: idAt("actor"), via: idAt("via"), commandId, digest, tickets: [ticket] },
      failureOf(error),
    );
  }
}

/** If the id has been judged, its senders get that answer, now or once there is a reply. */
function isRepeat(ctx: StepContext, { commandId, digest, tickets }: Asker, isSigned: boolean): boolean {
  if (commandId === undefined) return false;
  const waiting = ctx.state.messages.senders.find((sender) => sender.commandId === commandId);
  const given = standingAnswer(ctx.state, commandId, digest, isSigned);
  if (waiting && waiting.digest !== digest) answer(ctx, { tickets }, usedCommandId(commandId));
  else if (waiting) waiting.tickets.push(...tickets);
  else if (given) answer(ctx, { tickets }, given);
  return (waiting ?? given) !== undefined;
}

function parseCommand({ state, now }: StepContext, { name, body, ticket, unreadable }: Arrival): QueuedCommand {
  const { commandBytes, nestingLevels, waitingCommands } = state.settings.limits;
  if (!isCommandName(name))
    throw new StepwellError(
      "INVALID_COMMAND",
      `"${excerpt(name, 100)}" is not a command.${suggest(name, COMMAND_NAMES)}`,
    );
  if (unreadable !== undefined)
    throw new StepwellError("INVALID_COMMAND", `The argument could not be decoded: ${unreadable}`);
  if (isDeeperThan(body, nestingLevels))
    throw new StepwellError("TOO_LARGE", `A command may be nested ${nestingLevels} levels deep at most.`);
  if (jsonBytes(body) > commandBytes)
    throw new StepwellError("TOO_LARGE", `A command may have ${commandBytes} bytes at most.`);
  const parsed = parseWith<Command>(commandSchemas[name], withoutNulls(body));
  if ("problems" in parsed) throw new StepwellError("INVALID_COMMAND", problemsText(parsed.problems, "The argument"));
  if (state.commands.queue.length >= waitingCommands)
    throw new StepwellError("BUSY", `${waitingCommands} commands are already waiting.`);
  return { name, body: parsed.value, receivedAt: now, tickets: [ticket] };
}

export function advanceCommand(ctx: StepContext, { name, body, digest, tickets }: QueuedCommand): void {
  const { state } = ctx;
  const envelope: Envelope = { name, actor: body.actor, via: body.via, commandId: body.commandId, digest, tickets };
  const isSigned = body.signature !== undefined;
  if (isRepeat(ctx, envelope, isSigned)) {
    forget(ctx, state.services.commands);
    state.commands.queue.shift();
    return;
  }
  let plan: Plan | undefined;
  try {
    checkStillOpen(ctx, name);
    const task = ("task" in body && body.task) || "";
    const owner = ownerOfTask(task) ?? state.identity.id;
    if (owner === state.identity.id) plan = (PLANNERS[name] as (ctx: StepContext, command: Command) => Plan)(ctx, body);
    else plan = planForward(ctx, owner, name, { ...body, task });
  } catch (error) {
    if (!isStepwellError(error)) throw error;
    refuse(
      ctx,
      { ...envelope, signatureVerified: body.commandId !== undefined && isSignatureVerified(ctx) },
      failureOf(error),
    );
  }
  forget(ctx, state.services.commands);
  state.commands.queue.shift();
  if (!plan) return;

  const { actor, via, commandId, signature, ...args } = body;
  const held: JsonObject = plan.caller.values;
  emit(
    ctx,
    "command.accepted",
    { actor },
    { command: name, commandId, digest, via, args: mapValues<Json, Json>(args, (value, key) => held[key] ?? value) },
  );
  plan.act();
  const asker = { commandId, digest, tickets, ...(isSigned && { signatureVerified: true }) };
  if (plan.awaitsReply)
    state.messages.senders.push({ message: state.counters.message, ...asker, since: state.counters.visit });
  else answer(ctx, asker, { ok: true });
}

/** While an instance is ending, only the incidents that hold up its end can still be answered. */
function checkStillOpen({ state }: StepContext, name: CommandName): void {
  if (!state.status.ending || name === "decide" || name === "reassign" || name === "retry") return;
  throw new StepwellError(
    "INSTANCE_CLOSED",
    `The instance has ${state.status.ending.status === "cancelled" ? "been cancelled" : state.status.ending.status}.`,
  );
}

function refuse(ctx: StepContext, envelope: Envelope, { code, message }: Failure): void {
  const refusal = { code, message: excerpt(message, 500) };
  const { name, actor, via, commandId } = envelope;
  // Nothing follows the final event.
  if (ctx.state.status.closedAt === undefined)
    emit(ctx, "command.refused", { actor }, { command: name, commandId, via, ...refusal });
  answer(ctx, envelope, { ok: false, ...refusal });
}
