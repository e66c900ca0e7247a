/** The form, and the ways to answer a task. */
import { Check, Undo2, UsersRound } from "lucide-react";
import { type ReactNode, useState } from "react";
import { isObject, type JsonObject, own } from "../../../workflows/contract/json.ts";
import type { Answer } from "../forms/answers.ts";
import { useForm } from "../forms/form.tsx";
import { CommentField } from "../forms/inputs.tsx";
import { listText } from "../language/format.ts";
import { t } from "../language/language.ts";
import { decisionName, nodeName } from "../language/names.ts";
import { Ask } from "../parts/dialog.tsx";
import { asksNothing, listIn, objectIn, simplified } from "../parts/json-schema.ts";
import { Refusal } from "../parts/states.tsx";
import { type Sender, useCommand } from "../server/commands.ts";
import { useMe } from "../server/session.ts";
import { useKept } from "../shell/kept.ts";
import { type Draft, draftKey, drafts, saveDraft } from "./drafts.ts";
import { Reassign } from "./reassign.tsx";
import { SendBack } from "./send-back.tsx";
import type { TaskProps } from "./why.tsx";

export type Done = { text: string; canRetract?: boolean };
export type ActionProps = TaskProps & { onDone(done: Done): void };

const NEGATIVE = /^(reject|refuse|deny|decline|fail|cancel|拒绝|驳回)$/;

/** Discarding a draft starts the form afresh. */
export function Decide(props: ActionProps): ReactNode {
  const [discards, setDiscards] = useState(0);
  return <Answering key={discards} {...props} onDiscard={() => setDiscards(discards + 1)} />;
}

function Answering({ task, process, onDone, onDiscard }: ActionProps & { onDiscard(): void }): ReactNode {
  const { actor } = useMe();
  const key = draftKey(actor, task);
  const draft = own(useKept(drafts), key);
  const [isSaved, setSaved] = useState(true);
  const [dialog, setDialog] = useState<"sendBack" | "reassign" | { decision: string }>();
  const save = (more: Draft): void => setSaved(saveDraft(key, { ...own(drafts.get(), key), ...more }));
  const { form: shared, forms, defaults, votes } = task.details;
  const schema = isObject(shared) && !asksNothing(simplified(shared)) ? shared : undefined;
  const form = useForm(schema, { defaults, draft: draft?.data, onChange: (data) => save({ data }) });
  const sender = useCommand(task.instance);
  const comment = draft?.comment ?? "";

  const finish = (done: Done): void => {
    saveDraft(key);
    onDone(done);
  };
  const send = (decision: string, data: Answer): void => {
    if (sender.isPending) return;
    const done = {
      text: t("You chose “{decision}”.", { decision: decisionName(decision) }),
      canRetract: backOf(decision).length === 0,
    };
    const order = { command: "decide", task: task.id, decision, data, comment: comment.trim() || undefined } as const;
    sender.mutate(order, { onSuccess: () => finish(done) });
  };
  /** Where a decision sends the work back to, if that is all that it can do. */
  const backOf = (decision: string): string[] => {
    const arcs =
      process?.arcs.filter(({ from, label }) => from === task.node && label.split(": ")[0] === decision) ?? [];
    return task.kind === "human" && arcs.every(({ kind }) => kind === "back") ? arcs.map(({ to }) => to) : [];
  };
  const formOf = (decision: string): JsonObject | undefined => own(objectIn(forms), decision) as JsonObject | undefined;
  const choose = (decision: string): void => {
    const specific = formOf(decision);
    sender.reset();
    if (decision === "fail" || (specific && !asksNothing(simplified(specific)))) setDialog({ decision });
    else if (specific || backOf(decision).length > 0) send(decision, undefined);
    else {
      const checked = form.check();
      if (checked) send(decision, checked.data);
    }
  };
  const close = (): void => setDialog(undefined);
  const more = { task, process, comment, onDone: finish, onClose: close };

  if (listIn(votes).some((vote) => objectIn(vote).by === actor) && !task.assignees.includes(actor ?? ""))
    return <Voted task={task.id} sender={sender} />;
  return (
    <div className="stack">
      {form.fields}
      <CommentField label={t("Comment")} value={comment} onChange={(text) => save({ comment: text })} />
      {draft && (
        <small className="row apart">
          <span role="status">
            <Check /> {t(isSaved ? "Draft saved on this device" : "This browser cannot keep the draft")}
          </span>
          <button
            type="button"
            className="link"
            onClick={() => {
              saveDraft(key);
              onDiscard();
            }}
          >
            {t("Discard")}
          </button>
        </small>
      )}
      <div className="decisions">
        {task.decisions.map((decision, at) => (
          <button
            key={decision}
            type="button"
            className={`button ${at === 0 ? "primary" : NEGATIVE.test(decision) ? "negative" : ""}`}
            aria-busy={sender.isPending && sender.variables.decision === decision}
            onClick={() => choose(decision)}
          >
            {decisionName(decision)}
            {backOf(decision).length > 0 && (
              <small>
                {t("back to {step}", {
                  step: listText(
                    backOf(decision).map((node) => nodeName(process, node)),
                    "disjunction",
                  ),
                })}
              </small>
            )}
          </button>
        ))}
      </div>
      {!dialog && <Refusal error={sender.error} />}
      <div className="other-ways">
        {task.backTargets.length > 0 && (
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
      {dialog === "sendBack" && <SendBack {...more} />}
      {dialog === "reassign" && <Reassign {...more} />}
      {typeof dialog === "object" && (
        <Confirm {...dialog} schema={formOf(dialog.decision)} {...{ defaults, sender, send }} onClose={close} />
      )}
    </div>
  );
}

function Voted({ task, sender }: { task: string; sender: Sender }): ReactNode {
  return (
    <div className="stack">
      <p>{t("You have voted. The task stays open for the others.")}</p>
      <button type="button" className="button" onClick={() => sender.mutate({ command: "retract", task })}>
        {t("Take my decision back")}
      </button>
      <Refusal error={sender.error} />
    </div>
  );
}

interface ConfirmProps {
  decision: string;
  schema: JsonObject | undefined;
  defaults: Answer;
  sender: Sender;
  send(decision: string, data: Answer): void;
  onClose(): void;
}

/** For a decision that has a form of its own, or that ends the instance. */
function Confirm({ decision, schema, defaults, sender, send, onClose }: ConfirmProps): ReactNode {
  const form = useForm(schema, { defaults });
  const submit = (): void => {
    const checked = form.check({ mayBeEmpty: schema?.["x-optional"] === true });
    if (checked) send(decision, checked.data);
  };
  const name = decisionName(decision);
  return (
    <Ask
      title={name}
      action={name}
      danger={NEGATIVE.test(decision)}
      sending={sender}
      onSubmit={submit}
      onClose={onClose}
    >
      {form.fields ?? <p>{t("This ends the instance, and cannot be undone.")}</p>}
    </Ask>
  );
}
