/**
 * What is shown of an instance to somebody who may not inspect it. Each function lists the fields that it lets out and
 * never spreads its source, so a new field stays hidden until it is listed here.
 */
import type { Answer } from "../../../workflows/contract/commands.ts";
import type { Failure } from "../../../workflows/contract/errors.ts";
import type { FileRef } from "../../../workflows/contract/files.ts";
import { NO_USAGE, type Status, type Task, type Warning } from "../../../workflows/contract/instance.ts";
import { isObject, type Json, type JsonObject, own } from "../../../workflows/contract/json.ts";
import type { InstanceRow, TaskRow } from "../../../workflows/contract/records.ts";
import type { TreeRow } from "../../../workflows/contract/tree.ts";
import type { TaskView } from "../read-models/shapes.ts";
import type { Part, View } from "./view.ts";

/** The refusals whose messages are made of the command, and of the names of steps and people. */
const PLAIN_REFUSALS = [
  "NOT_AWAITED",
  ...["INVALID_COMMAND", "INVALID_INPUT", "INVALID_TARGET", "FORBIDDEN", "NOT_FOUND", "TOO_LARGE", "BUSY"],
  ...["TASK_CLOSED", "INSTANCE_CLOSED", "IRREVERSIBLE", "MAX_SEND_BACKS"],
];

export const HIDDEN_FAILURE: Failure = { code: "FAILED", message: "Something went wrong. An admin can see what." };

export function pick<Source extends object, Key extends keyof Source>(
  source: Source,
  ...keys: Key[]
): Pick<Source, Key> {
  return Object.fromEntries(keys.flatMap((key) => (source[key] === undefined ? [] : [[key, source[key]]]))) as Pick<
    Source,
    Key
  >;
}

/** What the process's own `end` says is its result. Any other failure may quote a prompt, a tool or a child. */
export function shownError({ seesRequest, definition }: Part, { code, message }: Failure): Failure {
  const isResult = Object.values(definition?.nodes ?? {}).some((node) => node.type === "end" && node.error === code);
  return seesRequest && isResult ? { code, message } : HIDDEN_FAILURE;
}

export function shownWarnings({ seesRequest, definition }: Part, warnings: Warning[]): Warning[] {
  const isResult = ({ code, node = "" }: Warning): boolean =>
    code === "WARNING" && own(definition?.nodes ?? {}, node)?.type === "end";
  return seesRequest ? warnings.filter(isResult).map((one) => pick(one, "code", "message", "node")) : [];
}

export function shownRefusal({ code, message }: Failure): Failure {
  return { code, message: PLAIN_REFUSALS.includes(code) ? message : "The command failed. An admin can see why." };
}

export function shownAnswer(view: View, answer: Answer): Answer {
  return view === "all" || answer.ok ? answer : { ok: false, ...shownRefusal(answer) };
}

/**
 * An approver needs all that the engine adds to a task. A requester must not get two of those things: the outputs that
 * have changed, and the comment of a send-back by a route, which quotes its condition and the values.
 */
export function shownDetails(isStarter: boolean, isOwn: boolean, details: JsonObject): JsonObject {
  if (!isOwn) return pick(details, "title", "rule");
  if (!isStarter) return details;
  const { changes, feedback, ...rest } = details;
  const shown = Array.isArray(changes) ? changes.filter((change) => isObject(change) && "path" in change) : [];
  return {
    ...rest,
    ...(shown.length > 0 && { changes: shown }),
    ...(isObject(feedback) && {
      feedback: feedback.by ? feedback : { ...pick(feedback, "from", "by", "output"), comment: null },
    }),
  };
}

export async function shownTasks<One extends Task & Partial<TaskRow>>(view: View, tasks: One[]): Promise<One[]> {
  if (view === "all") return tasks;
  const mine = (await view.ownTasks(tasks.map(({ id }) => id))).map(({ id }) => id);
  return tasks.map((task) => ({
    ...pick(task, "id", "kind", "node", "assignees", "decisions", "instance", "process", "openedAt"),
    details: shownDetails(view.isStarter, mine.includes(task.id), task.details),
  })) as One[];
}

type FullStatus = Status & { id: string; result?: Json | undefined };

export async function shownStatus(view: View, status: FullStatus): Promise<FullStatus & { partial?: true }> {
  if (view === "all") return status;
  return {
    ...pick(status, "id", "status", "process", "version", "active", "taskTotal", "progress", "backTargets"),
    ...(view.seesRequest && pick(status, "result", "key", "title")),
    ...(view.seesIndex && pick(status, "index")),
    ...(status.error && { error: shownError(view, status.error) }),
    tasks: await shownTasks(view, status.tasks),
    warnings: shownWarnings(view, status.warnings),
    usage: NO_USAGE,
    partial: true,
  };
}

export function shownRow(row: InstanceRow): InstanceRow {
  return {
    ...pick(row, "id", "uid", "tenant", "process", "version", "status", "nodes", "startedBy", "startedAt", "closedAt"),
    // The list has these only where the caller may see them.
    ...pick(row, "key", "title", "index", "summary", "resultSummary", "end", "incident"),
    usage: NO_USAGE,
    warnings: [],
  };
}

export function shownTree(view: View, rows: TreeRow[]): TreeRow[] {
  if (view === "all") return rows;
  return rows.map((row) => ({
    ...pick(row, "id", "parent", "node", "process", "status", "nodes", "progress", "incident"),
    label: null,
    items: [],
    usage: pick(NO_USAGE, "calls", "inputTokens", "outputTokens", "cost"),
  }));
}

/** `earlier` is the id of the node's task in the round before. */
export async function shownTask(view: View, task: TaskView, earlier: string | undefined): Promise<TaskView> {
  if (view === "all") return task;
  const mine = (await view.ownTasks([task.id, earlier ?? []].flat())).map(({ id }) => id);
  const isOwn = mine.includes(task.id);
  const sendBack = task.earlier?.sendBack;
  const isAddressed = (sendBack?.to === task.node && sendBack.by !== null) || sendBack?.by === view.actor;
  return {
    ...pick(task, "id", "kind", "node", "visit", "state", "assignees", "decisions", "openedAt", "closedAt"),
    ...pick(task, "instance", "process", "version", "startedBy", "round", "may", "delegations"),
    ...(view.seesRequest && pick(task, "title")),
    ...(isOwn
      ? pick(task, "reply", "backTargets", "handovers", "labels", "skipForm")
      : { reply: null, backTargets: [], handovers: [], labels: {} }),
    details: shownDetails(view.isStarter, isOwn, task.details),
    partial: true,
    input: view.seesRequest ? task.input : null,
    earlier:
      task.earlier && isOwn && mine.includes(earlier ?? "")
        ? {
            details: shownDetails(view.isStarter, true, task.earlier.details),
            sendBack: sendBack ? pick(sendBack, "to", "by", ...(isAddressed ? ["comment"] : [])) : null,
          }
        : null,
  };
}

/** Anybody can write a reference into an input, so one counts only with the hash of the file's bytes. */
export function refersTo(value: Json, file: FileRef): boolean {
  if (typeof value !== "object" || value === null) return false;
  if (isObject(value) && value.$file === file.$file && value.sha256 === file.sha256) return true;
  return Object.values(value).some((part) => refersTo(part, file));
}
