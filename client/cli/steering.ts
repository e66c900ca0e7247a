/** The commands that start instances and move them. They go through Temporal. */
import { CommanderError } from "commander";
import {
  type Answer,
  COMMAND_NAMES,
  type Command,
  type CommandName,
  isCommandName,
} from "../../workflows/contract/commands.ts";
import { errorOf, hasCode, StepwellError } from "../../workflows/contract/errors.ts";
import type { Task } from "../../workflows/contract/instance.ts";
import { isObject, type Json } from "../../workflows/contract/json.ts";
import { listed, suggest } from "../../workflows/contract/text.ts";
import type { InstanceHandle } from "../sdk/instance.ts";
import { chargesOf, costText } from "./charges.ts";
import { type Options, recordsFor, recordsOf, withStepwell } from "./common/connect.ts";
import { print, remark, say } from "./common/output.ts";
import { askAtTerminal, type Decision, follow } from "./follow.ts";

type Starting = Options & { input?: Json; id?: string; actor?: string; tenant?: string };
type Commanding = Options & { actor: string; task?: string; comment?: string; commandId?: string };

const FIRST_ANSWER_MS = 10_000;

function wrongUsage(message: string): CommanderError {
  remark(`error: ${message}`);
  return new CommanderError(2, "stepwell.usage", message);
}

export function start(name: string, options: Starting): Promise<void> {
  return withStepwell(options, async (stepwell) => {
    const instance = await stepwell.start(name, options.input, options);
    // An unknown process or a bad input fails at once, and the person who typed it should hear of that.
    const opened = await instance
      .waitFor(({ version }) => version !== null, AbortSignal.timeout(FIRST_ANSWER_MS))
      .catch(() => undefined);
    if (opened?.error) throw errorOf(opened.error);
    if (!opened) remark("It is started, but no worker has taken it up yet.");
    print(options, { id: instance.id }, () => instance.id);
  });
}

export function run(name: string, options: Starting): Promise<void> {
  return withStepwell(options, async (stepwell, configuration) => {
    const records = await recordsFor(configuration);
    // Found out before anything starts: the events come from there.
    await records.processes();
    const instance = await stepwell.start(name, options.input, options);
    const write = options.json ? remark : say;
    write(`Started ${instance.id}`);
    // The starter may be barred from a task, and then the terminal asks who answers it.
    const decide = (task: Task, signal: AbortSignal, wasForbidden: boolean): Promise<Decision> =>
      askAtTerminal(task, wasForbidden ? undefined : options.actor, signal);
    const outcome = await follow(instance, records, { write, ...(process.stdin.isTTY && { decide }) });
    const warnings = outcome.warnings.map(({ code, message }) => `Warning ${code}: ${message}`);
    const charges = await chargesOf(records, instance.id);
    print(options, { id: instance.id, ...outcome, charges }, () =>
      [
        ...warnings,
        `${outcome.status} (${costText(charges, outcome.usage)})`,
        JSON.stringify(outcome.result, null, 2),
      ].join("\n"),
    );
  });
}

function answered(id: string, options: Options, send: (instance: InstanceHandle) => Promise<Answer>): Promise<void> {
  return withStepwell(options, async (stepwell) => {
    const answer = await send(stepwell.instance(id));
    if (!answer.ok) throw errorOf(answer);
    print(options, answer, () => "ok");
  });
}

function sendFlags(id: string, name: CommandName, options: Options, more: object): Promise<void> {
  const { config, json, ...flags } = options;
  return answered(id, options, (instance) => instance.send(name, { ...flags, ...more } as Command));
}

export async function decide(
  id: string,
  given: string | undefined,
  options: Commanding & { decision?: string; node?: string },
): Promise<void> {
  const decision = given ?? options.decision;
  if (decision === undefined) throw wrongUsage("name the decision");
  if (options.task !== undefined || options.node !== undefined) return sendFlags(id, "decide", options, { decision });
  const { tasks, status } = await withStepwell(options, (stepwell) => stepwell.instance(id).status());
  const [task, another] = tasks;
  if (!task) throw new StepwellError("TASK_CLOSED", `The instance is ${status}, and has no open task.`);
  if (another)
    throw new StepwellError(
      "INVALID_COMMAND",
      `Several tasks are open, so name one with --task: ${listed(tasks.map((one) => `${one.id} (${one.node})`))}.`,
    );
  return sendFlags(id, "decide", options, { decision, task: task.id });
}

export async function routeTo(
  id: string,
  node: string | undefined,
  options: Commanding & { to?: string },
): Promise<void> {
  if ((node ?? options.to) === undefined) throw wrongUsage("name the node to route to");
  return sendFlags(id, "routeTo", options, { to: node ?? options.to });
}

export async function routeBack(
  id: string,
  target: string | undefined,
  options: Commanding & { to?: string },
): Promise<void> {
  if ((target ?? options.to) === undefined) throw wrongUsage("name the node or visit to go back to");
  return sendFlags(id, "routeBack", options, { to: target ?? options.to });
}

export async function send(id: string, name: string, body: Json | undefined, options: Options): Promise<void> {
  if (!isCommandName(name)) throw wrongUsage(`"${name}" is not a command.${suggest(name, COMMAND_NAMES)}`);
  if (body !== undefined && !isObject(body)) throw wrongUsage("the argument must be a JSON object");
  return sendFlags(id, name, options, body ?? {});
}

/** An open instance is cancelled. For an ended one, another instance does the work, and its id is printed. */
export function compensate(id: string, options: Commanding & { tenant?: string }): Promise<void> {
  const { actor, comment, tenant } = options;
  return withStepwell(options, async (stepwell) => {
    const answer = await stepwell
      .instance(id)
      .compensate({ actor, comment })
      .catch((error) => (hasCode(error, "NOT_FOUND") ? undefined : Promise.reject(error)));
    if (answer?.ok) return print(options, answer, () => "ok");
    if (answer && answer.code !== "INSTANCE_CLOSED") throw errorOf(answer);
    const instance = await stepwell.compensate(id, { actor, tenant });
    const status = await instance.waitFor(({ tasks }) => tasks.length > 0);
    if (status.error) throw errorOf(status.error);
    const lines = [...status.warnings, ...status.tasks.map(({ details }) => details)].map(
      ({ code, message }) => `${code}: ${message}`,
    );
    print(options, { id: instance.id, ...status }, () => [`${instance.id} is ${status.status}`, ...lines].join("\n"));
  });
}

/** Temporal's cancellation names nobody, so one with an actor goes by way of the HTTP server, which records the name. */
export async function cancel(id: string, options: Options & { actor?: string }): Promise<void> {
  const { actor } = options;
  if (actor === undefined) return answered(id, options, (instance) => instance.cancel());
  const answer = await (await recordsOf(options)).send(id, "cancel", { actor });
  if (!answer.ok) throw errorOf(answer);
  print(options, answer, () => "ok");
}
