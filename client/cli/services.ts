/** The commands that run until they are stopped. */
import { join, resolve } from "node:path";
import { readinessOf } from "../../activities/telemetry/health.ts";
import type { Instrument } from "../../activities/telemetry/instrument.ts";
import type { Configuration } from "../../infra/config/configuration.ts";
import { loadConfiguration } from "../../infra/config/load.ts";
import { createLogger, type Logger } from "../../infra/log.ts";
import { openStores, type Stores } from "../../infra/stores.ts";
import { MODEL_ROLES, needsStores } from "../../workers/roles.ts";
import { startWorkers, type Workers } from "../../workers/workers.ts";
import { DEFAULT_TEMPORAL_PORT, ROLES, type Role } from "../../workflows/contract/temporal.ts";
import { startHttpServer } from "../http/server.ts";
import { DEFAULT_HTTP_PORT } from "../sdk/records.ts";
import type { Stepwell } from "../sdk/stepwell.ts";
import { connect, type Options } from "./connect.ts";
import { remark, say } from "./output.ts";
import { serveMonitor, serveScripts, startStack, stopSignal, Teardown } from "./stack.ts";
import { type MonitorFlags, startTelemetry } from "./telemetry.ts";

type Serving = Options & MonitorFlags & { port?: number; host?: string };

function monitorText(url: string | undefined): string {
  return url === undefined ? "" : `, monitor ${url}`;
}

function accessText({ auth, signingKeys }: Configuration): string {
  const isSigned = signingKeys.length > 0;
  if (!auth) return `loopback only, no sign-in${isSigned ? ", so it signs nothing" : ""}`;
  const ways = [auth.apiKeys.length > 0 && "API key", auth.oidc?.issuer].filter(Boolean).join(" or ");
  return `sign-in by ${ways}${isSigned ? "" : "; with no signingKey, whoever reaches Temporal can act as anybody"}`;
}

export async function dev(options: Serving & { data?: string; temporalPort?: number }): Promise<void> {
  const loaded = await loadConfiguration(options.config);
  // A port on the command line asks for a server of our own, whatever the environment points at.
  const configuration = options.temporalPort
    ? { ...loaded, temporal: { ...loaded.temporal, address: undefined } }
    : loaded;
  const data = resolve(options.data ?? join(configuration.folder, ".stepwell"));
  const { port = DEFAULT_HTTP_PORT, temporalPort = DEFAULT_TEMPORAL_PORT } = options;
  const stack = await startStack(configuration, {
    ...options,
    data,
    port,
    temporalPort,
    notify: say,
    logLevel: "error",
  });
  const signalled = stopSignal();
  for (const { name, version, changed } of stack.deployed)
    say(`${changed ? "deployed" : "unchanged"} ${name}@${version}`);
  if (!configuration.databaseUrl)
    say(
      `The database is PGlite, in ${data}. It does not fsync: set DATABASE_URL for data that must survive a power cut.`,
    );
  if (Object.keys(configuration.models).length === 0)
    say("No model is configured, so agent nodes will fail. Set OPENAI_API_KEY or OPENAI_BASE_URL.");
  say(`The console is at ${stack.records.url}`);
  say(
    `ready: Temporal ${stack.address}${stack.uiUrl ? `, Web UI ${stack.uiUrl}` : ""}, HTTP ${stack.records.url}/api (${accessText(configuration)})${monitorText(stack.monitorUrl)}`,
  );
  await Promise.race([signalled, stack.stopped]).finally(stack.stop);
}

interface Parts {
  configuration: Configuration;
  stepwell: Stepwell;
  stores: Stores | undefined;
  instruments: Instrument[];
  logger: Logger;
}

/** Connects, runs `start`, and on a signal stops everything that was added to the teardown. */
async function running(
  options: Serving,
  roles: readonly Role[] | undefined,
  start: (parts: Parts, teardown: Teardown) => Promise<{ what: string; workers?: Workers }>,
): Promise<void> {
  const configuration = await loadConfiguration(options.config);
  const teardown = new Teardown();
  try {
    const stores =
      !roles || roles.some((role) => needsStores(role, configuration)) ? await openStores(configuration) : undefined;
    teardown.add(() => stores?.database.close());
    const stepwell = await connect(configuration);
    teardown.add(() => stepwell.close());
    const telemetry = await startTelemetry(
      configuration,
      options,
      roles?.includes("storage") ? stores?.database : undefined,
    );
    teardown.add(telemetry.stop);
    const signalled = stopSignal();
    const logger = createLogger(configuration.redact, "info");
    // The monitor outlasts the workers, so that one that is finishing its work is not taken for dead.
    let workers: Workers | undefined;
    const readiness = readinessOf(stepwell.temporal, stores, roles && { workers: () => workers?.isRunning() ?? false });
    const monitorUrl = await serveMonitor(options, telemetry, readiness, teardown);
    const started = await start(
      { configuration, stepwell, stores, instruments: telemetry.instruments, logger },
      teardown,
    );
    ({ workers } = started);
    say(`ready: ${started.what}${monitorText(monitorUrl)}`);
    await Promise.race([signalled, workers?.stopped ?? signalled]);
  } finally {
    await teardown.run();
  }
}

export function worker(options: Serving & { role?: Role[] }): Promise<void> {
  const { role: roles = ROLES } = options;
  return running(options, roles, async ({ configuration: given, stepwell, ...parts }, teardown) => {
    const configuration = roles.some((role) => MODEL_ROLES.includes(role))
      ? await serveScripts(given, teardown, remark)
      : given;
    const workers = await startWorkers({ ...parts, configuration, client: stepwell.temporal, roles });
    teardown.add(workers.stop);
    return { what: roles.join(", "), workers };
  });
}

export function serve(options: Serving): Promise<void> {
  return running(options, undefined, async ({ stores, logger, ...parts }, teardown) => {
    const { port = DEFAULT_HTTP_PORT, host } = options;
    const server = await startHttpServer({ ...parts, stores: stores as Stores }, { port, host }, logger);
    teardown.add(server.stop);
    return { what: `HTTP ${server.url}/api (${accessText(parts.configuration)}), console ${server.url}` };
  });
}
