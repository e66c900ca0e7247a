/** Release 0.1.0 did not note which keys came from templates, which values from people, or who was shown what. */
import { readdirSync, readFileSync } from "node:fs";
import { PGlite } from "@electric-sql/pglite";
import { expect, onTestFinished, test } from "vitest";

const FOLDER = "infra/database/migrations";
const SHOWN = "00000000000000aa";

test("the migration works that out from what is stored", async () => {
  const database = new PGlite();
  onTestFinished(() => database.close());
  const scripts = readdirSync(FOLDER)
    .sort()
    .map((name) => readFileSync(`${FOLDER}/${name}`, "utf8"));
  for (const script of scripts.slice(0, 4)) await database.exec(script);

  const learn = [{ key: "customer:{{ input.id }}" }, { key: '退款 "rule"' }];
  await database.query("insert into definitions values ('default', 'p', 1, 'h', $1)", [JSON.stringify({ learn })]);
  const entries = [
    [SHOWN, "customer:ann", false, 70, null],
    ["b", '退款 "rule"', false, 70, null],
    ["c", "proposed", false, 60, null],
    ["d", "stated", true, 70, null],
    ["e", "customer:ann", true, 70, SHOWN],
    ["f", "room:books/x/item/tee", false, 70, null],
  ];
  for (const [id, key, byPerson, hundredths, replaces] of entries) {
    await database.query(
      `insert into knowledge (id, tenant, scope, process, node, key, value, hundredths, visibility, uses, retired, replaces, words)
       values ($1, 'default', 'process', 'p', '', $2, '1', 70, 'private', 0, $3, $4, '')`,
      [id, key, id === SHOWN, replaces],
    );
    await database.query(
      "insert into knowledge_changes (entry, tenant, change, hundredths, uid, by_person) values ($1, 'default', 'created', $2, $3, $4)",
      [id, hundredths, byPerson ? null : "maker", byPerson],
    );
  }
  await database.exec(`
    insert into instances (uid, tenant, id, process, status, started_at) values ('reader', 'default', 'r', 'p', 'running', now());
    insert into events (uid, tenant, seq, epoch, type, time, data)
    values ('reader', 'default', 1, 0, 'knowledge.injected', now(), '{"entries":[{"id":"${SHOWN}"}]}');`);

  await database.exec(scripts[4]);
  const ids = async (sql) => (await database.query(sql)).rows.map((row) => Object.values(row).join());
  expect(await ids("select id from knowledge where keyed order by id")).toEqual([SHOWN, "e"]);
  expect(await ids("select id from knowledge where vouched order by id")).toEqual(["d", "e"]);
  expect(await ids("select uid, source from knowledge_shown")).toEqual(["reader,maker"]);
});
