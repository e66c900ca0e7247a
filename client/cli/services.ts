/** The commands that run until they are stopped. */
import { join, resolve } from "node:path";
import type { Configuration } from "../../infra/config/configuration.ts";
import { loadConfiguration } from "../../infra/config/load.ts";
import { DEFAULT_TEMPORAL_PORT, ROLES, type Role } from "../../workflows/contract/temporal.ts";
import { reloadOnSave } from "../hosting/reload.ts";
import { type Service, startService } from "../hosting/service.ts";
import { startStack } from "../hosting/stack.ts";
import type { MonitorFlags } from "../hosting/telemetry.ts";
import { DEFAULT_HTTP_PORT } from "../sdk/records.ts";
import type { Options } from "./common/connect.ts";
import { remark, say } from "./common/output.ts";
import { stopSignal } from "./stop-signal.ts";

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
  if (!configuration.databaseUrl) say(`The database is PGlite, in ${data}. Set DATABASE_URL to use PostgreSQL.`);
  if (Object.keys(configuration.models).length === 0)
    say("No model is configured, so agent nodes will fail. Set OPENAI_API_KEY or OPENAI_BASE_URL.");
  say(`The console is at ${stack.records.url}`);
  say(
    `ready: Temporal ${stack.address}${stack.uiUrl ? `, Web UI ${stack.uiUrl}` : ""}, HTTP ${stack.records.url}/api (${accessText(configuration)})${monitorText(stack.monitorUrl)}`,
  );
  const stopping = new AbortController();
  const reloading = reloadOnSave(configuration, stack.stores.database, say, stopping.signal);
  await Promise.race([signalled, stack.stopped]).finally(() => {
    stopping.abort();
    return reloading.finally(stack.stop);
  });
}

async function untilSignal(service: Service, what: string): Promise<void> {
  const signalled = stopSignal();
  say(`ready: ${what}${monitorText(service.monitorUrl)}`);
  await Promise.race([signalled, service.stopped]).finally(service.stop);
}

export async function worker(options: Options & MonitorFlags & { role?: Role[] }): Promise<void> {
  const { config, role: roles = ROLES } = options;
  const service = await startService(await loadConfiguration(config), { ...options, roles, notify: remark });
  await untilSignal(service, roles.join(", "));
}

export async function serve(options: Serving): Promise<void> {
  const { config, port = DEFAULT_HTTP_PORT, host } = options;
  const configuration = await loadConfiguration(config);
  const service = await startService(configuration, { ...options, roles: [], http: { port, host }, notify: remark });
  await untilSignal(service, `HTTP ${service.url}/api (${accessText(configuration)}), console ${service.url}`);
}
