/** Takes one scenario through its steps, on the pure core or on Temporal alike, and says how it differed. */
import { type Answer, COMMAND_NAMES, type CommandName } from "../../../workflows/contract/commands.ts";
import { errorIn, type InstanceEvent, ofType } from "../../../workflows/contract/events.ts";
import type { Status, Usage } from "../../../workflows/contract/instance.ts";
import { isEqual, isObject, type Json, type JsonObject, own } from "../../../workflows/contract/json.ts";
import { excerpt } from "../../../workflows/contract/text.ts";
import type { Definition } from "../../../workflows/definition/schema.ts";
import { pathOf } from "../simulator/simulation.ts";
import { isSamePath } from "./paths.ts";
import type { Scenario, Step } from "./schema.ts";

/** A running instance, wherever it runs. */
export interface Subject {
  /** Its status once it has ended, or waits for a person or a message. */
  atRest(): Promise<Status>;
  send(name: CommandName, body: JsonObject): Promise<Answer | undefined>;
  wait(duration: string): Promise<void>;
  cancel(): Promise<void>;
  events(): Promise<InstanceEvent[]>;
  vars(): Promise<JsonObject>;
  /** A value with its references read in. */
  whole(value: Json): Promise<Json>;
}

export interface Played {
  /** Empty if it passed. */
  failures: string[];
  events: InstanceEvent[];
  usage: Usage;
}

export async function play(definition: Definition, scenario: Scenario, subject: Subject): Promise<Played> {
  const failures: string[] = [];
  for (const [at, step] of (scenario.steps ?? []).entries()) {
    const failure = await take(step, subject);
    if (failure === undefined) continue;
    failures.push(`step ${at + 1}: ${failure}`);
    break;
  }
  const status = await subject.atRest();
  const events = await subject.events();
  // An `onError` route must not hide a gap in the scenario.
  const gaps = events.map(errorIn).flatMap((error) => (error?.code === "NOT_SCRIPTED" ? error.message : []));
  if (gaps.length > 0) return { failures: [...new Set(gaps)], events, usage: status.usage };
  if (failures.length === 0) failures.push(...(await differences(definition, scenario, subject, status, events)));
  return { failures, events, usage: status.usage };
}

/** The failure, if the step did not go as written. */
async function take(step: Step, subject: Subject): Promise<string | undefined> {
  if (step.wait) return subject.wait(step.wait).then(() => undefined);
  const status = await subject.atRest();
  const name = COMMAND_NAMES.find((command) => step[command]);
  if (!name) return subject.cancel().then(() => undefined);

  // `node` stands for that node's open task, or for `retract` its last one.
  const { node, ...body } = step[name] ?? {};
  if (node !== undefined) {
    const last =
      name === "retract"
        ? (await subject.events()).filter(ofType("task.opened")).findLast((event) => event.node === node)
        : undefined;
    const task = last?.data.task ?? status.tasks.find((open) => open.node === node)?.id;
    if (task === undefined) return `no task is open at "${node}". ${standing(status)}`;
    body.task = task;
  }
  const answer = await subject.send(name, body);
  const refusal = answer?.ok === false ? answer : undefined;
  const reply = answer?.ok ? answer.reply : undefined;
  if (!refusal && step.reply !== undefined && !reply?.includes(step.reply))
    return `reply: expected it to hold ${JSON.stringify(step.reply)}, got ${excerpt(JSON.stringify(reply) ?? "none", 400)}`;
  if (refusal?.code === step.refused) return undefined;
  const outcome = refusal ? `was refused with ${refusal.code} (${refusal.message})` : "was accepted";
  return `${name} ${outcome}${step.refused ? `, and should have been refused with ${step.refused}` : ""}`;
}

function standing({ status, tasks, error }: Status): string {
  const open = tasks.map(
    ({ kind, node, details }) =>
      `${kind} task at "${node}"${details.message ? ` (${details.code}: ${details.message})` : ""}`,
  );
  return `The instance is ${status}${error ? ` (${error.code}: ${error.message})` : ""}${open.length > 0 ? `: ${open.join(", ")}` : ""}.`;
}

/** An expected object need name only the fields that matter. Lists must match item for item. */
function matches(expected: Json, actual: Json | undefined): boolean {
  if (Array.isArray(expected))
    return (
      Array.isArray(actual) &&
      actual.length === expected.length &&
      expected.every((item, at) => matches(item, actual[at]))
    );
  if (!isObject(expected)) return isEqual(expected, actual);
  return isObject(actual) && Object.entries(expected).every(([key, field]) => matches(field, own(actual, key)));
}

async function differences(
  definition: Definition,
  { expect }: Scenario,
  subject: Subject,
  status: Status,
  events: InstanceEvent[],
): Promise<string[]> {
  const failures: string[] = [];
  const compare = (what: string, expected: Json | undefined, actual: Json | undefined): void => {
    const shown = (value: Json | undefined): string => excerpt(JSON.stringify(value) ?? "nothing", 400);
    if (expected !== undefined && !matches(expected, actual))
      failures.push(`${what}: expected ${shown(expected)}, got ${shown(actual)}`);
  };
  const implied = expect.error
    ? "failed"
    : expect.tasks?.length
      ? "interrupted"
      : expect.warnings?.length
        ? "completed_with_warnings"
        : "completed";
  if (status.status !== (expect.status ?? implied))
    failures.push(`status: expected ${expect.status ?? implied}. ${standing(status)}`);
  const path = pathOf(events);
  if (expect.path && !isSamePath(definition, expect.path, path))
    failures.push(`path: expected ${expect.path.join(" > ")}\n           got ${path.join(" > ")}`);
  const result = events.findLast(ofType("instance.completed"))?.data.result;
  compare("result", expect.result, result === undefined ? undefined : await subject.whole(result));
  compare("error", expect.error, status.error?.code);
  compare(
    "warnings",
    expect.warnings,
    status.warnings.map(({ code }) => code),
  );
  compare("tasks", expect.tasks?.toSorted(), status.tasks.map(({ node }) => node ?? "").sort());
  for (const field of ["key", "title", "index"] as const) compare(field, expect[field], status[field]);
  compare("modelCalls", expect.modelCalls, status.usage.calls);
  if (expect.vars) compare("vars", expect.vars, await subject.whole(await subject.vars()));
  return failures;
}
