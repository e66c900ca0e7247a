import { ArrowUpRight, ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { TaskView } from "../../server/read-models/shapes.ts";
import { t } from "../language/language.ts";
import { labelOf, taskTitle } from "../language/names.ts";
import { AsSomebody } from "../parts/choose-person.tsx";
import { FilesOf } from "../parts/file.tsx";
import { Ago, BackLink, Badge } from "../parts/marks.tsx";
import { Loaded } from "../parts/states.tsx";
import { personName } from "../server/people.ts";
import { useProcess, useTask } from "../server/reads.ts";
import { Link, pathTo } from "../shell/address.tsx";
import { Transcript } from "../transcript/transcript.tsx";
import { Changes } from "./changes.tsx";
import { Decide, type Done } from "./decide.tsx";
import { Opinions } from "./opinions.tsx";
import { Outcome } from "./outcome.tsx";
import { withLabels } from "./sections.ts";
import { Subject } from "./subject.tsx";
import { Why } from "./why.tsx";

/** The addresses of the next task and of the list, with the list's filters. A task on another page has neither. */
export type Ways = { next?: string | undefined; back?: string };

export function TaskPane({ instance, id, ...ways }: Ways & { instance: string; id: string }): ReactNode {
  const query = useTask(instance, id);
  return (
    <FilesOf value={instance}>
      <BackLink to={ways.back ?? "/"}>{t("Inbox")}</BackLink>
      <Loaded query={query}>{(task) => <Task task={task} {...ways} />}</Loaded>
    </FilesOf>
  );
}

function Task({ task, ...ways }: Ways & { task: TaskView }): ReactNode {
  const process = withLabels(useProcess(task.process, task.version).data, task);
  const [done, setDone] = useState<Done>();
  // A task that has left somebody can come back to them: a vote is taken back, or it is handed over again.
  const mayDecide = task.may.decisions.length > 0;
  const [couldDecide, setCouldDecide] = useState(mayDecide);
  if (mayDecide !== couldDecide) {
    setCouldDecide(mayDecide);
    if (mayDecide) setDone(undefined);
  }
  const isOver = done !== undefined || task.state !== "open";
  return (
    <article className="task">
      <div className="task-head">
        <div className="row">
          <h2>{taskTitle(task)}</h2>
          {task.round > 1 && <Badge tone="wait">{t("Round {n}", { n: task.round })}</Badge>}
          {!isOver && ways.next && (
            <Link to={ways.next} className="button quiet later">
              {t("Leave for later")}
              <ChevronRight />
            </Link>
          )}
        </div>
        {task.title && <p className="gist name">{task.title}</p>}
        <p className="muted dotted">
          <span>{labelOf(task.process)}</span>
          {task.startedBy && <span>{t("Started by {name}", { name: personName(task.startedBy) })}</span>}
          <Ago time={task.openedAt} />
          <Link to={pathTo(["instances", task.instance])}>
            {t("See the progress")}
            <ArrowUpRight />
          </Link>
        </p>
      </div>
      <div className="stack">
        <Why task={task} process={process} />
        <Changes task={task} process={process} />
        <Opinions task={task} />
        <Subject task={task} process={process} />
        {task.details.conversation && (
          <div className="chat in-task">
            <Transcript id={task.instance} isReadOnly={isOver || !mayDecide} />
          </div>
        )}
      </div>
      <section className="card decide" aria-label={t("Your decision")}>
        {isOver ? (
          <Outcome {...{ task, done, ...ways }} onRetracted={() => setDone(undefined)} />
        ) : (
          <>
            <h3>{t("Your decision")}</h3>
            <AsSomebody>
              <Decide task={task} process={process} onDone={setDone} />
            </AsSomebody>
          </>
        )}
      </section>
    </article>
  );
}
