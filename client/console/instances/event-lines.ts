/** The events that get a line of their own in the timeline, and their words. */
import {
  Check,
  CircleAlert,
  CircleDot,
  type LucideIcon,
  MessageSquare,
  Pause,
  PenLine,
  Play,
  Reply,
  X,
} from "lucide-react";
import { type EventData, type EventType, type InstanceEvent, ofType } from "../../../workflows/contract/events.ts";
import type { Json } from "../../../workflows/contract/json.ts";
import { choiceText, handoverText } from "../inbox/opinions.tsx";
import { type Phrase, t } from "../language/language.ts";
import { decisionName, labelOf, taskTitle } from "../language/names.ts";
import { personName } from "../server/people.ts";

export type EventLine = { text: string; note?: Json | undefined; icon: LucideIcon; isBad?: boolean };

const LINES: { [Type in EventType]?: Phrase | ((event: InstanceEvent<Type>) => string | undefined) } = {
  "instance.started": ({ actor }) => (actor ? t("Started by {name}", { name: actor }) : t("It started")),
  "instance.paused": ({ actor }) => (actor ? t("Paused by {name}", { name: actor }) : t("Paused with its caller")),
  "instance.resumed": ({ actor }) => (actor ? t("Resumed by {name}", { name: actor }) : t("Resumed with its caller")),
  "instance.reset": "Reset by an operator",
  "instance.upgraded": "Moved to a newer version of the process",
  "instance.completed": "Completed",
  "instance.failed": "Failed",
  "instance.cancelled": ({ actor }) => (actor ? t("Cancelled by {name}", { name: actor }) : t("Cancelled")),
  "command.accepted": ({ actor = "", data: { command } }) => {
    if (command === "compensate") return t("{name} cancelled it, and had its writes undone", { name: actor });
    return command === "complete" ? t("{name} completed it by hand", { name: actor }) : undefined;
  },
  "instance.terminated": "Terminated",
  "task.voted": ({ data }) => choiceText("{name} voted “{decision}”", data),
  "task.advised": ({ data }) => choiceText("{name} advises “{decision}”", data),
  "task.retracted": "{name} took a vote back",
  "task.reassigned": ({ actor = "", data }) => handoverText(actor, data),
  "task.reminded": "A reminder was due",
  "task.escalated": "Escalated",
  "routed.to": ({ actor = "", data }) =>
    t("{name} moved the work to “{step}”", { name: actor, step: labelOf(data.to) }),
  "tool.compensated": ({ data }) => (data.skipped ? undefined : t("“{tool}” was undone", { tool: labelOf(data.tool) })),
  "tool.leftStanding": ({ data }) => t("“{tool}” was left standing", { tool: labelOf(data.tool) }),
  "handler.fired": ({ actor, data }) =>
    actor
      ? t("{name} sent “{message}”", { name: actor, message: labelOf(data.name) })
      : t("“{timer}” was due", { timer: labelOf(data.name) }),
  "message.unmatched": "A message from {name} did not fit",
  "message.dropped": "A message from {name} was dropped",
  "message.received": ({ actor }) => (actor ? t("{name} wrote", { name: actor }) : t("Message")),
  "message.replied": ({ actor }) => (actor ? t("{name} wrote", { name: actor }) : t("Answer")),
  "command.refused": "A command from {name} was refused",
};

const ICONS: Partial<Record<EventType, LucideIcon>> = {
  "instance.started": Play,
  "instance.paused": Pause,
  "instance.resumed": Play,
  "instance.completed": Check,
  "instance.failed": X,
  "instance.cancelled": X,
  "instance.terminated": X,
  "message.received": MessageSquare,
  "message.replied": Reply,
};

function lineOf<Type extends EventType>(type: Type, event: InstanceEvent<Type>): string | undefined {
  const line: Phrase | ((event: InstanceEvent<Type>) => string | undefined) | undefined = LINES[type];
  const named = { ...event, actor: event.actor && personName(event.actor) };
  return typeof line === "function" ? line(named) : line && t(line, { name: named.actor ?? "?" });
}

/** What was said or given with an event, which is shown under its line. */
function noteOf({ type, data }: InstanceEvent): Json | undefined {
  if (type === "instance.started") return data.input;
  if (type === "instance.failed") return data.error.message;
  if (type === "command.accepted") return [data.args.result ?? null, data.args.comment ?? null];
  if (type === "task.voted" || type === "task.advised") return [data.comment, data.data];
  if (type === "command.refused") return data.message;
  if (type === "message.unmatched" || type === "message.dropped") return data.reason;
  if (type === "message.received" || type === "message.replied") return data.text;
  return "comment" in data ? data.comment : undefined;
}

/** An approval is told by its step's own line. Any other task would leave no trace there once it is answered. */
function taskLine(event: InstanceEvent, opened: EventData<"task.opened"> | undefined): EventLine | undefined {
  if (!opened || opened.kind === "human") return undefined;
  const { type, data, node = null } = event;
  const title = taskTitle({ ...opened, node });
  if (type === "task.opened") {
    const isBad = opened.kind === "incident" || opened.kind === "budget";
    return isBad ? { text: title, note: opened.details.message, icon: CircleAlert, isBad } : undefined;
  }
  if (type !== "task.closed" || !("decision" in data)) return undefined;
  const values = { name: personName(data.by), decision: decisionName(data.decision), task: title };
  const note = [data.data, data.comment];
  if (data.decision === "skip" && data.data !== null)
    return { text: t("{name} typed the value in by hand", values), note, icon: PenLine };
  return {
    text: t(opened.kind === "tool" ? "{task} {name} chose “{decision}”." : "{name} chose “{decision}”.", values),
    note,
    icon: CircleDot,
  };
}

/** By the number of the event. */
export function linesOf(events: InstanceEvent[]): Map<number, EventLine> {
  const tasks = new Map(events.filter(ofType("task.opened")).map(({ data }) => [data.task, data]));
  const lines = new Map<number, EventLine>();
  for (const event of events) {
    const { seq, type, data } = event;
    const text = lineOf(type, event);
    const line = text
      ? { text, note: noteOf(event), icon: ICONS[type] ?? CircleDot, isBad: type === "instance.failed" }
      : taskLine(event, "task" in data ? tasks.get(data.task) : undefined);
    if (line) lines.set(seq, line);
  }
  return lines;
}
