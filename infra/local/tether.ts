import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, openSync, readFileSync, renameSync } from "node:fs";
import { dirname } from "node:path";
import { StepwellError } from "../../workflows/contract/errors.ts";
import type { Account } from "./account.ts";

export interface Command {
  program: string;
  args: readonly string[];
  /** Takes the program's output. The log of the run before is kept beside it. */
  logFile: string;
  env?: NodeJS.ProcessEnv;
  account?: Account;
  stopSignal?: "TERM" | "INT";
}

export interface Tethered {
  pid: number;
  /** Resolves, with "exit code 1" or "signal SIGKILL", once the program has ended. */
  ended: Promise<string>;
  lastLines(): string;
  /** Asks the program to stop, and kills it after `GRACE_SECONDS`. May be called again. */
  stop(): Promise<void>;
}

export const GRACE_SECONDS = 10;
const LAST_LINES = 15;
const MAX_LINE_CHARS = 400;

// The shell leaves a watchdog behind and then becomes the program, which so keeps the pid that we know. The watchdog
// waits on a pipe that closes however we end. It is forked twice because PostgreSQL takes the death of an unknown
// child for a crash. It stays in the program's process group, which keeps that id from being reused before it acts.
const WATCHDOG = `
signal=$1; shift
exec 3<&0 </dev/null
( (
  trap '' INT TERM
  read -r _ <&3
  kill -s "$signal" 0
  waited=0
  while kill -0 $$ && [ $waited -lt ${GRACE_SECONDS * 10} ]; do sleep 0.1; waited=$((waited + 1)); done
  kill -s KILL 0
) >/dev/null 2>&1 & )
umask 022
exec "$@" 3<&-
`;

/**
 * Starts a program that ends when this process does, even by kill -9, and that does not keep this process alive.
 * It has a session of its own, so Ctrl-C at the terminal does not reach it.
 */
export async function tether(command: Command): Promise<Tethered> {
  const { program, args, logFile, env, account, stopSignal = "TERM" } = command;
  if (process.platform === "win32") {
    throw new StepwellError("UNAVAILABLE", "Local services need Linux or macOS. Use WSL, or configure an address.");
  }
  if (existsSync(logFile)) renameSync(logFile, `${logFile}.previous`);
  const log = openSync(logFile, "a", 0o600);
  const child = spawn("/bin/sh", ["-c", WATCHDOG, "stepwell", stopSignal, program, ...args], {
    cwd: dirname(logFile),
    detached: true,
    stdio: ["pipe", log, log],
    env,
    uid: account?.uid,
    gid: account?.gid,
  });
  closeSync(log);
  const ended = new Promise<string>((resolve) => {
    child.once("exit", (code, signal) => resolve(signal ? `signal ${signal}` : `exit code ${code}`));
  });
  await once(child, "spawn");
  child.unref();
  return {
    pid: child.pid as number,
    ended,
    lastLines: (): string => lastLinesOf(logFile),
    async stop(): Promise<void> {
      child.stdin?.destroy();
      // In case someone has killed the watchdog. The timer also keeps this process alive until the program has ended.
      const backstop = setInterval(() => child.kill("SIGKILL"), (GRACE_SECONDS + 5) * 1000);
      await ended;
      clearInterval(backstop);
    },
  };
}

/** Runs a program to its end. Throws `UNAVAILABLE`, with its last lines, if it fails or outlasts `timeoutMs`. */
export async function runTethered(what: string, command: Command, timeoutMs: number): Promise<void> {
  const child = await tether(command);
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<string>((resolve) => {
    timer = setTimeout(resolve, timeoutMs, `not done after ${timeoutMs / 1000} s`);
  });
  const outcome = await Promise.race([child.ended, late]);
  clearTimeout(timer);
  await child.stop();
  if (outcome !== "exit code 0") {
    throw new StepwellError("UNAVAILABLE", `${what} failed (${outcome}):\n${child.lastLines()}`);
  }
}

function lastLinesOf(logFile: string): string {
  const lines = readFileSync(logFile, "utf8")
    .split("\n")
    .filter((line) => line.trim() !== "");
  return lines
    .slice(-LAST_LINES)
    .map((line) => `  ${line.slice(0, MAX_LINE_CHARS)}`)
    .join("\n");
}
