import { setMaxListeners } from "node:events";
import { hostname } from "node:os";
import type { Client } from "@temporalio/client";
import { Worker } from "@temporalio/worker";
import { HEARTBEAT_THROTTLE_MS } from "../activities/heartbeats.ts";
import { Speaker } from "../activities/live/speaker.ts";
import type { Instrument } from "../activities/telemetry/instrument.ts";
import { toolboxOf } from "../activities/tools/sources/table.ts";
import type { Logger } from "../infra/log.ts";
import { messageOf, StepwellError } from "../workflows/contract/errors.ts";
import { DEFAULT_TEMPORAL_ADDRESS, type Role, TASK_QUEUES } from "../workflows/contract/temporal.ts";
import { startChores, subscribe } from "./chores/chores.ts";
import { connectWorker } from "./connection.ts";
import { encryptionOptions } from "./encryption.ts";
import { notifiersOf } from "./notifications/notifiers.ts";
import { observingOptions } from "./observing.ts";
import { roleOptions, type Wiring } from "./roles.ts";
import { installRuntime } from "./runtime.ts";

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
  /** Of an HTTP server in the same process. Notifications link to it, unless `notify.url` is set. */
  serverUrl?: string;
  instruments?: readonly Instrument[];
}

export async function startWorkers(options: WorkersOptions): Promise<Workers> {
  const { configuration, roles, logger, stores, client, label, instruments = [] } = options;
  const { address = DEFAULT_TEMPORAL_ADDRESS, namespace } = configuration.temporal;
  await checkNamespace(client, address, namespace);
  const storage = roles.includes("storage") ? stores : undefined;
  const notifiers = storage ? await notifiersOf(configuration, storage.database, logger, options.serverUrl) : [];
  // Before any record is stored, so that none misses its webhook or its notification.
  if (storage) await subscribe(configuration, notifiers, storage, logger);
  installRuntime(logger);
  const connection = await connectWorker(address, configuration.temporal.connection);
  const toolbox = toolboxOf(configuration);
  const workers: Worker[] = [];
  let speaker: Speaker | undefined;
  const liveText: Instrument = {
    chat(call, { instance: { uid }, request: { node, visit } }) {
      if (node !== undefined && visit !== undefined) speaker?.follow({ uid, node, visit }, call);
    },
  };
  const create = async (role: Role): Promise<Worker> =>
    Worker.create({
      connection,
      namespace,
      identity: [`${process.pid}@${hostname()}`, label].filter(Boolean).join(" "),
      taskQueue: TASK_QUEUES[role],
      shutdownGraceTime: configuration.shutdownGraceMs,
      maxHeartbeatThrottleInterval: HEARTBEAT_THROTTLE_MS,
      ...(await roleOptions(role, options, toolbox)),
      ...encryptionOptions(role, configuration),
      ...observingOptions(role, role === "model" ? [liveText, ...instruments] : instruments),
    });
  const close = (): Promise<void> => toolbox.close().finally(() => connection.close());
  try {
    for (const role of roles) workers.push(await create(role));
  } catch (error) {
    // Only a worker that has run lets go of the connection.
    await Promise.allSettled(workers.map((worker) => worker.runUntil(Promise.resolve()))).finally(close);
    throw error;
  }

  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  if (roles.includes("model") && stores) speaker = new Speaker(stores.database, stopping.signal);
  const running = workers.map((worker) => worker.run());
  if (storage) running.push(...startChores(configuration, notifiers, storage, client, logger, stopping.signal));
  const shutDown = (): void => {
    stopping.abort();
    for (const worker of workers) if (worker.getState() === "RUNNING") worker.shutdown();
  };
  const stopped = Promise.all(running)
    .finally(async () => {
      shutDown();
      await Promise.allSettled(running);
      await close();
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
