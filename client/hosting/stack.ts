/** Everything that one process can run: for `stepwell dev`, live scenarios, the examples and the benchmarks. */
import { join } from "node:path";
import { Definitions } from "../../activities/records/definitions.ts";
import { readinessOf } from "../../activities/telemetry/health.ts";
import { clientOptions } from "../../infra/config/client-options.ts";
import type { Configuration } from "../../infra/config/configuration.ts";
import { definitionsOf, loadProcesses } from "../../infra/config/processes.ts";
import { startTemporal } from "../../infra/local/temporal.ts";
import { createLogger } from "../../infra/log.ts";
import { openStores, type Stores } from "../../infra/stores.ts";
import { workflowBundle } from "../../workers/bundle.ts";
import { startWorkers } from "../../workers/workers.ts";
import type { Deployment } from "../../workflows/contract/records.ts";
import { ROLES, SEARCH_ATTRIBUTES } from "../../workflows/contract/temporal.ts";
import { Records } from "../sdk/records.ts";
import { Stepwell } from "../sdk/stepwell.ts";
import { startHttpServer } from "../server/server.ts";
import { serveScripts } from "./scripts.ts";
import { Teardown } from "./teardown.ts";
import { type MonitorFlags, serveMonitor, startTelemetry } from "./telemetry.ts";

export interface StackOptions extends MonitorFlags {
  data: string;
  /** 0 takes any that is free. */
  port: number;
  host?: string | undefined;
  /** For the Temporal server that is started when the configuration names none. Default: any that is free. */
  temporalPort?: number | undefined;
  ui?: boolean;
  logLevel?: string;
  notify(line: string): void;
}

export interface Stack {
  stepwell: Stepwell;
  records: Records;
  stores: Stores;
  address: string;
  /** Only of a Temporal server that was started here, with its Web UI. */
  uiUrl: string | undefined;
  monitorUrl: string | undefined;
  deployed: Deployment[];
  /** Rejects if a worker dies. */
  stopped: Promise<void>;
  stop(): Promise<void>;
}

export async function startStack(given: Configuration, options: StackOptions): Promise<Stack> {
  const { data, notify } = options;
  const definitions = definitionsOf(loadProcesses(given));
  const logger = createLogger(given.redact, options.logLevel ?? "warn");
  const teardown = new Teardown();
  // The dev server's Web UI cannot sign in.
  const hasOpenCodec = given.encryptionKeys.length > 0 && !given.auth && options.port !== 0;
  const local = async (): Promise<{ address: string; uiUrl?: string | undefined }> => {
    if (given.temporal.address !== undefined) return { address: given.temporal.address };
    const server = await startTemporal({
      dir: join(data, "temporal"),
      port: options.temporalPort,
      ui: options.ui,
      codecUrl: hasOpenCodec ? `http://127.0.0.1:${options.port}/api/codec` : undefined,
      searchAttributes: SEARCH_ATTRIBUTES,
      notify,
    });
    teardown.add(server.stop);
    return { address: server.address, uiUrl: options.ui === false ? undefined : server.uiUrl };
  };
  const opening = async (): Promise<Stores> => {
    const opened = await openStores(given, data);
    teardown.add(() => opened.database.close());
    return opened;
  };

  // These three each take seconds on a first start. All are awaited, so that none is left running if another fails.
  const starting = [local(), opening(), workflowBundle(given.encryptionKeys)] as const;
  await Promise.allSettled(starting);
  try {
    const [{ address, uiUrl }, stores] = await Promise.all(starting);
    const temporal =
      given.temporal.address === undefined
        ? { address, namespace: "default", ui: uiUrl, connection: { apiKey: undefined, tls: false } }
        : { ...given.temporal, address };
    const configuration = { ...(await serveScripts(given, teardown, notify)), temporal };
    const stepwell = await Stepwell.connect(clientOptions(configuration));
    teardown.add(() => stepwell.close());
    const deployed = await new Definitions(stores.database).deploy(definitions);
    const telemetry = await startTelemetry(configuration, options, stores.database);
    teardown.add(telemetry.stop);
    const { instruments } = telemetry;
    const server = await startHttpServer({ configuration, stepwell, stores, instruments }, options, logger);
    teardown.add(server.stop);
    const workers = await startWorkers({
      configuration,
      client: stepwell.temporal,
      stores,
      roles: ROLES,
      logger,
      label: server.url,
      serverUrl: server.url,
      instruments,
    });
    teardown.add(workers.stop);
    const readiness = readinessOf(stepwell.temporal, stores, { workers: workers.isRunning });
    return {
      stepwell,
      records: new Records(server.url, { token: configuration.apiKey }),
      stores,
      address,
      uiUrl,
      monitorUrl: await serveMonitor(options, telemetry, readiness, teardown),
      deployed,
      stopped: workers.stopped,
      stop: () => teardown.run(),
    };
  } catch (error) {
    await teardown.run();
    throw error;
  }
}
