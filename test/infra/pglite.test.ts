import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openPglite } from "../../infra/database/pglite.ts";
import { tempDir } from "../setup/services.ts";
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
