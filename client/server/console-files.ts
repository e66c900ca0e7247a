/** The built console. A package brings it along; a checkout builds it when a browser first asks for it. */
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { access, mkdir, mkdtemp, readdir, readFile, rename, rm } from "node:fs/promises";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { getMimeType } from "hono/utils/mime";
import { cacheFolder } from "../../infra/local/cache.ts";
import { messageOf, StepwellError } from "../../workflows/contract/errors.ts";

/** The checkout, or a package's `dist`. */
const ROOT = fileURLToPath(new URL("../../", import.meta.url));
const IS_CHECKOUT = import.meta.url.endsWith(".ts");
const SOURCE = join(ROOT, "client/console");
/** All that the console may import: see .dependency-cruiser.cjs. */
const INPUTS = ["client/console", "workflows/contract", "workflows/context"];
const BUILD_MS = 120_000;

type Bytes = Uint8Array<ArrayBuffer>;
/** By the path that a browser asks for. No request reaches the file system. */
export type ConsoleFiles = Map<string, { bytes: Bytes; zipped: Bytes; mediaType: string }>;

export async function consoleFiles(): Promise<ConsoleFiles> {
  if (!IS_CHECKOUT) return filesIn(join(ROOT, "console"));
  const kept = join(cacheFolder(), "consoles", await sourceHash());
  const isKept = await access(kept).then(
    () => true,
    () => false,
  );
  if (isKept) return filesIn(kept);
  const partial = await mkdir(dirname(kept), { recursive: true })
    .then(() => mkdtemp(`${kept}.`))
    // A read-only home only costs the time to build again.
    .catch(() => mkdtemp(join(tmpdir(), "stepwell-console-")));
  try {
    await build(partial);
    const files = await filesIn(partial);
    await rename(partial, kept).catch(() => undefined);
    return files;
  } finally {
    await rm(partial, { recursive: true, force: true });
  }
}

/** In a process of its own: Vite changes the environment, and would hold up the workers of `stepwell dev`. */
async function build(folder: string, deadline = Date.now() + BUILD_MS): Promise<void> {
  try {
    const vite = join(dirname(createRequire(import.meta.url).resolve("vite/package.json")), "bin/vite.js");
    const options = { env: { ...process.env, NODE_ENV: "production" }, timeout: BUILD_MS };
    await promisify(execFile)(process.execPath, [vite, "build", SOURCE, "--outDir", folder], options);
  } catch (error) {
    const cause = messageOf(error);
    // Vite builds a project once at a time, so a second server on this checkout waits for its turn.
    if (cause.includes("another Vite build process") && Date.now() < deadline)
      return delay(1000).then(() => build(folder, deadline));
    throw new StepwellError("UNAVAILABLE", `The console could not be built. Has \`npm ci\` been run? ${cause}`);
  }
}

async function pathsIn(folder: string): Promise<string[]> {
  const entries = await readdir(folder, { recursive: true, withFileTypes: true });
  return entries.flatMap((entry) => (entry.isFile() ? join(entry.parentPath, entry.name) : [])).sort();
}

async function filesIn(folder: string): Promise<ConsoleFiles> {
  const files: ConsoleFiles = new Map();
  for (const path of await pathsIn(folder)) {
    const bytes = new Uint8Array(await readFile(path));
    const zipped = new Uint8Array(await promisify(gzip)(bytes));
    files.set(`/${relative(folder, path)}`, { bytes, zipped, mediaType: getMimeType(path) ?? "text/plain" });
  }
  return files;
}

async function sourceHash(): Promise<string> {
  const hash = createHash("sha256");
  const sources = await Promise.all(INPUTS.map((folder) => pathsIn(join(ROOT, folder))));
  for (const path of [...sources.flat(), join(ROOT, "package-lock.json")])
    hash.update(relative(ROOT, path)).update(await readFile(path));
  return hash.digest("hex").slice(0, 32);
}
