/** The queue of one webhook, or of one channel of notifications, in the `deliveries` table. */
import type { Database, SqlValue } from "../../infra/database/database.ts";
import { type Subscriber, webhookId } from "./subscriptions.ts";

/** The waits between attempts. They come to a little over a day. */
const WAIT_SECONDS = [1, 5, 30, 120, 600, 1800, 3600, 7200, 14_400, 28_800, 36_000];
const ROW = "where uid = $1 and seq = $2 and webhook = $3";

export interface Delivery {
  uid: string;
  seq: number;
  /** This one included. */
  attempts: number;
  /** The instance's id. */
  instance: string;
}

export class Deliveries {
  readonly id: string;
  readonly #database: Database;
  readonly #types: readonly string[];
  readonly #leaseSeconds: number;

  /** A delivery whose worker has died is taken up again after `leaseSeconds`. */
  constructor(database: Database, subscriber: Subscriber, leaseSeconds: number) {
    this.id = webhookId(subscriber);
    this.#database = database;
    this.#types = subscriber.events;
    this.#leaseSeconds = leaseSeconds;
  }

  /**
   * Those that have been due the longest, each with further `columns` of its event and its instance, or `told`.
   * Events of a type that only another configuration lists are left to its workers.
   */
  take<Row extends Delivery>(most: number, columns: string): Promise<Row[]> {
    return this.#database.query<Row>(
      `with chosen as materialized (
         select uid, seq from deliveries where webhook = $1 and type = any($4) and due_at <= now()
         order by due_at, seq limit $3 for update skip locked
       ), taken as (
         update deliveries set attempts = attempts + 1, due_at = now() + make_interval(secs => $2)
         where webhook = $1 and (uid, seq) in (select uid, seq from chosen) returning uid, seq, attempts, told
       ) select uid, seq, attempts, id as instance, ${columns}
       from taken join events using (uid, seq) join instances using (uid)`,
      [this.id, this.#leaseSeconds, most, this.#types],
    );
  }

  /** Adds to the readers who are done with, and renews the lease. False if the instance has been erased. */
  async noteTold(delivery: Delivery, readers: string[]): Promise<boolean> {
    const sql = `update deliveries set told = told || $4::text[], due_at = now() + make_interval(secs => $5) ${ROW} returning seq`;
    return (await this.#query(sql, delivery, readers, this.#leaseSeconds)).length > 0;
  }

  async remove(delivery: Delivery): Promise<void> {
    await this.#query(`delete from deliveries ${ROW}`, delivery);
  }

  /**
   * After a failure: gives the seconds until the next attempt, or removes a delivery that has had its last one.
   * `pauseSeconds` is for a rate limit or a worker that stops, which say nothing about the message and use up no attempt.
   */
  async retry(delivery: Delivery, pauseSeconds?: number): Promise<number | undefined> {
    const wait = pauseSeconds ?? WAIT_SECONDS[delivery.attempts - 1];
    const sql = `update deliveries set due_at = now() + make_interval(secs => $4), attempts = attempts - $5 ${ROW}`;
    if (wait === undefined) await this.remove(delivery);
    else await this.#query(sql, delivery, wait, pauseSeconds === undefined ? 0 : 1);
    return wait;
  }

  #query(sql: string, { uid, seq }: Delivery, ...values: SqlValue[]): Promise<unknown[]> {
    return this.#database.query(sql, [uid, seq, this.id, ...values]);
  }
}
