import { type ReactNode, useId, useState } from "react";
import { CommentField, Options } from "../forms/inputs.tsx";
import { type Phrase, t } from "../language/language.ts";
import { seatName } from "../language/names.ts";
import { Ask } from "../parts/dialog.tsx";
import { listIn } from "../parts/json-schema.ts";
import { useCommand } from "../server/commands.ts";
import { useMe } from "../server/session.ts";
import { handoverText } from "./opinions.tsx";
import type { AsideProps } from "./send-back.tsx";
import { seatOf } from "./why.tsx";

const MODES = {
  transfer: ["Hand it over", "They decide instead."],
  delegate: ["Ask for advice", "They answer first, and then you decide."],
  add: ["Add somebody", "They join those who decide."],
  remove: ["Remove somebody", "They no longer decide."],
} as const satisfies Record<string, readonly [Phrase, Phrase]>;
type Mode = keyof typeof MODES;

export function Reassign({ task, onDone, onClose }: AsideProps): ReactNode {
  const me = useMe();
  const sender = useCommand(task.instance);
  const [mode, setMode] = useState<Mode>("transfer");
  const [to, setTo] = useState("");
  const [comment, setComment] = useState("");
  const [isMissing, setMissing] = useState(false);
  const seats = task.details.voters ? listIn(task.details.voters).map(String) : task.assignees;
  const [from, setFrom] = useState(task.assignees[0]);
  const id = useId();
  const isSeated = seatOf(task, me) !== undefined;
  const asksWhose = mode === "transfer" && !isSeated && task.assignees.length > 1;
  const modes = (Object.keys(MODES) as Mode[]).filter(
    (one) => (one !== "delegate" || isSeated) && (one !== "remove" || seats.length > 1),
  );
  const suggested = mode === "remove" ? seats : me.people.map((person) => person.id).filter((one) => one !== me.actor);

  const submit = (): void => {
    setMissing(to.trim() === "");
    if (to.trim() === "") return;
    const change = { mode, to: to.trim() };
    const keepsIt = mode === "add" || mode === "remove";
    sender.mutate(
      {
        command: "reassign",
        task: task.id,
        ...change,
        from: asksWhose ? from : undefined,
        comment: comment.trim() || undefined,
      },
      { onSuccess: () => (keepsIt ? onClose() : onDone({ text: handoverText(t("You"), change) })) },
    );
  };
  return (
    <Ask title={t("Reassign")} action={t("Reassign")} sending={sender} onSubmit={submit} onClose={onClose}>
      <Options
        legend={t("How?")}
        options={modes.map((key) => ({ key, title: t(MODES[key][0]), text: t(MODES[key][1]) }))}
        chosen={mode}
        onChoose={setMode}
      />
      {asksWhose && (
        <Options
          legend={t("In whose place?")}
          options={task.assignees.map((key) => ({ key, title: key }))}
          chosen={from}
          onChoose={setFrom}
        />
      )}
      <div className="field">
        <label htmlFor={id}>{t("Who?")}</label>
        <input
          id={id}
          list={`${id}people`}
          placeholder={t("User id")}
          aria-invalid={isMissing}
          autoComplete="off"
          value={to}
          onChange={(event) => setTo(event.target.value)}
        />
        <datalist id={`${id}people`}>
          {suggested.map((one) => (
            <option key={one} value={one} label={seatName(one)} />
          ))}
        </datalist>
        {isMissing && (
          <small className="problem" role="alert">
            {t("This is required.")}
          </small>
        )}
      </div>
      <CommentField label={t("A note for them")} value={comment} onChange={setComment} />
    </Ask>
  );
}
