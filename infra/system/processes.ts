import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";

/**
 * Names a running process in a form fit for a file name, or gives null when it has ended. The start time is part
 * of the name because pids are reused, in a container on every start.
 */
export function identityOf(pid: number): string | null {
  if (!Number.isInteger(pid) || pid <= 0) return null;
  const started = process.platform === "linux" ? startFromProc(pid) : startElsewhere(pid);
  return started === null ? null : `${pid}-${started}`;
}

export function pidOf(identity: string): number {
  return Number.parseInt(identity, 10);
}

export function isRunning(identity: string): boolean {
  return identityOf(pidOf(identity)) === identity;
}

function startFromProc(pid: number): string | null {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    // A zombie still takes signals, and stays one for good in a container without an init.
    return fields[0] === "Z" ? null : (fields[19] ?? null);
  } catch {
    return null;
  }
}

function startElsewhere(pid: number): string | null {
  try {
    if (process.platform === "win32") return process.kill(pid, 0) ? "0" : null;
    const env = { ...process.env, LC_ALL: "C", TZ: "UTC" };
    const line = execFileSync("ps", ["-o", "stat=,lstart=", "-p", String(pid)], { encoding: "utf8", env }).trim();
    return line.startsWith("Z") ? null : line.replace(/^\S+|\W/g, "");
  } catch {
    return null;
  }
}
