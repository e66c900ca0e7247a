/** Sends webhooks from the `deliveries` table, at least once each, signed as Standard Webhooks specifies. */

import { sha256Of } from "../../activities/files/file-system.ts";
import { patientFetch } from "../../activities/patient-fetch.ts";
import { signedHeaders } from "../../client/sdk/delivery-signature.ts";
import type { WebhookSettings } from "../../infra/config/webhooks.ts";
import type { Database } from "../../infra/database/database.ts";
import type { Logger } from "../../infra/log.ts";
import { messageOf } from "../../workflows/contract/errors.ts";
import { withoutNulls } from "../../workflows/contract/json.ts";
import { Deliveries, type Delivery } from "./deliveries.ts";
import { inTime } from "./in-time.ts";

const AT_ONCE = 16;
const TIMEOUT_MS = 15_000;
const LEASE_SECONDS = 30;
/** With its `seq` and its instance's id, these make the body of a request. */
const EVENT = "type, time, events.tenant, process, version, node, visit, actor, data";

type DueEvent = Delivery & { type: string; time: Date };

export class Courier {
  readonly #deliveries: Deliveries;
  readonly #webhook: WebhookSettings;
  readonly #logger: Logger;

  constructor(database: Database, webhook: WebhookSettings, logger: Logger) {
    this.#deliveries = new Deliveries(database, webhook, LEASE_SECONDS);
    this.#webhook = webhook;
    // The rest of the URL may be a secret.
    this.#logger = logger.child({ webhook: new URL(webhook.url).host });
  }

  /** Sends all that is due. */
  async round(signal: AbortSignal): Promise<void> {
    for (let isFull = true; isFull && !signal.aborted; ) {
      const due = await this.#deliveries.take<DueEvent>(AT_ONCE, EVENT);
      await Promise.all(due.map((delivery) => this.#deliver(delivery, signal)));
      isFull = due.length === AT_ONCE;
    }
  }

  async #deliver(delivery: DueEvent, signal: AbortSignal): Promise<void> {
    const { seq, attempts, instance } = delivery;
    const problem = await inTime("it", TIMEOUT_MS, signal, (limit) => this.#post(delivery, limit)).catch((error) =>
      messageOf(error?.cause ?? error),
    );
    if (problem === undefined) return this.#deliveries.remove(delivery);
    const wait = await this.#deliveries.retry(delivery, signal.aborted ? 0 : undefined);
    const advice = /answered 40[013]$/.test(problem)
      ? "Check that the receiver has the secret in webhooks."
      : "Check the receiver, its url in webhooks, and any HTTPS_PROXY.";
    if (wait === undefined)
      this.#logger.error({ instance, seq, attempts }, `A webhook is given up: ${problem}. ${advice}`);
    else this.#logger.warn({ instance, seq, attempts }, `A webhook is tried again in ${wait} s: ${problem}. ${advice}`);
  }

  /** Gives what went wrong, if anything did. */
  async #post({ uid, attempts, type, time, ...event }: DueEvent, signal: AbortSignal): Promise<string | undefined> {
    const { url, secret } = this.#webhook;
    const body = Buffer.from(JSON.stringify({ type, time, ...(withoutNulls(event) as object) }));
    const id = `msg_${sha256Of(`${uid} ${event.seq} ${this.#deliveries.id}`).slice(0, 32)}`;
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
