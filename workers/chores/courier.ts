/** Sends webhooks from the `deliveries` table, at least once each, signed as Standard Webhooks specifies. */

import { sha256Of } from "../../activities/files/file-system.ts";
import { patientFetch } from "../../activities/patient-fetch.ts";
import { signedHeaders } from "../../client/sdk/delivery-signature.ts";
import type { WebhookSettings } from "../../infra/config/operations.ts";
import type { Database } from "../../infra/database/database.ts";
import type { Logger } from "../../infra/log.ts";
import { messageOf } from "../../workflows/contract/errors.ts";
import { withoutNulls } from "../../workflows/contract/json.ts";
import { inTime } from "./in-time.ts";
import { webhookId } from "./subscriptions.ts";

const AT_ONCE = 16;
const TIMEOUT_MS = 15_000;
/** A delivery whose worker has died is taken up again after this. */
const LEASE_SECONDS = 30;
/** The waits between attempts. They come to a little over a day. */
export const WAIT_SECONDS = [1, 5, 30, 120, 600, 1800, 3600, 7200, 14_400, 28_800, 36_000];

interface Delivery {
  uid: string;
  seq: number;
  attempts: number;
  type: string;
  time: Date;
  instance: string;
}

export class Courier {
  readonly #database: Database;
  readonly #webhook: WebhookSettings;
  readonly #id: string;
  readonly #logger: Logger;

  constructor(database: Database, webhook: WebhookSettings, logger: Logger) {
    this.#database = database;
    this.#webhook = webhook;
    this.#id = webhookId(webhook);
    // The rest of the URL may be a secret.
    this.#logger = logger.child({ webhook: new URL(webhook.url).host });
  }

  /** Sends all that is due. Events of a type that only another configuration lists are left to its workers. */
  async round(signal: AbortSignal): Promise<void> {
    for (let isFull = true; isFull && !signal.aborted; ) {
      const due = await this.#database.query<Delivery>(
        `with taken as (
           update deliveries set attempts = attempts + 1, due_at = now() + make_interval(secs => $2)
           where webhook = $1 and (uid, seq) in (
             select uid, seq from deliveries where webhook = $1 and type = any($4) and due_at <= now()
             order by due_at limit $3 for update skip locked
           ) returning uid, seq, attempts
         ) select uid, seq, attempts, type, time, id as instance, events.tenant, process, version, node, visit, actor, data
         from taken join events using (uid, seq) join instances using (uid)`,
        [this.#id, LEASE_SECONDS, AT_ONCE, this.#webhook.events],
      );
      await Promise.all(due.map((delivery) => this.#deliver(delivery, signal)));
      isFull = due.length === AT_ONCE;
    }
  }

  async #deliver(delivery: Delivery, signal: AbortSignal): Promise<void> {
    const { uid, seq, attempts, instance } = delivery;
    const problem = await inTime("it", TIMEOUT_MS, signal, (limit) => this.#post(delivery, limit)).catch((error) =>
      messageOf(error?.cause ?? error),
    );
    const wait = problem === undefined ? undefined : signal.aborted ? 0 : WAIT_SECONDS[attempts - 1];
    const row = "where uid = $1 and seq = $2 and webhook = $3";
    const key = [uid, seq, this.#id];
    if (wait === undefined) await this.#database.query(`delete from deliveries ${row}`, key);
    else
      await this.#database.query(`update deliveries set due_at = now() + make_interval(secs => $4) ${row}`, [
        ...key,
        wait,
      ]);
    if (problem === undefined) return;
    const advice = /answered 40[013]$/.test(problem)
      ? "Check that the receiver has the secret in webhooks."
      : "Check the receiver, its url in webhooks, and any HTTPS_PROXY.";
    if (wait === undefined)
      this.#logger.error({ instance, seq, attempts }, `A webhook is given up: ${problem}. ${advice}`);
    else this.#logger.warn({ instance, seq, attempts }, `A webhook is tried again in ${wait} s: ${problem}. ${advice}`);
  }

  /** Gives what went wrong, if anything did. */
  async #post({ uid, attempts, type, time, ...event }: Delivery, signal: AbortSignal): Promise<string | undefined> {
    const { url, secret } = this.#webhook;
    const body = Buffer.from(JSON.stringify({ type, time, ...(withoutNulls(event) as object) }));
    const id = `msg_${sha256Of(`${uid} ${event.seq} ${this.#id}`).slice(0, 32)}`;
    const response = await patientFetch(url, {
      method: "POST",
      headers: { "content-type": "application/json", ...signedHeaders("standard", secret, id, body) },
      body,
      // A redirect could lead to a host that nobody has configured.
      redirect: "manual",
      signal,
    });
    await response.body?.cancel();
    return response.ok ? undefined : `it answered ${response.status}`;
  }
}
