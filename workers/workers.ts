import { hostname } from "node:os";
import { setTimeout as delay } from "node:timers/promises";
import type { Client } from "@temporalio/client";
import { type LogLevel, makeTelemetryFilterString, NativeConnection, Runtime, Worker } from "@temporalio/worker";
import { Reconciler } from "../activities/records/reconciler.ts";
import { HEARTBEAT_MS } from "../activities/runtime.ts";
import { Toolbox } from "../activities/tools/toolbox.ts";
import type { Logger } from "../infra/log.ts";
import { messageOf, StepwellError } from "../workflows/contract/errors.ts";
import { DEFAULT_TEMPORAL_ADDRESS, type Role, TASK_QUEUES } from "../workflows/contract/temporal.ts";
import { roleOptions, type Wiring } from "./roles.ts";

const RECONCILE_MS = 3000;

export interface Workers {
  /** Rejects if a worker dies. Resolves after `stop`. */
  stopped: Promise<void>;
  /** Takes no new work, and lets what is running finish within the grace time. */
  stop(): Promise<void>;
}

export interface WorkersOptions extends Wiring {
  roles: readonly Role[];
  logger: Logger;
  /** Added to the name under which Temporal lists these workers. */
  label?: string;
}

export async function startWorkers(options: WorkersOptions): Promise<Workers> {
  const { configuration, roles, logger, stores, client, label } = options;
  const { address = DEFAULT_TEMPORAL_ADDRESS, namespace } = configuration.temporal;
  await checkNamespace(client, address, namespace);
  installRuntime(logger);
  const connection = await NativeConnection.connect({ ...configuration.temporal.connection, address });
  const toolbox = new Toolbox(configuration);
  const workers: Worker[] = [];
  for (const role of roles) {
    const worker = await Worker.create({
      connection,
      namespace,
      identity: [`${process.pid}@${hostname()}`, label].filter(Boolean).join(" "),
      taskQueue: TASK_QUEUES[role],
      shutdownGraceTime: configuration.shutdownGraceMs,
      maxHeartbeatThrottleInterval: HEARTBEAT_MS,
      ...(await roleOptions(role, options, toolbox)),
    });
    workers.push(worker);
  }

  const stopping = new AbortController();
  const running = workers.map((worker) => worker.run());
  if (roles.includes("storage") && stores)
    running.push(reconcile(new Reconciler(stores.database, client), logger, stopping.signal));
  const shutDown = (): void => {
    stopping.abort();
    for (const worker of workers) if (worker.getState() === "RUNNING") worker.shutdown();
  };
  const stopped = Promise.all(running)
    .finally(async () => {
      shutDown();
      await Promise.allSettled(running);
      await toolbox.close();
      await connection.close();
    })
    .then(() => undefined);
  return {
    stopped,
    stop() {
      shutDown();
      return stopped;
    },
  };
}

/** A worker asks the same as it starts, but fails with an error that names no setting. */
async function checkNamespace(client: Client, address: string, namespace: string): Promise<void> {
  try {
    await client.workflowService.describeNamespace({ namespace });
  } catch (cause) {
    throw new StepwellError(
      "UNAVAILABLE",
      `Temporal at ${address} does not give the namespace "${namespace}" (${messageOf(cause)}). ` +
        "Check TEMPORAL_NAMESPACE and the credentials.",
      { cause },
    );
  }
}

async function reconcile(reconciler: Reconciler, logger: Logger, signal: AbortSignal): Promise<void> {
  let lastFailure = "";
  while (!signal.aborted) {
    const failure = await reconciler.round().then(() => "", messageOf);
    if (failure && failure !== lastFailure) logger.warn(`Terminated instances cannot be looked for: ${failure}`);
    lastFailure = failure;
    await delay(RECONCILE_MS, undefined, { signal }).catch(() => undefined);
  }
}

let installed = false;

/** The SDK has one runtime in a process. Signals are left to the program, which has more to stop than workers. */
function installRuntime(logger: Logger): void {
  if (installed) return;
  installed = true;
  const log = (level: LogLevel, message: string, { error, taskToken, ...meta }: Record<string, unknown> = {}): void =>
    logger[level.toLowerCase() as Lowercase<LogLevel>](
      { ...meta, ...(error !== undefined && { error: messageOf(error) }) },
      message,
    );
  Runtime.install({
    shutdownSignals: [],
    logger: {
      log,
      trace: (message, meta) => log("TRACE", message, meta),
      debug: (message, meta) => log("DEBUG", message, meta),
      info: (message, meta) => log("INFO", message, meta),
      warn: (message, meta) => log("WARN", message, meta),
      error: (message, meta) => log("ERROR", message, meta),
    },
    telemetryOptions: { logging: { forward: {}, filter: makeTelemetryFilterString({ core: "WARN", other: "ERROR" }) } },
  });
}
