import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { StepwellError } from "../../workflows/contract/errors.ts";
import { identityOf, isRunning, pidOf } from "./processes.ts";

/**
 * Takes `dir` for this process, and returns the function that gives it back. Throws `BUSY` if a live process on this
 * machine still holds it after `waitMs`. A dead holder's claim counts for nothing.
 *
 * Each contender writes a claim of its own and only then looks for others. So of two that race, at least one sees
 * the other, and clearing a stale claim can never remove a fresh one.
 */
export async function lockFolder(dir: string, what: string, waitMs: number): Promise<() => void> {
  const claims = join(dir, "lock");
  const name = `${identityOf(process.pid)}.${randomUUID()}`;
  const release = (): void => rmSync(join(claims, name), { force: true });
  const deadline = Date.now() + waitMs;
  mkdirSync(claims, { recursive: true });
  for (;;) {
    writeFileSync(join(claims, name), "");
    const rival = liveClaims(claims).find((claim) => claim !== name);
    if (rival === undefined) return release;
    release();
    if (Date.now() >= deadline) {
      throw new StepwellError(
        "BUSY",
        `${what} in ${dir} is in use by process ${pidOf(rival)}. Stop that process, or use another folder.`,
      );
    }
    await sleep(25 + Math.random() * 75);
  }
}

function liveClaims(claims: string): string[] {
  return readdirSync(claims).filter((claim) => {
    if (isRunning(claim.split(".")[0] ?? "")) return true;
    rmSync(join(claims, claim), { force: true });
    return false;
  });
}
