import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, StepwellError } from "../../workflows/contract/errors.ts";
import { lockFolder } from "../system/lock.ts";
import { identityOf, isRunning, pidOf } from "../system/processes.ts";
import type { Notify } from "./install.ts";
import { poll } from "./poll.ts";
import { isPortFree, LOOPBACK } from "./ports.ts";
import { type Command, GRACE_SECONDS, type Tethered, tether } from "./tether.ts";

export interface ServiceOptions {
  /** Holds the service's data and its log. Made if it is missing. */
  dir: string;
  /** A free one by default. */
  port?: number;
  notify?: Notify;
}

export interface Service {
  /** The server's own. */
  pid: number;
  /** Resolves once the server has ended. May be called again, or after the server has died. */
  stop(): Promise<void>;
}

export interface ServicePlan {
  name: string;
  dir: string;
  ports: readonly number[];
  /** Called once nothing else is using `dir`. */
  prepare(): Promise<Omit<Command, "logFile">>;
  /** Resolves if the server answers now, and otherwise throws. Must not hang. */
  probe(): Promise<void>;
  /** Matches the log of a start that failed only because part of an earlier server was still there. */
  startAgainOn?: RegExp;
}

/** How long a process that has just been killed may go on holding a folder or a port. */
const DYING_MS = 1_500;
const PREDECESSOR_MS = (GRACE_SECONDS + 10) * 1000;
const START_MS = 90_000;
const RESTART_PAUSE_MS = 200;

/**
 * Starts a server as the only user of its folder, and resolves once it answers. Leaves nothing running if it throws.
 */
export async function startService(plan: ServicePlan): Promise<Service> {
  const release = await lockFolder(plan.dir, plan.name, DYING_MS);
  try {
    await outwaitPredecessor(plan);
    for (const port of plan.ports) await requirePort(plan.name, port);
    const server = await launch(plan, { ...(await plan.prepare()), logFile: join(plan.dir, "server.log") });
    void server.ended.then(release);
    return { pid: server.pid, stop: server.stop };
  } catch (error) {
    release();
    throw error;
  }
}

/** This process's environment without a service's own settings, which are meant for some other server. */
export function environmentWithout(prefix: string): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith(prefix)));
}

/** The folder was free, so a server still running in it has lost its parent and its watchdog is ending it. */
async function outwaitPredecessor({ name, dir }: ServicePlan): Promise<void> {
  if (!existsSync(pidFile(dir))) return;
  const previous = readFileSync(pidFile(dir), "utf8");
  if (await poll(() => !isRunning(previous), PREDECESSOR_MS)) return;
  throw new StepwellError("BUSY", `An earlier ${name} (process ${pidOf(previous)}) still runs in ${dir}. Stop it.`);
}

async function requirePort(name: string, port: number): Promise<void> {
  if (!Number.isInteger(port) || port < 1 || port > 65_535) {
    throw new StepwellError("INVALID_CONFIG", `Cannot start ${name} on port ${port}. Choose one from 1 to 65535.`);
  }
  if (await poll(() => isPortFree(port), DYING_MS)) return;
  throw new StepwellError(
    "BUSY",
    `Cannot start ${name}: port ${port} on ${LOOPBACK} is in use. Stop what listens there, or choose another port.`,
  );
}

async function launch(plan: ServicePlan, command: Command): Promise<Tethered> {
  const giveUpAt = Date.now() + PREDECESSOR_MS;
  for (;;) {
    const server = await tether(command);
    writeFileSync(pidFile(plan.dir), identityOf(server.pid) ?? "");
    const problem = await problemStarting(plan, server);
    if (problem === undefined) return server;
    await server.stop();
    const log = server.lastLines();
    if (!plan.startAgainOn?.test(log) || Date.now() >= giveUpAt) {
      throw new StepwellError("UNAVAILABLE", `${plan.name} ${problem}. The end of ${command.logFile}:\n${log}`);
    }
    await sleep(RESTART_PAUSE_MS);
  }
}

async function problemStarting(plan: ServicePlan, server: Tethered): Promise<string | undefined> {
  let death: string | undefined;
  let silence: string | undefined;
  void server.ended.then((how) => {
    death = `ended while starting (${how})`;
  });
  await poll(async () => {
    silence = await plan.probe().then(
      () => undefined,
      (error: unknown) => `did not answer within ${START_MS / 1000} s (${messageOf(error)})`,
    );
    return death !== undefined || silence === undefined;
  }, START_MS);
  return death ?? silence;
}

function pidFile(dir: string): string {
  return join(dir, "server.pid");
}
