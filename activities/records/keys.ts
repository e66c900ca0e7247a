/** Which open instance has which key. The primary key of `held_keys` decides every race. */
import { setTimeout as delay } from "node:timers/promises";
import type { Client } from "@temporalio/client";
import type { Database } from "../../infra/database/database.ts";
import { StepwellError } from "../../workflows/contract/errors.ts";
import { storable, storableOrNull } from "../sql/columns.ts";
import { isAlive } from "./liveness.ts";

/** Longer than a start may take. A reservation whose workflow has not appeared by then was left by a server that died. */
const RESERVED_FOR = "30 seconds";
const POLL_MS = 100;
/** A start through Temporal returns before a worker has given the instance its key. */
export const KEY_WAIT_MS = 5000;

export interface KeyAddress {
  tenant: string;
  /** Without a version. */
  process: string;
  key: string;
}

type Holder = { id: string; uid: string | null; isReserved: boolean };

const AT = "tenant = $1 and process = $2 and key = $3";

function valuesOf({ tenant, process, key }: KeyAddress): string[] {
  return [tenant, process, key].map(storable);
}

/** It names the first instance and says nothing else about it, since the starter may have no right to see it. */
export function keyInUse(holder: string): StepwellError {
  return new StepwellError("ALREADY_EXISTS", `The instance "${holder}" has the same key, and has not ended.`);
}

export class Keys {
  readonly #database: Database;
  readonly #client: Client;

  constructor(database: Database, client: Client) {
    this.#database = database;
    this.#client = client;
  }

  /**
   * Takes the key, or gives the id of the other open instance that has it. Without `uid`, it is reserved for a workflow
   * that is about to be started.
   */
  async claim(address: KeyAddress, { id, uid }: { id: string; uid?: string }): Promise<string | undefined> {
    for (;;) {
      // Temporal runs one workflow for each id, so a row with this id is this instance's, or that of one that has ended.
      const taken = await this.#database.query(
        `insert into held_keys (tenant, process, key, id, uid) values ($1, $2, $3, $4, $5)
         on conflict (tenant, process, key) do update set uid = coalesce(excluded.uid, held_keys.uid), claimed_at = now()
         where held_keys.id = excluded.id returning id`,
        [...valuesOf(address), storable(id), uid ?? null],
      );
      if (taken.length > 0) return undefined;
      const holder = await this.#holder(address);
      if (holder) return holder.id;
    }
  }

  /** Gives up a reservation whose start has failed. */
  async release(address: KeyAddress, id: string): Promise<void> {
    const sql = `delete from held_keys where ${AT} and id = $4 and uid is null`;
    await this.#database.query(sql, [...valuesOf(address), storable(id)]);
  }

  /**
   * The id of the instance that a message for this key is meant for: the one that has accepted its `commandId`, or else
   * the open one, or else the latest that has ended. It waits up to `waitMs` for an open one.
   */
  async find(address: KeyAddress, commandId?: string, waitMs: number = KEY_WAIT_MS): Promise<string | undefined> {
    const repeated = commandId === undefined ? undefined : await this.#latest(address, commandId);
    if (repeated !== undefined) return repeated;
    for (const until = Date.now() + waitMs; ; await delay(POLL_MS)) {
      const holder = await this.#holder(address);
      if (holder && (holder.uid !== null || (await isAlive(this.#client, { id: holder.id })))) return holder.id;
      if (Date.now() >= until) return this.#latest(address);
    }
  }

  /** Termination runs no code of ours, so Temporal is asked, and the key of a holder that is gone is freed here. */
  async #holder(address: KeyAddress): Promise<Holder | undefined> {
    const [holder] = await this.#database.query<Holder>(
      `select id, uid, uid is null and claimed_at > now() - $4::interval as "isReserved" from held_keys where ${AT}`,
      [...valuesOf(address), RESERVED_FOR],
    );
    if (!holder) return undefined;
    const { id, uid, isReserved } = holder;
    if (isReserved || (await isAlive(this.#client, { id, ...(uid !== null && { uid }) }))) return holder;
    await this.#database.query(`delete from held_keys where ${AT} and id = $4 and uid is not distinct from $5`, [
      ...valuesOf(address),
      ...[id, uid],
    ]);
    return undefined;
  }

  async #latest(address: KeyAddress, commandId?: string): Promise<string | undefined> {
    const [row] = await this.#database.query<{ id: string }>(
      `select id from instances where ${AT} and ($4::text is null or exists (
         select from events where events.uid = instances.uid and command_id = $4 and type = 'command.accepted'
       )) order by number desc limit 1`,
      [...valuesOf(address), storableOrNull(commandId)],
    );
    return row?.id;
  }
}
