import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { onTestFinished } from "vitest";

/** Runs `body` as a module in a process group of its own, with the exports of `infra/<module>` as `infra`. */
export function startParent(module: string, body: string, env = {}) {
  const url = new URL(`../../infra/${module}`, import.meta.url).href;
  const source = `import * as infra from ${JSON.stringify(url)}; setTimeout(() => process.exit(1), 60_000); ${body}`;
  const child = spawn(process.execPath, ["--import", "tsx", "--input-type=module", "-e", source], {
    detached: true,
    stdio: ["ignore", "pipe", "inherit"],
    env: { ...process.env, ...env },
  });
  const exited = once(child, "exit");
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  async function kill() {
    child.kill("SIGKILL");
    await exited;
  }
  onTestFinished(kill);
  return { pid: child.pid, kill, read: async () => JSON.parse((await lines.next()).value) };
}
