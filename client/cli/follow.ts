import { createInterface } from "node:readline/promises";
import type { Answer, Command } from "../../workflows/contract/commands.ts";
import { messageOf } from "../../workflows/contract/errors.ts";
import type { InstanceEvent } from "../../workflows/contract/events.ts";
import { readJson } from "../../workflows/contract/exact-numbers.ts";
import type { Result, Task } from "../../workflows/contract/instance.ts";
import { isObject, own } from "../../workflows/contract/json.ts";
import { likelySpelling } from "../../workflows/contract/text.ts";
import type { InstanceHandle } from "../sdk/instance.ts";
import type { Records } from "../sdk/records.ts";
import { harmless } from "./common/output.ts";
import { progressText, taskText } from "./views.ts";

export type Decision = Omit<Command<"decide">, "task">;

export interface Follower {
  write(line: string): void;
  /** Absent: tasks are left to somebody else. `signal` aborts if somebody else answers the task first. */
  decide?(task: Task, signal: AbortSignal, wasForbidden: boolean): Promise<Decision>;
  /** Called for each event, after its line. */
  saw?(event: InstanceEvent): Promise<void>;
}

/** Shows each step as it happens, has `decide` answer each task, and gives the result. */
export async function follow(instance: InstanceHandle, records: Records, follower: Follower): Promise<Result> {
  for await (const event of records.events(instance.id, { follow: true })) {
    const line = progressText(event);
    if (line) follower.write(line);
    await follower.saw?.(event);
    if (event.type !== "task.opened") continue;
    // The event can be read a moment before the workflow learns that it is stored, and offers the task.
    const id = event.data.task;
    const status = await instance.waitFor(
      ({ tasks, active }) => tasks.some((task) => task.id === id) || !active.some(({ visit }) => visit === event.visit),
    );
    let wasForbidden = false;
    for (let task = status.tasks.find((open) => open.id === id); task; ) {
      follower.write(taskText(task));
      if (!follower.decide) break;
      const settled = new AbortController();
      const decision = await Promise.race([
        follower.decide(task, settled.signal, wasForbidden),
        closing(instance, id, settled.signal),
      ]).finally(() => settled.abort());
      if (!decision) {
        follower.write("\nThe task was closed elsewhere.");
        break;
      }
      const answer: Answer = await instance.decide({ ...decision, task: id });
      if (!answer.ok) follower.write(`${answer.code}: ${answer.message}`);
      wasForbidden ||= !answer.ok && answer.code === "FORBIDDEN";
      task = (await instance.status()).tasks.find((open) => open.id === id);
    }
  }
  return instance.result();
}

/** Settles only once the task has closed. An outage is left for the decision itself to report. */
async function closing(instance: InstanceHandle, id: string, signal: AbortSignal): Promise<undefined> {
  await instance.waitFor(({ tasks }) => !tasks.some((task) => task.id === id), signal).catch(never);
}

function never(): Promise<never> {
  return new Promise(() => undefined);
}

/** Once `signal` aborts, it gives the terminal back and never answers. */
async function question(text: string, signal?: AbortSignal): Promise<string> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  // While it asks, the terminal is raw, and Ctrl-C or Ctrl-D would reach nobody else.
  const quit = (): unknown => process.kill(process.pid, "SIGINT");
  terminal.once("close", quit);
  const answer = await terminal.question(harmless(text), { signal }).catch(() => (signal?.aborted ? null : never()));
  terminal.off("close", quit).close();
  return answer?.trim() ?? never();
}

/** Asks the person at the terminal. `actor` is asked for too, unless it is given. */
export async function askAtTerminal(
  { decisions, details }: Task,
  actor: string | undefined,
  signal?: AbortSignal,
): Promise<Decision> {
  const ask = (text: string): Promise<string> => question(text, signal);
  let decision: string | undefined;
  while (decision === undefined) {
    const typed = await ask(`Your decision (${decisions.join(", ")}): `);
    const [begun, another] = decisions.filter(
      (name) => typed !== "" && name.toLowerCase().startsWith(typed.toLowerCase()),
    );
    decision = decisions.includes(typed) ? typed : another ? undefined : begun;
    const likely = decision === undefined && likelySpelling(typed, decisions);
    if (likely) process.stderr.write(`Did you mean ${likely}?\n`);
  }
  const comment = (await ask("Comment (Enter for none): ")) || undefined;
  const hasForm = details.form || (isObject(details.forms) && own(details.forms, decision)) || decision === "skip";
  for (;;) {
    const typed = hasForm ? await ask("Data as JSON (Enter for none): ") : "";
    try {
      const data = typed === "" ? undefined : readJson(typed);
      return { decision, comment, data, actor: actor ?? (await ask("Your user id: ")) };
    } catch (error) {
      process.stderr.write(`${harmless(messageOf(error))}\n`);
    }
  }
}
