import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { FileSystem, sha256Of } from "../../activities/files/file-system.ts";
import { openPostgres } from "../../infra/database/postgres.ts";
import { openS3 } from "../../infra/objects/s3.ts";
import { migrationHashes, readAll, STORED_FOLDER } from "../fixtures/stored.ts";
import { eventually, useEngine } from "../setup/engine.ts";
import { freshBucket, freshDatabaseUrl, hasRealStores } from "../setup/services.ts";

const fixtures = readdirSync(STORED_FOLDER).map((name) => JSON.parse(readFileSync(join(STORED_FOLDER, name), "utf8")));

describe.skipIf(!hasRealStores).each(fixtures)(
  "what version $version stored",
  ({ migrations, sql, objects, answers }) => {
    const engine = useEngine(async () => {
      const [url, s3] = [await freshDatabaseUrl(), freshBucket()];
      const [database, bucket] = [openPostgres(url), await openS3(s3)];
      await database.script(sql).finally(() => database.close());
      for (const [key, bytes] of Object.entries(objects)) await bucket.put(key, Buffer.from(bytes, "base64"));
      return { database: { url }, s3 };
    });

    test("is migrated, by files of which none has changed since", async () => {
      expect(migrationHashes()).toMatchObject(migrations);
      const applied = await engine.sql(
        "select name from stepwell_migrations union all select name from stepwell_compatible_migrations order by name",
      );
      expect(applied.map(({ name }) => name)).toEqual(Object.keys(migrationHashes()));
    });

    test("reads through the API as it did then", async () => {
      expect(await readAll(engine.records, Object.keys(answers))).toMatchObject(answers);
    });

    test("can be searched by its inputs and its answers", async () => {
      await eventually(() =>
        engine.sql("select from instance_words where not has_input union all select from tasks where words is null"),
      ).toEqual([]);
      const started = await engine.sql("select id, data from events join instances using (uid) where seq = 1");
      const worded = started.flatMap(({ id, data }) => {
        const q = Object.values(data.input?.$file ? {} : (data.input ?? {})).find(
          (value) => /^[\p{L}\d ]{3,100}$/u.test(value) && typeof value === "string",
        );
        return q ? { id, q } : [];
      });
      expect(worded.length).toBeGreaterThan(0);
      for (const { id, q } of worded)
        expect((await engine.records.instances({ q, children: true })).items.map((row) => row.id)).toContain(id);
      const { reply } = (await engine.records.tasks({ state: "closed" })).items.find((task) => task.reply);
      expect((await engine.records.tasks({ state: "closed", q: reply.decision })).items).not.toEqual([]);
    });

    test("has every file whole", async () => {
      const files = await engine.sql("select uid, tenant, path, sha256 from files");
      expect(files.length).toBeGreaterThan(50);
      for (const { path, sha256, ...owner } of files)
        expect(sha256Of((await new FileSystem(engine.stores, owner).read(path)).bytes)).toBe(sha256);
    });
  },
);
