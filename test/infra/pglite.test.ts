import fs, { cpSync, existsSync, mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { openPglite } from "../../infra/database/pglite.ts";
import { freshPgliteDir, tempDir } from "../setup/services.ts";
import { startParent } from "./parent.ts";

test("PGlite starts over a half-made database, serves one process, and keeps commits through kill -9", async () => {
  const dir = tempDir();
  mkdirSync(join(dir, "initialising"));
  writeFileSync(join(dir, "initialising", "PG_VERSION"), "");
  const parent = startParent(
    "database/pglite.ts",
    `const database = await infra.openPglite(${JSON.stringify(dir)});
     await database.script("create table t (n int); insert into t values (1)");
     await database.transaction(async (tx) => {
       await tx.query("insert into t values (2)");
       console.log("true");
       await new Promise(() => {});
     });`,
  );
  await parent.read();
  expect(existsSync(join(dir, "initialising"))).toBe(false);
  await expect(openPglite(dir)).rejects.toMatchObject({
    code: "BUSY",
    message: expect.stringContaining(`process ${parent.pid}`),
  });

  await parent.kill();
  const database = await openPglite(dir);
  expect(await database.query("select n from t").finally(() => database.close())).toEqual([{ n: 1 }]);
});

test("PGlite keeps what it has acknowledged through a power cut, which loses all that was not synced", {
  timeout: 300_000,
}, async () => {
  const [dir, disk] = [await freshPgliteDir(), tempDir()];
  // The disk starts as a copy of the folder, and from then on gets a file only when that is synced.
  cpSync(dir, disk, { recursive: true });
  const [{ fsyncSync }, paths] = [fs, new Map()];
  const syncing = vi.spyOn(fs, "fsyncSync").mockImplementation((descriptor) => {
    fsyncSync(descriptor);
    const synced = fs.fstatSync(descriptor);
    if (!synced.isFile()) return;
    if (!paths.has(synced.ino))
      for (const one of readdirSync(dir, { recursive: true })) paths.set(statSync(join(dir, one)).ino, one);
    const path = paths.get(synced.ino);
    cpSync(join(dir, path), join(disk, path));
  });
  onTestFinished(() => syncing.mockRestore());
  const database = await openPglite(dir);
  onTestFinished(() => database.close());
  await database.script("create table t (n int); insert into t values (1)");
  await database.transaction((tx) => tx.query("insert into t values (2)"));
  await database.query("insert into t values (3)");
  syncing.mockRestore();

  const after = await openPglite(disk);
  expect(await after.query("select n from t order by n").finally(() => after.close())).toEqual([
    { n: 1 },
    { n: 2 },
    { n: 3 },
  ]);
});
