/** Remembers what became of each delivery. All servers share it, so a repeat may reach any of them. */
import { sha256Of } from "../../activities/files/file-system.ts";
import type { Database } from "../../infra/database/database.ts";

/** `id` is that of the instance which it goes to. It is null before that is known, and once that has been erased. */
export type Known = { id: string | null } & (
  | { state: "pending"; token: string | null }
  | { state: "done" | "duplicate" }
);

export class StoredReceipt {
  readonly #database: Database;
  readonly #digest: string;

  constructor(database: Database, tenant: string, trigger: string, deliveryId: string) {
    this.#database = database;
    this.#digest = sha256Of(JSON.stringify([tenant, trigger, deliveryId]));
  }

  async read(): Promise<Known | undefined> {
    const [known] = await this.#database.query<Known>(
      "select state, token, id from receipts left join instances on uid = reached where digest = $1",
      [this.#digest],
    );
    return known;
  }

  /**
   * Proposes a token, and for a message its instance, and gives those that hold: the first copy's. The token is random,
   * or somebody who could guess a delivery's id could use it up beforehand.
   */
  async begin(token: string, uid?: string): Promise<Known & { token: string }> {
    const [known] = await this.#database.query<Known & { token: string }>(
      `insert into receipts as own (digest, token, reached) values ($1, $2, $3) on conflict (digest) do update set
         token = case own.state when 'pending' then coalesce(own.token, $2) end,
         reached = case own.state when 'pending' then coalesce(own.reached, $3) else own.reached end
       returning state, token, (select id from instances where uid = own.reached) as id`,
      [this.#digest, token, uid ?? null],
    );
    return known as Known & { token: string };
  }

  /** After a refusal, which did nothing. A retry is then judged afresh, for instance once the actor has been given a role. */
  async giveUp(token: string): Promise<void> {
    const sql = "update receipts set token = null where digest = $1 and token = $2";
    await this.#database.query(sql, [this.#digest, token]);
  }

  /** True for the one copy that is the first to say so. */
  async settle(state: "done" | "duplicate", uid?: string): Promise<boolean> {
    const changed = await this.#database.query(
      `update receipts set state = $2, token = null, reached = (select uid from instances where uid = $3)
       where digest = $1 and state = 'pending' returning digest`,
      [this.#digest, state, uid ?? null],
    );
    return changed.length > 0;
  }
}
