import { CircleCheckBig, MousePointerClick } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { TaskRow } from "../../../workflows/contract/records.ts";
import { t } from "../language/language.ts";
import { labelOf, taskTitle } from "../language/names.ts";
import { Ago, Badge, PageHead } from "../parts/marks.tsx";
import { summaryOf } from "../parts/plain-text.ts";
import { Empty, Listed } from "../parts/states.tsx";
import { Tabs } from "../parts/tabs.tsx";
import { useInbox } from "../server/reads.ts";
import { seesAll, useMe } from "../server/session.ts";
import { Link, pathTo } from "../shell/address.tsx";
import { useKept } from "../shell/kept.ts";
import { draftKey, drafts } from "./drafts.ts";
import { TaskPane } from "./task-pane.tsx";

export function taskPath({ instance, id }: { instance: string; id: string }): string {
  return pathTo(["tasks", instance, id]);
}

export function InboxPage({ instance, task }: { instance?: string; task?: string }): ReactNode {
  const me = useMe();
  const [whose, setWhose] = useState<"mine" | "all">("mine");
  const inbox = useInbox(whose);
  const isChosen = (row: TaskRow): boolean => row.id === task && row.instance === instance;
  const next = inbox.data?.find((row) => !isChosen(row));
  const empty = (
    <Empty icon={CircleCheckBig} title={t("You are all caught up")} text={t("New tasks appear here by themselves.")} />
  );
  const list = (
    <Listed list={inbox} empty={empty}>
      {(rows) => (
        <ul className="rail-list">
          {rows.map((row) => (
            <Entry key={taskPath(row)} task={row} isChosen={isChosen(row)} />
          ))}
        </ul>
      )}
    </Listed>
  );
  return (
    <div className={task ? "split chosen" : "split"}>
      <div className="rail">
        <PageHead title={t("Inbox")} below={!me.actor && t("Everybody's tasks. Choose a person to see theirs.")} />
        {me.actor && seesAll(me) ? (
          <Tabs
            label={t("Whose tasks")}
            tabs={[
              ["mine", t("Mine")],
              ["all", t("Everybody's")],
            ]}
            chosen={whose}
            onChoose={setWhose}
          >
            {list}
          </Tabs>
        ) : (
          list
        )}
      </div>
      <div className="pane" tabIndex={-1} data-start={task}>
        {instance && task ? (
          <TaskPane
            key={`${instance} ${task} ${me.actor}`}
            instance={instance}
            id={task}
            next={next && taskPath(next)}
          />
        ) : (
          next && (
            <Empty icon={MousePointerClick} title={t("Pick a task to see what it asks")}>
              <Link to={taskPath(next)} className="button">
                {t("Open the oldest")}
              </Link>
            </Empty>
          )
        )}
      </div>
    </div>
  );
}

function Entry({ task, isChosen }: { task: TaskRow; isChosen: boolean }): ReactNode {
  const { show, previous, args, message, conflicts, escalatedTo, needed, votes } = task.details;
  const hasDraft = draftKey(useMe().actor, task) in useKept(drafts);
  return (
    <li>
      <Link to={taskPath(task)} aria-current={isChosen || undefined}>
        <small className="row apart">
          <span>{labelOf(task.process)}</span>
          <Ago time={task.openedAt} />
        </small>
        <b>{taskTitle(task)}</b>
        <span className="gist">{summaryOf(show ?? previous ?? args ?? message ?? conflicts, { labelled: false })}</span>
        <span className="row tight">
          {task.kind === "incident" && <Badge tone="bad">{t("Incident")}</Badge>}
          {escalatedTo && <Badge tone="wait">{t("Escalated")}</Badge>}
          {Array.isArray(votes) && needed && <Badge>{t("Vote")}</Badge>}
          {hasDraft && <Badge tone="busy">{t("Draft")}</Badge>}
        </span>
      </Link>
    </li>
  );
}
