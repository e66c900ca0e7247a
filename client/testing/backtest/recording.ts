/** What came into a real instance from outside: answers, results, decisions and messages. */
import type { CommandName } from "../../../workflows/contract/commands.ts";
import type { Failure } from "../../../workflows/contract/errors.ts";
import { type InstanceEvent, isFinalEvent, ofType } from "../../../workflows/contract/events.ts";
import type { Json, JsonObject } from "../../../workflows/contract/json.ts";

export type Came = { output: Json; timedOut?: boolean } | { error: Failure };

export interface RecordedVisit {
  startedAt: number;
  /** Absent if the visit was withdrawn, or is still open. */
  end?: { came: Came; tookMs: number };
}

export interface Act {
  at: number;
  name: CommandName | "cancel";
  body: JsonObject;
  /** The node of the task that it is about. */
  node: string | undefined;
}

export interface Recording {
  id: string;
  input: Json;
  startedBy: string | undefined;
  startedAt: string;
  /** The time of its last event. */
  until: number;
  isOpen: boolean;
  /** By node, its visits in turn. One that was kept after a send-back has no entry. */
  visits: Map<string, RecordedVisit[]>;
  /** By review, whether each of its visits went unattended. */
  unattended: Map<string, boolean[]>;
  acts: Act[];
  /** A role that each person must have had, going by the tasks that they answered. */
  roles: Map<string, string[]>;
  /** The entries of knowledge that it was shown. */
  knowledge: JsonObject[];
  events: InstanceEvent[];
}

/** Incidents, budgets and confirmations belong to calls, and a replay makes none. */
const REPLAYED_TASKS = ["human", "conflict"];

function push<T>(lists: Map<string, T[]>, key: string, item: T): void {
  lists.set(key, [...(lists.get(key) ?? []), item]);
}

function visitsIn(events: InstanceEvent[]): Map<string, RecordedVisit[]> {
  const kept = new Set(
    events.filter(ofType("node.reused", "node.kept")).flatMap(({ data, visit }) => ("items" in data ? [] : visit)),
  );
  const lastFailure = events.some(ofType("instance.failed")) && events.findLast(ofType("node.failed"));
  const byNode = new Map<string, RecordedVisit[]>();
  const byNumber = new Map<number | undefined, RecordedVisit>();
  for (const event of events) {
    const { type, data, node = "", visit } = event;
    const at = Date.parse(event.time);
    const end = (came: Came): void => {
      const begun = byNumber.get(visit);
      if (begun) begun.end = { came, tookMs: at - begun.startedAt };
    };
    if (type === "node.started" && !kept.has(visit)) {
      const begun = { startedAt: at };
      byNumber.set(visit, begun);
      push(byNode, node, begun);
    }
    if (type === "node.completed") end({ output: data.output ?? null, timedOut: data.timedOut === true });
    // A failure that led to an incident is followed by the outcome of the retry.
    if (type === "node.failed" && (data.to !== undefined || data.back !== undefined || event === lastFailure))
      end({ error: data.error });
  }
  return byNode;
}

/** `events` must have their references read in. Undefined for an instance that has stored no start. */
export function recordingOf(id: string, events: InstanceEvent[], knowledge: JsonObject[] = []): Recording | undefined {
  const started = events.find(ofType("instance.started"));
  if (!started) return undefined;
  const recording: Recording = {
    ...{ id, events, knowledge, input: started.data.input, startedBy: started.actor, startedAt: started.time },
    until: Date.parse(events.at(-1)?.time ?? started.time),
    isOpen: !events.some(({ type }) => isFinalEvent(type)),
    ...{ visits: visitsIn(events), unattended: new Map(), acts: [], roles: new Map() },
  };
  const tasks = new Map(events.filter(ofType("task.opened")).map((event) => [event.data.task, event]));
  for (const event of events) {
    const { type, data, node = "", actor } = event;
    const at = Date.parse(event.time);
    if (type === "review.assessed") push(recording.unattended, node, data.outcome === "unattended");
    if (type === "instance.cancelled") recording.acts.push({ at, name: "cancel", body: {}, node: undefined });
    if (type !== "command.accepted" || data.command === "upgrade") continue;
    const { task, ...args } = data.args;
    const opened = tasks.get(String(task));
    if (opened && !REPLAYED_TASKS.includes(opened.data.kind)) continue;
    const about = opened?.node ?? (data.command === "decide" && typeof args.node === "string" ? args.node : undefined);
    recording.acts.push({ at, name: data.command, body: { ...args, actor: actor ?? null }, node: about });
    const seats = opened?.data.assignees ?? [];
    const role = seats.includes(actor ?? "") ? undefined : seats.find((seat) => seat.startsWith("role:"));
    if (role && actor !== undefined) push(recording.roles, actor, role.slice("role:".length));
  }
  return recording;
}
