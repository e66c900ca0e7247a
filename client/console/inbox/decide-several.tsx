/** One decision for several tasks. Each is a command of its own, so some may be refused while the rest go through. */
import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import type { TaskRow } from "../../../workflows/contract/records.ts";
import { useDraft } from "../forms/drafts.ts";
import { t } from "../language/language.ts";
import { decisionName, instanceName, taskTitle } from "../language/names.ts";
import { Ask } from "../parts/dialog.tsx";
import { CommentField } from "../parts/fields.tsx";
import { Refusal } from "../parts/states.tsx";
import { isPassing } from "../server/cache.ts";
import { refreshAfterCommand } from "../server/commands.ts";
import { post, randomId } from "../server/request.ts";
import { useMe } from "../server/session.ts";
import { gistOf } from "./entry.tsx";
import { NEGATIVE, taskPath } from "./tasks.ts";

/** A browser has six connections to a host, and the page needs some of them. */
const AT_ONCE = 3;

type Left = { task: TaskRow; commandId: string; error?: Error };

interface SeveralProps {
  tasks: TaskRow[];
  decision: string;
  /** It is told of each task that has been decided. */
  onDecided?(task: TaskRow): void;
  onClose(): void;
}

export function DecideSeveral({ tasks, decision, onDecided, onClose }: SeveralProps): ReactNode {
  const { actor } = useMe();
  const [left, setLeft] = useState(() => tasks.map((task): Left => ({ task, commandId: randomId() })));
  const drafting = useDraft(JSON.stringify([actor]));
  const comment = drafting.text(decision);

  /** Gives what is left of it. One whose answer was lost keeps its `commandId`, and so counts once. */
  async function decide({ task, commandId }: Left): Promise<Left[]> {
    const body = { task: task.id, decision, comment: comment.value.trim() || undefined, actor, commandId };
    try {
      await post(["instances", task.instance, "decide"], body);
      onDecided?.(task);
      return [];
    } catch (error) {
      return [{ task, commandId: isPassing(error) ? commandId : randomId(), error: error as Error }];
    }
  }
  const sending = useMutation({
    async mutationFn() {
      const refused: Left[] = [];
      for (let at = 0; at < left.length; at += AT_ONCE)
        refused.push(...(await Promise.all(left.slice(at, at + AT_ONCE).map(decide))).flat());
      refreshAfterCommand();
      setLeft(refused);
      if (refused.length > 0) return;
      comment.onChange("");
      onClose();
    },
  });
  const action = t("{decision}: {n} task|{decision}: {n} tasks", { decision: decisionName(decision), n: left.length });
  return (
    <Ask
      title={action}
      action={action}
      danger={NEGATIVE.test(decision)}
      {...{ sending, onClose }}
      onSubmit={() => sending.mutate()}
    >
      {sending.isSuccess && (
        <p role="status">
          {t("{n} of {total} went through. These did not:", { n: tasks.length - left.length, total: tasks.length })}
        </p>
      )}
      <ul className="several">
        {left.map(({ task, error }) => (
          <li key={taskPath(task)}>
            <b>{instanceName(task)}</b>
            <span className="gist">{[taskTitle(task), gistOf(task)].filter(Boolean).join(" · ")}</span>
            <Refusal error={error} />
          </li>
        ))}
      </ul>
      <CommentField label={t("Comment")} {...comment} />
    </Ask>
  );
}
