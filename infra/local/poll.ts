import { setTimeout as sleep } from "node:timers/promises";

const INTERVAL_MS = 25;

/** Asks until `condition` holds. False if it still does not after `timeoutMs`. */
export async function poll(condition: () => boolean | Promise<boolean>, timeoutMs: number): Promise<boolean> {
  const deadline = Date.now() + timeoutMs;
  while (!(await condition())) {
    if (Date.now() >= deadline) return false;
    await sleep(INTERVAL_MS);
  }
  return true;
}
