/** Real services, with the workers in processes of their own, which can be weighed and killed. */

import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { Definitions } from "../activities/records/definitions.ts";
import { connect } from "../client/cli/common/connect.ts";
import type { Teardown } from "../client/hosting/teardown.ts";
import type { Stepwell } from "../client/sdk/stepwell.ts";
import { readTree } from "../client/server/read-models/tree.ts";
import { configure } from "../infra/config/configuration.ts";
import { definitionsOf, loadProcesses } from "../infra/config/processes.ts";
import { startTemporal } from "../infra/local/temporal.ts";
import { openDatabase } from "../infra/stores.ts";
import { ROLES, type Role, SEARCH_ATTRIBUTES } from "../workflows/contract/temporal.ts";
import type { TreeRow } from "../workflows/contract/tree.ts";
import { startStores } from "./stores.ts";
import config from "./worker-config.ts";

const ROOT = fileURLToPath(new URL("../", import.meta.url));

export interface WorkerRig {
  stepwell: Stepwell;
  tree(id: string): Promise<TreeRow[]>;
  /** Resolves once this many tasks have been stored. */
  untilTasks(count: number): Promise<void>;
  startWorker(roles?: readonly Role[], variables?: Record<string, string>): Promise<void>;
  /** The one that was started last, with SIGKILL. */
  killWorker(): Promise<void>;
  /** Resident memory, of the worker and of everything: this process and all that it has started. */
  weigh(): Promise<{ workerMB: number; allMB: number }>;
}

export async function startWorkerRig(
  teardown: Teardown,
  modelURL?: string,
  roles?: readonly Role[],
): Promise<WorkerRig> {
  const { data, postgres, minio } = await startStores(teardown);
  const temporal = await startTemporal({ dir: join(data, "temporal"), ui: false, searchAttributes: SEARCH_ATTRIBUTES });
  teardown.add(temporal.stop);
  const env = {
    PATH: process.env.PATH,
    HOME: process.env.HOME,
    TEMPORAL_ADDRESS: temporal.address,
    DATABASE_URL: postgres.url,
    S3_ENDPOINT: minio.settings.endpoint,
    S3_BUCKET: minio.settings.bucket,
    S3_ACCESS_KEY: minio.settings.accessKey,
    S3_SECRET_KEY: minio.settings.secretKey,
    OPENAI_BASE_URL: modelURL,
  };
  const configuration = configure(config, data, undefined, env);
  const { database } = await openDatabase(configuration);
  teardown.add(() => database.close());
  await new Definitions(database).deploy(definitionsOf(loadProcesses(configuration)));
  const stepwell = await connect(configuration);
  teardown.add(() => stepwell.close());

  let worker: ChildProcess | undefined;
  const rig: WorkerRig = {
    stepwell,
    async tree(id) {
      const [row] = await database.query<{ uid: string }>("select uid from instances where id = $1", [id]);
      return row ? readTree(database, row.uid) : [];
    },
    async untilTasks(count) {
      while ((await database.query("select from tasks having count(*) >= $1", [count])).length === 0) await delay(100);
    },
    startWorker: (own = ROLES, variables = {}) =>
      new Promise((resolve, reject) => {
        const args = [
          "--import",
          "tsx",
          "client/cli/main.ts",
          "worker",
          "--role",
          own.join(),
          "--config",
          "bench/worker-config.ts",
        ];
        let errors = "";
        const started = spawn(process.execPath, args, {
          cwd: ROOT,
          env: { ...env, ...variables },
          stdio: ["ignore", "pipe", "pipe"],
        });
        worker = started;
        teardown.add(() => kill(started));
        worker.stderr?.on("data", (text) => (errors = `${errors}${text}`.slice(-4000)));
        worker.stdout?.on("data", (text) => /^ready/m.test(String(text)) && resolve());
        worker.on("error", reject).on("close", () => reject(new Error(`The worker did not start:\n${errors}`)));
      }),
    killWorker: () => kill(worker),
    weigh: () => weigh(worker?.pid),
  };
  await rig.startWorker(roles);
  return rig;
}

async function kill(worker: ChildProcess | undefined): Promise<void> {
  if (worker?.kill("SIGKILL")) await once(worker, "exit");
}

async function weigh(worker: number | undefined): ReturnType<WorkerRig["weigh"]> {
  const { stdout } = await promisify(execFile)("ps", ["-A", "-o", "pid=,ppid=,rss="]);
  const rows = stdout
    .trim()
    .split("\n")
    .map((line) => line.trim().split(/\s+/).map(Number) as [number, number, number]);
  const family = (of: number | undefined): typeof rows =>
    rows.flatMap((row) => (row[0] === of ? [row] : row[1] === of ? family(row[0]) : []));
  const sizes = new Map(
    await Promise.all(family(process.pid).map(async ([pid, , rss]) => [pid, (await shareOf(pid)) ?? rss] as const)),
  );
  const megabytes = (of: number | undefined): number =>
    family(of).reduce((sum, [pid]) => sum + (sizes.get(pid) ?? 0) * 1024e-6, 0);
  return { workerMB: megabytes(worker), allMB: megabytes(process.pid) };
}

/** Linux's PSS, in KiB. Unlike RSS it counts a page once, however many of PostgreSQL's processes share it. */
async function shareOf(pid: number): Promise<number | undefined> {
  const text = await readFile(`/proc/${pid}/smaps_rollup`, "utf8").catch(() => "");
  const [, kib] = /^Pss: +(\d+)/m.exec(text) ?? [];
  return kib === undefined ? undefined : Number(kib);
}
