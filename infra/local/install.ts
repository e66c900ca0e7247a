import { existsSync } from "node:fs";
import { chmod, mkdir, readdir, rm, symlink } from "node:fs/promises";
import { dirname, join } from "node:path";
import { StepwellError } from "../../workflows/contract/errors.ts";
import { lockFolder } from "../system/lock.ts";
import { isProgram, onPath } from "./search-path.ts";
import { runTethered } from "./tether.ts";

/** Takes a line of progress for whoever is waiting. */
export type Notify = (line: string) => void;

export const INSTALL_TIMEOUT_MS = 10 * 60_000;

/** The path of `program` from a conda-forge package, which is installed into `cache` unless it is there already. */
export function fromCondaForge(name: string, program: string, cache: string, notify?: Notify): Promise<string> {
  return installOnce(join(cache, name), join("bin", program), async (prefix, logFile) => {
    const [installer] = ["micromamba", "mamba", "conda"].flatMap(onPath);
    if (installer === undefined) throw new StepwellError("UNAVAILABLE", "There is no micromamba, mamba or conda.");
    notify?.(`installing ${name} from conda-forge into ${cache}`);
    const args = ["create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "-c", "conda-forge", name];
    await runTethered(`Installing ${name}`, { program: installer, args, logFile }, INSTALL_TIMEOUT_MS);
  });
}

/**
 * The path of `file` within an installation under `home`. Processes that ask together share one call of `install`.
 * An installation has its own path built in and cannot be moved into place, so a link made last marks it complete.
 */
export async function installOnce(
  home: string,
  file: string,
  install: (prefix: string, logFile: string) => Promise<void>,
): Promise<string> {
  const current = join(home, "current");
  const program = join(current, file);
  if (isProgram(program)) return program;
  await makeOpenFolder(home);
  const release = await lockFolder(home, "The installation", INSTALL_TIMEOUT_MS);
  try {
    if (isProgram(program)) return program;
    await removeLeftovers(home);
    // A new name, because the installer of a process that was killed may still be writing to the old one.
    const name = `build-${Date.now().toString(36)}`;
    await install(join(home, name), join(home, "install.log"));
    if (!isProgram(join(home, name, file))) {
      throw new StepwellError("UNAVAILABLE", `The installation in ${home} has no ${file}.`);
    }
    await symlink(name, current);
    return program;
  } finally {
    release();
  }
}

/** The one message for a program that could be had in no way. `attempts` says why each way failed. */
export function notInstalled(program: string, advice: string, attempts: readonly string[]): StepwellError {
  const summary = `Found no usable ${program} on PATH, and could not install it. ${advice}`;
  return new StepwellError("UNAVAILABLE", [summary, ...attempts].join("\n"));
}

async function removeLeftovers(home: string): Promise<void> {
  await rm(join(home, "current"), { force: true });
  for (const entry of await readdir(home)) {
    // One that is still being written to cannot be removed, and does no harm.
    if (entry.startsWith("build-")) await rm(join(home, entry), { recursive: true, force: true }).catch(() => {});
  }
}

/** Whatever the umask, since PostgreSQL may run from here as another user. Existing folders stay as they are. */
async function makeOpenFolder(folder: string): Promise<void> {
  if (existsSync(folder)) return;
  await makeOpenFolder(dirname(folder));
  if (await mkdir(folder, { recursive: true })) await chmod(folder, 0o755);
}
