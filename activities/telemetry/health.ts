/** Whether a process can do its work. The answer names what is down and no more, since anybody may ask. */
import { setTimeout as delay } from "node:timers/promises";
import type { Client } from "@temporalio/client";
import type { Stores } from "../../infra/stores.ts";

const PATIENCE_MS = 3000;
const FRESH_MS = 1000;

export interface Readiness {
  ready: boolean;
  checks: Record<string, "ok" | "down">;
}

/** However often it is asked, it probes at most once a second. */
export function readinessOf(
  client: Client,
  stores: Stores | undefined,
  more: Record<string, () => boolean> = {},
): () => Promise<Readiness> {
  const { namespace } = client.options;
  const probes: Record<string, () => unknown> = {
    temporal: () =>
      client.withDeadline(Date.now() + PATIENCE_MS, () => client.workflowService.describeNamespace({ namespace })),
    ...(stores && { database: () => stores.database.query("select 1"), objects: () => stores.objects.get("health") }),
    ...more,
  };
  const probe = async (): Promise<Readiness> => {
    const results = await Promise.all(
      Object.entries(probes).map(async ([name, run]) => {
        const late = delay(PATIENCE_MS, false, { ref: false });
        const answer = await Promise.race([run(), late]).catch(() => false);
        return [name, answer === false ? "down" : "ok"] as const;
      }),
    );
    return { ready: results.every(([, state]) => state === "ok"), checks: Object.fromEntries(results) };
  };
  let latest: Promise<Readiness> | undefined;
  return () => {
    latest ??= probe().finally(() => setTimeout(() => (latest = undefined), FRESH_MS).unref());
    return latest;
  };
}
