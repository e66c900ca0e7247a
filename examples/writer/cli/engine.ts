/** The engine that a command works with: the one that STEPWELL_URL names, the console's, or one of its own. */
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Dev } from "../../../client/hosting/index.ts";
import { Records, Stepwell } from "../../../client/index.ts";
import { say } from "./terminal.ts";

type Running = Pick<Dev, "stepwell" | "records" | "stop">;

export const DATA = fileURLToPath(new URL("../.stepwell", import.meta.url));
const CONFIG = fileURLToPath(new URL("../stepwell.config.ts", import.meta.url));

/** Only one engine can use the stores, so the console leaves its addresses here for other commands. */
const noteIn = (data: string): string => join(data, "console.json");

async function connected(records: Records, address?: string): Promise<Running> {
  const stepwell = await Stepwell.connect(address ? { address } : undefined);
  return { stepwell, records, stop: () => stepwell.close() };
}

async function started(data: string, port = 0): Promise<Dev> {
  const { startDev } = await import("../../../client/hosting/index.ts");
  return startDev(CONFIG, { data, http: { port }, notify: say, logLevel: "error" });
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

export function engineOn(data: string): Promise<Running> {
  if (process.env.STEPWELL_URL) return connected(new Records());
  const note = existsSync(noteIn(data)) && JSON.parse(readFileSync(noteIn(data), "utf8"));
  return note && isRunning(note.pid) ? connected(new Records(note.url), note.address) : started(data);
}

/** Until Ctrl-C. */
export async function serveConsole(data: string, port: number): Promise<void> {
  const { url, address, stop, stopped } = await started(data, port);
  writeFileSync(noteIn(data), JSON.stringify({ pid: process.pid, url, address }));
  say(`The console is at ${url}/documents. Act as "author" there. Ctrl-C stops it.`);
  try {
    await Promise.race([stopped, new Promise((resolve) => process.once("SIGINT", resolve).once("SIGTERM", resolve))]);
  } finally {
    rmSync(noteIn(data), { force: true });
    await stop();
  }
}
