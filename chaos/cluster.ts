/** Temporal, PostgreSQL, MinIO, the workers and the HTTP server of one run. Nothing is killed but these, by the ids that they got here. */
import { appendFileSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { startMinio } from "../infra/local/minio.ts";
import { poll } from "../infra/local/poll.ts";
import { freePort, LOOPBACK } from "../infra/local/ports.ts";
import { startPostgres } from "../infra/local/postgres.ts";
import type { Service } from "../infra/local/service.ts";
import { startTemporal } from "../infra/local/temporal.ts";
import { tether } from "../infra/local/tether.ts";
import { identityOf, isRunning } from "../infra/system/processes.ts";
import { SEARCH_ATTRIBUTES } from "../workflows/contract/temporal.ts";

const COMMAND_OF = {
  "workflow worker": "worker --role workflow",
  "model and tool worker": "worker --role model,tool",
  "storage worker": "worker --role storage,knowledge,compression",
  "HTTP server": "serve",
};
type WorkerName = keyof typeof COMMAND_OF;
const WORKERS = Object.keys(COMMAND_OF) as WorkerName[];

export const VICTIMS = [...WORKERS, "Temporal", "PostgreSQL", "MinIO"] as const;
export type Victim = (typeof VICTIMS)[number];

const WORKER_START_MS = 180_000;
const RESTART_PAUSE_MS = 1000;
const pathOf = (relative: string): string => fileURLToPath(new URL(relative, import.meta.url));

export class Cluster {
  /** What points a configuration at these services, and at no others. */
  readonly env: NodeJS.ProcessEnv;
  /** The last words of each process that ended without being told to. */
  readonly #crashes: string[] = [];
  readonly #dir: string;
  readonly #running = new Map<Victim, Service & { identity: string }>();
  readonly #ports = new Map<Victim, number>();
  #isStopping = false;

  constructor(dir: string, env: NodeJS.ProcessEnv) {
    this.#dir = dir;
    const { PATH, HOME, XDG_CACHE_HOME, STEPWELL_CACHE } = process.env;
    this.env = { PATH, HOME, XDG_CACHE_HOME, STEPWELL_CACHE, STEPWELL_LOG: "warn", ...env };
  }

  get serverUrl(): string {
    return `http://${LOOPBACK}:${this.#ports.get("HTTP server")}`;
  }

  /** All but the workflow worker, whose place an older one takes at first. */
  async start(): Promise<void> {
    this.#ports.set("HTTP server", await freePort());
    await Promise.all(VICTIMS.slice(WORKERS.length).map((victim) => this.revive(victim)));
    await Promise.all(WORKERS.filter((name) => name !== "workflow worker").map((victim) => this.revive(victim)));
  }

  /** The processes that have ended without being told to. */
  crashes(): string[] {
    const gone = [...this.#running].filter(([, { identity }]) => !isRunning(identity));
    return [...this.#crashes, ...gone.map(([victim]) => `${victim} is not running.`)];
  }

  /** One that is not `isPlanned` must look like a crash. */
  async kill(victim: Victim, isPlanned: boolean = true): Promise<void> {
    const service = this.#running.get(victim);
    if (isPlanned) this.#running.delete(victim);
    if (service && isRunning(service.identity)) process.kill(service.pid, "SIGKILL");
    else this.#crashes.push(`${victim} was not running when it was to be killed.`);
    await service?.stop();
  }

  /** On the same data and the same port. */
  async revive(victim: Victim): Promise<void> {
    const service = await this.#launch(victim);
    this.#running.set(victim, { ...service, identity: identityOf(service.pid) ?? "" });
    if (this.#isStopping) await service.stop();
  }

  async stop(): Promise<void> {
    this.#isStopping = true;
    for (const victim of [...this.#running.keys()]) await this.kill(victim);
  }

  async #launch(victim: Victim): Promise<Service> {
    const options = { dir: join(this.#dir, victim.replaceAll(" ", "-")), port: this.#ports.get(victim) };
    if (victim === "Temporal") {
      const temporal = await startTemporal({ ...options, ui: false, searchAttributes: SEARCH_ATTRIBUTES });
      this.#ports.set(victim, Number(temporal.address.split(":")[1]));
      this.env.TEMPORAL_ADDRESS = temporal.address;
      return temporal;
    }
    if (victim === "PostgreSQL") {
      const postgres = await startPostgres(options);
      this.#ports.set(victim, postgres.port);
      this.env.DATABASE_URL = postgres.url;
      return postgres;
    }
    if (victim === "MinIO") {
      const minio = await startMinio(options);
      const { endpoint, bucket, accessKey, secretKey } = minio.settings;
      this.#ports.set(victim, minio.port);
      Object.assign(this.env, {
        S3_ENDPOINT: endpoint,
        S3_BUCKET: bucket,
        S3_ACCESS_KEY: accessKey,
        S3_SECRET_KEY: secretKey,
      });
      return minio;
    }
    return this.#launchWorker(victim, options.dir);
  }

  /** A worker does not start while a service is down, so it is started again, as a supervisor would. */
  async #launchWorker(name: WorkerName, dir: string): Promise<Service> {
    mkdirSync(dir, { recursive: true });
    const logFile = join(dir, "worker.log");
    const args = [
      ...["--import", import.meta.resolve("tsx"), pathOf("../client/cli/main.ts"), ...COMMAND_OF[name].split(" ")],
      ...(name === "HTTP server" ? ["--port", String(this.#ports.get(name))] : []),
      ...["--config", pathOf("stepwell.config.ts")],
    ];
    const giveUpAt = Date.now() + WORKER_START_MS;
    for (;;) {
      const worker = await tether({ program: process.execPath, args, logFile, env: this.env });
      let hasEnded = false;
      void worker.ended.then((how) => {
        hasEnded = true;
        appendFileSync(join(dir, "all.log"), readFileSync(logFile));
        if (this.#running.get(name)?.pid === worker.pid) this.#crashes.push(`${name}, ${how}:\n${worker.lastLines()}`);
      });
      const isReady = (): boolean => /^ready/m.test(readFileSync(logFile, "utf8"));
      if ((await poll(() => hasEnded || isReady(), giveUpAt - Date.now())) && !hasEnded) return worker;
      await worker.stop();
      if (this.#isStopping || Date.now() >= giveUpAt)
        throw new Error(`The ${name} did not start:\n${worker.lastLines()}`);
      await delay(RESTART_PAUSE_MS);
    }
  }
}
