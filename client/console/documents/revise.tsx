/** A person's own writes to a document. */
import { useMutation } from "@tanstack/react-query";
import { History, Pencil } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { DocumentContent, Version } from "../../../workflows/contract/documents.ts";
import { t } from "../language/language.ts";
import { Ask, Opens } from "../parts/dialog.tsx";
import { UnsavedNote } from "../parts/draft-note.tsx";
import { CommentField } from "../parts/fields.tsx";
import { cache } from "../server/cache.ts";
import { randomId } from "../server/request.ts";
import { useMe } from "../server/session.ts";
import { useUnsaved } from "../server/unsaved.ts";
import { useAddress } from "../shell/address.tsx";
import { Conflicts } from "./conflicts.tsx";
import { type Clash, type Draft, save, textOf, writeOnce } from "./saving.ts";

export function refreshDocuments(): Promise<void> {
  return cache.invalidateQueries({ queryKey: ["documents"] });
}

export function Revise({ content, latest }: { content: DocumentContent; latest: Version | undefined }): ReactNode {
  const hasDraft = useUnsaved<Draft>("document", content.id).value !== undefined;
  if (content.version < content.latest) {
    return (
      <Opens key="restore" dialog={(close) => latest && <Restore content={content} latest={latest} onClose={close} />}>
        <History />
        {t("Restore…")}
      </Opens>
    );
  }
  return (
    <Opens
      className={hasDraft ? "button primary" : "button"}
      dialog={(close) => <Edit content={content} onClose={close} />}
    >
      <Pencil />
      {t(hasDraft ? "Go on editing…" : "Edit…")}
    </Opens>
  );
}

function Edit({ content, onClose }: { content: DocumentContent; onClose(): void }): ReactNode {
  const { actor } = useMe();
  const { path, refine } = useAddress();
  const unsaved = useUnsaved<Draft>("document", content.id);
  // What the editor shows while there is no draft. A newer version must not change the text under the cursor.
  const [shown, setShown] = useState(() => textOf(content.blocks));
  const draft = unsaved.value ?? { from: shown, markdown: shown, comment: "" };
  const [clash, setClash] = useState<Clash>();
  const change = (more: Partial<Draft>): void => {
    const next = { ...draft, ...more };
    const isUntouched = next.markdown === next.from && !next.comment && !next.sent && !saving.isPending;
    setShown(next.markdown);
    unsaved.set(isUntouched ? undefined : next);
  };
  const saving = useMutation({
    mutationFn() {
      setShown(unsaved.get()?.markdown ?? shown);
      return save(content.id, actor, unsaved);
    },
    onSuccess(outcome) {
      void refreshDocuments();
      if (outcome && "parts" in outcome) return setClash(outcome);
      if (location.pathname === path) refine({ version: undefined, from: undefined });
    },
  });
  // This runs only while the dialog is open, so it cannot close one that has been opened since.
  const submit = (): void => saving.mutate(undefined, { onSuccess: () => unsaved.get() ?? onClose() });
  // Conflicts are about the text as it was sent. If more has been typed since, the next save finds them anew.
  if (clash?.typed === draft.markdown) {
    const settle = (markdown: string): void => {
      unsaved.set({ ...draft, from: clash.latest.markdown, markdown });
      setClash(undefined);
      submit();
    };
    return <Conflicts clash={clash} onSettled={settle} onClose={() => setClash(undefined)} />;
  }
  const wasSaved = saving.isSuccess && saving.data !== null && "version" in saving.data;
  const isBehind = saving.isIdle && !draft.sent && draft.from !== textOf(content.blocks);
  return (
    <Ask
      title={t("Edit the text")}
      wide
      action={t("Save as a new version")}
      sending={saving}
      onClose={onClose}
      onSubmit={submit}
    >
      <textarea
        className="source"
        aria-label="Markdown"
        value={draft.markdown}
        onChange={(event) => change({ markdown: event.target.value })}
      />
      <UnsavedNote unsaved={unsaved} onDiscard={onClose} />
      {saving.isSuccess && unsaved.value && (
        <div className="notice wait" role="status">
          <div>{t(wasSaved ? "Saved. What you have typed since is not saved yet." : "Nothing is saved yet.")}</div>
        </div>
      )}
      {isBehind && (
        <div className="notice" role="status">
          <div>
            {t("There is a newer version, v{version}. Your changes will be merged with it.", {
              version: String(content.version),
            })}
          </div>
        </div>
      )}
      <fieldset className="plain" disabled={saving.isPending}>
        <CommentField label={t("Comment")} value={draft.comment} onChange={(comment) => change({ comment })} />
      </fieldset>
    </Ask>
  );
}

function Restore({
  content,
  latest,
  onClose,
}: {
  content: DocumentContent;
  latest: Version;
  onClose(): void;
}): ReactNode {
  const { id, version } = content;
  const { actor } = useMe();
  const { refine } = useAddress();
  const comment = useUnsaved<string>("restore", id, String(version));
  // The latest version that the person has seen, so that a later one is not replaced unseen.
  const [{ base, key }] = useState({ base: { version: latest.version, hash: latest.hash }, key: randomId() });
  const body = { base, to: version, comment: comment.value?.trim() || undefined, actor };
  const restoring = useMutation({
    mutationFn: () => writeOnce(["documents", id, "rollback"], { key, body }),
    onSuccess: () => comment.set(undefined),
    onSettled: () => void refreshDocuments(),
  });
  const showLatest = (): void => {
    onClose();
    refine({ version: undefined, from: undefined });
  };
  return (
    <Ask
      title={t("Restore v{version}?", { version: String(version) })}
      action={t("Save as a new version")}
      sending={restoring}
      onClose={onClose}
      onSubmit={() => restoring.mutate(undefined, { onSuccess: showLatest })}
    >
      <p>{t("Its text becomes the latest version. The versions in between are kept.")}</p>
      <fieldset className="plain" disabled={restoring.isPending}>
        <CommentField
          label={t("Comment")}
          value={comment.value ?? ""}
          onChange={(text) => comment.set(text || undefined)}
        />
      </fieldset>
    </Ask>
  );
}
