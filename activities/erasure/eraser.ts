/**
 * Erases a tree of instances: first a tombstone, after which the database refuses every write for it; then its Temporal
 * runs, objects and rows. Each part can be repeated, so an erasure that breaks off is finished by a storage worker.
 */

import { setTimeout as delay } from "node:timers/promises";
import type { Client } from "@temporalio/client";
import type { Stores } from "../../infra/stores.ts";
import { StepwellError } from "../../workflows/contract/errors.ts";
import type { Erased } from "../../workflows/contract/records.ts";
import type { Identity } from "../../workflows/engine/core/state.ts";
import { removeUploads } from "../files/attachments.ts";
import { FileSystem } from "../files/file-system.ts";
import { forgetSources } from "../knowledge/forget.ts";
import { treeOf } from "../sql/trees.ts";
import { remainsOf } from "./remains.ts";
import { areGone, deleteRuns, type Run, runOf } from "./runs.ts";

const AT_ONCE = 8;
const PAGE = 200;
/** A workflow ends a moment after its row has closed. */
const ENDING = { polls: 50, everyMs: 100 };
/** A write that was under way as the tombstone was set can still land. A second sweep, this much later, removes it. */
const SWEEP_AGAIN = "10 minutes";

type Swept = { instances: number; runs: Run[] };

export class Eraser {
  readonly #stores: Stores;
  readonly #client: Client;

  constructor(stores: Stores, client: Client) {
    this.#stores = stores;
    this.#client = client;
  }

  /** Every instance of the tenant that has had this id, with its descendants. */
  async erase({ id, tenant }: Pick<Identity, "id" | "tenant">): Promise<Erased> {
    const named = await this.#stores.database.query<{ uid: string; root: string | null }>(
      `select uid, (select id from instances above where above.uid = own.ancestors[1]) as root
       from instances own where id = $1 and tenant = $2 order by number desc`,
      [id, tenant],
    );
    const root = named.find((row) => row.root !== null)?.root;
    if (root) throw new StepwellError("INVALID_INPUT", `"${id}" was called by "${root}", and is erased with that.`);
    for (const { uid } of named) await this.#checkEnded({ uid, id });
    const trees = await this.#stores.database.query<{ uid: string }>(
      "select uid from instances where coalesce(ancestors[1], uid) = any($1)",
      [named.map(({ uid }) => uid)],
    );
    const remains = await remainsOf(
      this.#stores.database,
      trees.map(({ uid }) => uid),
    );
    const swept: Swept[] = [];
    for (const { uid } of named) {
      await this.#bury(uid);
      swept.push(await this.#sweep(uid));
    }
    const runs = swept.flatMap((tree) => tree.runs);
    const instances = swept.reduce((sum, tree) => sum + tree.instances, 0);
    return { instances, runs: runs.length, remains, ...(!(await areGone(this.#client, runs)) && { deleting: true }) };
  }

  /** Erases the trees that ended before this time, and the older uploads that nothing refers to. */
  async expire(before: Date, signal: AbortSignal): Promise<void> {
    const { database } = this.#stores;
    for (let isFull = true; isFull && !signal.aborted; ) {
      const roots = await database.query<Identity>(
        `select uid, id from instances own where closed_at < $1 and ancestors = '{}'
         and not exists (select from tombstones where erased = own.uid)
         and not exists (select from instances where coalesce(ancestors[1], uid) = own.uid and closed_at is null)
         order by closed_at limit $2`,
        [before.toISOString(), PAGE],
      );
      let buried = 0;
      for (const root of roots) {
        if (signal.aborted || (await this.#isRunning(root)) || !(await this.#bury(root.uid))) continue;
        buried++;
        await this.#sweep(root.uid);
      }
      isFull = roots.length === PAGE && buried > 0;
    }
    const unused = await database.query<{ tenant: string; folder: string }>(
      `select tenant, folder from uploads where uploaded_at < $1
       and not exists (select from attachments where tenant = uploads.tenant and folder = uploads.folder) limit $2`,
      [before.toISOString(), 10 * PAGE],
    );
    for (const { tenant, folder } of unused)
      await removeUploads(this.#stores, tenant, [folder], { before, leaving: [] });
  }

  /** Sweeps the trees whose erasure broke off, or whose second sweep is due. */
  async finish(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const [due] = await this.#stores.database.query<{ root: string }>(
        `update tombstones set due_at = now() + $1::interval where erased = (
           select erased from tombstones where due_at < now() order by due_at limit 1 for update skip locked
         ) returning root`,
        [SWEEP_AGAIN],
      );
      if (!due) return;
      await this.#sweep(due.root);
    }
  }

  async #isRunning({ id, uid }: Pick<Identity, "id" | "uid">): Promise<boolean> {
    const run = await runOf(this.#client, id);
    return run?.uid === uid && run.isRunning;
  }

  async #checkEnded(root: Pick<Identity, "id" | "uid">): Promise<void> {
    const stillOpen = (id: string): StepwellError =>
      new StepwellError("INSTANCE_OPEN", `"${id}" has not ended. Cancel it, or wait for its end.`);
    const [open] = await this.#stores.database.query<{ id: string }>(
      `select id from instances where uid in (${treeOf("$1")}) and closed_at is null order by number limit 1`,
      [root.uid],
    );
    if (open) throw stillOpen(open.id);
    for (let polls = 0; await this.#isRunning(root); polls++) {
      if (polls >= ENDING.polls) throw stillOpen(root.id);
      await delay(ENDING.everyMs);
    }
  }

  /** False if somebody else has. A child that was called and has stored nothing is known only to Temporal. */
  async #bury(root: string): Promise<boolean> {
    const { database } = this.#stores;
    const silent = await database.query<{ id: string }>(
      `select id from children where uid in (${treeOf("$1")}) and not exists (select from instances where id = children.id)`,
      [root],
    );
    const uids: (string | null)[] = [];
    for (const { id } of silent) uids.push((await runOf(this.#client, id))?.uid ?? null);
    const buried = await database.query(
      `insert into tombstones (erased, root, tenant, id, due_at)
       select uid, $1::text, (select tenant from instances where uid = $1), id, case uid when $1 then now() + $2::interval end
       from (select uid, id from instances where uid in (${treeOf("$1")}) union select * from unnest($3::text[], $4::text[])) as tree
       where uid is not null on conflict do nothing returning erased`,
      [root, SWEEP_AGAIN, uids, silent.map(({ id }) => id)],
    );
    return buried.length > 0;
  }

  async #sweep(root: string): Promise<Swept> {
    const { database } = this.#stores;
    const tree = await database.query<Identity>(
      "select erased as uid, id, tenant from tombstones where root = $1 and id is not null order by erased = root",
      [root],
    );
    const runs: Run[] = [];
    for (let at = 0; at < tree.length; at += AT_ONCE)
      runs.push(...(await Promise.all(tree.slice(at, at + AT_ONCE).map((one) => this.#removeOutside(one)))).flat());
    const uids = tree.map(({ uid }) => uid);
    await this.#removeUploads(root, uids);
    // The root's row goes last, so that until then `erase` finds the tree again.
    for (let at = 0; at < uids.length; at += PAGE) await this.#removeRows(uids.slice(at, at + PAGE));
    await database.query(
      `update tombstones set sweeps = sweeps + 1, id = case when sweeps = 0 then id end,
         tenant = case when sweeps = 0 then tenant end, due_at = case when sweeps = 0 and erased = root then now() + $2::interval end
       where root = $1`,
      [root, SWEEP_AGAIN],
    );
    return { instances: tree.length, runs };
  }

  async #removeOutside(instance: Identity): Promise<Run[]> {
    const runs = await deleteRuns(this.#client, instance);
    await new FileSystem(this.#stores, instance).removeObjects();
    return runs;
  }

  /** One that was handed in again after the tree ended is meant for something else. */
  async #removeUploads(root: string, leaving: string[]): Promise<void> {
    const [own] = await this.#stores.database.query<{ tenant: string; before: Date; folders: string[] }>(
      `select tenant, coalesce(closed_at, now()) as before, array(select distinct folder from attachments where uid = any($2)) as folders
       from instances where uid = $1`,
      [root, leaving],
    );
    if (own) await removeUploads(this.#stores, own.tenant, own.folders, { before: own.before, leaving });
  }

  #removeRows(uids: string[]): Promise<void> {
    return this.#stores.database.transaction(async (tx) => {
      await forgetSources(tx, uids);
      await tx.query(
        "delete from spending where (tenant, scope) in (select tenant, erased from tombstones where erased = any($1))",
        [uids],
      );
      const tables = await tx.query<{ name: string }>("select name from instance_tables order by name = 'instances'");
      for (const { name } of tables) await tx.query(`delete from ${name} where uid = any($1)`, [uids]);
    });
  }
}
