/** Answers that were begun and not sent. They stay in this browser. */
import type { Answer } from "../forms/answers.ts";
import { kept } from "../shell/kept.ts";

const MOST_DRAFTS = 50;

export type Draft = { comment?: string; data?: Answer };

export const drafts = kept<Record<string, Draft>>("drafts", {});

export function draftKey(actor: string | null, task: { instance: string; id: string }): string {
  return JSON.stringify([actor, task.instance, task.id]);
}

/** Without a draft it discards the one that is there. False if the browser would not keep it. */
export function saveDraft(key: string, draft?: Draft): boolean {
  const others = Object.entries(drafts.get()).filter(([other]) => other !== key);
  return drafts.set(Object.fromEntries([...others, ...(draft ? [[key, draft]] : [])].slice(-MOST_DRAFTS)));
}

export function discardDrafts(): void {
  drafts.set({});
}
