/** Adding an entry, and correcting one. */
import { type ReactNode, useState } from "react";
import { readJson } from "../../../workflows/contract/exact-numbers.ts";
import { isEqual, type Json } from "../../../workflows/contract/json.ts";
import { KEY_CHARS, type Visibility } from "../../../workflows/contract/knowledge.ts";
import type { KnowledgeEntry, Review, Statement } from "../../../workflows/contract/knowledge-entries.ts";
import { t } from "../language/language.ts";
import { labelOf } from "../language/names.ts";
import { Ask } from "../parts/dialog.tsx";
import { UnsavedNote } from "../parts/draft-note.tsx";
import { Choose, CommentField, Labelled, Tick } from "../parts/fields.tsx";
import { summaryOf } from "../parts/plain-text.ts";
import { useList, useProcesses } from "../server/reads.ts";
import { type Unsaved, useUnsaved } from "../server/unsaved.ts";
import { useChange } from "./changing.ts";

interface Typed {
  key: string;
  text: string;
  /** Otherwise the value is the text itself, so that 3.10 or 007 stays as it was typed. */
  isJson: boolean;
  process: string;
  visibility: Visibility;
  comment: string;
}

const BLANK: Typed = { key: "", text: "", isJson: false, process: "", visibility: "private", comment: "" };

function valueIn({ text, isJson }: Typed): { value: Json } | { problem: string } {
  if (text.trim() === "") return { problem: t("This is required.") };
  try {
    const value = isJson ? readJson(text) : text.trim();
    return value === null ? { problem: t("This is required.") } : { value };
  } catch {
    return { problem: t("This is not JSON. Mend it, or untick the box below.") };
  }
}

interface Typing {
  typed: Typed;
  draft: Unsaved<Typed>;
  change(more: Partial<Typed>): void;
  /** Whether they have tried to send it, after which problems show. */
  isTried: boolean;
  /** The value, if it is one. */
  check(): Json | undefined;
}

function useTyping(name: string, initial: Typed): Typing {
  const draft = useUnsaved<Typed>("entry", name);
  const [isTried, setTried] = useState(false);
  const typed = draft.value ?? initial;
  const check = (): Json | undefined => {
    setTried(true);
    const read = valueIn(typed);
    return "value" in read ? read.value : undefined;
  };
  return { typed, draft, isTried, check, change: (more) => draft.set({ ...typed, ...more }) };
}

function ValueField({ typed, change, isTried }: Typing): ReactNode {
  const read = valueIn(typed);
  return (
    <>
      <Labelled label={t("What is known")} problem={isTried && "problem" in read && read.problem}>
        {(control) => (
          <textarea {...control} dir="auto" value={typed.text} onChange={(e) => change({ text: e.target.value })} />
        )}
      </Labelled>
      <Tick
        label={t("It is a number, a list or an object, written as JSON")}
        checked={typed.isJson}
        onChange={(isJson) => change({ isJson })}
      />
    </>
  );
}

export function ProcessField(props: { value: string | undefined; onChange(process: string): void }): ReactNode {
  const processes = useProcesses().data?.map(({ name }) => [name, labelOf(name)]) ?? [];
  return <Choose label={t("Applies to")} options={[["", t("All processes")], ...processes]} {...props} />;
}

export function VisibilityField(props: { value: Visibility; onChange(visibility: Visibility): void }): ReactNode {
  return (
    <Choose
      label={t("Visibility")}
      hint={t(props.value === "public" ? "Everybody may read it." : "No released document may quote it.")}
      options={[
        ["private", t("Private")],
        ["public", t("Public")],
      ]}
      value={props.value}
      onChange={(chosen) => props.onChange(chosen as Visibility)}
    />
  );
}

/** Says so beforehand, if an entry that is being added will take the place of another. */
function Displaced({ typed: { key, process } }: { typed: Typed }): ReactNode {
  const found = useList<KnowledgeEntry>(["knowledge"], { key: key.trim() }).data?.find(
    (entry) => entry.key === key.trim() && (entry.process ?? "") === process && entry.node === null,
  );
  return (
    found && (
      <div className="notice wait" role="status">
        <div>
          {t("This key has a value already, which will be retired: {value}", { value: summaryOf(found.value) })}
        </div>
      </div>
    )
  );
}

export function Add({ onClose }: { onClose(): void }): ReactNode {
  const typing = useTyping("", BLANK);
  const { typed, draft, change, isTried } = typing;
  const adding = useChange<Statement>([], () => {
    draft.set(undefined);
    onClose();
  });
  const key = typed.key.trim();
  const submit = (): void => {
    const value = typing.check();
    if (key && value !== undefined)
      adding.mutate({ key, value, process: typed.process || undefined, visibility: typed.visibility });
  };
  return (
    <Ask title={t("Add an entry")} action={t("Add")} sending={adding} onClose={onClose} onSubmit={submit}>
      <fieldset className="stack plain" disabled={adding.isPending}>
        <Labelled
          label={t("What it is about")}
          hint={t("A question, a term, or the key that a process asks for.")}
          problem={isTried && !key && t("This is required.")}
        >
          {(control) => (
            <input
              {...control}
              maxLength={KEY_CHARS}
              value={typed.key}
              onChange={(e) => change({ key: e.target.value })}
            />
          )}
        </Labelled>
        <ValueField {...typing} />
        <ProcessField value={typed.process} onChange={(process) => change({ process })} />
        <VisibilityField value={typed.visibility} onChange={(visibility) => change({ visibility })} />
        {key && !adding.isPending && <Displaced typed={typed} />}
        <UnsavedNote unsaved={draft} onDiscard={onClose} />
      </fieldset>
    </Ask>
  );
}

export function Correct({ entry, onClose }: { entry: KnowledgeEntry; onClose(): void }): ReactNode {
  const { id, key, value: old, visibility, updatedAt: seen } = entry;
  const isJson = typeof old !== "string";
  // By its key, so that what was typed is still there if somebody replaces this entry meanwhile.
  const typing = useTyping(JSON.stringify([key, entry.process, entry.node]), {
    ...BLANK,
    text: isJson ? JSON.stringify(old, null, 2) : old,
    isJson,
    visibility,
  });
  const { typed, draft, change } = typing;
  const close = (): void => {
    draft.set(undefined);
    onClose();
  };
  const correcting = useChange<Review>([id, "review"], close);
  const submit = (): void => {
    const value = typing.check();
    const comment = typed.comment.trim() || undefined;
    if (value === undefined) return;
    if (isEqual(value, old) && typed.visibility === visibility && !comment) close();
    else correcting.mutate({ decision: "replace", value, visibility: typed.visibility, comment, seen });
  };
  return (
    <Ask
      title={t("Correct “{key}”", { key })}
      action={t("Save")}
      sending={correcting}
      onClose={onClose}
      onSubmit={submit}
    >
      <fieldset className="stack plain" disabled={correcting.isPending}>
        <ValueField {...typing} />
        <VisibilityField value={typed.visibility} onChange={(chosen) => change({ visibility: chosen })} />
        <CommentField label={t("Comment")} value={typed.comment} onChange={(comment) => change({ comment })} />
        <UnsavedNote unsaved={draft} onDiscard={onClose} />
      </fieldset>
    </Ask>
  );
}
