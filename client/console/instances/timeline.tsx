/** The instance's story, in order: its visits, and what people did. A send-back begins a new round. */

import { Undo2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { InstanceEvent } from "../../../workflows/contract/events.ts";
import { STATE_NAMES } from "../graph/graph.tsx";
import { nodeTypeOf } from "../graph/node-types.ts";
import { choiceText } from "../inbox/opinions.tsx";
import { clockText, durationText, momentText } from "../language/format.ts";
import { t } from "../language/language.ts";
import { awaitedText, nodeName } from "../language/names.ts";
import { objectIn } from "../parts/json-schema.ts";
import { Badge, type Tone } from "../parts/marks.tsx";
import { summaryOf } from "../parts/plain-text.ts";
import { Text, Value } from "../parts/value.tsx";
import { personName } from "../server/people.ts";
import { linesOf } from "./event-lines.ts";
import type { ProgressProps } from "./instance-page.tsx";
import type { Visit } from "./story.ts";

const SHOWN = 150;

const TONES: Record<Visit["state"], Tone> = {
  done: "good",
  running: "busy",
  waiting: "wait",
  paused: "plain",
  failed: "bad",
  cancelled: "plain",
  abandoned: "plain",
};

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
  const lines = linesOf(stream.events);
  const isListed = ({ seq, type, visit = 0 }: InstanceEvent): boolean => {
    if (type !== "node.started") return type === "routed.back" || lines.has(seq);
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
            const name = visit.title ?? nodeName(process, visit.node);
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
          const line = lines.get(seq);
          return (
            line && (
              <Line key={seq} icon={<line.icon />} className={line.isBad ? "minor bad" : "minor"} time={time}>
                <p>{line.text}</p>
                <span className="gist">{summaryOf(line.note)}</span>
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

function gistOf({ type, output, error, task }: Visit): string {
  if (error) return error.message;
  if (task) return awaitedText(task);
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
        {visit.skippedBy && <Badge tone="wait">{t(visit.output === null ? "Skipped" : "Typed in by hand")}</Badge>}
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
