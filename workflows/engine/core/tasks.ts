/** Everything that waits for a person is a task. */

import type { EventData, EventType } from "../../contract/events.ts";
import type { Task } from "../../contract/instance.ts";
import { type JsonObject, own } from "../../contract/json.ts";
import type { JournalRecord, TaskRecord } from "./journal.ts";
import { expireKnowledge } from "./knowledge-epoch.ts";
import type { OpenTask, Reply, State } from "./state.ts";
import { emit, type Place, type StepContext } from "./step-context.ts";
import { ASLEEP, recall, workOf } from "./work.ts";
import type { Work } from "./work-state.ts";

export const ADMINS = "role:admin";

export interface TaskOrder extends Pick<OpenTask, "kind" | "node" | "visit" | "decisions" | "barredStarter"> {
  /** Default: the admins. */
  seats?: string[] | undefined;
  exclude?: string[];
  addedBy?: OpenTask["addedBy"] | undefined;
  /** `form` is the schema of `data`, `forms` has those of single decisions, and `defaults` fills it in. */
  details: JsonObject;
}

export function taskOf(state: State, work: Work, tag: string): OpenTask | undefined {
  return state.tasks.open.find((task) => task.work === work.key && task.tag === tag);
}

/** The reply under `tag`, or undefined while it is awaited. The first call opens the task. */
export function pollPerson(ctx: StepContext, work: Work, tag: string, order: () => TaskOrder): Reply | undefined {
  const reply = recall<Reply>(work, tag);
  if (!reply && !taskOf(ctx.state, work, tag)) openTask(ctx, work, tag, order());
  return reply;
}

export function askPerson(ctx: StepContext, work: Work, tag: string, order: () => TaskOrder): Reply {
  const reply = pollPerson(ctx, work, tag, order);
  if (!reply) throw ASLEEP;
  return reply;
}

function openTask(ctx: StepContext, work: Work, tag: string, order: TaskOrder): void {
  const { state } = ctx;
  // The random part differs after an operator's reset, so that a decision sent for the old task cannot settle the new one.
  const id = `t${++state.counters.task}-${ctx.entropy}${state.ancestry ? `@${state.identity.id}` : ""}`;
  const offeredAt = state.journal.written + 1;
  const { seats = [ADMINS], exclude = [], addedBy = [] } = order;
  const task: OpenTask = {
    ...order,
    id,
    work: work.key,
    tag,
    seats,
    exclude,
    delegations: [],
    addedBy: [...addedBy],
    offeredAt,
    announced: { assignees: [], delegators: [] },
  };
  state.tasks.open.push(task);
  state.journal.awaited = offeredAt;
  if (task.node) state.tasks.log[task.node] = { count: (own(state.tasks.log, task.node)?.count ?? 0) + 1, id };
  const { kind, assignees, decisions, details } = publicTask(task);
  emitTask(ctx, "task.opened", task, undefined, { kind, assignees, decisions, details });
}

type WithoutTask<Data> = Data extends unknown ? Omit<Data, "task"> : never;

/** Records something that happened to a task, and stores the task as it now stands. */
export function emitTask<Type extends Extract<EventType, `task.${string}`>>(
  ctx: StepContext,
  type: Type,
  task: OpenTask,
  actor: string | undefined,
  data: WithoutTask<EventData<Type>>,
): JournalRecord {
  const place: Place = { node: task.node ?? undefined, visit: task.visit ?? undefined, actor };
  const record = emit(ctx, type, place, { task: task.id, ...data } as EventData<Type>);
  record.tasks = [taskRecord(task)];
  return record;
}

export function taskRecord(task: OpenTask): TaskRecord {
  return { ...publicTask(task), visit: task.visit, exclude: keptOut(task), state: "open" };
}

/** The seats of all who may not settle a task. A user id that reads like a wider seat must not shut that seat out. */
export function keptOut({ exclude, barredStarter }: Pick<OpenTask, "exclude" | "barredStarter">): string[] {
  return barredStarter !== undefined && isUserId(barredStarter) ? [...new Set([...exclude, barredStarter])] : exclude;
}

export function isUserId(seat: string): boolean {
  return seat !== "anyone" && !seat.startsWith("role:");
}

export function publicTask({ id, kind, node, seats, delegations, decisions, details }: OpenTask): Task {
  const seated = seats.filter((seat) => !delegations.some(({ from }) => from === seat));
  return {
    id,
    kind,
    node,
    assignees: [...new Set([...seated, ...delegations.map(({ to }) => to)])],
    decisions,
    details,
  };
}

/** Closes a task with its answer, or withdraws it for a reason. */
export function closeTask(ctx: StepContext, task: OpenTask, how: Reply | string): void {
  const { state } = ctx;
  state.tasks.open = state.tasks.open.filter((open) => open !== task);
  state.status.interrupted = false;
  expireKnowledge(state);
  const log = own(state.tasks.log, task.node ?? "");
  if (log?.id === task.id)
    log.closed = typeof how === "string" ? `withdrawn: ${how}` : `decided "${how.decision}" by ${how.by}`;
  if (typeof how === "string") {
    emitTask(ctx, "task.closed", task, undefined, { withdrawn: how }).tasks = [
      { ...taskRecord(task), state: "withdrawn" },
    ];
    return;
  }
  emitTask(ctx, "task.closed", task, how.by, how).tasks = [{ ...taskRecord(task), state: "decided", reply: how }];
  const work = workOf(state, task.work);
  if (!work) throw new Error(`task ${task.id} outlived its work`);
  work.results[task.tag] = { value: how };
  work.asleep = false;
}

export function withdrawTasks(ctx: StepContext, work: Work, reason: string): void {
  for (const task of ctx.state.tasks.open.filter((open) => open.work === work.key)) closeTask(ctx, task, reason);
}
