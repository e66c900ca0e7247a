import { setMaxListeners } from "node:events";
import { hostname } from "node:os";
import type { Client } from "@temporalio/client";
import { IllegalStateError } from "@temporalio/common";
import { type LogLevel, makeTelemetryFilterString, NativeConnection, Runtime, Worker } from "@temporalio/worker";
import { Speaker } from "../activities/live/speaker.ts";
import { HEARTBEAT_MS } from "../activities/runtime.ts";
import type { Instrument } from "../activities/telemetry/instrument.ts";
import { Toolbox } from "../activities/tools/toolbox.ts";
import { registerWebhooks } from "../activities/webhooks/courier.ts";
import type { Logger } from "../infra/log.ts";
import { messageOf, StepwellError } from "../workflows/contract/errors.ts";
import { DEFAULT_TEMPORAL_ADDRESS, type Role, TASK_QUEUES } from "../workflows/contract/temporal.ts";
import { startChores } from "./chores.ts";
import { encryptionOptions } from "./encryption.ts";
import { observingOptions } from "./observing.ts";
import { roleOptions, type Wiring } from "./roles.ts";

export interface Workers {
  /** Rejects if a worker dies. Resolves after `stop`. */
  stopped: Promise<void>;
  /** Takes no new work, and lets what is running finish within the grace time. */
  stop(): Promise<void>;
  isRunning(): boolean;
}

export interface WorkersOptions extends Wiring {
  roles: readonly Role[];
  logger: Logger;
  /** Added to the name under which Temporal lists these workers. */
  label?: string;
  instruments?: readonly Instrument[];
}

export async function startWorkers(options: WorkersOptions): Promise<Workers> {
  const { configuration, roles, logger, stores, client, label, instruments = [] } = options;
  const { address = DEFAULT_TEMPORAL_ADDRESS, namespace } = configuration.temporal;
  await checkNamespace(client, address, namespace);
  const storage = roles.includes("storage") ? stores : undefined;
  // Before any record is stored, so that none misses its webhook.
  if (storage) await registerWebhooks(storage.database, configuration.webhooks);
  installRuntime(logger);
  const connection = await NativeConnection.connect({ ...configuration.temporal.connection, address });
  const toolbox = new Toolbox(configuration);
  const workers: Worker[] = [];
  let speaker: Speaker | undefined;
  const liveText: Instrument = {
    chat(call, { instance: { uid }, request: { node, visit } }) {
      if (node !== undefined && visit !== undefined) speaker?.follow({ uid, node, visit }, call);
    },
  };
  for (const role of roles) {
    const worker = await Worker.create({
      connection,
      namespace,
      identity: [`${process.pid}@${hostname()}`, label].filter(Boolean).join(" "),
      taskQueue: TASK_QUEUES[role],
      shutdownGraceTime: configuration.shutdownGraceMs,
      maxHeartbeatThrottleInterval: HEARTBEAT_MS,
      ...(await roleOptions(role, options, toolbox)),
      ...(await encryptionOptions(role, configuration)),
      ...observingOptions(role, role === "model" ? [liveText, ...instruments] : instruments),
    });
    workers.push(worker);
  }

  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  if (roles.includes("model") && stores) speaker = new Speaker(stores.database, stopping.signal);
  const running = workers.map((worker) => worker.run());
  if (storage) running.push(...startChores(configuration, storage, client, logger, stopping.signal));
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
    isRunning: () => workers.every((worker) => worker.getState() === "RUNNING"),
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

/**
 * The SDK has one runtime in a process, and a program that embeds the workers may have made it already. Signals are left
 * to the program, which has more to stop than workers.
 */
function installRuntime(logger: Logger): void {
  const log = (level: LogLevel, message: string, { error, taskToken, ...meta }: Record<string, unknown> = {}): void =>
    logger[level.toLowerCase() as Lowercase<LogLevel>](
      { ...meta, ...(error !== undefined && { error: messageOf(error) }) },
      message,
    );
  try {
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
      telemetryOptions: {
        logging: { forward: {}, filter: makeTelemetryFilterString({ core: "WARN", other: "ERROR" }) },
      },
    });
  } catch (error) {
    if (!(error instanceof IllegalStateError)) throw error;
  }
}
