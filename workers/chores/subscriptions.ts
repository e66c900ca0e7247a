/**
 * Which events are queued for which webhooks. During a rollout, workers with different configurations run side by side,
 * and none can tell whose is the newer. So each only adds what it has, and what nobody has had for a day is dropped.
 */
import { sha256Of } from "../../activities/files/file-system.ts";
import type { Database } from "../../infra/database/database.ts";
import type { Logger } from "../../infra/log.ts";

export const RENEW_EVERY_MS = 60_000;
const KEPT_UNCLAIMED = "24 hours";
/**
 * A longer gap between two renewals means that no storage worker was running. It counts only this much, or the first
 * worker to start after a long stop would drop the subscriptions of those that start after it.
 */
const LONGEST_COUNTED_GAP_MS = 2 * RENEW_EVERY_MS;

/** A webhook, or a channel of notifications. */
export interface Subscriber {
  url: string;
  tenant?: string | undefined;
  events: readonly string[];
}

/** The URL may hold a secret, so the database has only this. */
export function webhookId({ url, tenant }: Subscriber): string {
  return sha256Of(JSON.stringify([url, tenant]));
}

/** Queues events for these webhooks from now on. Drops the subscriptions that have expired, and what waits for them. */
export async function renewSubscriptions(
  database: Database,
  webhooks: readonly Subscriber[],
  logger: Logger,
): Promise<void> {
  const deliveries = await database.transaction(async (tx) => {
    await tx.query("select lock_subscriptions()");
    await tx.query(
      `update subscriptions set counted_at = now(),
         unclaimed_for = unclaimed_for + least(now() - counted_at, make_interval(secs => $1))
       where counted_at < now()`,
      [LONGEST_COUNTED_GAP_MS / 1000],
    );
    for (const webhook of webhooks)
      await tx.query("select subscribe($1, $2, $3)", [webhookId(webhook), webhook.tenant ?? null, webhook.events]);
    const [dropped] = await tx.query<{ count: number }>(
      `with expired as (delete from subscriptions where unclaimed_for >= $1::interval returning webhook, type)
       select count(*) from deliveries join expired using (webhook, type)`,
      [KEPT_UNCLAIMED],
    );
    return dropped?.count ?? 0;
  });
  if (deliveries > 0)
    logger.warn({ deliveries }, `Webhooks that no worker has had configured for ${KEPT_UNCLAIMED} are dropped.`);
}
