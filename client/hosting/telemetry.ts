import type { Registry } from "prom-client";
import type { Instrument } from "../../activities/telemetry/instrument.ts";
import type { Configuration } from "../../infra/config/configuration.ts";
import type { Database } from "../../infra/database/database.ts";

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

/** Loads only what is asked for. With a database, the metrics count what is open there. */
export async function startTelemetry(
  configuration: Configuration,
  { monitorPort }: MonitorFlags,
  database: Database | undefined,
): Promise<Telemetry> {
  const traces =
    configuration.traces && (await import("../../activities/telemetry/traces.ts")).startTraces(configuration.traces);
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
