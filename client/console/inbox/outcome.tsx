/** How a task has ended, or what the person has just done with it. */
import { CircleCheckBig, Info } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import type { TaskView } from "../../server/read-models/shapes.ts";
import { momentText } from "../language/format.ts";
import { t } from "../language/language.ts";
import { Refusal } from "../parts/states.tsx";
import { useCommand } from "../server/commands.ts";
import { go, Link, pathTo } from "../shell/address.tsx";
import type { Done } from "./decide.tsx";
import { choiceText, Said } from "./opinions.tsx";
import type { Ways } from "./task-pane.tsx";

type OutcomeProps = Ways & { task: TaskView; done: Done | undefined; onRetracted(): void };

export function Outcome({ task, done, next, back, onRetracted }: OutcomeProps): ReactNode {
  const { reply, closedAt } = task;
  const box = useRef<HTMLDivElement>(null);
  // The button that had the focus is gone.
  useEffect(() => {
    if (done) box.current?.focus();
  }, [done]);
  const onward = next ?? (done && back);
  const closing = reply ? choiceText("{name} chose “{decision}”.", reply) : t("This task was withdrawn.");
  return (
    <div className={done ? "outcome good" : "outcome"} ref={box} tabIndex={-1}>
      {done ? <CircleCheckBig /> : <Info />}
      <b role="status">{done?.text ?? closing}</b>
      {!done && closedAt && <time dateTime={closedAt}>{momentText(closedAt)}</time>}
      {!done && reply && <Said task={task} answer={reply} />}
      {onward && (
        <Link to={onward} className="button primary">
          {t(next ? "Next task" : "Back to the inbox")}
        </Link>
      )}
      <Link to={pathTo(["instances", task.instance])} className="button">
        {t(done ? "Watch what happens next" : "See what happened next")}
      </Link>
      {/* A closed task stays closed, and a new one opens in its place. */}
      <Retract task={task} onRetracted={task.state === "open" ? onRetracted : () => go("/")} />
    </div>
  );
}

export function Retract({ task, onRetracted }: { task: TaskView; onRetracted?(): void }): ReactNode {
  const retract = useCommand(task.instance);
  const send = (): void => retract.mutate({ command: "retract", task: task.id }, { onSuccess: onRetracted });
  return (
    <>
      {task.may.retract && (
        <button
          type="button"
          className="button quiet"
          aria-busy={retract.isPending}
          onClick={() => retract.isPending || send()}
        >
          {t("Take my decision back")}
        </button>
      )}
      <Refusal error={retract.error} />
    </>
  );
}
