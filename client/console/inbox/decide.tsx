/** The form, and the ways in which this person can answer a task. */
import { Undo2, UsersRound } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Answer } from "../forms/answers.ts";
import { type Drafting, taskDraftKey, useDraft } from "../forms/drafts.ts";
import { useForm } from "../forms/form.tsx";
import { listText } from "../language/format.ts";
import { t } from "../language/language.ts";
import { decisionName, nodeName } from "../language/names.ts";
import { DraftNote } from "../parts/draft-note.tsx";
import { CommentField } from "../parts/fields.tsx";
import { listIn, objectIn } from "../parts/json-schema.ts";
import { Refusal } from "../parts/states.tsx";
import { useCommand } from "../server/commands.ts";
import { personName } from "../server/people.ts";
import { useMe } from "../server/session.ts";
import { Confirm, needsConfirming, WasItDone } from "./confirm.tsx";
import { Retract } from "./outcome.tsx";
import { Reassign } from "./reassign.tsx";
import { SendBack } from "./send-back.tsx";
import { doubtOf, NEGATIVE, ownFormOf, sharedFormOf } from "./tasks.ts";
import type { TaskProps } from "./why.tsx";

export type Done = { text: string };
export type ActionProps = TaskProps & { onDone(done: Done): void };
export type AsideProps = ActionProps & { drafting: Drafting; onClose(): void };

export function Decide(props: ActionProps): ReactNode {
  const { task } = props;
  const drafting = useDraft(taskDraftKey(useMe().actor, task));
  const [dialog, setDialog] = useState<"sendBack" | "reassign">();
  const aside = { ...props, drafting, onClose: () => setDialog(undefined) };
  const maySendBack = task.may.sendBack && task.backTargets.length > 0;
  return (
    <div className="stack">
      {task.may.decisions.length > 0 ? <Answering {...props} drafting={drafting} /> : <NotNow {...props} />}
      {(maySendBack || task.may.reassign.length > 0) && (
        <div className="other-ways">
          {maySendBack && (
            <button type="button" className="button quiet" onClick={() => setDialog("sendBack")}>
              <Undo2 />
              {t("Send back…")}
            </button>
          )}
          <button type="button" className="button quiet" onClick={() => setDialog("reassign")}>
            <UsersRound />
            {t("Reassign…")}
          </button>
        </div>
      )}
      {dialog === "sendBack" && <SendBack {...aside} />}
      {dialog === "reassign" && <Reassign {...aside} />}
    </div>
  );
}

/** Where a decision sends the work back to, if that is all that it can do. */
function backOf({ task, process }: TaskProps, decision: string): string[] {
  const arcs = process?.arcs.filter(({ from, label }) => from === task.node && label.split(": ")[0] === decision) ?? [];
  return task.kind === "human" && arcs.every(({ kind }) => kind === "back") ? arcs.map(({ to }) => to) : [];
}

function Answering({ drafting, onDone, ...props }: ActionProps & { drafting: Drafting }): ReactNode {
  const { task, process } = props;
  const [asked, setAsked] = useState<string>();
  const sender = useCommand(task.instance);
  const error = asked ? null : sender.error;
  const form = useForm(sharedFormOf(task), { defaults: task.details.defaults, ...drafting.form(""), error });
  const comment = drafting.text("comment");
  const isInDoubt = doubtOf(task) !== undefined;

  const send = (decision: string, data: Answer): void => {
    if (sender.isPending) return;
    const onSuccess = (): void => {
      // The shared form is not sent with work that goes back, so it is kept for the next round.
      const shared = backOf(props, decision).length > 0 ? drafting.form("").typed : undefined;
      drafting.change({ texts: undefined, forms: shared && { "": shared } });
      onDone({ text: t("You chose “{decision}”.", { decision: decisionName(decision) }) });
    };
    sender.mutate(
      { command: "decide", task: task.id, decision, data, comment: comment.value.trim() || undefined },
      { onSuccess },
    );
  };
  const choose = (decision: string): void => {
    if (sender.isPending) return;
    sender.reset();
    if (needsConfirming(task, decision)) setAsked(decision);
    else if (ownFormOf(task, decision) === null || backOf(props, decision).length > 0) send(decision, undefined);
    else {
      const checked = form.check();
      if (checked) send(decision, checked.data);
    }
  };
  const close = (): void => {
    setAsked(undefined);
    if (!sender.isPending) sender.reset();
  };
  return (
    <>
      {isInDoubt && <WasItDone task={task} onChoose={choose} />}
      {form.fields}
      <CommentField label={t("Comment")} {...comment} />
      {drafting.draft && <DraftNote {...drafting} />}
      <div className="decisions">
        {task.may.decisions
          .filter((decision) => !isInDoubt || decision === "fail")
          .map((decision, at) => {
            const steps = backOf(props, decision).map((node) => nodeName(process, node));
            return (
              <button
                key={decision}
                type="button"
                className={`button ${at === 0 && !isInDoubt ? "primary" : NEGATIVE.test(decision) ? "negative" : ""}`}
                aria-busy={sender.isPending && sender.variables.decision === decision}
                onClick={() => choose(decision)}
              >
                {decisionName(decision)}
                {steps.length > 0 && <small>{t("back to {step}", { step: listText(steps, "disjunction") })}</small>}
              </button>
            );
          })}
      </div>
      <Refusal error={form.error} />
      {asked && <Confirm decision={asked} {...{ task, drafting, sender, send }} onClose={close} />}
    </>
  );
}

/** For somebody who has no decision to make just now. */
function NotNow({ task }: TaskProps): ReactNode {
  const { actor } = useMe();
  const withdraw = useCommand(task.instance);
  const adviser = task.delegations.find(({ from }) => from === actor)?.to;
  if (adviser === undefined) {
    const hasVoted = listIn(task.details.votes).some((vote) => objectIn(vote).by === actor);
    return (
      <>
        <p>
          {t(
            hasVoted
              ? "You have voted. The task stays open for the others."
              : "This task is for somebody else to decide.",
          )}
        </p>
        <Retract task={task} />
      </>
    );
  }
  return (
    <>
      <p role="status">
        {t("You have asked {name} for advice. Once it has come, you decide here.", { name: personName(adviser) })}
      </p>
      <button
        type="button"
        className="button"
        aria-busy={withdraw.isPending}
        onClick={() => withdraw.mutate({ command: "reassign", task: task.id, mode: "remove", to: adviser })}
      >
        {t("Withdraw the request")}
      </button>
      <Refusal error={withdraw.error} />
    </>
  );
}
