/** The instance's story, in order: its visits, and what people did. A send-back begins a new round. */

import { Check, CircleDot, type LucideIcon, MessageSquare, Pause, Play, Reply, Undo2, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { EventType, InstanceEvent } from "../../../workflows/contract/events.ts";
import type { Json } from "../../../workflows/contract/json.ts";
import { STATE_NAMES } from "../graph/graph.tsx";
import { nodeTypeOf } from "../graph/node-types.ts";
import { choiceText, handoverText } from "../inbox/opinions.tsx";
import { clockText, durationText, listText, momentText } from "../language/format.ts";
import { type Phrase, t } from "../language/language.ts";
import { labelOf, nodeName, seatName } from "../language/names.ts";
import { objectIn } from "../parts/json-schema.ts";
import { Badge, type Tone } from "../parts/marks.tsx";
import { summaryOf } from "../parts/plain-text.ts";
import { Text, Value } from "../parts/value.tsx";
import { personName } from "../server/people.ts";
import type { ProgressProps } from "./instance-page.tsx";
import type { Visit } from "./story.ts";

const SHOWN = 150;

const TONES: Record<Visit["state"], Tone> = {
  done: "good",
  running: "busy",
  waiting: "wait",
  failed: "bad",
  abandoned: "plain",
};

/** The events that get a line of their own. */
const LINES: { [Type in EventType]?: Phrase | ((event: InstanceEvent<Type>) => string | undefined) } = {
  "instance.started": ({ actor }) => (actor ? t("Started by {name}", { name: actor }) : t("It started")),
  "instance.paused": ({ actor }) => (actor ? t("Paused by {name}", { name: actor }) : t("Paused with its caller")),
  "instance.resumed": ({ actor }) => (actor ? t("Resumed by {name}", { name: actor }) : t("Resumed with its caller")),
  "instance.reset": "Reset by an operator",
  "instance.upgraded": "Moved to a newer version of the process",
  "instance.completed": "Completed",
  "instance.failed": "Failed",
  "instance.cancelled": "Cancelled",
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
  if (type === "command.refused") return data.message;
  if (type === "message.unmatched" || type === "message.dropped") return data.reason;
  if (type === "message.received" || type === "message.replied") return data.text;
  return "comment" in data ? data.comment : undefined;
}

export function StateBadge({ state }: Pick<Visit, "state">): ReactNode {
  return <Badge tone={TONES[state]}>{t(STATE_NAMES[state])}</Badge>;
}

export function tookText({ startedAt, endedAt }: Visit): string | undefined {
  return endedAt && durationText(Date.parse(endedAt) - Date.parse(startedAt));
}

export function Timeline({
  process,
  stream,
  visits,
  onOpen,
}: ProgressProps & { onOpen(visit: number): void }): ReactNode {
  const [shown, setShown] = useState(SHOWN);
  const isListed = ({ type, visit = 0 }: InstanceEvent): boolean => {
    if (type !== "node.started") return type === "routed.back" || Object.hasOwn(LINES, type);
    const { type: nodeType, state } = visits.get(visit) ?? {};
    return !nodeTypeOf(nodeType).onlyRoutes || state === "failed" || state === "waiting";
  };
  const listed = stream.events.filter(isListed);
  const sendBacks = listed.filter(({ type }) => type === "routed.back");
  return (
    <>
      {listed.length > shown && (
        <button type="button" className="button more" onClick={() => setShown(shown * 4)}>
          {t("Show earlier events")}
        </button>
      )}
      <ol className="timeline">
        {listed.slice(-shown).map((event) => {
          const { seq, type, actor, data, time } = event;
          const visit = type === "node.started" ? visits.get(event.visit ?? 0) : undefined;
          if (visit) {
            const name = nodeName(process, visit.node);
            return <VisitLine key={seq} {...{ visit, name, onOpen }} text={stream.texts[visit.visit]} />;
          }
          if (type === "routed.back") {
            const values = { name: personName(actor ?? ""), step: nodeName(process, data.to) };
            return (
              <Line key={seq} icon={<Undo2 />} className="round" time={time}>
                <p className="row tight">
                  <b>{t(actor ? "{name} sent it back to “{step}”" : "Sent back to “{step}”", values)}</b>
                  <Badge tone="wait">{t("Round {n}", { n: sendBacks.indexOf(event) + 2 })}</Badge>
                </p>
                {data.comment && <Value value={data.comment} />}
              </Line>
            );
          }
          const text = lineOf(type, event);
          const note = summaryOf(noteOf(event));
          const Icon = ICONS[type] ?? CircleDot;
          return (
            text && (
              <Line key={seq} icon={<Icon />} className="minor" time={time}>
                <p>{text}</p>
                {note && <span className="gist">{note}</span>}
              </Line>
            )
          );
        })}
      </ol>
    </>
  );
}

function Line(props: { icon: ReactNode; className: string; time: string; children: ReactNode }): ReactNode {
  return (
    <li className={props.className}>
      <i>{props.icon}</i>
      <div>{props.children}</div>
      <time dateTime={props.time} title={momentText(props.time)}>
        {clockText(props.time)}
      </time>
    </li>
  );
}

function gistOf({ type, output, error, assignees }: Visit): string {
  if (error) return error.message;
  if (assignees) return t("Waiting for {people}.", { people: listText(assignees.map(seatName), "disjunction") });
  const { decision, comment } = objectIn(output);
  if (type !== "human" || !decision) return summaryOf(output);
  return `${choiceText("{name} chose “{decision}”.", objectIn(output))} ${summaryOf(comment)}`;
}

function VisitLine({
  visit,
  name,
  text,
  onOpen,
}: {
  visit: Visit;
  name: string;
  text?: string;
  onOpen(visit: number): void;
}): ReactNode {
  const Icon = nodeTypeOf(visit.type).icon;
  return (
    <Line icon={<Icon />} className={visit.state} time={visit.startedAt}>
      <p className="row tight">
        <button type="button" className="whole-row" onClick={() => onOpen(visit.visit)}>
          {name}
        </button>
        {visit.state !== "done" && <StateBadge state={visit.state} />}
        {visit.reused && <Badge tone="good">{t("Answer reused")}</Badge>}
        {visit.kept && <Badge tone="good">{t("Kept")}</Badge>}
        {visit.branch !== "main" && <small>{t("in branch {name}", { name: visit.branch })}</small>}
      </p>
      {visit.state === "running" && text ? (
        <span className="writing">
          <Text text={text.slice(-600).toWellFormed()} />
        </span>
      ) : (
        <span className="gist">{gistOf(visit)}</span>
      )}
    </Line>
  );
}
