/** What it takes to undo a person's change is stored with the change. Any later change of the entry puts it out of reach. */
import type { Queryable } from "../../infra/database/database.ts";
import { StepwellError } from "../../workflows/contract/errors.ts";
import type { EntryState } from "../logic/knowledge/entry.ts";

const LATEST = "entry = $1 and number = (select max(number) from knowledge_changes where entry = $1)";

/** `before` is undefined if nothing was changed. */
export async function keepForUndo(tx: Queryable, id: string, before: EntryState[] | undefined): Promise<void> {
  if (before) await tx.query(`update knowledge_changes set undo = $2 where ${LATEST}`, [id, JSON.stringify(before)]);
}

export async function isUndoable(database: Queryable, id: string): Promise<boolean> {
  return (
    (await database.query(`select 1 from knowledge_changes where ${LATEST} and undo is not null`, [id])).length > 0
  );
}

/** Notes the entry's latest change as undone, and gives the entries that it touched, as they were. */
export async function takeUndo(tx: Queryable, id: string): Promise<EntryState[]> {
  const [change] = await tx.query<{ undo: EntryState[] }>(
    `update knowledge_changes set undone = true where ${LATEST} and undo is not null returning undo`,
    [id],
  );
  if (change) return change.undo;
  throw new StepwellError(
    "INVALID_TARGET",
    `The latest change of the entry ${id} was not a person's review, correction or addition, so it cannot be undone.`,
  );
}
