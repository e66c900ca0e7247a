/** The commands that run until they are stopped. */
import { join, resolve } from "node:path";
import type { Configuration } from "../../infra/config/configuration.ts";
import { loadConfiguration } from "../../infra/config/load.ts";
import { createLogger } from "../../infra/log.ts";
import { openStores, type Stores } from "../../infra/stores.ts";
import { needsStores } from "../../workers/roles.ts";
import { startWorkers } from "../../workers/workers.ts";
import { DEFAULT_TEMPORAL_PORT, ROLES, type Role } from "../../workflows/contract/temporal.ts";
import { startHttpServer } from "../http/server.ts";
import { DEFAULT_HTTP_PORT } from "../sdk/records.ts";
import type { Stepwell } from "../sdk/stepwell.ts";
import { connect, type Options } from "./connect.ts";
import { remark, say } from "./output.ts";
import { serveScripts, startStack, stopSignal, Teardown } from "./stack.ts";

function accessText({ auth, signingKeys }: Configuration): string {
  const isSigned = signingKeys.length > 0;
  if (!auth) return `loopback only, no sign-in${isSigned ? ", so it signs nothing" : ""}`;
  const ways = [auth.apiKeys.length > 0 && "API key", auth.oidc?.issuer].filter(Boolean).join(" or ");
  return `sign-in by ${ways}${isSigned ? "" : "; with no signingKey, whoever reaches Temporal can act as anybody"}`;
}

export async function dev(
  options: Options & { data?: string; port?: number; host?: string; temporalPort?: number },
): Promise<void> {
  const loaded = await loadConfiguration(options.config);
  // A port on the command line asks for a server of our own, whatever the environment points at.
  const configuration = options.temporalPort
    ? { ...loaded, temporal: { ...loaded.temporal, address: undefined } }
    : loaded;
  const data = resolve(options.data ?? join(configuration.folder, ".stepwell"));
  const { port = DEFAULT_HTTP_PORT, temporalPort = DEFAULT_TEMPORAL_PORT } = options;
  const stack = await startStack(configuration, {
    data,
    port,
    host: options.host,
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
  say(
    `ready: Temporal ${stack.address}${stack.uiUrl ? `, Web UI ${stack.uiUrl}` : ""}, HTTP ${stack.records.url}/api (${accessText(configuration)})`,
  );
  await Promise.race([signalled, stack.stopped]).finally(stack.stop);
}

/** Connects, runs `start`, and on a signal stops everything that was added to the teardown. */
async function running(
  options: Options,
  wantsStores: boolean,
  start: (parts: Parts, teardown: Teardown) => Promise<{ died?: Promise<void> }>,
): Promise<void> {
  const configuration = await loadConfiguration(options.config);
  const teardown = new Teardown();
  try {
    const stores = wantsStores ? await openStores(configuration) : undefined;
    teardown.add(() => stores?.database.close());
    const stepwell = await connect(configuration);
    teardown.add(() => stepwell.close());
    const signalled = stopSignal();
    const { died = signalled } = await start({ configuration, stepwell, stores }, teardown);
    await Promise.race([signalled, died]);
  } finally {
    await teardown.run();
  }
}

interface Parts {
  configuration: Configuration;
  stepwell: Stepwell;
  stores: Stores | undefined;
}

export function worker(options: Options & { role?: Role[] }): Promise<void> {
  const { role: roles = ROLES } = options;
  return running(options, roles.some(needsStores), async ({ configuration: given, stepwell, stores }, teardown) => {
    const configuration = roles.includes("model") ? await serveScripts(given, teardown, remark) : given;
    const logger = createLogger(configuration.redact, "info");
    const workers = await startWorkers({ configuration, client: stepwell.temporal, stores, roles, logger });
    teardown.add(workers.stop);
    say(`ready: ${roles.join(", ")}`);
    return { died: workers.stopped };
  });
}

export function serve(options: Options & { port?: number; host?: string }): Promise<void> {
  return running(options, true, async ({ configuration, stepwell, stores }, teardown) => {
    const logger = createLogger(configuration.redact, "info");
    const server = await startHttpServer(
      { configuration, stepwell, stores: stores as Stores },
      { port: options.port ?? DEFAULT_HTTP_PORT, host: options.host },
      logger,
    );
    teardown.add(server.stop);
    say(`ready: HTTP ${server.url}/api (${accessText(configuration)})`);
    return {};
  });
}
