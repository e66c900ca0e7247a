import { existsSync } from "node:fs";
import { rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { Connection } from "@temporalio/client";
import { freePortWith, LOOPBACK } from "./ports.ts";
import { environmentWithout, type Service, type ServiceOptions, startService } from "./service.ts";
import { findTemporalCli } from "./temporal-cli.ts";
import { prepareNamespace, type SearchAttributes } from "./temporal-namespace.ts";

export interface TemporalOptions extends ServiceOptions {
  /** Registered in the namespace `default`. */
  searchAttributes?: SearchAttributes;
  /** Whether to serve the Web UI, on `port` + 1000. True by default. */
  ui?: boolean;
  /** Where the Web UI has payloads decrypted. */
  codecUrl?: string | undefined;
  /** Where it serves its metrics, for Prometheus. */
  metricsPort?: number;
  /** For a server whose data is thrown away: it does not wait for the disk, and runs no batch jobs or deployments. */
  isThrowaway?: boolean;
}

export interface LocalTemporal extends Service {
  address: string;
  /** Nothing answers here when `ui` is false. */
  uiUrl: string;
}

const UI_PORT_OFFSET = 1000;
const PROBE_MS = 3_000;

const DYNAMIC_CONFIG = {
  // The stock poll rate limit makes a step about four times slower.
  "history.transferProcessorMaxPollRPS": 5000,
  "system.enableActivityEagerExecution": true,
  "matching.numTaskqueueReadPartitions": 1,
  "matching.numTaskqueueWritePartitions": 1,
  // A workflow that has just ended is deleted only after these have come round, which is otherwise every 30 s.
  "history.transferProcessorUpdateAckInterval": '"2s"',
  "history.visibilityProcessorUpdateAckInterval": '"2s"',
  "frontend.enableServerVersionCheck": false,
};

/** For these features, the server keeps workers of its own polling in every namespace. */
const WITHOUT_SYSTEM_WORKERS = {
  "worker.enableNamespaceBatcher": false,
  "system.enableDeployments": false,
  "system.enableDeploymentVersions": false,
};

/** Starts Temporal's dev server on a SQLite file in `dir`. */
export async function startTemporal(options: TemporalOptions): Promise<LocalTemporal> {
  const { searchAttributes = {}, ui = true, isThrowaway = false } = options;
  const settings = { ...DYNAMIC_CONFIG, ...(isThrowaway && WITHOUT_SYSTEM_WORKERS) };
  const dir = resolve(options.dir);
  const program = await findTemporalCli(options.notify);
  const port = options.port ?? (await freePortWith([UI_PORT_OFFSET]));
  const uiPort = port + UI_PORT_OFFSET;
  const address = `${LOOPBACK}:${port}`;
  const uiUrl = `http://${LOOPBACK}:${uiPort}`;
  const database = join(dir, "temporal.db");
  const unfinished = join(dir, "initialising");
  const args = [
    ...["server", "start-dev", "--ip", LOOPBACK, "--port", String(port), "--db-filename", database],
    ...(ui ? ["--ui-port", String(uiPort)] : ["--headless"]),
    ...(ui && options.codecUrl ? ["--ui-codec-endpoint", options.codecUrl] : []),
    ...(options.metricsPort ? ["--metrics-port", String(options.metricsPort)] : []),
    ...["--sqlite-pragma", "journal_mode=wal", "--sqlite-pragma", `synchronous=${isThrowaway ? "off" : "full"}`],
    ...Object.entries(settings).flatMap(([key, value]) => ["--dynamic-config-value", `${key}=${value}`]),
  ];
  const service = await startService({
    name: "Temporal",
    dir,
    ports: ui ? [port, uiPort] : [port],
    prepare: async () => {
      await discardUnfinished(database, unfinished);
      return { program, args, env: { ...environmentWithout("TEMPORAL_"), TEMPORAL_VERSION_CHECK_DISABLED: "1" } };
    },
    probe: async () => {
      await probeServer(address, searchAttributes);
      await rm(unfinished, { force: true });
      if (ui) await (await fetch(uiUrl, { signal: AbortSignal.timeout(PROBE_MS) })).arrayBuffer();
    },
  });
  return { ...service, address, uiUrl };
}

/** The server makes its tables only when the file is absent, so it cannot recover from a kill while it makes them. */
async function discardUnfinished(database: string, marker: string): Promise<void> {
  if (existsSync(database) && !existsSync(marker)) return;
  await writeFile(marker, "");
  for (const suffix of ["", "-wal", "-shm", "-journal"]) await rm(database + suffix, { force: true });
}

async function probeServer(address: string, searchAttributes: SearchAttributes): Promise<void> {
  // A new connection with no retries: a kept one backs off for seconds after it has been refused.
  const connection = Connection.lazy({
    address,
    interceptors: [],
    channelArgs: { "grpc.use_local_subchannel_pool": 1, "grpc.enable_http_proxy": 0 },
  });
  try {
    await connection.withDeadline(Date.now() + PROBE_MS, () =>
      prepareNamespace(connection, "default", searchAttributes),
    );
  } finally {
    await connection.close();
  }
}
