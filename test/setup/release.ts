/** A released commit with its own libraries, from this repository's history. It is installed once for each machine. */
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rename } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { cacheFolder } from "../../infra/local/cache.ts";

export const RELEASES = { "0.1.0": "58dfdd9166f984635d1b20545d194bbf40dcecbf" };

const ROOT = fileURLToPath(new URL("../../", import.meta.url));
const run = promisify(execFile);

/** Gives the arguments with which Node starts its command line. */
export async function installRelease(commit) {
  const folder = join(cacheFolder(), "releases", commit);
  if (!existsSync(folder)) {
    await mkdir(join(folder, ".."), { recursive: true });
    const cwd = await mkdtemp(`${folder}-`);
    await run("git", ["archive", "-o", join(cwd, "release.tar"), commit], { cwd: ROOT });
    await run("tar", ["-xf", "release.tar"], { cwd });
    await run("npm", ["ci", "--omit=dev", "--ignore-scripts", "--prefer-offline", "--no-audit"], { cwd });
    await rename(cwd, folder);
  }
  return ["--import", "tsx", join(folder, "client/cli/main.ts")];
}
