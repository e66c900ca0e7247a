import { type ReactNode, useId, useState } from "react";
import { type Phrase, t } from "../language/language.ts";
import { seatName } from "../language/names.ts";
import { Ask } from "../parts/dialog.tsx";
import { CommentField, Labelled, Options } from "../parts/fields.tsx";
import { listIn } from "../parts/json-schema.ts";
import { useCommand } from "../server/commands.ts";
import { useMe } from "../server/session.ts";
import type { AsideProps } from "./decide.tsx";
import { handoverText } from "./opinions.tsx";
import { seatOf } from "./why.tsx";

const MODES = {
  transfer: ["Hand it over", "They decide instead."],
  delegate: ["Ask for advice", "They answer first, and then you decide."],
  add: ["Add somebody", "They join those who decide."],
  remove: ["Remove somebody", "They no longer decide."],
} as const satisfies Record<string, readonly [Phrase, Phrase]>;
type Mode = keyof typeof MODES;

/** The refusals that are about the person who was named. */
const PROBLEMS: [RegExp, Phrase][] = [
  [/is not in the directory|must be one person/, "Nobody has this user id."],
  [/may not be given task/, "This person may not decide this task."],
  [/is already on task/, "This person is on the task already."],
  [/is not on task/, "This person is not on the task."],
];

export function Reassign({ task, drafting, onDone, onClose }: AsideProps): ReactNode {
  const me = useMe();
  const sender = useCommand(task.instance);
  // The choice is kept with the name, or a request for advice would come back from a reload as a handover.
  const { value: keptMode, onChange: setMode } = drafting.text("mode");
  const modes = task.may.reassign;
  const mode: Mode = modes.find((one) => one === keptMode) ?? modes[0] ?? "transfer";
  const { value: to, onChange: setTo } = drafting.text("to");
  const note = drafting.text("note");
  const [isMissing, setMissing] = useState(false);
  const seats = task.details.voters ? listIn(task.details.voters).map(String) : task.assignees;
  const [from, setFrom] = useState(task.assignees[0]);
  const list = useId();
  const isSeated = seatOf(task, me) !== undefined;
  const asksWhose = mode === "transfer" && !isSeated && task.assignees.length > 1;
  const refused = PROBLEMS.find(([pattern]) => pattern.test(sender.error?.message ?? ""))?.[1];
  const problem = isMissing ? "This is required." : refused;
  const suggested = mode === "remove" ? seats : me.people.map((person) => person.id).filter((one) => one !== me.actor);

  const submit = (): void => {
    setMissing(to.trim() === "");
    if (to.trim() === "") return;
    const change = { mode, to: to.trim() };
    const onSuccess = (): void => {
      drafting.change({ texts: { ...drafting.draft?.texts, mode: "", to: "", note: "" } });
      if (mode === "transfer" && isSeated) onDone({ text: handoverText(t("You"), change) });
      onClose();
    };
    sender.mutate(
      {
        command: "reassign",
        task: task.id,
        ...change,
        from: asksWhose ? from : undefined,
        comment: note.value.trim() || undefined,
      },
      { onSuccess },
    );
  };
  return (
    <Ask
      title={t("Reassign")}
      action={t("Reassign")}
      sending={{ isPending: sender.isPending, error: refused ? null : sender.error }}
      onSubmit={submit}
      onClose={onClose}
    >
      <Options
        legend={t("How?")}
        options={modes.map((key) => ({ key, title: t(MODES[key][0]), text: t(MODES[key][1]) }))}
        chosen={mode}
        onChoose={setMode}
      />
      {asksWhose && (
        <Options
          legend={t("In whose place?")}
          options={task.assignees.map((key) => ({ key, title: seatName(key) }))}
          chosen={from}
          onChoose={setFrom}
        />
      )}
      <Labelled label={t("Who?")} problem={problem && t(problem)}>
        {(control) => (
          <input
            {...control}
            list={list}
            placeholder={t("User id")}
            autoComplete="off"
            value={to}
            onChange={({ target }) => {
              setTo(target.value);
              setMissing(false);
              if (refused) sender.reset();
            }}
          />
        )}
      </Labelled>
      <datalist id={list}>
        {suggested.map((one) => (
          <option key={one} value={one} label={seatName(one)} />
        ))}
      </datalist>
      <CommentField label={t("A note for them")} {...note} />
    </Ask>
  );
}
