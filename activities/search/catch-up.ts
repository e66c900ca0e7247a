/** Finds the words that `sync` has not: those of inputs in files, and of all that an earlier release has stored. */
import type { Stores } from "../../infra/stores.ts";
import { resolve } from "../../workflows/context/values.ts";
import { hasCode } from "../../workflows/contract/errors.ts";
import type { Json, JsonObject } from "../../workflows/contract/json.ts";
import type { Identity, Reply } from "../../workflows/engine/core/state.ts";
import { FileSystem } from "../files/file-system.ts";
import { valueStoreOf } from "../files/value-store.ts";
import { taskWords, writeInputWords } from "./write.ts";

const PAGE = 100;

export async function catchUp(stores: Stores, fileBytes: number, signal?: AbortSignal): Promise<void> {
  /** A file that is lost must not hold up everything behind it. */
  const whole = (owner: Identity, value: Json): Promise<Json> =>
    resolve(value, valueStoreOf(new FileSystem(stores, owner), fileBytes)).catch((error) =>
      hasCode(error, "DAMAGED", "NOT_FOUND", "TOO_LARGE") ? value : Promise.reject(error),
    );
  const { database } = stores;
  for (let isFull = true; isFull && !signal?.aborted; ) {
    const instances = await database.query<Identity & { started: { input?: Json } | null }>(
      `select uid, id, tenant, (select data from events where events.uid = instances.uid and seq = 1) as started
       from instances where uid = any(array(select uid from instance_words where not has_input limit $1))`,
      [PAGE],
    );
    for (const { started, ...owner } of instances)
      await writeInputWords(database, owner.uid, await whole(owner, started?.input ?? null), true);

    const tasks = await database.query<
      Identity & { task: string; state: string; details: JsonObject; reply: Reply | null }
    >(
      `select uid, instances.id, instances.tenant, due.id as task, state, details, reply
       from (select * from tasks where words is null limit $1) as due join instances using (uid)`,
      [PAGE],
    );
    for (const { task, state, details, reply, ...owner } of tasks) {
      const answer = reply && ((await whole(owner, reply)) as JsonObject);
      await database.query("update tasks set words = $4::tsvector where uid = $1 and id = $2 and state = $3", [
        ...[owner.uid, task, state],
        taskWords(details.title, answer ?? {}),
      ]);
    }
    isFull = instances.length === PAGE || tasks.length === PAGE;
  }
}
