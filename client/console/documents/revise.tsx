/** A person's own writes. Each names the version that they saw, so that it cannot overwrite a later one. */
import { type UseMutationResult, useMutation } from "@tanstack/react-query";
import { History, Pencil } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { DocumentContent, Version, VersionRef } from "../../../workflows/contract/documents.ts";
import { CommentField } from "../forms/inputs.tsx";
import { t } from "../language/language.ts";
import { Ask } from "../parts/dialog.tsx";
import { cache } from "../server/cache.ts";
import { post } from "../server/request.ts";
import { useMe } from "../server/session.ts";
import { useAddress } from "../shell/address.tsx";
import { kept, useKept } from "../shell/kept.ts";

interface Draft {
  base: VersionRef;
  markdown: string;
}

/** By person and document. A draft outlasts its dialog and a conflict, until it is saved or discarded. */
const drafts = kept<Record<string, Draft | undefined>>("documentDrafts", {}, "sessionStorage");

function refOf({ version, hash }: VersionRef): VersionRef {
  return { version, hash };
}

function useWrite(id: string, route: string, onWritten: () => void): UseMutationResult<Version, Error, object> {
  const { actor } = useMe();
  const { refine } = useAddress();
  return useMutation({
    mutationFn: (body) => post<Version>(["documents", id, route], { ...body, actor }),
    onSuccess() {
      onWritten();
      refine({ version: undefined, from: undefined });
    },
    onSettled: () => cache.invalidateQueries({ queryKey: ["documents"] }),
  });
}

export function Revise({ content, latest }: { content: DocumentContent; latest: Version | undefined }): ReactNode {
  const [open, setOpen] = useState<{ base: VersionRef; seen: DocumentContent }>();
  const isLatest = content.version === content.latest;
  const Dialog = open?.seen.version === open?.base.version ? Edit : Restore;
  const base = isLatest ? content : latest;
  return (
    <>
      <button type="button" className="button" onClick={() => base && setOpen({ base: refOf(base), seen: content })}>
        {isLatest ? <Pencil /> : <History />}
        {t(isLatest ? "Edit…" : "Restore…")}
      </button>
      {open && <Dialog {...open} latest={latest} onClose={() => setOpen(undefined)} />}
    </>
  );
}

interface ReviseProps {
  base: VersionRef;
  seen: DocumentContent;
  latest: Version | undefined;
  onClose(): void;
}

function Edit({ base, seen: { id, blocks }, latest, onClose }: ReviseProps): ReactNode {
  const key = JSON.stringify([useMe().actor, id]);
  const unsaved = useKept(drafts)[key];
  const [draft, setDraft] = useState(
    unsaved ?? { base, markdown: blocks.map((one) => `${one.markdown}\n`).join("\n") },
  );
  const [comment, setComment] = useState("");
  const change = (next: Draft): void => {
    setDraft(next);
    drafts.set({ ...drafts.get(), [key]: next });
  };
  const drop = (): void => {
    drafts.set({ ...drafts.get(), [key]: undefined });
    onClose();
  };
  const write = useWrite(id, "versions", drop);
  const newer = latest && latest.version > draft.base.version && !write.isPending ? latest : undefined;
  return (
    <Ask
      title={t("Edit the text")}
      wide
      action={t("Save as a new version")}
      sending={write}
      onClose={onClose}
      onSubmit={() => write.mutate({ ...draft, comment: comment.trim() || undefined })}
    >
      <textarea
        className="source"
        aria-label="Markdown"
        value={draft.markdown}
        onChange={(event) => change({ ...draft, markdown: event.target.value })}
      />
      {unsaved && (
        <small className="row apart">
          {t("Your draft is kept in this tab")}
          <button type="button" className="link" onClick={drop}>
            {t("Discard")}
          </button>
        </small>
      )}
      {newer && (
        <div className="notice wait">
          <div>{t("Somebody has written v{version} since you began.", { version: String(newer.version) })}</div>
          <button type="button" className="link" onClick={() => change({ ...draft, base: refOf(newer) })}>
            {t("Let my text replace it")}
          </button>
        </div>
      )}
      <CommentField label={t("Comment")} value={comment} onChange={setComment} />
    </Ask>
  );
}

function Restore({ base, seen: { id, version }, onClose }: ReviseProps): ReactNode {
  const write = useWrite(id, "rollback", onClose);
  const [comment, setComment] = useState("");
  return (
    <Ask
      title={t("Restore v{version}?", { version: String(version) })}
      action={t("Save as a new version")}
      sending={write}
      onClose={onClose}
      onSubmit={() => write.mutate({ base, to: version, comment: comment.trim() || undefined })}
    >
      <p>{t("Its text becomes the latest version. The versions in between are kept.")}</p>
      <CommentField label={t("Comment")} value={comment} onChange={setComment} />
    </Ask>
  );
}
