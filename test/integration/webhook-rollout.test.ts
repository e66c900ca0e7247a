/** Workers with different configurations, or of different releases, share one queue of webhooks. */
import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, describe, expect, test } from "vitest";
import type { Database } from "../../infra/database/database.ts";
import { migrate } from "../../infra/database/migrate.ts";
import { Courier } from "../../workers/chores/courier.ts";
import { renewSubscriptions, webhookId } from "../../workers/chores/subscriptions.ts";
import { startReceiver } from "../setup/http.ts";
import { storeKinds, tempDir } from "../setup/services.ts";

const MIGRATIONS = "infra/database/migrations";
const [OPENED, COMPLETED] = ["task.opened", "instance.completed"];

function releasedMigrations() {
  const folder = tempDir();
  for (const name of readdirSync(MIGRATIONS).filter((name) => name < "0005"))
    cpSync(join(MIGRATIONS, name), join(folder, name));
  return folder;
}

for (const kind of storeKinds) {
  describe.skipIf(!kind.available)(`on ${kind.name} stores`, { timeout: 300_000 }, () => {
    let database: Database;
    let receiver: Awaited<ReturnType<typeof startReceiver>>;
    let warnings: object[];
    let seq: number;
    const logger = { child: () => logger, warn: (facts) => warnings.push(facts) };
    const hook = (path, ...events) => ({ url: `${receiver.url}/${path}`, secret: "s".repeat(32), events });

    beforeEach(async () => {
      [{ database }, receiver, warnings, seq] = [await kind.open(), await startReceiver(), [], 0];
      await migrate(database, releasedMigrations());
      await database.query(
        `insert into instances (uid, tenant, id, process, version, status, started_at)
         values ('u', 'default', 'order', 'purchase', 1, 'running', now())`,
      );
    });
    afterEach(() => Promise.all([database.close(), receiver.stop()]));

    async function store(...types) {
      for (const type of types)
        await database.query(
          "insert into events (uid, tenant, epoch, seq, core_seq, type, time, data) values ('u', 'default', 0, $1, $1, $2, now(), '{}')",
          [++seq, type],
        );
    }

    /** Each way for a storage worker to start with these webhooks. */
    const starts = {
      async "this release"(webhooks) {
        await migrate(database);
        await renewSubscriptions(database, webhooks, logger);
      },
      /** Its check of the migrations, and its statements. */
      async "release 0.1.0"(webhooks) {
        const applied = await database.query("select name from stepwell_migrations order by name");
        expect(applied.map(({ name }) => name)).toEqual(readdirSync(releasedMigrations()));
        await database.query("delete from webhooks where id <> all($1)", [webhooks.map(webhookId)]);
        for (const webhook of webhooks) {
          await database.query("insert into webhooks values ($1, $2, $3) on conflict (id) do update set types = $3", [
            webhookId(webhook),
            null,
            webhook.events,
          ]);
        }
      },
    };
    const { "this release": start, "release 0.1.0": startReleased } = starts;

    /** What a worker with these webhooks sends, as `PATH SEQ`. */
    async function sentBy(webhooks) {
      for (const webhook of webhooks) await new Courier(database, webhook, logger).round(new AbortController().signal);
      return receiver.requests
        .splice(0)
        .map(({ path, body }) => `${path} ${JSON.parse(body).seq}`)
        .sort();
    }

    const waiting = async () => (await database.query("select seq from deliveries order by seq")).map((row) => row.seq);
    const pass = (time) => database.query("update subscriptions set counted_at = counted_at - $1::interval", [time]);

    /** A worker with these webhooks renews them every two minutes. */
    async function run(webhooks, minutes) {
      for (let passed = 0; passed < minutes; passed += 2) {
        await pass("2 minutes");
        await renewSubscriptions(database, webhooks, logger);
      }
    }

    test.each(Object.keys(starts))(
      "a worker of %s that restarts with an older configuration loses nothing",
      async (release) => {
        const older = [hook("erp", OPENED)];
        const newer = [hook("erp", OPENED, COMPLETED), hook("audit", OPENED)];
        await startReleased(older);
        await start(newer);
        await store(OPENED, COMPLETED);
        await starts[release](older);
        await store(OPENED, COMPLETED);
        expect(await sentBy(newer)).toEqual(["/audit 1", "/audit 3", "/erp 1", "/erp 2", "/erp 3", "/erp 4"]);
      },
    );

    test("what release 0.1.0 has queued is kept, also of a type that it no longer queued", async () => {
      await startReleased([hook("erp", OPENED, COMPLETED)]);
      await store(OPENED, COMPLETED);
      await startReleased([hook("erp", OPENED)]);
      await start([]);
      await startReleased([]);
      await store(OPENED);
      expect(await sentBy([hook("erp", OPENED, COMPLETED)])).toEqual(["/erp 1", "/erp 2", "/erp 3"]);
    });

    test("a worker of release 0.1.0 can still add a webhook", async () => {
      await start([]);
      await startReleased([hook("erp", OPENED)]);
      await store(OPENED, COMPLETED);
      expect(await waiting()).toEqual([1]);
    });

    test("a removed URL or type is not sent, and is dropped after 24 hours", async () => {
      const kept = [hook("erp", OPENED)];
      await start([hook("erp", OPENED, COMPLETED), hook("audit", COMPLETED)]);
      await store(COMPLETED, OPENED);
      expect(await sentBy(kept)).toEqual(["/erp 2"]);
      await store(OPENED);
      await run(kept, 24 * 60 - 2);
      expect([await waiting(), warnings]).toEqual([[1, 1, 3], []]);
      await run(kept, 2);
      await store(COMPLETED, OPENED);
      expect([await waiting(), warnings]).toEqual([[3, 5], [{ deliveries: 2 }]]);
    });

    test("the time in which no worker ran does not count", async () => {
      await start([hook("audit", OPENED)]);
      await store(OPENED);
      await pass("3 days");
      await start([]);
      expect(await waiting()).toEqual([1]);
    });
  });
}
