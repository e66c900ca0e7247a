/** Who cancelled an instance. Temporal's cancellation names nobody, so the name goes by way of the database. */
import type { Queryable } from "../../infra/database/database.ts";
import { storable } from "../sql/columns.ts";

/** Call it before the cancellation is sent. It gives a function that takes the note back, should that fail. */
export async function noteCanceller(database: Queryable, uid: string, actor: string): Promise<() => Promise<void>> {
  const noted = await database.query(
    "update instances set cancelled_by = $2 where uid = $1 and cancelled_by is null and closed_at is null returning uid",
    [uid, storable(actor)],
  );
  return async () => {
    if (noted.length > 0) await database.query("update instances set cancelled_by = null where uid = $1", [uid]);
  };
}

/** Makes them the actor of the `instance.cancelled` that has just been stored, at `fromSeq` or later. */
export async function nameCanceller(tx: Queryable, uid: string, fromSeq: number): Promise<void> {
  await tx.query(
    `update events set actor = cancelled_by from instances
     where instances.uid = $1 and events.uid = $1 and seq >= $2 and type = 'instance.cancelled' and cancelled_by is not null`,
    [uid, fromSeq],
  );
}
