/** How a draft becomes a version, whatever others have written meanwhile and whichever answers get lost. */
import type { Block, Conflict, Merge, Version } from "../../../workflows/contract/documents.ts";
import { hasCode, isStepwellError } from "../../../workflows/contract/errors.ts";
import { isPassing } from "../server/cache.ts";
import { post, randomId } from "../server/request.ts";
import type { Unsaved } from "../server/unsaved.ts";

/** How often a save merges anew, when others keep writing between its merge and its write. */
const ATTEMPTS = 5;

/** A write that has had no answer yet. Sent again with its key, it happens once. */
export interface Sent {
  key: string;
  body: object;
  /** The text in the editor at that moment. */
  typed: string;
}

export interface Draft {
  /** The text that the edits were made on. What differs from it is the person's own, and unsaved. */
  from: string;
  markdown: string;
  comment: string;
  sent?: Sent;
}

/** A merge with conflicts, and the text that it was made from. */
export type Clash = Merge & { typed: string };

export function textOf(blocks: Block[]): string {
  return blocks.map(({ markdown }) => `${markdown}\n`).join("\n");
}

export function joined(passages: string[]): string {
  return `${passages.filter(Boolean).join("\n\n")}\n`;
}

export function isConflict(part: string | Conflict): part is Conflict {
  return typeof part !== "string";
}

export function writeOnce(segments: string[], { key, body }: Omit<Sent, "typed">): Promise<Version> {
  return post(segments, body, {}, { "idempotency-key": key });
}

/** Whether the server has said no. After any other failure, the write may have happened. */
export function isRefused(error: unknown): boolean {
  return isStepwellError(error) && !isPassing(error) && !["UNAUTHENTICATED", "INTERNAL"].includes(error.code);
}

/** Gives the conflicts if there are any, and otherwise the version. The draft is gone unless more was typed meanwhile. */
export async function save(id: string, actor: string | null, unsaved: Unsaved<Draft>): Promise<Clash | Version | null> {
  const update = (more: Partial<Draft>): void => {
    const now = unsaved.get();
    if (now) unsaved.set({ ...now, ...more });
  };
  const send = async (sent: Sent): Promise<Version> => {
    update({ sent });
    try {
      const version = await writeOnce(["documents", id, "versions"], sent);
      if (unsaved.get()?.markdown === sent.typed) unsaved.set(undefined);
      else update({ from: sent.typed, comment: "", sent: undefined });
      return version;
    } catch (error) {
      if (isRefused(error)) update({ sent: undefined });
      throw error;
    }
  };
  const unlessOvertaken = (error: unknown): undefined => {
    if (!hasCode(error, "VERSION_CONFLICT")) throw error;
  };

  const unanswered = unsaved.get()?.sent;
  const earlier = unanswered && (await send(unanswered).catch(unlessOvertaken));
  for (let attempt = 1; ; attempt++) {
    const draft = unsaved.get();
    if (!draft) return earlier ?? null;
    const { from, markdown: typed, comment } = draft;
    const merge = await post<Merge>(["documents", id, "merge"], { from, markdown: typed });
    if (merge.parts.some(isConflict)) return { ...merge, typed };
    const { version, hash } = merge.latest;
    const markdown = joined(merge.parts as string[]);
    const body = { base: { version, hash }, markdown, comment: comment.trim() || undefined, actor };
    const sending = send({ key: randomId(), body, typed });
    const written = await (attempt < ATTEMPTS ? sending.catch(unlessOvertaken) : sending);
    if (written) return written;
  }
}
