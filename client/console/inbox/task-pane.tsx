import { ArrowUpRight, CircleCheckBig, Info } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import type { TaskView } from "../../server/read-models/shapes.ts";
import { t } from "../language/language.ts";
import { decisionName, labelOf, taskTitle } from "../language/names.ts";
import { AsSomebody } from "../parts/choose-person.tsx";
import { FilesOf } from "../parts/file.tsx";
import { Ago, BackLink, Badge } from "../parts/marks.tsx";
import { Loaded, Refusal } from "../parts/states.tsx";
import { useCommand } from "../server/commands.ts";
import { personName } from "../server/people.ts";
import { useProcess, useTask } from "../server/reads.ts";
import { useMe } from "../server/session.ts";
import { go, Link, pathTo } from "../shell/address.tsx";
import { Transcript } from "../transcript/transcript.tsx";
import { Changes } from "./changes.tsx";
import { Decide, type Done } from "./decide.tsx";
import { Opinions } from "./opinions.tsx";
import { withLabels } from "./sections.ts";
import { Subject } from "./subject.tsx";
import { Why } from "./why.tsx";

export function TaskPane({ instance, id, next }: { instance: string; id: string; next?: string }): ReactNode {
  const query = useTask(instance, id);
  return (
    <FilesOf value={instance}>
      <BackLink to="/">{t("Inbox")}</BackLink>
      <Loaded query={query}>{(task) => <Task task={task} next={next} />}</Loaded>
    </FilesOf>
  );
}

function Task({ task, next }: { task: TaskView; next?: string }): ReactNode {
  const process = withLabels(useProcess(task.process, task.version).data, task);
  const [done, setDone] = useState<Done>();
  return (
    <article className="task">
      <div className="task-head">
        <div className="row">
          <h2>{taskTitle(task)}</h2>
          {task.round > 1 && <Badge tone="wait">{t("Round {n}", { n: task.round })}</Badge>}
        </div>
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
            <Transcript id={task.instance} isReadOnly={done !== undefined || task.state !== "open"} />
          </div>
        )}
      </div>
      <section className="card decide" aria-label={t("Your decision")}>
        {done || task.state !== "open" ? (
          <Outcome task={task} done={done} next={next} />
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

function closingText({ reply }: TaskView): string {
  if (!reply) return t("This task was withdrawn.");
  return t("{name} chose “{decision}”.", {
    name: personName(String(reply.by)),
    decision: decisionName(String(reply.decision)),
  });
}

function Outcome({ task, done, next }: { task: TaskView; done: Done | undefined; next?: string }): ReactNode {
  const { actor } = useMe();
  const retract = useCommand(task.instance);
  const box = useRef<HTMLDivElement>(null);
  // The button that had the focus is gone.
  useEffect(() => {
    if (done) box.current?.focus();
  }, [done]);
  const isOwn = task.kind === "human" && (done ? done.canRetract : actor !== null && task.reply?.by === actor);
  return (
    <div className={done ? "outcome good" : "outcome"} ref={box} tabIndex={-1}>
      {done ? <CircleCheckBig /> : <Info />}
      <b role="status">{done?.text ?? closingText(task)}</b>
      {next && (
        <Link to={next} className="button primary">
          {t("Next task")}
        </Link>
      )}
      <Link to={pathTo(["instances", task.instance])} className="button">
        {t("Watch what happens next")}
      </Link>
      {isOwn && (
        <button
          type="button"
          className="button quiet"
          aria-busy={retract.isPending}
          onClick={() => retract.mutate({ command: "retract", task: task.id }, { onSuccess: () => go("/") })}
        >
          {t("Take my decision back")}
        </button>
      )}
      <Refusal error={retract.error} />
    </div>
  );
}
