/** A task in the inbox's list. */
import type { ReactNode } from "react";
import type { TaskRow } from "../../../workflows/contract/records.ts";
import { drafts, taskDraftKey } from "../forms/drafts.ts";
import { t } from "../language/language.ts";
import { decisionName, labelOf, taskTitle } from "../language/names.ts";
import { listIn, objectIn } from "../parts/json-schema.ts";
import { Ago, Badge } from "../parts/marks.tsx";
import { summaryOf } from "../parts/plain-text.ts";
import { useMe } from "../server/session.ts";
import { useKept } from "../shell/kept.ts";
import { NEGATIVE } from "./tasks.ts";

/** The first few things that the task shows, but for those that its instance's name says already. */
export function gistOf({ kind, details, title, summary }: TaskRow): string {
  const { show, previous, args, message, conflicts } = details;
  const shown = kind === "incident" ? message : (show ?? previous ?? args ?? message ?? conflicts);
  const said = (title ?? summary ?? "").split(" · ");
  const isSaid = (part: string): boolean =>
    said.some((one) =>
      one.endsWith("…") ? part.startsWith(one.slice(0, -1)) : one === part || one === part.replaceAll(",", ""),
    );
  return summaryOf(shown, { labelled: false })
    .split(" · ")
    .filter((part) => !isSaid(part))
    .join(" · ");
}

/** In a vote or as an adviser, a person's own answer need not be the one that closed the task. */
function answerOf({ details, reply }: TaskRow, actor: string | null): string | undefined {
  const answers = [...listIn(details.advice), ...listIn(details.votes), reply ?? null].map(objectIn);
  const own = answers.findLast(({ by }) => by === actor);
  return own && String(own.decision);
}

export function Entry({ task, isAnswered }: { task: TaskRow; isAnswered?: boolean }): ReactNode {
  const { actor } = useMe();
  const { escalatedTo, needed, votes } = task.details;
  const hasDraft = taskDraftKey(actor, task) in useKept(drafts) && !isAnswered;
  const decision = isAnswered ? (answerOf(task, actor) ?? task.reply?.decision) : undefined;
  return (
    <>
      <small className="row apart">
        <span>{[labelOf(task.process), task.key].filter(Boolean).join(" · ")}</span>
        <Ago time={task.closedAt ?? task.openedAt} />
      </small>
      <b>{taskTitle(task)}</b>
      <span className="gist name">{task.title ?? task.summary}</span>
      <span className="gist">{gistOf(task)}</span>
      <span className="row tight">
        {decision && <Badge tone={NEGATIVE.test(decision) ? "bad" : "good"}>{decisionName(decision)}</Badge>}
        {isAnswered && !task.closedAt && <Badge tone="wait">{t("Still open")}</Badge>}
        {task.kind === "incident" && <Badge tone={isAnswered ? "plain" : "bad"}>{t("Incident")}</Badge>}
        {escalatedTo && <Badge tone="wait">{t("Escalated")}</Badge>}
        {Array.isArray(votes) && needed && <Badge>{t("Vote")}</Badge>}
        {hasDraft && <Badge tone="busy">{t("Draft")}</Badge>}
      </span>
    </>
  );
}
