import { once } from "node:events";
import { createServer as createHttpServer } from "node:http";
import { createServer } from "node:net";
import { inspect } from "node:util";
import pg from "pg";
import { describe, expect, onTestFinished, test } from "vitest";
import { openPostgres } from "../../infra/database/postgres.ts";
import { freePort } from "../../infra/local/ports.ts";
import { openS3 } from "../../infra/objects/s3.ts";
import { freshBucket, freshDatabaseUrl, hasRealStores } from "../setup/services.ts";

const SECRET = "very-secret-words";

async function expectUnavailable(call, ...parts) {
  const error = await call.catch((thrown) => thrown);
  expect(error).toMatchObject({ code: "UNAVAILABLE" });
  for (const part of parts) expect(error.message).toContain(part);
  expect(inspect(error, { depth: 6 })).not.toContain(SECRET);
}

async function listen(server) {
  const sockets = [];
  server.on("connection", (socket) => sockets.push(socket));
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `127.0.0.1:${server.address().port}`;
}

function open(url) {
  const database = openPostgres(String(url));
  onTestFinished(() => database.close());
  return database;
}

describe("PostgreSQL", () => {
  test("names the address, cause and setting when nothing listens", async () => {
    const place = `127.0.0.1:${await freePort()}`;
    const database = open(`postgres://user:${SECRET}@${place}/db`);
    await expectUnavailable(database.query("select 1"), place, "ECONNREFUSED", "DATABASE_URL");
  });

  test("gives up on a server that never answers", async () => {
    const place = await listen(createServer());
    await expectUnavailable(open(`postgres://u:${SECRET}@${place}/db?connect_timeout=1`).script(""), place, "timeout");
  });

  test("refuses a malformed URL without repeating it", () => {
    for (const url of [`user:${SECRET}@127.0.0.1`, `postgres://user:${SECRET}#@127.0.0.1/db`]) {
      expect(() => openPostgres(url)).toThrow(
        expect.objectContaining({ code: "INVALID_CONFIG", message: expect.not.stringContaining(SECRET) }),
      );
    }
  });

  test.skipIf(!hasRealStores)("explains a wrong password and a missing database", async () => {
    const url = await freshDatabaseUrl();
    const wrong = Object.assign(new URL(url), { password: SECRET });
    await expectUnavailable(open(wrong).query("select 1"), wrong.host, "password authentication", "DATABASE_URL");
    await expectUnavailable(open(`${url}_absent`).query("select 1"), "does not exist", "DATABASE_URL");
  });

  test.skipIf(!hasRealStores)("outlives connections dropped while idle, checked out or busy", async () => {
    const url = await freshDatabaseUrl();
    const [database, admin] = [open(url), open(url)];
    const drop = async (session) => {
      const [{ pid }] = await session.query("select pg_backend_pid() as pid");
      await admin.query("select pg_terminate_backend($1, 5000)", [pid]);
    };
    await drop(database);
    await expectUnavailable(database.transaction(drop), "DATABASE_URL");
    await expectUnavailable(database.query("select pg_terminate_backend(pg_backend_pid())"), "terminating");
    expect(await database.query("select 1::bigint as n")).toEqual([{ n: 1 }]);
    expect(pg.types.getTypeParser(20)("1")).toBe("1");
  });

  test.skipIf(!hasRealStores)("gives up on a slow query, and does not reuse its connection", async () => {
    const database = open(`${await freshDatabaseUrl()}?query_timeout=1000`);
    const slow = database.transaction((tx) => tx.query("select pg_sleep(20)"));
    await expectUnavailable(slow, "timeout");
    expect(await database.query("select 1 as n")).toEqual([{ n: 1 }]);
  });
});

describe("S3", () => {
  const settings = { bucket: "bucket", accessKey: "user", secretKey: SECRET, region: "us-east-1" };

  /** A store whose bucket exists, and that gives these answers in turn to everything else. */
  async function scripted(answers, silenceMs?) {
    const server = createHttpServer((request, response) =>
      request.method === "HEAD" ? response.end() : answers.shift()(response),
    );
    return openS3({ ...settings, endpoint: await listen(server) }, silenceMs);
  }
  const reset = (response) => response.socket.resetAndDestroy();
  const busy = (response) => response.writeHead(503).end("busy");
  const hello = (response) => response.end("hello");

  test("names the address, cause and setting when nothing listens", async () => {
    const endpoint = `127.0.0.1:${await freePort()}`;
    await expectUnavailable(openS3({ ...settings, endpoint }), endpoint, "ECONNREFUSED", "S3_ENDPOINT");
  });

  test("tries once more after a reset or a busy answer, and no more", async () => {
    const objects = await scripted([reset, hello, busy, hello, reset, reset, busy, busy]);
    expect(String(await objects.get("a"))).toBe("hello");
    expect(String(await objects.get("a"))).toBe("hello");
    await expectUnavailable(objects.get("a"), "S3_ENDPOINT");
    await expectUnavailable(objects.get("a"), "503");
  });

  test("gives up on silence, before the body or within it", async () => {
    const objects = await scripted([() => {}, (response) => response.write("half")], 500);
    await expectUnavailable(objects.get("a"), "no answer");
    await expectUnavailable(objects.get("a"), "no answer");
  });

  test("does not take just any 404 for a missing key", async () => {
    const objects = await scripted([(response) => response.writeHead(404).end()]);
    await expectUnavailable(objects.get("a"), "S3_ENDPOINT");
  });

  test("names a malformed setting", async () => {
    const endpoint = `127.0.0.1:${await freePort()}`;
    await expect(openS3({ ...settings, endpoint: `http://${endpoint}/path` })).rejects.toThrow("S3_ENDPOINT must");
    await expect(openS3({ ...settings, endpoint, bucket: "No_Good" })).rejects.toThrow("S3_BUCKET");
  });

  test.skipIf(!hasRealStores)("explains refused credentials", async () => {
    for (const wrong of [{ secretKey: SECRET }, { accessKey: "stranger" }]) {
      await expectUnavailable(openS3({ ...freshBucket(), ...wrong }), "S3_ACCESS_KEY", "S3_SECRET_KEY");
    }
  });

  test.skipIf(!hasRealStores)("makes one bucket when several callers start together", async () => {
    const bucket = freshBucket();
    const stores = await Promise.all(Array.from({ length: 8 }, () => openS3(bucket)));
    await Promise.all(stores.map((store, index) => store.put(`k/${index}`, Buffer.from("x"))));
    expect(await stores[0].list("k/")).toHaveLength(8);
  });
});
