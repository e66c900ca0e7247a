/** What only a document's owner and the admins may do. */
import { useMutation } from "@tanstack/react-query";
import { Trash2, Users, X } from "lucide-react";
import { type ReactNode, useId, useState } from "react";
import type { DocumentRow } from "../../../workflows/contract/documents.ts";
import { t } from "../language/language.ts";
import { seatName } from "../language/names.ts";
import { Ask, Opens } from "../parts/dialog.tsx";
import { Choose, Labelled } from "../parts/fields.tsx";
import { cache } from "../server/cache.ts";
import { put, request } from "../server/request.ts";
import { useMe } from "../server/session.ts";
import { useUnsaved } from "../server/unsaved.ts";
import { go, pathTo, useAddress } from "../shell/address.tsx";
import { refreshDocuments } from "./revise.tsx";

type Props = { document: DocumentRow; onClose(): void };

export function Manage({ document }: { document: DocumentRow }): ReactNode {
  return (
    <>
      <Opens dialog={(close) => <Share document={document} onClose={close} />}>
        <Users />
        {t("Share…")}
      </Opens>
      <Opens className="button negative" dialog={(close) => <Delete document={document} onClose={close} />}>
        <Trash2 />
        {t("Delete…")}
      </Opens>
    </>
  );
}

function Share({ document: { id, owner, editors: stored }, onClose }: Props): ReactNode {
  const { people, actor } = useMe();
  const [editors, setEditors] = useState(stored);
  const [typed, setTyped] = useState("");
  const heading = useId();
  const roles = people.flatMap((person) => person.roles.map((role) => `role:${role}`));
  const offered = [...new Set([...people.map((person) => person.id), ...roles, "anyone"])].filter(
    (seat) => seat !== owner && !editors.includes(seat),
  );
  const sharing = useMutation({
    async mutationFn() {
      const all = new Set([...editors, ...typed.split(/[,，\s]+/).filter(Boolean)]);
      await put(["documents", id, "editors"], { editors: [...all], actor: actor ?? undefined });
      await refreshDocuments();
    },
    onSuccess: onClose,
  });
  return (
    <Ask
      title={t("Share this document")}
      action={t("Save")}
      sending={sharing}
      onClose={onClose}
      onSubmit={sharing.mutate}
    >
      <p id={heading}>
        {t(editors.length > 0 ? "These may read, edit and release it:" : "Only its owner and the admins may edit it.")}
      </p>
      {editors.length > 0 && (
        <ul className="editors" aria-labelledby={heading}>
          {editors.map((seat) => (
            <li key={seat} className="row apart">
              {seatName(seat)}
              <button
                type="button"
                className="button quiet icon"
                aria-label={t("Remove {name}", { name: seatName(seat) })}
                onClick={() => setEditors(editors.filter((other) => other !== seat))}
              >
                <X />
              </button>
            </li>
          ))}
        </ul>
      )}
      <Choose
        label={t("Add a person or a role")}
        options={[["", t("Choose…")], ...offered.map((seat) => [seat, seatName(seat)])]}
        value=""
        onChange={(seat) => setEditors([...editors, seat])}
      />
      <Labelled label={t("Somebody who is not listed")} hint={t("The user id with which they sign in.")}>
        {(control) => <input {...control} value={typed} onChange={(event) => setTyped(event.target.value)} />}
      </Labelled>
    </Ask>
  );
}

function Delete({ document: { id, title, latest }, onClose }: Props): ReactNode {
  const { folder, search } = useAddress().query;
  const draft = useUnsaved("document", id);
  const deleting = useMutation({
    mutationFn: () => request(["documents", id], {}, { method: "DELETE" }),
    onSuccess() {
      draft.set(undefined);
      go(pathTo(["documents"], { folder, search }), { replace: true });
      cache.removeQueries({ queryKey: ["documents", id] });
      void refreshDocuments();
    },
  });
  return (
    <Ask
      title={t("Delete “{title}”?", { title: title || id })}
      action={t("Delete for good")}
      danger
      sending={deleting}
      onClose={onClose}
      onSubmit={deleting.mutate}
    >
      <p>
        {t("Its {n} version goes with it. This cannot be undone.|All {n} versions go with it. This cannot be undone.", {
          n: latest,
        })}
      </p>
    </Ask>
  );
}
