import { existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { cacheFolder } from "../../infra/local/cache.ts";
import { fromCondaForge } from "../../infra/local/install.ts";
import { startMinio } from "../../infra/local/minio.ts";
import { findPostgresFolder } from "../../infra/local/postgres-programs.ts";
import { onPath } from "../../infra/local/search-path.ts";
import { identityOf } from "../../infra/system/processes.ts";
import { tempDir } from "../setup/services.ts";
import { startParent } from "./parent.ts";

afterEach(() => vi.unstubAllEnvs());

function folderWith(scripts) {
  const bin = tempDir();
  for (const [name, body] of Object.entries(scripts)) {
    writeFileSync(join(bin, name), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  }
  return bin;
}

/** Leaves on PATH only an installer that records its calls and makes `bin/tool`. */
function fakeInstaller() {
  const calls = join(tempDir(), "calls");
  const bin = folderWith({
    conda: `mkdir -p "$5/bin"; cp "$0" "$5/bin/tool"; echo "$$ $*" >> '${calls}'; [ -z "$STALL" ] || sleep 30`,
  });
  for (const name of ["mkdir", "cp", "sleep", "ps"]) {
    for (const program of onPath(name).slice(0, 1)) symlinkSync(program, join(bin, name));
  }
  vi.stubEnv("PATH", bin);
  return () => (existsSync(calls) ? readFileSync(calls, "utf8").split("\n").slice(0, -1) : []);
}

test("the cache follows STEPWELL_CACHE, then XDG_CACHE_HOME", () => {
  vi.stubEnv("XDG_CACHE_HOME", "/xdg");
  vi.stubEnv("STEPWELL_CACHE", "/own");
  expect(cacheFolder()).toBe("/own");
  vi.stubEnv("STEPWELL_CACHE", "");
  expect(cacheFolder()).toBe("/xdg/stepwell");
});

test("callers that ask together share one installation, from conda-forge alone", async () => {
  const [calls, cache, notify] = [fakeInstaller(), tempDir(), vi.fn()];
  const found = await Promise.all([1, 2, 3].map(() => fromCondaForge("tools", "tool", cache, notify)));
  expect(found.every(existsSync)).toBe(true);
  expect(calls()).toEqual([expect.stringContaining("--override-channels -c conda-forge tools")]);
  expect(notify.mock.calls).toEqual([[expect.stringContaining("installing tools")]]);
});

test("an installation killed midway is ended and done again", async () => {
  const [calls, cache] = [fakeInstaller(), tempDir()];
  const call = `await infra.fromCondaForge("tools", "tool", ${JSON.stringify(cache)})`;
  const parent = startParent("local/install.ts", call, { STALL: "1" });
  await expect.poll(calls, { timeout: 30_000 }).toHaveLength(1);
  await parent.kill();
  expect(existsSync(await fromCondaForge("tools", "tool", cache))).toBe(true);
  expect(calls()).toHaveLength(2);
  expect(readdirSync(join(cache, "tools")).filter((name) => name.startsWith("build-"))).toHaveLength(1);
  await expect.poll(() => identityOf(Number.parseInt(calls()[0], 10)), { timeout: 30_000 }).toBeNull();
});

test("with no way to get a program, one message says what to install", async () => {
  vi.stubEnv("PATH", tempDir());
  vi.stubEnv("STEPWELL_CACHE", tempDir());
  await expect(startMinio({ dir: tempDir() })).rejects.toThrow("Install the MinIO server or micromamba");
});

test("postgres is followed through a link, and passed over when it has no initdb", async () => {
  const version = "echo 'postgres (PostgreSQL) 16.1'";
  const real = folderWith({ postgres: version, initdb: version });
  const links = tempDir();
  symlinkSync(join(real, "postgres"), join(links, "postgres"));
  vi.stubEnv("PATH", `${folderWith({ postgres: version })}:${links}`);
  expect(readdirSync(await findPostgresFolder(undefined)).sort()).toEqual(["initdb", "postgres"]);
});
