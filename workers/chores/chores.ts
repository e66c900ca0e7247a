/** What a storage worker does beside its activities. Any number of workers may do the same chore at once. */

import { setTimeout as delay } from "node:timers/promises";
import type { Client } from "@temporalio/client";
import { Eraser } from "../../activities/erasure/eraser.ts";
import { catchUp } from "../../activities/search/catch-up.ts";
import type { Configuration } from "../../infra/config/configuration.ts";
import type { Logger } from "../../infra/log.ts";
import type { Stores } from "../../infra/stores.ts";
import { messageOf } from "../../workflows/contract/errors.ts";
import { Courier } from "./courier.ts";
import { handOver } from "./hand-over.ts";
import { Reconciler } from "./reconciler.ts";
import { RENEW_EVERY_MS, renewSubscriptions, type Subscriber } from "./subscriptions.ts";

const EVERY_MS = { reconcile: 3000, webhooks: 500, erase: 60_000, handOver: 30_000, search: 2000 };

/** Sends the notifications of one channel. */
interface Notifier {
  subscriber: Subscriber;
  round(signal: AbortSignal): Promise<void>;
}

/** Has events queued for the configuration's webhooks and notifications from now on. */
export function subscribe(
  { webhooks }: Configuration,
  notifiers: Notifier[],
  { database }: Stores,
  logger: Logger,
): Promise<void> {
  return renewSubscriptions(database, [...webhooks, ...notifiers.map(({ subscriber }) => subscriber)], logger);
}

/** Each resolves once `signal` has aborted. */
export function startChores(
  configuration: Configuration,
  notifiers: Notifier[],
  stores: Stores,
  client: Client,
  logger: Logger,
  signal: AbortSignal,
): Promise<void>[] {
  async function repeat(failing: string, everyMs: number, round: () => Promise<void>): Promise<void> {
    let lastFailure = "";
    while (!signal.aborted) {
      const failure = await round().then(() => "", messageOf);
      if (failure && failure !== lastFailure) logger.warn(`${failing}: ${failure}`);
      lastFailure = failure;
      await delay(everyMs, undefined, { signal }).catch(() => undefined);
    }
  }
  const { webhooks, retentionMs, limits } = configuration;
  const reconciler = new Reconciler(stores.database, client);
  const eraser = new Eraser(stores, client);
  const couriers = webhooks.map((webhook) => new Courier(stores.database, webhook, logger));
  const expiring = (ms: number): Promise<void> =>
    repeat("Old instances cannot be erased", Math.min(ms, EVERY_MS.erase), () =>
      eraser.expire(new Date(Date.now() - ms), signal),
    );
  return [
    repeat("Terminated instances cannot be looked for", EVERY_MS.reconcile, () => reconciler.round()),
    repeat("Instances cannot be handed over to this engine", EVERY_MS.handOver, () => handOver(client, signal)),
    repeat("Instances cannot be made searchable", EVERY_MS.search, () => catchUp(stores, limits.fileBytes, signal)),
    repeat("An erasure cannot be finished", EVERY_MS.erase, () => eraser.finish(signal)),
    repeat("Webhooks cannot be renewed", RENEW_EVERY_MS, () => subscribe(configuration, notifiers, stores, logger)),
    ...couriers.map((courier) => repeat("Webhooks cannot be sent", EVERY_MS.webhooks, () => courier.round(signal))),
    ...notifiers.map((one) => repeat("Notifications cannot be sent", EVERY_MS.webhooks, () => one.round(signal))),
    ...(retentionMs === undefined ? [] : [expiring(retentionMs)]),
  ];
}
