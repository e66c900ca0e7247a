/** The decisions that take a second step: a form of their own, a value for a skipped step, or a look at what follows. */
import { type ReactNode, useState } from "react";
import type { JsonObject } from "../../../workflows/contract/json.ts";
import type { TaskView } from "../../server/read-models/shapes.ts";
import type { Answer } from "../forms/answers.ts";
import type { Drafting } from "../forms/drafts.ts";
import { useForm } from "../forms/form.tsx";
import { type Phrase, t } from "../language/language.ts";
import { decisionName } from "../language/names.ts";
import { Ask } from "../parts/dialog.tsx";
import { kindOf, simplified } from "../parts/json-schema.ts";
import { Value } from "../parts/value.tsx";
import type { Sender } from "../server/commands.ts";
import { doubtOf, NEGATIVE, ownFormOf } from "./tasks.ts";

/** For each kind of doubt: the question, and for each answer its words and what follows from it. */
const DOUBTS = {
  write: {
    question: "Was it done?",
    skip: ["Yes, it was done", "Enter its result, and go on without a second call."],
    retry: ["No, it was not done", "Make the call again."],
  },
  undoing: {
    question: "Was it undone?",
    skip: ["Yes, it was undone", "Go on without another try."],
    retry: ["No, it was not undone", "Try to undo it again."],
  },
} as const satisfies Record<string, { question: Phrase } & Record<"skip" | "retry", readonly [Phrase, Phrase]>>;

export function needsConfirming(task: TaskView, decision: string): boolean {
  if (task.kind === "incident") return decision !== "retry" || doubtOf(task) !== undefined;
  return Boolean(ownFormOf(task, decision)) || (task.kind !== "human" && decision === "fail");
}

/** Neither answer is the default: only the other system knows. */
export function WasItDone({ task, onChoose }: { task: TaskView; onChoose(decision: string): void }): ReactNode {
  const doubt = DOUBTS[doubtOf(task) ?? "write"];
  return (
    <fieldset className="field">
      <legend>{t(doubt.question)}</legend>
      <small>{t("Look for this call in the other system before you answer.")}</small>
      <div className="either">
        {(["skip", "retry"] as const)
          .filter((decision) => task.may.decisions.includes(decision))
          .map((decision) => (
            <button key={decision} type="button" className="button" onClick={() => onChoose(decision)}>
              {t(doubt[decision][0])}
              <small>{t(doubt[decision][1])}</small>
            </button>
          ))}
      </div>
    </fieldset>
  );
}

function consequenceOf(task: TaskView, decision: string): Phrase | undefined {
  if (task.kind !== "human" && decision === "fail") return "This ends the instance, and cannot be undone.";
  if (task.kind !== "incident") return undefined;
  if (decision === "retry") return "If the first call did go through, this does it a second time.";
  if (doubtOf(task) === "write") return "Enter what the other system shows for this call, such as its reference.";
  if (task.skipForm) return "Later steps go on with what you enter here, as if this step had given it.";
  return "result" in task.details
    ? "The engine goes on, and does not undo this call."
    : "The engine goes on without it.";
}

/** A value of no stated type is optional in other forms, and here has a name. */
function skipSchema(form: JsonObject, asJson: boolean): JsonObject {
  return { title: t("Result"), ...(!asJson && form), "x-required": form["x-optional"] !== true };
}

interface ConfirmProps {
  task: TaskView;
  decision: string;
  drafting: Drafting;
  sender: Sender;
  send(decision: string, data: Answer): void;
  onClose(): void;
}

export function Confirm({ task, decision, drafting, sender, send, onClose }: ConfirmProps): ReactNode {
  const [asJson, setAsJson] = useState(false);
  const skipForm = decision === "skip" ? task.skipForm : undefined;
  const given = skipForm ?? ownFormOf(task, decision) ?? undefined;
  const form = useForm(skipForm ? skipSchema(skipForm, asJson) : given, {
    defaults: task.details.defaults,
    error: sender.error,
    ...drafting.form(asJson ? `${decision} as JSON` : decision),
  });
  const submit = (): void => {
    const checked = form.check({ mayBeEmpty: given?.["x-optional"] === true });
    if (checked) send(decision, checked.data);
  };
  const doubt = doubtOf(task);
  const isAnswer = doubt !== undefined && (decision === "skip" || decision === "retry");
  const name = isAnswer ? t(DOUBTS[doubt][decision][0]) : decisionName(decision);
  const consequence = consequenceOf(task, decision);
  // The fields are those that expressions read. A tool's `compensate` may need others.
  const hasFoundFields = skipForm && !task.details.forms && kindOf(simplified(skipForm)) === "group";
  return (
    <Ask
      title={name}
      action={isAnswer ? t(decision === "retry" ? "Call it again" : "Go on") : name}
      danger={NEGATIVE.test(decision) || (isAnswer && decision === "retry")}
      sending={{ isPending: sender.isPending, error: form.error }}
      onSubmit={submit}
      onClose={onClose}
    >
      {consequence && <p>{t(consequence)}</p>}
      {isAnswer && <Value value={task.details.args} />}
      {form.fields}
      {hasFoundFields && (
        <button type="button" className="link" onClick={() => setAsJson(!asJson)}>
          {t(asJson ? "Enter it field by field" : "Enter it as JSON")}
        </button>
      )}
    </Ask>
  );
}
