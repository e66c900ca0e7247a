import type { DocumentRow } from "../../../workflows/contract/documents.ts";
import { type Me, mayChangeAll, seatsOf } from "../server/session.ts";

/** Sharing and deleting. */
export function mayManage(me: Me, { owner }: DocumentRow): boolean {
  return mayChangeAll(me) || (owner !== null && owner === me.actor);
}

/** Writing and releasing. An auditor sees every document, and may edit only those that name them. */
export function mayEdit(me: Me, document: DocumentRow): boolean {
  return mayManage(me, document) || document.editors.some((editor) => seatsOf(me).includes(editor));
}
