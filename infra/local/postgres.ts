import { existsSync } from "node:fs";
import { chmod, chown, mkdir, readdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { StepwellError } from "../../workflows/contract/errors.ts";
import { openPostgres } from "../database/postgres.ts";
import { identityOf } from "../system/processes.ts";
import { type Account, canEnter, unprivilegedAccount } from "./account.ts";
import { freePort, LOOPBACK } from "./ports.ts";
import { findPostgresFolder } from "./postgres-programs.ts";
import { keptSecret } from "./secret.ts";
import { environmentWithout, type Service, type ServiceOptions, startService } from "./service.ts";
import { runTethered } from "./tether.ts";

export interface LocalPostgres extends Service {
  /** Of a superuser, with its password. The same again after a restart on the same folder and port. */
  url: string;
  port: number;
}

const USER = "stepwell";
const INITDB_MS = 120_000;

/** Starts PostgreSQL on a cluster in `dir`. For root it runs as another user, who must be able to reach `dir`. */
export async function startPostgres(options: ServiceOptions): Promise<LocalPostgres> {
  const dir = resolve(options.dir);
  const data = join(dir, "data");
  const account = unprivilegedAccount();
  const programs = await findPostgresFolder(account, options.notify);
  const port = options.port ?? (await freePort());
  let url = "";
  const service = await startService({
    name: "PostgreSQL",
    dir,
    ports: [port],
    prepare: async () => {
      if (account) await admit(account, dir);
      const password = await keptSecret(join(dir, "password"));
      url = `postgres://${USER}:${password}@${LOOPBACK}:${port}/postgres`;
      if (!existsSync(data)) await initialise(programs, dir, password, account);
      await removeStaleLock(data);
      return {
        program: join(programs, "postgres"),
        args: ["-D", data, "-h", LOOPBACK, "-p", String(port), "-c", "unix_socket_directories="],
        env: environment(),
        account,
        // On TERM, PostgreSQL waits for every client to leave.
        stopSignal: "INT",
      };
    },
    probe: async () => {
      const database = openPostgres(`${url}?sslmode=disable`);
      await database.query("select 1").finally(() => database.close());
    },
    startAgainOn: /pre-existing shared memory block|lock file "postmaster.pid" already exists/,
  });
  // Not the pid that we started, if `postgres` is a wrapper that forks.
  return { ...service, pid: await postmasterPid(data), url, port };
}

/** Opens `dir`, which is ours, for the account to pass through. The folders above it are not ours to change. */
async function admit(account: Account, dir: string): Promise<void> {
  await chmod(dir, (await stat(dir)).mode | 0o011);
  if (canEnter(account, dir)) return;
  throw new StepwellError(
    "INVALID_CONFIG",
    `PostgreSQL refuses to run as root, and the user ${account.name} cannot reach ${dir}. ` +
      "Choose a folder whose parents others may enter, or run as another user.",
  );
}

/** Builds the cluster aside and moves it into place, so that `data` is never half made. */
async function initialise(programs: string, dir: string, password: string, account?: Account): Promise<void> {
  for (const entry of await readdir(dir)) {
    if (entry.startsWith("initialising-")) await rm(join(dir, entry), { recursive: true, force: true, maxRetries: 5 });
  }
  const staging = join(dir, `initialising-${Date.now().toString(36)}`);
  const passwordFile = join(staging, "password");
  await mkdir(staging, { mode: 0o700 });
  await writeFile(passwordFile, password);
  if (account) for (const path of [passwordFile, staging]) await chown(path, account.uid, account.gid);
  const args = [
    ...["-D", join(staging, "data"), "-U", USER, "--pwfile", passwordFile, "--auth=scram-sha-256"],
    ...["--encoding=UTF8", "--locale=C"],
  ];
  const logFile = join(dir, "initdb.log");
  await runTethered(
    "initdb",
    { program: join(programs, "initdb"), args, env: environment(), account, logFile },
    INITDB_MS,
  );
  await rename(join(staging, "data"), join(dir, "data"));
  await rm(staging, { recursive: true });
}

/** PostgreSQL does this itself, but takes a zombie for a live server. Its shared memory still guards the data. */
async function removeStaleLock(data: string): Promise<void> {
  const file = join(data, "postmaster.pid");
  if (existsSync(file) && identityOf(await postmasterPid(data)) === null) await rm(file);
}

async function postmasterPid(data: string): Promise<number> {
  return Number.parseInt(await readFile(join(data, "postmaster.pid"), "utf8"), 10);
}

function environment(): NodeJS.ProcessEnv {
  return { ...environmentWithout("PG"), LC_ALL: "C" };
}
