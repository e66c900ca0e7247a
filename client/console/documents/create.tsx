/** New documents: written here, or brought as files. */
import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useId, useState } from "react";
import { type DocumentRow, documentName, type Version } from "../../../workflows/contract/documents.ts";
import { t } from "../language/language.ts";
import { Ask } from "../parts/dialog.tsx";
import { UnsavedNote } from "../parts/draft-note.tsx";
import { FilePicker, Labelled } from "../parts/fields.tsx";
import { Refusal } from "../parts/states.tsx";
import { useList } from "../server/reads.ts";
import { postFile, randomId } from "../server/request.ts";
import { useMe } from "../server/session.ts";
import { useUnsaved, useUnsavedBy } from "../server/unsaved.ts";
import { go, pathTo } from "../shell/address.tsx";
import { refreshDocuments } from "./revise.tsx";
import { type Draft, isRefused, type Sent, writeOnce } from "./saving.ts";

const ACCEPTED = ".md,.markdown,.txt,.docx,.html,.htm";

/** A folder's name has no spaces, which nobody should have to know. */
function folderIn(typed: string): string | undefined {
  return typed.trim().replace(/\s+/g, "-") || undefined;
}

function isFolder(typed: string): boolean {
  return documentName.optional().safeParse(folderIn(typed)).success;
}

function FolderField({ value, onChange }: { value: string; onChange(folder: string): void }): ReactNode {
  const list = useId();
  const known = new Set(useList<DocumentRow>(["documents"]).data?.flatMap(({ folder }) => folder ?? []));
  return (
    <Labelled label={t("Folder")} optional problem={!isFolder(value) && t("Use only letters, digits, _, . and -.")}>
      {(control) => (
        <>
          <input {...control} list={list} value={value} onChange={(event) => onChange(event.target.value)} />
          <datalist id={list}>
            {[...known].map((folder) => (
              <option key={folder} value={folder} />
            ))}
          </datalist>
        </>
      )}
    </Labelled>
  );
}

interface Begun {
  title: string;
  text: string;
  folder: string;
  sent?: Sent;
}

const markdownOf = ({ title, text }: Begun): string => `# ${title.trim()}\n\n${text}`;

export function Create({ onClose }: { onClose(): void }): ReactNode {
  const { actor } = useMe();
  const unsaved = useUnsaved<Begun>("new document");
  const draftOf = useUnsavedBy<Draft>();
  const begun = unsaved.value ?? { title: "", text: "", folder: "" };
  const change = (more: Partial<Begun>): void => unsaved.set({ ...(unsaved.get() ?? begun), ...more });
  const [isTried, setTried] = useState(false);
  const creating = useMutation({
    async mutationFn() {
      const typed = markdownOf(begun);
      const sent = begun.sent ?? {
        key: randomId(),
        typed,
        body: { markdown: typed, folder: folderIn(begun.folder), actor },
      };
      change({ sent });
      const made = await writeOnce(["documents"], sent);
      // What was typed after the text had left becomes a draft of the new document.
      const markdown = markdownOf(unsaved.get() ?? begun);
      if (markdown !== sent.typed) draftOf("document", made.document).set({ from: sent.typed, markdown, comment: "" });
      unsaved.set(undefined);
      void refreshDocuments();
      return made;
    },
    onError: (error) => isRefused(error) && change({ sent: undefined }),
  });
  const submit = (): void => {
    setTried(true);
    if (begun.title.trim() && isFolder(begun.folder))
      creating.mutate(undefined, { onSuccess: (made) => show(made, onClose) });
  };
  return (
    <Ask title={t("New document")} wide action={t("Create")} sending={creating} onClose={onClose} onSubmit={submit}>
      <div className="side-by-side">
        <Labelled label={t("Title")} problem={isTried && !begun.title.trim() && t("This is required.")}>
          {(control) => <input {...control} value={begun.title} onChange={(e) => change({ title: e.target.value })} />}
        </Labelled>
        <fieldset className="plain" disabled={begun.sent !== undefined}>
          <FolderField value={begun.folder} onChange={(folder) => change({ folder })} />
        </fieldset>
      </div>
      <Labelled label={t("Text")} hint={t("Markdown. An empty line starts a new paragraph.")}>
        {(control) => (
          <textarea
            {...control}
            className="source"
            value={begun.text}
            onChange={(e) => change({ text: e.target.value })}
          />
        )}
      </Labelled>
      <UnsavedNote unsaved={unsaved} onDiscard={onClose} />
    </Ask>
  );
}

function show({ document }: Version, close: () => void): void {
  close();
  go(pathTo(["documents", document]));
}

/** Each file becomes a document of its own. Those that fail stay in the dialog, with the cause. */
export function Import({ onClose }: { onClose(): void }): ReactNode {
  const { actor } = useMe();
  const [waiting, setWaiting] = useState<{ file: File; key: string; error?: Error }[]>([]);
  const [folder, setFolder] = useState("");
  const [isTried, setTried] = useState(false);
  const importing = useMutation({
    async mutationFn() {
      const made: Version[] = [];
      const failed: typeof waiting = [];
      for (const { file, key } of waiting) {
        await postFile<Version>(
          ["documents", "import"],
          file,
          { folder: folderIn(folder), actor },
          { "idempotency-key": key },
        )
          .then((version) => made.push(version))
          .catch((error) => failed.push({ file, key, error }));
      }
      setWaiting(failed);
      setTried(false);
      void refreshDocuments();
      return { made, isWhole: failed.length === 0 };
    },
  });
  const submit = (): void => {
    setTried(true);
    if (waiting.length === 0 || !isFolder(folder)) return;
    importing.mutate(undefined, {
      onSuccess: ({ made: [first], isWhole }) => isWhole && first && show(first, onClose),
    });
  };
  const count = importing.data?.made.length ?? 0;
  return (
    <Ask title={t("Import documents")} action={t("Import")} sending={importing} onClose={onClose} onSubmit={submit}>
      <FilePicker
        label={t("Files")}
        hint={t("Markdown, text, Word or HTML. Of Word and HTML, headings, lists and tables are kept.")}
        problem={isTried && waiting.length === 0 && t("This is required.")}
        accept={ACCEPTED}
        multiple
        files={waiting.map(({ file }) => file)}
        onChange={(files) => setWaiting(files.map((file) => ({ file, key: randomId() })))}
      />
      <FolderField value={folder} onChange={setFolder} />
      {count > 0 && <p role="status">{t("{n} file was imported.|{n} files were imported.", { n: count })}</p>}
      {waiting.map(({ key, error }) => (
        <Refusal key={key} error={error} />
      ))}
    </Ask>
  );
}
