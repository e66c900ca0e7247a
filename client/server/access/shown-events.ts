/** The events that somebody gets who may not inspect the instance. A type that is not listed is left out. */
import type { EventData, EventType, InstanceEvent } from "../../../workflows/contract/events.ts";
import { NO_USAGE } from "../../../workflows/contract/instance.ts";
import { HIDDEN_FAILURE, pick, shownDetails, shownError, shownRefusal, shownWarnings } from "./shown.ts";
import type { Part, View } from "./view.ts";

interface Reading extends Part {
  /** The event is about one of their tasks. */
  isOwnTask: boolean;
  /** They are its actor. */
  isOwnAct: boolean;
}

type Filter<Type extends EventType> = (data: EventData<Type>, reading: Reading) => EventData<Type> | false;

const nothing = (): Record<string, never> => ({});
const ifOwnTask = <Data>(data: Data, { isOwnTask }: Reading): Data | false => isOwnTask && data;
const totals = (
  data: Pick<EventData<"instance.cancelled">, "warnings">,
  part: Part,
): Omit<EventData<"instance.cancelled">, "status"> => ({
  usage: NO_USAGE,
  warnings: shownWarnings(part, data.warnings),
});
const offer = (data: EventData<"task.opened">, { isStarter, isOwnTask }: Reading): EventData<"task.opened"> => ({
  ...pick(data, "task", "kind", "assignees", "decisions"),
  details: shownDetails(isStarter, isOwnTask, data.details),
});

const FILTERS: { [Type in EventType]?: Filter<Type> } = {
  "instance.started": (data, { seesRequest }) => ({
    ...pick(data, "process", "version", "via"),
    input: seesRequest ? data.input : null,
  }),
  "instance.admitted": nothing,
  "instance.paused": nothing,
  "instance.resumed": nothing,
  "instance.interrupted": (data) => pick(data, "tasks"),
  "instance.completed": (data, part) => ({
    status: data.status,
    result: part.seesRequest ? data.result : null,
    ...totals(data, part),
  }),
  "instance.failed": (data, part) => ({
    status: data.status,
    error: shownError(part, data.error),
    ...totals(data, part),
  }),
  "instance.cancelled": (data, part) => ({ status: data.status, ...totals(data, part) }),
  "instance.terminated": (data) => pick(data, "status"),

  "node.started": (data) => pick(data, "type", "branch"),
  "node.completed": (data) => pick(data, "to", "back", "branches", "timedOut"),
  "node.failed": (data) => ({ ...pick(data, "to", "back"), error: HIDDEN_FAILURE }),
  "node.cancelled": () => ({ reason: "" }),
  "node.kept": (data) => pick(data, "from"),
  "node.reused": (data) => pick(data, "from"),
  "branch.cancelled": (data) => pick(data, "branch"),
  "child.started": (data) => pick(data, "child", "process", "version"),
  "child.ended": (data) => ({ child: data.child, ...(data.error && { error: HIDDEN_FAILURE }) }),
  "routed.to": (data, { isOwnAct }) => ({ to: data.to, comment: isOwnAct ? data.comment : null }),
  "routed.back": (data, { isOwnAct }) => ({
    ...pick(data, "to", "toVisit", "then"),
    comment: isOwnAct ? data.comment : null,
  }),

  "task.opened": offer,
  "task.assigned": (data) => ({ ...pick(data, "task", "kind", "added", "assignees"), exclude: [] }),
  "task.reminded": offer,
  "task.escalated": (data) => pick(data, "task", "to", "assignees"),
  "task.reassigned": (data, { isOwnTask }) => ({
    ...pick(data, "task", "mode", "to", "from"),
    comment: isOwnTask ? data.comment : null,
  }),
  "task.voted": ifOwnTask,
  "task.advised": ifOwnTask,
  "task.retracted": ifOwnTask,
  "task.closed": ifOwnTask,

  "handler.fired": (data, { isOwnAct }) => isOwnAct && pick(data, "name"),
  "message.received": (data, { seesConversation }) => seesConversation && pick(data, "text"),
  "message.replied": (data, { seesConversation }) => seesConversation && pick(data, "text", "room"),
  "command.accepted": (data, { isOwnAct }) => isOwnAct && { ...pick(data, "command", "commandId", "via"), args: {} },
  "command.refused": (data, { isOwnAct }) =>
    isOwnAct && { ...pick(data, "command", "commandId", "via"), ...shownRefusal(data) },
};

function taskOf({ data }: InstanceEvent): string | undefined {
  return "task" in data ? data.task : undefined;
}

export async function shownEvents(view: View, events: InstanceEvent[]): Promise<InstanceEvent[]> {
  if (view === "all") return events;
  const mine = (await view.ownTasks([...new Set(events.flatMap((event) => taskOf(event) ?? []))])).map(({ id }) => id);
  return events.flatMap((event) => {
    const reading = { ...view, isOwnTask: mine.includes(taskOf(event) ?? ""), isOwnAct: event.actor === view.actor };
    // The compiler cannot see that the filter and the data are of the same type.
    const data = FILTERS[event.type]?.(event.data as never, reading);
    return data ? ({ ...pick(event, "seq", "type", "time", "node", "visit", "actor"), data } as InstanceEvent) : [];
  });
}
