/** The command line and the services, as the separate processes that users run. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { vi } from "vitest";
import { pidOf } from "../../infra/system/processes.ts";
import { SHORT_LIVED } from "./node-flags.ts";
import { freshBucket, freshDatabaseUrl, freshNamespace, temporalAddress } from "./services.ts";

const ROOT = fileURLToPath(new URL("../../", import.meta.url));

export const EXAMPLE_CONFIG = "examples/purchase/stepwell.config.ts";
export const LEDGER_CONFIG = "test/fixtures/ledger.config.mjs";

/** Nothing of the developer's own set-up may send a test to a real service. */
const neutral = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(TEMPORAL_|OPENAI_|STEPWELL_|S3_|OTEL_|DATABASE_URL)/.test(name)),
);

const launched = [];

export function killLaunched() {
  return Promise.all(launched.splice(0).map((program) => program.signal("SIGKILL")));
}

export function launch(file, args, env = {}) {
  const flags = file === process.execPath ? SHORT_LIVED : [];
  const child = spawn(file, [...flags, ...args], {
    cwd: ROOT,
    env: { ...neutral, ...env },
    stdio: ["ignore", "pipe", "pipe"],
  });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
  const ended = once(child, "close").then(([code]) => ({ code, ...output }));
  const program = {
    pid: child.pid,
    ended,
    /** Waits for standard output to match, and throws with all output if the program ends first, or time runs out. */
    async says(pattern) {
      const hasEnded = () => child.exitCode !== null || child.signalCode !== null;
      const isOver = () => pattern.test(output.stdout) || hasEnded();
      await vi.waitUntil(isOver, { timeout: 170_000, interval: 25 }).catch(() => {});
      const match = pattern.exec(output.stdout);
      const failure = hasEnded() ? "ended without saying" : "has not said";
      if (!match) throw new Error(`It ${failure} ${pattern}:\n${output.stdout}${output.stderr}`);
      return match;
    },
    signal(name) {
      child.kill(name);
      return ended;
    },
  };
  launched.push(program);
  return program;
}

/** A build starts in half the time, but only its maker knows that it is of this source. */
export const CLI = process.env.STEPWELL_TEST_BUILD
  ? ["dist/client/cli/main.js"]
  : ["--import", "tsx", "client/cli/main.ts"];

export function stepwell(args, env?) {
  return launch(process.execPath, [...CLI, ...args], env);
}

export async function ready(program) {
  await program.says(/^ready/m);
  return program;
}

/** kill -9 of `stepwell dev` and of the Temporal server that it started. Stopped first, it cannot tidy up after it. */
export async function killDev(dev, data) {
  process.kill(dev.pid, "SIGSTOP");
  process.kill(pidOf(readFileSync(`${data}/temporal/server.pid`, "utf8")), "SIGKILL");
  await dev.signal("SIGKILL");
}

/** Points a program at a new namespace, an empty database and a bucket that does not exist yet. */
export async function realEnvironment() {
  const { endpoint, bucket, accessKey, secretKey } = freshBucket();
  return {
    TEMPORAL_ADDRESS: temporalAddress(),
    TEMPORAL_NAMESPACE: await freshNamespace(),
    DATABASE_URL: await freshDatabaseUrl(),
    S3_ENDPOINT: endpoint,
    S3_BUCKET: bucket,
    S3_ACCESS_KEY: accessKey,
    S3_SECRET_KEY: secretKey,
  };
}

/** The lines that the tools of the ledger configuration have written for an instance. */
export function ledgerOf(folder, { id }) {
  return existsSync(`${folder}/${id}`) ? readFileSync(`${folder}/${id}`, "utf8").trim().split("\n") : [];
}
