import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { StepwellError } from "../../workflows/contract/errors.ts";

export interface Account {
  name: string;
  uid: number;
  gid: number;
}

/** The user to run as in place of root. Undefined when this process is not root. */
export function unprivilegedAccount(): Account | undefined {
  if (process.getuid?.() !== 0) return undefined;
  for (const name of ["postgres", "nobody"]) {
    const [uid, gid] = ["-u", "-g"].map((flag) => spawnSync("id", [flag, name], { encoding: "utf8" }));
    if (uid?.status === 0 && gid?.status === 0) return { name, uid: Number(uid.stdout), gid: Number(gid.stdout) };
  }
  throw new StepwellError(
    "UNAVAILABLE",
    'PostgreSQL refuses to run as root, and there is no user "postgres" or "nobody". Run as another user.',
  );
}

/** Whether the account can enter `folder` or, if that does not exist yet, the nearest folder above it. */
export function canEnter(account: Account, folder: string): boolean {
  if (!existsSync(folder)) return canEnter(account, dirname(folder));
  const { uid, gid } = account;
  return spawnSync("/bin/sh", ["-c", 'cd "$0"', folder], { uid, gid, cwd: "/" }).status === 0;
}
