/** The commands that concern the whole instance. */

import { REF_BYTES } from "../../context/values.ts";
import type { Command } from "../../contract/commands.ts";
import { StepwellError } from "../../contract/errors.ts";
import { suggest } from "../../contract/text.ts";
import { behaviourOf } from "../core/node-behaviour.ts";
import { setPaused } from "../core/pause.ts";
import { authorize, type Plan, requireAdmin } from "../core/rights.ts";
import { emit, type StepContext } from "../core/step-context.ts";
import { beginEnding } from "../core/stop.ts";
import { forget, messageTag } from "../core/work.ts";

/** Once this many messages wait, further ones go into files unless they are tiny. */
const INLINE_MESSAGES = 8;

export function planComplete(ctx: StepContext, { actor, result, comment }: Command<"complete">): Plan {
  const caller = authorize(ctx, "sender", { actor, values: { result, comment } });
  requireAdmin(caller, "complete an instance");
  return { caller, act: () => beginEnding(ctx, { status: "completed", result: caller.values.result }, "awaitRunning") };
}

export function planPause(ctx: StepContext, { actor, comment }: Command<"pause">, paused: boolean): Plan {
  const caller = authorize(ctx, "sender", { actor, values: { comment } });
  requireAdmin(caller, `${paused ? "pause" : "resume"} an instance`);
  return { caller, act: () => setPaused(ctx, paused, actor) };
}

export function planMessage(ctx: StepContext, command: Command<"message">): Plan {
  const { state, definition } = ctx;
  const { actor, text, data } = command;
  const taken = Object.values(definition.nodes).flatMap((node) => behaviourOf(ctx, node).messageOf?.(node) ?? []);
  const names = [...new Set(taken.map((one) => one.name))];
  const name =
    command.name ?? taken.find(({ replies }) => replies)?.name ?? (names.length === 1 ? names[0] : undefined);
  if (name === undefined || !names.includes(name)) {
    const what = name === undefined ? "a message without a name" : `a message named "${name}"`;
    throw new StepwellError(
      "INVALID_COMMAND",
      `Nothing in this process waits for ${what}.${suggest(name ?? "", names)}`,
    );
  }
  const { earlyMessages, inlineValueBytes } = state.settings.limits;
  const inlineBytes = state.messages.inbox.length < INLINE_MESSAGES ? inlineValueBytes : REF_BYTES;
  const caller = authorize(ctx, "sender", { actor, values: { text, data }, inlineBytes });
  const isAwaited = Object.values(state.works).some((work) => work.kind === "visit" && work.awaitedMessage === name);
  const isFull = state.messages.inbox.length >= earlyMessages;
  // If the inbox is full and a visit waits for this name, the oldest message that did not match is dropped.
  // Otherwise such messages could keep the right one out for ever.
  const unwanted = isFull && isAwaited ? state.messages.inbox.find((one) => one.name === name) : undefined;
  if (isFull && !isAwaited) {
    throw new StepwellError(
      "BUSY",
      `${state.messages.inbox.length} messages are already waiting to be taken (limits.earlyMessages).`,
    );
  }
  return {
    caller,
    awaitsReply: taken.some((one) => one.name === name && one.replies),
    act: () => {
      if (unwanted) {
        state.messages.inbox = state.messages.inbox.filter((one) => one !== unwanted);
        emit(ctx, "message.dropped", { actor: unwanted.actor }, { name, text: unwanted.text, data: unwanted.data });
        for (const work of Object.values(state.works)) forget(ctx, work, [messageTag(unwanted.id)]);
      }
      state.messages.inbox.push({
        id: ++state.counters.message,
        name,
        actor,
        text: caller.values.text,
        data: caller.values.data,
      });
      for (const work of Object.values(state.works)) work.asleep = false;
    },
  };
}
