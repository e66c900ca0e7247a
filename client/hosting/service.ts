/** Workers, the HTTP server or both, on the Temporal server and the stores that the configuration names. */
import { Definitions } from "../../activities/records/definitions.ts";
import { readinessOf } from "../../activities/telemetry/health.ts";
import { clientOptions } from "../../infra/config/client-options.ts";
import type { Configuration } from "../../infra/config/configuration.ts";
import { definitionsOf, loadProcesses } from "../../infra/config/processes.ts";
import { createLogger } from "../../infra/log.ts";
import { openStores } from "../../infra/stores.ts";
import { MODEL_ROLES, needsStores } from "../../workers/roles.ts";
import { startWorkers, type Workers } from "../../workers/workers.ts";
import type { Deployment } from "../../workflows/contract/records.ts";
import type { Role } from "../../workflows/contract/temporal.ts";
import { Stepwell } from "../sdk/stepwell.ts";
import { startHttpServer } from "../server/server.ts";
import { serveScripts } from "./scripts.ts";
import { Teardown } from "./teardown.ts";
import { type MonitorFlags, serveMonitor, startTelemetry } from "./telemetry.ts";

export interface ServiceOptions extends MonitorFlags {
  roles: readonly Role[];
  http?: { port: number; host?: string | undefined } | undefined;
  deploy?: boolean | undefined;
  logLevel?: string | undefined;
  notify(line: string): void;
}

export interface Service {
  /** A client on the service's own connection, with its keys. It is closed with the service. */
  stepwell: Stepwell;
  /** Of the HTTP server, if there is one. */
  url: string | undefined;
  monitorUrl: string | undefined;
  deployed: Deployment[];
  /** Resolves after `stop`. Rejects if a worker dies, once the rest has been stopped. */
  stopped: Promise<void>;
  /** Takes no new work, gives running steps `shutdownGrace` to finish, and closes every connection. */
  stop(): Promise<void>;
}

export async function startService(given: Configuration, options: ServiceOptions): Promise<Service> {
  const { roles, http, deploy, notify } = options;
  const definitions = deploy ? definitionsOf(loadProcesses(given)) : undefined;
  const logger = createLogger(given.redact, options.logLevel ?? "info");
  const teardown = new Teardown();
  try {
    const usesStores = http || deploy || roles.some((role) => needsStores(role, given));
    const stores = usesStores ? await openStores(given) : undefined;
    teardown.add(() => stores?.database.close());
    const stepwell = await Stepwell.connect(clientOptions(given));
    teardown.add(() => stepwell.close());
    const deployed = definitions && stores ? await new Definitions(stores.database).deploy(definitions) : [];
    const telemetry = await startTelemetry(given, options, roles.includes("storage") ? stores?.database : undefined);
    teardown.add(telemetry.stop);
    // The monitor outlasts the workers, so that one that is finishing its work is not taken for dead.
    let workers: Workers | undefined;
    const own = roles.length > 0 ? { workers: () => workers?.isRunning() ?? false } : undefined;
    const monitorUrl = await serveMonitor(options, telemetry, readinessOf(stepwell.temporal, stores, own), teardown);

    const callsModels = roles.some((role) => MODEL_ROLES.includes(role));
    const configuration = callsModels ? await serveScripts(given, teardown, notify) : given;
    const parts = { configuration, instruments: telemetry.instruments };
    const server = http && stores && (await startHttpServer({ ...parts, stepwell, stores }, http, logger));
    if (server) teardown.add(server.stop);
    if (roles.length > 0) {
      workers = await startWorkers({ ...parts, stores, logger, client: stepwell.temporal, roles });
      teardown.add(workers.stop);
    }
    return { stepwell, url: server?.url, monitorUrl, deployed, ...lifeOf(workers?.stopped, () => teardown.run()) };
  } catch (error) {
    await teardown.run();
    throw error;
  }
}

/** Runs `end` once: when asked to, or when `working` settles. Every call of `stop` waits for it. */
export function lifeOf(
  working: Promise<void> | undefined,
  end: () => Promise<void>,
): Pick<Service, "stop" | "stopped"> {
  let ask = (): void => undefined;
  const asked = new Promise<void>((resolve) => {
    ask = resolve;
  });
  const stopped = Promise.race([asked, working ?? asked]).finally(end);
  return {
    stopped,
    stop() {
      ask();
      return stopped.catch(() => undefined);
    },
  };
}
