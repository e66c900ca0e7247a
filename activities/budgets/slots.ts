import type { Quota } from "../../infra/config/schema.ts";
import type { Database } from "../../infra/database/database.ts";
import type { Identity } from "../../workflows/engine/core/state.ts";

interface Slot {
  uid: string;
  user: string | null;
  granted: boolean;
}

/**
 * Gives the instance a slot if it is its turn, or else says how many wait before it. Turns go in order of arrival,
 * except that one whose starter is at their own limit holds up nobody else.
 */
export function claimSlot(
  database: Database,
  { uid, tenant }: Identity,
  user: string | null,
  quota: Quota,
): Promise<"granted" | number> {
  const { running = Number.POSITIVE_INFINITY, runningPerUser = Number.POSITIVE_INFINITY } = quota;
  return database.transaction(async (tx) => {
    await tx.query("select pg_advisory_xact_lock(hashtext('stepwell slots'), hashtext($1))", [tenant]);
    await tx.query(
      "delete from slots using instances where slots.tenant = $1 and instances.uid = slots.uid and closed_at is not null",
      [tenant],
    );
    await tx.query("insert into slots (uid, tenant, started_by) values ($1, $2, $3) on conflict do nothing", [
      uid,
      tenant,
      user,
    ]);
    const slots = await tx.query<Slot>(
      `select uid, started_by as "user", granted from slots
       where tenant = $1 and (granted or number <= (select number from slots where uid = $2)) order by granted desc, number`,
      [tenant, uid],
    );
    const byUser = new Map<string | null, number>();
    let [taken, waiting] = [0, 0];
    for (const slot of slots) {
      const theirs = byUser.get(slot.user) ?? 0;
      if (slot.granted || (taken < running && (slot.user === null || theirs < runningPerUser))) {
        if (slot.uid === uid)
          return tx.query("update slots set granted = true where uid = $1", [uid]).then(() => "granted" as const);
        byUser.set(slot.user, theirs + 1);
        taken++;
      } else waiting++;
    }
    return waiting - 1;
  });
}
