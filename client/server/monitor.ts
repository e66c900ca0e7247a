/** What orchestrators and Prometheus ask of a process. None of it needs sign-in. */
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import type { Registry } from "prom-client";
import type { Readiness } from "../../activities/telemetry/health.ts";
import { type Address, type Listener, listen } from "../../infra/listen.ts";

export function healthRoutes(readiness: () => Promise<Readiness>): Hono {
  return new Hono()
    .get("/healthz", (context) => context.json({ alive: true }))
    .get("/readyz", async (context) => {
      const answer = await readiness();
      return context.json(answer, answer.ready ? 200 : 503);
    });
}

/** On a port of its own, so that the metrics need not be open to all who can reach the API. */
export function startMonitor(
  address: Address,
  readiness: () => Promise<Readiness>,
  registry: Registry,
): Promise<Listener> {
  const app = healthRoutes(readiness).get("/metrics", async (context) =>
    context.body(await registry.metrics(), 200, { "content-type": registry.contentType }),
  );
  return listen(
    getRequestListener(app.fetch, { overrideGlobalObjects: false }),
    address,
    "The monitor",
    "--monitor-port",
  );
}
