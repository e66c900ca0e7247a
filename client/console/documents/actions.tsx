/** Processes as buttons. The page fills in the document and the selection, and a form asks for the rest. */
import { useMutation, useQuery } from "@tanstack/react-query";
import { Sparkles } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Block, DocumentAction, DocumentContent } from "../../../workflows/contract/documents.ts";
import { type Json, type JsonObject, mapValues, toJson } from "../../../workflows/contract/json.ts";
import type { Page } from "../../../workflows/contract/records.ts";
import type { Answer } from "../forms/answers.ts";
import type { Typed } from "../forms/drafts.ts";
import { useForm } from "../forms/form.tsx";
import { t } from "../language/language.ts";
import { ChoosePerson } from "../parts/choose-person.tsx";
import { Ask, Dialog, Opens } from "../parts/dialog.tsx";
import { UnsavedNote } from "../parts/draft-note.tsx";
import { FilePicker } from "../parts/fields.tsx";
import { fieldOf, isRequired, itemOf, keysOf, kindOf, listIn, objectIn, titleOf } from "../parts/json-schema.ts";
import { newInstanceId } from "../server/commands.ts";
import { get, post, postFile } from "../server/request.ts";
import { useMe } from "../server/session.ts";
import { useUnsaved } from "../server/unsaved.ts";
import { go, pathTo } from "../shell/address.tsx";
import { nameOf, useRuns } from "./runs.tsx";

/** What an action is started on. Without it, the action is one of the whole page, such as asking for a new draft. */
interface Target {
  content: DocumentContent;
  selected: Block[];
  onStarted(): void;
}

export function useActions(on: "page" | "document"): DocumentAction[] {
  const { data } = useQuery({
    queryKey: ["document actions"],
    queryFn: () => get<Page<DocumentAction>>(["document-actions"]),
    staleTime: 60_000,
  });
  return data?.items.filter(({ fields }) => Object.values(fields).includes("id") === (on === "document")) ?? [];
}

export function takesSelection({ fields }: DocumentAction): boolean {
  return Object.values(fields).includes("selection");
}

export function ActionButton({ action, target }: { action: DocumentAction; target?: Target }): ReactNode {
  const { actor } = useMe();
  const dialog = (onClose: () => void): ReactNode =>
    actor ? (
      <Start action={action} target={target} onClose={onClose} />
    ) : (
      <Dialog title={t("Who are you acting as?")} onClose={onClose}>
        <ChoosePerson />
      </Dialog>
    );
  const isNext = takesSelection(action) && Boolean(target?.selected.length);
  return (
    <Opens className={isNext ? "button primary" : "button"} dialog={dialog}>
      <Sparkles />
      {nameOf(action)}…
    </Opens>
  );
}

function filledIn({ fields }: DocumentAction, target: Target | undefined): JsonObject {
  const { id, version, hash } = target?.content ?? {};
  const selection = target?.selected.length ? target.selected.map((block) => block.id) : undefined;
  const known = { id, version, hash, selection, none: undefined };
  return objectIn(toJson(mapValues(fields, (field) => known[field])));
}

/** The tool that gets them reads them, and says what is wrong with one. */
async function uploaded(files: File[]): Promise<Json[]> {
  const refs: Json[] = [];
  for (const file of files) refs.push(await postFile(["files"], file, { check: false }));
  return refs;
}

interface Begun {
  typed?: Typed;
  /** A start that has had no answer yet. With the same id and input, it starts nothing new. */
  sent?: { id: string; input: string };
}

function Start({ action, target, onClose }: { action: DocumentAction; target?: Target; onClose(): void }): ReactNode {
  const { process, input: schema, fields, description } = action;
  const { actor } = useMe();
  const runs = useRuns(target?.content.id);
  const unsaved = useUnsaved<Begun>("action", process, target?.content.id ?? "");
  // A form takes a list's files one by one, which will not do for a folder of articles.
  const fileLists = keysOf(schema).filter((key) => kindOf(itemOf(fieldOf(schema, key))) === "file");
  const asked = keysOf(schema).filter((key) => !(key in fields) && !fileLists.includes(key));
  const form = useForm(
    {
      type: "object",
      properties: Object.fromEntries(asked.map((key) => [key, fieldOf(schema, key)])),
      required: listIn(schema.required).filter((key) => asked.includes(String(key))),
    },
    { typed: unsaved.value?.typed, onTyped: (typed) => unsaved.set({ ...unsaved.get(), typed }) },
  );
  const [files, setFiles] = useState<Record<string, File[]>>({});
  const [isTried, setTried] = useState(false);
  const isMissing = (key: string): boolean => isRequired(schema, key) && !files[key];
  const starting = useMutation({
    async mutationFn(answer: Answer) {
      const input = { ...objectIn(answer), ...filledIn(action, target) };
      for (const [key, chosen] of Object.entries(files)) input[key] = await uploaded(chosen);
      const [earlier, text] = [unsaved.get()?.sent, JSON.stringify(input)];
      const sent = earlier?.input === text ? earlier : { id: newInstanceId(process), input: text };
      unsaved.set({ ...unsaved.get(), sent });
      const { id } = await post<{ id: string }>(["instances"], { id: sent.id, process, input, actor });
      unsaved.set(undefined);
      runs.add({ id, label: action.label });
      return id;
    },
  });
  const show = (run: string): void => {
    onClose();
    if (target) target.onStarted();
    else go(pathTo(["documents"], { run }));
  };
  const submit = (): void => {
    setTried(true);
    const checked = asked.length > 0 ? form.check() : { data: undefined };
    if (checked && !fileLists.some(isMissing)) starting.mutate(checked.data, { onSuccess: show });
  };
  return (
    <Ask title={nameOf(action)} action={t("Start")} sending={starting} onClose={onClose} onSubmit={submit}>
      {description && <p className="muted">{description}</p>}
      {target && takesSelection(action) && <Selected blocks={target.selected} />}
      <fieldset className="stack plain" disabled={starting.isPending}>
        {fileLists.map((key) => (
          <FilePicker
            key={key}
            label={titleOf(fieldOf(schema, key), key)}
            hint={String(fieldOf(schema, key).description ?? "")}
            problem={isTried && isMissing(key) && t("This is required.")}
            multiple
            files={files[key] ?? []}
            onChange={(chosen) => setFiles({ ...files, [key]: chosen })}
          />
        ))}
        {asked.length > 0 && form.fields}
        <UnsavedNote unsaved={unsaved} onDiscard={onClose} />
      </fieldset>
    </Ask>
  );
}

function Selected({ blocks }: { blocks: Block[] }): ReactNode {
  if (blocks.length === 0) return <p>{t("Nothing is selected, so any paragraph may change.")}</p>;
  return (
    <ul className="quoted" aria-label={t("Selected paragraphs")}>
      {blocks.map(({ id, markdown }) => (
        <li key={id} className="gist">
          {markdown}
        </li>
      ))}
    </ul>
  );
}
