/** `stepwell chat`. Replies go to standard output and all else to standard error, so that it can stand in a pipe. */

import { randomUUID } from "node:crypto";
import { createInterface } from "node:readline";
import { setTimeout as delay } from "node:timers/promises";
import type { Answer, Command } from "../../workflows/contract/commands.ts";
import { errorOf, hasCode, messageOf, StepwellError } from "../../workflows/contract/errors.ts";
import type { InstanceEvent } from "../../workflows/contract/events.ts";
import { isClosed } from "../../workflows/contract/instance.ts";
import type { Json } from "../../workflows/contract/json.ts";
import { withoutVersion } from "../../workflows/contract/process-name.ts";
import { asText } from "../../workflows/contract/text.ts";
import { isTimeZone } from "../../workflows/definition/time/zone.ts";
import type { InstanceHandle } from "../sdk/instance.ts";
import type { Records } from "../sdk/records.ts";
import type { Stepwell } from "../sdk/stepwell.ts";
import { Replies } from "./chat-replies.ts";
import { deployedDefinition, type Options, recordsFor, withStepwell } from "./common/connect.ts";
import { remark, say } from "./common/output.ts";
import { taskText } from "./views.ts";

type Chatting = Options & { input?: Json; id?: string; actor?: string; tenant?: string; name?: string };

/** How long the first message waits for a greeting, where other nodes come before the conversation. */
const OPENING_MS = 5000;
const RECALLED_LINES = 6;

export function chat(target: string, options: Chatting): Promise<void> {
  return withStepwell(options, async (stepwell, configuration) => {
    const records = await recordsFor(configuration);
    const actor = options.actor ?? process.env.USER ?? "user";
    const resumed = await existing(stepwell.instance(options.id ?? target), options.id && target);
    const instance = resumed ?? (await begin(stepwell, records, target, { ...options, actor }));
    remark(`${resumed ? "Resumed" : "Started"} ${instance.id}. Ctrl-D or /quit leaves it open.`);
    await talk(instance, records, { ...options, actor }, resumed ? await recall(instance, records) : undefined);

    if (!isClosed((await instance.status()).status)) return remark(`To go on: stepwell chat ${instance.id}`);
    const { status, result } = await instance.result();
    if (options.json) say(JSON.stringify({ status, result }));
    else remark(`${status}: ${JSON.stringify(result)}`);
  });
}

async function existing(instance: InstanceHandle, process: string | undefined): Promise<InstanceHandle | undefined> {
  const status = await instance
    .status()
    .catch((error) => (hasCode(error, "NOT_FOUND") ? undefined : Promise.reject(error)));
  if (!status) return undefined;
  if (isClosed(status.status))
    throw new StepwellError("INSTANCE_CLOSED", `"${instance.id}" has ended as ${status.status}.`);
  if (process && withoutVersion(process) !== status.process)
    throw new StepwellError("ALREADY_EXISTS", `"${instance.id}" is an instance of ${status.process}.`);
  return instance;
}

async function begin(stepwell: Stepwell, records: Records, name: string, options: Chatting): Promise<InstanceHandle> {
  const definition = await deployedDefinition(records, name);
  if (!Object.values(definition.nodes).some(({ type }) => type === "conversation"))
    throw new StepwellError("INVALID_COMMAND", `"${name}" has no conversation node. Use stepwell run.`);
  return stepwell.start(name, options.input, options);
}

/** Shows where the conversation stood, and gives the number of its latest event. */
async function recall(instance: InstanceHandle, records: Records): Promise<number> {
  let [lines, latest]: [string[], number] = [[], 0];
  for await (const { type, seq, data, actor } of records.events(instance.id)) {
    latest = seq;
    if (type === "message.received" || type === "message.replied")
      lines = [...lines, `${actor === undefined ? "" : `${actor}> `}${asText(data.text ?? "")}`].slice(-RECALLED_LINES);
  }
  for (const line of lines) remark(line);
  return latest;
}

async function talk(
  instance: InstanceHandle,
  records: Records,
  { actor, name, json }: Chatting & { actor: string },
  after: number | undefined,
): Promise<void> {
  const isTerminal = process.stdin.isTTY;
  const terminal = createInterface({ input: process.stdin, ...(isTerminal && { output: process.stderr }) });
  // Taken at once, or lines that are piped in before the loop begins would be lost.
  const lines = terminal[Symbol.asyncIterator]();
  let isAsking = false;
  const replies = new Replies((reply) => {
    if (isAsking) process.stderr.write("\r\x1b[K");
    say(json ? JSON.stringify({ reply }) : reply);
    if (isAsking) terminal.prompt(true);
  });
  const timeZone = [Intl.DateTimeFormat().resolvedOptions().timeZone].find((zone) => zone && isTimeZone(zone));
  const left = new AbortController();
  const { signal } = left;
  let opened = (): void => undefined;
  const opening = new Promise<void>((resolve) => (opened = resolve));
  const hear = ({ type, data, actor: from }: InstanceEvent): void => {
    const isOthers = from !== undefined && from !== actor;
    if (type === "message.replied" && from === undefined) replies.heard(data.text);
    else if ((type === "message.replied" || type === "message.received") && isOthers)
      replies.heard(`${from}: ${asText(data.text ?? "")}`);
    // A greeting follows in the same batch of events.
    if (type === "node.started" && data.type === "conversation") setTimeout(opened, 50);
  };
  const following = (async () => {
    for await (const event of records.events(instance.id, { after: after ?? 0, follow: true, signal })) hear(event);
    // The events end with the instance.
    if (isAsking) terminal.close();
  })().catch((error) => signal.aborted || remark(`Only direct replies are shown from here on: ${messageOf(error)}`));

  try {
    if (after === undefined) await Promise.race([opening, following, delay(OPENING_MS, undefined, { ref: false })]);
    for (;;) {
      isAsking = isTerminal;
      if (isTerminal) terminal.prompt(true);
      const { value, done } = await lines.next();
      isAsking = false;
      // The prompt still stands after Ctrl-D, and after a line that was typed ahead.
      if (isTerminal) process.stderr.write("\r\x1b[K");
      const text = done ? "/quit" : value.trim();
      if (text === "/quit") return;
      if (text === "") continue;
      replies.sent();
      const answer = await deliver(instance, { actor, name, text, timeZone, commandId: randomUUID() });
      replies.answered(answer.ok ? answer.reply : undefined);
      // The last reply comes a moment before the instance counts as ended.
      const { status, tasks } = await instance.waitFor(
        ({ status, active }) => status !== "running" || active.length > 0,
      );
      if (isClosed(status)) return;
      if (!answer.ok) throw errorOf(answer);
      // In a hand-over people write to each other, and nothing is owed to each message.
      if (tasks.some(({ details }) => details.conversation)) continue;
      if (answer.reply === undefined) remark("There is no reply yet.");
      for (const task of tasks.filter(({ id }) => id === answer.task)) remark(taskText(task));
    }
  } finally {
    left.abort();
    terminal.close();
  }
}

/** A slow model can outlast the client's deadline. The same `commandId` waits for the same reply. */
async function deliver(instance: InstanceHandle, command: Command<"message">): Promise<Answer> {
  try {
    return await instance.message(command);
  } catch (error) {
    if (!hasCode(error, "UNAVAILABLE")) throw error;
    await instance.status();
    return deliver(instance, command);
  }
}
