import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import type { Database } from "../../infra/database/database.ts";
import { migrate } from "../../infra/database/migrate.ts";
import type { ObjectStore } from "../../infra/objects/object-store.ts";
import { storeKinds, tempDir } from "../setup/services.ts";

const bytes = (text) => new TextEncoder().encode(text);
const text = (value) => new TextDecoder().decode(value);

function migrations(files) {
  const folder = tempDir();
  for (const [name, sql] of Object.entries(files)) writeFileSync(join(folder, name), sql);
  return folder;
}

for (const kind of storeKinds) {
  describe.skipIf(!kind.available)(`${kind.name} stores`, () => {
    let database: Database;
    let objects: ObjectStore;
    beforeAll(async () => {
      ({ database, objects } = await kind.open());
    });
    afterAll(() => database.close());

    describe("database", () => {
      beforeEach(() => database.script("drop table if exists t; create table t (n int primary key)"));
      const numbers = async () => (await database.query("select n from t order by n")).map((row) => row.n);

      test("gives each type back in its documented form", async () => {
        const rows = await database.query(
          `select $1::bigint as big, $2::json as json, $3::text[] as list, $4::timestamptz as at, $5::text as words,
             $6::boolean as flag, array[1, null]::bigint[] as bigs, length($5) as length`,
          [2 ** 40, JSON.stringify([{ a: 1 }]), ["a", null, '"'], "2030-01-02T03:04:05Z", "审批🙂", true],
        );
        expect(rows).toEqual([
          {
            big: 2 ** 40,
            json: [{ a: 1 }],
            list: ["a", null, '"'],
            at: new Date("2030-01-02T03:04:05Z"),
            words: "审批🙂",
            flag: true,
            bigs: [1, null],
            length: 3,
          },
        ]);
      });

      test("passes SQL errors through with their own codes", async () => {
        await expect(database.query("insert into t values (1), (1)")).rejects.toMatchObject({ code: "23505" });
        await expect(database.query("select $1::int, $2::int", [1])).rejects.toMatchObject({ code: "08P01" });
      });

      test("commits a transaction that resolves and rolls back one that throws, side by side", async () => {
        const results = await Promise.allSettled(
          [1, 2, 3, 4].map((n) =>
            database.transaction(async (tx) => {
              await tx.query("insert into t values ($1)", [n]);
              if (n % 2 === 0) throw new Error(`no ${n}`);
              return n;
            }),
          ),
        );
        expect(results.map((result) => result.value ?? result.reason.message)).toEqual([1, "no 2", 3, "no 4"]);
        expect(await numbers()).toEqual([1, 3]);
      });

      test("does not report a commit after a failed statement was swallowed", async () => {
        const done = database.transaction(async (tx) => {
          await tx.query("insert into t values (1)");
          await tx.query("select 1 / 0").catch(() => {});
        });
        await expect(done).rejects.toMatchObject({ code: "25P02" });
        expect(await numbers()).toEqual([]);
      });

      test("refuses a query through a transaction that has ended", async () => {
        const tx = await database.transaction(async (tx) => tx);
        await expect(tx.query("select 1")).rejects.toThrow("has ended");
      });
    });

    describe("migrate", () => {
      beforeEach(() =>
        database.script("drop table if exists stepwell_migrations, stepwell_compatible_migrations, m, n"),
      );
      const first = { "0001-initial.sql": "create table m (a int); insert into m values (1);" };
      const both = { "0002-more.sql": "alter table m add b int default 2", ...first };

      test("applies only what is new", async () => {
        expect(await migrate(database, migrations(first))).toEqual(["0001-initial.sql"]);
        expect(await migrate(database, migrations(both))).toEqual(["0002-more.sql"]);
        expect(await migrate(database, migrations(both))).toEqual([]);
        expect(await database.query("select * from m")).toEqual([{ a: 1, b: 2 }]);
      });

      test("applies each file once when several callers start together", async () => {
        const folder = migrations(both);
        const applied = await Promise.all(Array.from({ length: 6 }, () => migrate(database, folder)));
        expect(applied.flat()).toEqual(["0001-initial.sql", "0002-more.sql"]);
      });

      test("names a file that fails, and changes nothing", async () => {
        const folder = migrations({ ...first, "0002-bad.sql": "nonsense" });
        await expect(migrate(database, folder)).rejects.toThrow("0002-bad.sql");
        expect(await database.query("select to_regclass('m')::text as m")).toEqual([{ m: null }]);
      });

      test("refuses a database that a newer release has migrated", async () => {
        await migrate(database, migrations(both));
        await expect(migrate(database, migrations(first))).rejects.toThrow(/newer release.*0002-more\.sql/);
      });

      test("starts on a newer database whose migrations say that older releases can run on them", async () => {
        const newer = migrations({
          ...both,
          "0002-more.sql": `-- Older releases can run on this.\n${both["0002-more.sql"]}`,
        });
        expect(await migrate(database, newer)).toEqual(["0001-initial.sql", "0002-more.sql"]);
        expect(await migrate(database, migrations(first))).toEqual([]);
        expect(await migrate(database, newer)).toEqual([]);
      });

      test.skipIf(kind.name === "embedded")("tries again after a deadlock with a running worker", async () => {
        await database.script("create table m (a int); create table n (a int)");
        const folder = migrations({ "0001-initial.sql": "alter table m add b int; alter table n add b int" });
        let migrating: Promise<string[]> | undefined;
        await database.transaction(async (worker) => {
          // So that PostgreSQL fails the migration, and not this side.
          await worker.script("set local deadlock_timeout = '1min'; insert into n values (1)");
          migrating = migrate(database, folder);
          await expect
            .poll(() => database.query("select from pg_locks where relation = 'n'::regclass and not granted"), {
              interval: 5,
              timeout: 30_000,
            })
            .toHaveLength(1);
          await worker.query("insert into m values (1)");
        });
        expect(await migrating).toEqual(["0001-initial.sql"]);
      });
    });

    describe("objects", () => {
      test("stores, replaces and removes", async () => {
        expect(await objects.get("one/a")).toBeNull();
        await objects.put("one/a", bytes("first"));
        await objects.put("one/a", bytes("(second)").subarray(1, 7));
        expect(text(await objects.get("one/a"))).toBe("second");
        expect(await objects.get("one")).toBeNull();
        await objects.remove("one/a");
        await objects.remove("one/a");
        expect(await objects.get("one/a")).toBeNull();
        expect(await objects.list("one/")).toEqual([]);
      });

      test("tells an empty object from a missing one", async () => {
        await objects.put("empty", new Uint8Array());
        expect(await objects.get("empty")).toHaveLength(0);
      });

      test("lists exactly the keys under a prefix, sorted", async () => {
        const keys = ["run/1/007", "run/1/a b+c%20&?#", "run/1/deep/er", "run/1/审批"];
        for (const key of ["run/10/x", ...keys.toReversed()]) await objects.put(key, bytes(key));
        expect(await objects.list("run/1/")).toEqual(keys);
        for (const key of keys) expect(text(await objects.get(key))).toBe(key);
        await expect(objects.list("run/1")).rejects.toMatchObject({ code: "INVALID_INPUT" });
      });

      test("lists past one page", async () => {
        const keys = Array.from({ length: 1001 }, (_, index) => `many/${String(index).padStart(4, "0")}`);
        for (let from = 0; from < keys.length; from += 50) {
          await Promise.all(keys.slice(from, from + 50).map((key) => objects.put(key, bytes("x"))));
        }
        expect(await objects.list("many/")).toEqual(keys);
      });

      test("never shows half of a write", async () => {
        const versions = [1, 2, 3, 4].map((fill) => Buffer.alloc(300_000, fill));
        await objects.put("raced", versions[0]);
        const writes = Promise.all(versions.map((version) => objects.put("raced", version)));
        const reads = await Promise.all(versions.map(() => objects.get("raced")));
        await writes;
        for (const read of reads) expect(versions.some((version) => version.equals(read))).toBe(true);
      });

      test("refuses keys that leave the store, or that some store cannot hold", async () => {
        const long = ["审".repeat(86), `${"a/".repeat(512)}a`];
        for (const key of ["../out", "a/../../out", "/a", "a//b", "a/", "", "a\\b", "a\0", "\ud83d", ...long]) {
          for (const call of [() => objects.put(key, bytes("x")), () => objects.get(key), () => objects.remove(key)]) {
            await expect(call(), JSON.stringify(key)).rejects.toMatchObject({ code: "INVALID_INPUT" });
          }
        }
      });
    });

    test("is unavailable once closed", async () => {
      await database.close();
      await expect(database.query("select 1")).rejects.toMatchObject({ code: "UNAVAILABLE" });
    });
  });
}
