import { spawnSync } from "node:child_process";
import { realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { messageOf } from "../../workflows/contract/errors.ts";
import { type Account, canEnter } from "./account.ts";
import { cacheFolder } from "./cache.ts";
import { fromCondaForge, type Notify, notInstalled } from "./install.ts";
import { onPath } from "./search-path.ts";

const MIN_MAJOR_VERSION = 15;
const VERSION_TIMEOUT_MS = 10_000;

// For root, whose own cache is usually closed to others. Not under /tmp, where anyone could plant a program.
const SYSTEM_CACHE = "/var/cache/stepwell";

/** A folder with a `postgres` and an `initdb` of one version, which `account` can run. Throws `UNAVAILABLE`. */
export async function findPostgresFolder(account: Account | undefined, notify?: Notify): Promise<string> {
  // Either one on PATH may be a link or a wrapper, with the other nowhere near it.
  const folders = ["postgres", "initdb"].flatMap(onPath).map((program) => dirname(realpathSync(program)));
  const found = folders.find((folder) => isUsable(folder, account));
  if (found !== undefined) return found;
  const cache = account === undefined || canEnter(account, cacheFolder()) ? cacheFolder() : SYSTEM_CACHE;
  try {
    return dirname(await fromCondaForge("postgresql", "postgres", cache, notify));
  } catch (error) {
    const advice = `Put postgres and initdb ${MIN_MAJOR_VERSION} or later on PATH, install micromamba, or set DATABASE_URL.`;
    throw notInstalled("postgres", advice, [messageOf(error)]);
  }
}

function isUsable(folder: string, account: Account | undefined): boolean {
  const major = majorVersion(join(folder, "postgres"), account);
  return major >= MIN_MAJOR_VERSION && major === majorVersion(join(folder, "initdb"), account);
}

function majorVersion(program: string, account: Account | undefined): number {
  const { stdout } = spawnSync(program, ["--version"], {
    encoding: "utf8",
    cwd: "/",
    timeout: VERSION_TIMEOUT_MS,
    uid: account?.uid,
    gid: account?.gid,
  });
  return Number(/\(PostgreSQL\) (\d+)/.exec(stdout ?? "")?.[1] ?? 0);
}
