/** What has been typed and not sent. It stays in this browser, so that no reload, Escape or detour loses it. */
import { useState } from "react";
import { isEqual, isObject, own, toJson } from "../../../workflows/contract/json.ts";
import type { TaskRow } from "../../../workflows/contract/records.ts";
import { kept, useKept } from "../shell/kept.ts";
import type { Answer } from "./answers.ts";

const MOST_DRAFTS = 100;

/** A form's value, and what the form had been filled in with before anything was typed. */
export type Typed = { answer?: Answer; over?: Answer };

export interface Draft {
  /** By the name of each form. */
  forms?: Record<string, Typed> | undefined;
  /** By the name of each text field that is in no form, such as a comment. */
  texts?: Record<string, string> | undefined;
  /** The id under which a start has been sent, until it is known to have arrived. */
  sentAs?: string | undefined;
}

export const drafts = kept<Record<string, Draft>>("typed", {});

/** A person's step has one draft for all its rounds, so that what was typed is still there when the work comes back. */
export function taskDraftKey(actor: string | null, task: Pick<TaskRow, "instance" | "id" | "kind" | "node">): string {
  return JSON.stringify([actor, task.instance, task.kind === "human" ? task.node : task.id]);
}

/** What was typed, over what the form is filled in with now. A field that was not touched, or whose default has changed, is new. */
export function resumed({ answer, over }: Typed, initial: Answer): Answer {
  if (isEqual(over, initial)) return answer;
  if (!isObject(answer) || !isObject(over) || !isObject(initial)) return initial;
  const keys = Object.keys({ ...over, ...answer, ...initial });
  const fieldAt = (key: string): Answer =>
    resumed({ answer: own(answer, key), over: own(over, key) }, own(initial, key));
  return toJson(Object.fromEntries(keys.map((key) => [key, fieldAt(key)])));
}

export interface Drafting {
  draft: Draft | undefined;
  /** False if the browser refused to store it. */
  isSaved: boolean;
  change(more: Draft): void;
  discard(): void;
  /** The props of a text field. */
  text(name: string): { value: string; onChange(text: string): void };
  /** The options of `useForm`. */
  form(name: string): { typed: Typed | undefined; onTyped(typed: Typed): void };
}

export function useDraft(key: string): Drafting {
  const draft = own(useKept(drafts), key);
  const [isSaved, setSaved] = useState(true);
  const change = (more: Draft): void => {
    const { [key]: before, ...others } = drafts.get();
    const next = { ...before, ...more };
    const isEmpty =
      !next.sentAs && Object.keys(next.forms ?? {}).length === 0 && !Object.values(next.texts ?? {}).some(Boolean);
    const all = [...Object.entries(others), ...(isEmpty ? [] : [[key, next] as const])];
    setSaved(drafts.set(Object.fromEntries(all.slice(-MOST_DRAFTS))));
  };
  const latest = (): Draft | undefined => own(drafts.get(), key);
  return {
    draft,
    isSaved,
    change,
    discard: () => change({ forms: undefined, texts: undefined, sentAs: undefined }),
    text: (name) => ({
      value: own(draft?.texts, name) ?? "",
      onChange: (text) => change({ texts: { ...latest()?.texts, [name]: text } }),
    }),
    form: (name) => ({
      typed: own(draft?.forms, name),
      onTyped: (typed) => change({ forms: { ...latest()?.forms, [name]: typed } }),
    }),
  };
}

export function discardDrafts(): void {
  drafts.set({});
}
