/** How long an installed `stepwell dev` takes to say `ready` on a folder that it has used before. */
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { withTeardown } from "../client/hosting/teardown.ts";
import { freePortWith } from "../infra/local/ports.ts";
import { compared, median, type Row, RUNS } from "./measure.ts";

const ROOT = fileURLToPath(new URL("../", import.meta.url));
const RELEASE = { name: "release 0.1.0", commit: "58dfdd9166f984635d1b20545d194bbf40dcecbf" };
const PROGRAM = "node_modules/stepwell/dist/client/cli/main.js";
const run = promisify(execFile);

/** Without the variables that would point it at other services. */
const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(TEMPORAL_|OPENAI_|STEPWELL_(?!CACHE)|S3_|OTEL_|DATABASE_URL)/.test(name),
  ),
);

/** A new project, as the README makes one. */
async function install(cwd: string, source: string): Promise<string> {
  await mkdir(cwd);
  await run("npm", ["install", "--prefix", cwd, "--prefer-offline", "--no-audit", "--no-fund", source], { cwd, env });
  await run(process.execPath, [PROGRAM, "init"], { cwd, env });
  return cwd;
}

async function msUntilReady(cwd: string): Promise<number> {
  const args = [PROGRAM, "dev", "--port", "0", "--temporal-port", String(await freePortWith([1000]))];
  const began = performance.now();
  const dev = spawn(process.execPath, args, { cwd, env, stdio: ["ignore", "pipe", "inherit"] });
  const ended = once(dev, "close");
  const ms = await new Promise<number>((resolve, reject) => {
    dev.stdout.on("data", (text) => /^ready/m.test(String(text)) && resolve(performance.now() - began));
    ended.then(() => reject(new Error(`stepwell dev ended in ${cwd} before it was ready.`)), reject);
  });
  dev.kill("SIGINT");
  await ended;
  return ms;
}

export function start(): Promise<Row[]> {
  return withTeardown(async (teardown) => {
    const folder = await mkdtemp(join(tmpdir(), "stepwell-bench-"));
    teardown.add(() => rm(folder, { recursive: true, force: true }));
    const { stdout } = await run("npm", ["pack", "--silent", "--pack-destination", folder], { cwd: ROOT });
    const ours = await install(join(folder, "ours"), join(folder, stdout.trim().split("\n").at(-1) ?? ""));
    const released = await install(join(folder, "released"), `git+${pathToFileURL(ROOT)}#${RELEASE.commit}`);
    const rounds: [number, number][] = [];
    for (let round = 0; round <= RUNS; round++) rounds.push([await msUntilReady(ours), await msUntilReady(released)]);
    // The first round makes the databases.
    const secondsOf = (at: 0 | 1): number => median(rounds.slice(1).map((times) => times[at])) / 1000;
    const what = "installed stepwell dev, second start, until ready";
    return [compared(what, "s", secondsOf(0), [RELEASE.name, secondsOf(1)], [0, 1])];
  });
}
