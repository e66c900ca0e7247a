/** What somebody who opens an instance should see first: what it waits for, what went wrong, or how it ended. */
import { CircleAlert, CircleCheckBig, Hourglass, RotateCw, TriangleAlert } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Status, Task } from "../../../workflows/contract/instance.ts";
import type { Json } from "../../../workflows/contract/json.ts";
import type { TaskRow } from "../../../workflows/contract/records.ts";
import { ownerOfTask } from "../../../workflows/contract/tree.ts";
import { DecideSeveral } from "../inbox/decide-several.tsx";
import { isSafeToRetry, taskPath } from "../inbox/tasks.ts";
import { t } from "../language/language.ts";
import { awaitedText, taskTitle } from "../language/names.ts";
import { Citations } from "../learning/citations.tsx";
import { Refusal } from "../parts/states.tsx";
import { Value } from "../parts/value.tsx";
import { useCommand } from "../server/commands.ts";
import { useInbox, useList } from "../server/reads.ts";
import { isAdmin, useMe } from "../server/session.ts";
import { Link } from "../shell/address.tsx";

const SHOWN = 5;

export function Attention({
  id,
  status,
}: {
  id: string;
  status: Status & { result?: Json; partial?: true };
}): ReactNode {
  const { tasks, error, warnings, sync, result, taskTotal = tasks.length } = status;
  const mayRetry = isAdmin(useMe()) && (taskTotal > tasks.length || tasks.some(isSafeToRetry));
  return (
    <div className="stack attention">
      {mayRetry && <RetryAll id={id} />}
      {tasks.slice(0, SHOWN).map((task) => (
        <OpenTask key={task.id} id={id} task={task} isOpenToAll={!status.partial} />
      ))}
      {taskTotal > SHOWN && <p className="muted">{t("And {n} more.", { n: taskTotal - SHOWN })}</p>}
      <Refusal error={sync && { code: "UNAVAILABLE", message: sync.error }} />
      {error && (
        <div className="notice bad">
          <CircleAlert />
          <div>
            <b>{t("It failed with {code}", { code: error.code })}</b>
            <p>{error.message}</p>
          </div>
        </div>
      )}
      {result !== undefined && result !== null && (
        <div className="notice good">
          <CircleCheckBig />
          <div>
            <b>{t("Result")}</b>
            <Value value={result} />
            <Citations instance={id} value={result} />
          </div>
        </div>
      )}
      {warnings.length > 0 && (
        <div className="notice wait">
          <TriangleAlert />
          <div>
            <b>{t("Warnings")}</b>
            <Value value={warnings.map(({ node, message }) => (node ? `${node}: ${message}` : message))} />
          </div>
        </div>
      )}
    </div>
  );
}

/** One press for all the incidents in the tree that a retry cannot make worse. */
function RetryAll({ id }: { id: string }): ReactNode {
  const { data = [] } = useList<TaskRow>(["tasks"], { instance: id, kind: "incident", limit: 1000 });
  const tasks = data.filter(isSafeToRetry);
  const [asked, setAsked] = useState<TaskRow[]>();
  return (
    <div className="row end">
      {tasks.length > 1 && (
        <button type="button" className="button" onClick={() => setAsked(tasks)}>
          <RotateCw />
          {t("Retry all {n}…", { n: tasks.length })}
        </button>
      )}
      {asked && <DecideSeveral tasks={asked} decision="retry" onClose={() => setAsked(undefined)} />}
    </div>
  );
}

function OpenTask({ id, task, isOpenToAll }: { id: string; task: Task; isOpenToAll: boolean }): ReactNode {
  const me = useMe();
  const isOwn = useInbox().data?.some((row) => row.id === task.id) || task.assignees.includes(me.actor ?? "");
  const retry = useCommand(id);
  const isIncident = task.kind === "incident";
  return (
    <div className={isIncident ? "notice bad" : "notice wait"}>
      {isIncident ? <CircleAlert /> : <Hourglass />}
      <div>
        <b>{taskTitle(task)}</b>
        <p>{isIncident && task.details.message ? String(task.details.message) : awaitedText(task)}</p>
        <Refusal error={retry.error} />
      </div>
      <span className="row tight">
        {isSafeToRetry(task) && isAdmin(me) && (
          <button
            type="button"
            className="button"
            aria-busy={retry.isPending}
            onClick={() => retry.isPending || retry.mutate({ command: "decide", task: task.id, decision: "retry" })}
          >
            <RotateCw />
            {t("Retry")}
          </button>
        )}
        {(isOpenToAll || isOwn) && (
          <Link
            to={taskPath({ instance: ownerOfTask(task.id) ?? id, id: task.id })}
            className={isOwn && !isOpenToAll ? "button primary" : "button"}
          >
            {t("Open the task")}
          </Link>
        )}
      </span>
    </div>
  );
}
