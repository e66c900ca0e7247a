import { homedir } from "node:os";
import { join, resolve } from "node:path";

/** Where installed programs are kept. The folder may not exist yet, and is safe to delete while nothing runs. */
export function cacheFolder(): string {
  const { STEPWELL_CACHE, XDG_CACHE_HOME } = process.env;
  return resolve(STEPWELL_CACHE || join(XDG_CACHE_HOME || join(homedir(), ".cache"), "stepwell"));
}
