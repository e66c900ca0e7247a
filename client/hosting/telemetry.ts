import type { Registry } from "prom-client";
import type { Readiness } from "../../activities/telemetry/health.ts";
import type { Instrument } from "../../activities/telemetry/instrument.ts";
import type { Configuration } from "../../infra/config/configuration.ts";
import type { Database } from "../../infra/database/database.ts";
import { createLogger } from "../../infra/log.ts";
import { StepwellError } from "../../workflows/contract/errors.ts";
import { startMonitor } from "../server/monitor.ts";
import type { Teardown } from "./teardown.ts";

export interface MonitorFlags {
  monitorPort?: number | undefined;
  monitorHost?: string | undefined;
}

export interface Telemetry {
  instruments: Instrument[];
  /** Only with a monitor port. */
  registry: Registry | undefined;
  stop(): Promise<void>;
}

async function tracing({
  traces,
  redact,
}: Configuration): Promise<(Instrument & { stop(): Promise<void> }) | undefined> {
  if (!traces) return undefined;
  const logger = createLogger(redact, "warn");
  const exporter = await (await import("./trace-exporter.ts")).traceExporter(traces, (line) => logger.warn(line));
  return (await import("../../activities/telemetry/traces.ts")).startTraces(traces, exporter);
}

/** Loads only what is asked for. With a database, the metrics count what is open there. */
export async function startTelemetry(
  configuration: Configuration,
  { monitorPort }: MonitorFlags,
  database: Database | undefined,
): Promise<Telemetry> {
  const traces = await tracing(configuration);
  const metrics =
    monitorPort === undefined
      ? undefined
      : (await import("../../activities/telemetry/metrics.ts")).startMetrics(database);
  return {
    instruments: [traces ?? [], metrics ?? []].flat(),
    registry: metrics?.registry,
    stop: async () => traces?.stop(),
  };
}

/** Serves health and metrics if a port is asked for, and gives the URL. */
export async function serveMonitor(
  { monitorPort: port, monitorHost: host }: MonitorFlags,
  { registry }: Telemetry,
  readiness: () => Promise<Readiness>,
  teardown: Teardown,
): Promise<string | undefined> {
  if (port === undefined && host !== undefined)
    throw new StepwellError("INVALID_CONFIG", "--monitor-host goes with --monitor-port.");
  if (port === undefined || !registry) return undefined;
  const monitor = await startMonitor({ port, host }, readiness, registry);
  teardown.add(monitor.stop);
  return monitor.url;
}
