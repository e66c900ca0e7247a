/** A claim comes in through a trigger, and goes out as an audit bundle. */
import { execFileSync } from "node:child_process";
import { createHash, createHmac } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Webhook } from "standardwebhooks";
import { request } from "undici";
import { beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { Definitions } from "../../activities/records/definitions.ts";
import { exportBundle } from "../../client/cli/export.ts";
import { deliver, Records } from "../../client/sdk/index.ts";
import { StepwellError } from "../../workflows/contract/errors.ts";
import { decide, eventually, ofType, useEngine } from "../setup/engine.ts";
import { callApi, startServer } from "../setup/http.ts";
import { tempDir } from "../setup/services.ts";

const secret = `whsec_${Buffer.from("a secret of the portal's").toString("base64")}`;
const signingKey = "signing-key-".repeat(3);
const keyOf = (actor) => `key-of-${actor}`.padEnd(40, "0");
const HOSTILE = `<script>alert(1)</script><img src="https://example.com/x">`;

const claim = {
  name: "claim",
  key: "{{ input.claimNo }}",
  access: { start: ["role:customer"], inspect: ["ivy"] },
  input: { type: "object", required: ["claimNo"], additionalProperties: true },
  nodes: {
    paid: {
      type: "wait",
      message: "paid",
      from: ["bank", "role:payer"],
      next: [{ when: "has(input.story)", to: "read" }, "done"],
    },
    read: { type: "agent", prompt: "Read {{ input.story }}", next: "review" },
    review: { type: "human", assignees: "ann", show: ["input.story"], decisions: { approve: "score" } },
    score: { type: "call", process: "fraud", input: { hint: "only-for-investigators" }, next: "done" },
    done: { type: "end" },
  },
};
const fraud = { name: "fraud", access: { inspect: ["role:investigator"] }, nodes: { done: { type: "end" } } };

const shop = { roles: [] };
const PEOPLE = { shop, cleo: { roles: ["customer"] }, ops: { roles: ["admin"] }, audrey: { roles: ["auditor"] } };
const payment = { process: "claim", key: "{{ body.claimNo }}", name: "paid" };
const bankSignature = { header: "x-bank-signature", timestampHeader: "x-bank-time" };
const engine = useEngine({
  processes: [claim, fraud],
  script: () => "A dented door",
  people: (id, tenant) => ({ ...PEOPLE[id], tenant }),
  signingKey,
  auth: { apiKeys: ["ops", "audrey", "ivy", "cleo"].map((actor) => ({ actor, tenant: "acme", key: keyOf(actor) })) },
  triggers: {
    claims: {
      ...{ secret, tenant: "acme", actor: "portal", actsFor: "{{ body.claimant }}", bodyBytes: 100_000 },
      start: { process: "claim" },
    },
    bank: { secret, signature: bankSignature, tenant: "acme", actor: "bank", when: "body.ok", message: payment },
    till: { secret, tenant: "acme", actor: "bank", message: payment },
    shop: { secret, tenant: "acme", actor: "shop", message: payment },
    rival: { secret, tenant: "rival", actor: "bank", message: payment },
  },
});

const urlOf = (name) => `${engine.records.url}/api/hooks/${name}`;
const recordsOf = (actor) => new Records(engine.records.url, { token: keyOf(actor) });
const file = (name, text) => ({ name, bytes: Buffer.from(text) });
const submit = (claimNo, body = {}, more = {}) =>
  deliver(urlOf("claims"), { secret, id: claimNo, body: { claimNo, claimant: "cleo", ...body }, ...more });
const pay = (claimNo, body = {}) =>
  deliver(urlOf("bank"), { secret, signature: bankSignature, body: { claimNo, ok: true, ...body } });
const instanceOf = ({ id }) => engine.stepwell.instance(id, { tenant: "acme" });
const eventsOf = async ({ id }) => {
  const events = [];
  for await (const event of recordsOf("ops").events(id)) events.push(event);
  return events;
};
const ended = async ({ id }) => {
  await instanceOf({ id }).result();
  await eventually(async () => (await engine.row({ id })).status).toBe("completed");
};
const uploadsNamed = (name) => engine.sql("select from files where path like $1", `/uploads/%/${name}`);

/** As a sender with the standard's own library would. */
function post(name, text, id = "msg_1") {
  const now = new Date();
  const headers = {
    "webhook-id": id,
    "webhook-timestamp": String(Math.floor(now.getTime() / 1000)),
    "webhook-signature": new Webhook(secret).sign(id, now, text),
  };
  return callApi(engine.records.url, undefined, "POST", `/hooks/${name}`, text, headers);
}

describe("a trigger", () => {
  test("starts for the person whom the body names, and keeps the digits of a long id", async () => {
    const { status, json } = await post("claims", '{"claimNo": 12345678901234567890, "claimant": "cleo"}');
    expect([status, json]).toEqual([200, { outcome: "started", id: expect.stringMatching(/^acme~claim-/) }]);
    expect((await eventsOf(json))[0]).toMatchObject({
      actor: "cleo",
      data: { via: "portal", input: { claimNo: "12345678901234567890" } },
    });
    expect((await pay("12345678901234567890")).id).toBe(json.id);
  });

  test("does nothing twice: at once, after the end, when the key is used again, and after an erasure", async () => {
    const send = () => submit("C-1", {}, { files: [file("receipt.txt", "120.00")] });
    const receipts = await Promise.all([send(), send(), send()]);
    const { id } = receipts[0];
    expect(receipts.map(({ outcome }) => outcome).sort()).toEqual(["repeated", "repeated", "started"]);
    expect(receipts.map((one) => one.id)).toEqual([id, id, id]);
    const [ref] = (await eventsOf({ id }))[0].data.input.files;
    expect(Buffer.from(await recordsOf("cleo").file(id, ref.$file)).toString()).toBe("120.00");

    const payments = await Promise.all([pay("C-1"), pay("C-1"), pay("C-1")]);
    expect(payments.map(({ outcome }) => outcome).sort()).toEqual(["repeated", "repeated", "sent"]);
    await ended({ id });
    expect(ofType(await eventsOf({ id }), "command.accepted")).toMatchObject([{ actor: "bank" }]);

    const reopened = await submit("C-1", {}, { id: "another" });
    expect([await send(), await pay("C-1")]).toEqual(Array(2).fill({ outcome: "repeated", id }));
    expect(ofType(await eventsOf(reopened), "command.accepted")).toEqual([]);

    await recordsOf("ops").erase(id);
    expect([await send(), await pay("C-1")]).toEqual(Array(2).fill({ outcome: "repeated" }));
    expect(await uploadsNamed("receipt.txt")).toEqual([]);
    expect(JSON.stringify(await engine.sql("select * from receipts"))).not.toContain(id);
  });

  test("asks for a retry after a fault that comes once the work is done, and does not do it again", async () => {
    const { database } = engine.stores;
    const query = database.query.bind(database);
    const failing = vi
      .spyOn(database, "query")
      .mockImplementation((sql, values) =>
        sql.startsWith("update receipts")
          ? Promise.reject(new StepwellError("UNAVAILABLE", "down"))
          : query(sql, values),
      );
    onTestFinished(() => failing.mockRestore());
    const body = '{"claimNo": "C-2", "claimant": "cleo"}';
    const { status, headers } = await post("claims", body, "msg_2");
    expect([status, headers.get("retry-after")]).toEqual([503, "5"]);
    const payOnce = () => post("till", '{"claimNo": "C-2"}');
    expect((await payOnce()).status).toBe(503);
    failing.mockRestore();

    const { json } = await post("claims", body, "msg_2");
    await ended(json);
    await submit("C-2");
    expect((await payOnce()).json).toEqual({ outcome: "sent", id: json.id });
    expect(await engine.sql("select status from instances where key = 'C-2' and closed_at is not null")).toEqual([
      { status: "completed" },
    ]);
    expect(await engine.sql("select from instances where key = 'C-2'")).toHaveLength(2);
  });

  test("refuses a second claim under an open key, also when that is retried after the first has ended", async () => {
    const first = await submit("C-3");
    const second = () => submit("C-3", {}, { id: "second" });
    await expect(second()).rejects.toMatchObject({
      code: "ALREADY_EXISTS",
      message: expect.stringContaining(first.id),
    });
    await pay("C-3");
    await ended(first);
    await expect(second()).rejects.toMatchObject({ code: "ALREADY_EXISTS" });
  });

  test.each([
    ["a wrong secret", {}, { secret: "another secret, long enough" }, "UNAUTHENTICATED", "does not fit"],
    ["a body over its limit", { padding: "x".repeat(100_000) }, {}, "TOO_LARGE", "100000"],
    ["one whom access.start does not name", { claimant: "ann" }, {}, "FORBIDDEN", "access.start"],
    ["an admin as the claimant", { claimant: "ops" }, {}, "FORBIDDEN", "admin"],
    ["a role as the claimant", { claimant: "role:customer" }, {}, "INVALID_INPUT", "user id"],
    ["no claimant", { claimant: undefined }, {}, "INVALID_INPUT", "actsFor"],
    ["an input that does not fit", { claimNo: undefined }, {}, "INVALID_INPUT", "claimNo"],
    ["a file that cannot be read", {}, { files: [file("refused.txt", [0xff, 0x41])] }, "INVALID_INPUT", "refused.txt"],
  ])("refuses %s, and stores no file", async (_, body, more, code, words) => {
    await expect(submit("C-4", body, { files: [file("refused.txt", "no")], ...more })).rejects.toMatchObject({
      code,
      message: expect.stringContaining(words),
    });
    expect(await uploadsNamed("refused.txt")).toEqual([]);
  });

  test("sends a message only as its actor and in its tenant, and judges a refused one afresh", async () => {
    const { id } = await submit("C-5");
    const fromRival = post("rival", '{"claimNo": "C-5"}');
    expect(await pay("C-5", { ok: false })).toEqual({ outcome: "ignored" });
    const fromShop = () => post("shop", '{"claimNo": "C-5"}');
    expect((await fromShop()).status).toBe(403);
    shop.roles = ["payer"];
    expect((await fromShop()).json).toEqual({ outcome: "sent", id });
    await ended({ id });
    await expect(pay("C-5")).rejects.toMatchObject({ code: "INSTANCE_CLOSED" });
    expect((await fromRival).status).toBe(404);
  });

  test("is all that a server without sign-in answers under a tunnel's host name", async () => {
    const trigger = { secret, signature: { header: "x-signature" }, actor: "ops", start: { process: "fraud" } };
    const server = await startServer(engine, { signingKey, people: PEOPLE, triggers: { open: trigger } });
    onTestFinished(() => server.stop());
    const statusOf = async (path, mac) => {
      const headers = { host: "tunnel.test", "x-signature": mac };
      const { statusCode, body } = await request(`${server.url}/api${path}`, { method: "POST", headers, body: "{}" });
      await body.dump();
      return statusCode;
    };
    const mac = createHmac("sha256", secret).update("{}").digest("hex");
    expect([await statusOf("/hooks/open", "00"), await statusOf("/hooks/none", mac)]).toEqual([401, 404]);
    expect([await statusOf("/hooks/open", mac), await statusOf("/instances", mac)]).toEqual([200, 403]);
  });
});

describe("an audit bundle", () => {
  const story = `${HOSTILE} ${"It hailed. ".repeat(1000)}The end.`;
  let id: string;

  async function exported(actor, out = join(tempDir(), "bundle.zip")) {
    vi.stubEnv("STEPWELL_URL", engine.records.url);
    vi.stubEnv("STEPWELL_API_KEY", keyOf(actor));
    const write = vi.spyOn(process.stdout, "write").mockReturnValue(true);
    let printed = "";
    await exportBundle(id, { out }).finally(() => {
      printed = write.mock.calls.join("");
      write.mockRestore();
      vi.unstubAllEnvs();
    });
    const folder = tempDir();
    execFileSync("unzip", ["-q", out, "-d", folder]);
    const read = (path) => readFileSync(join(folder, path), "utf8");
    const lines = (path) => read(path).trim().split("\n").map(JSON.parse);
    return { out, printed, folder, read, lines, manifest: JSON.parse(read("manifest.json")) };
  }

  beforeAll(async () => {
    const files = [file("a:b?.txt", "first"), file("A:B?.txt", "second"), file("报告.txt", "third")];
    ({ id } = await submit("C-9", { story }, { files }));
    await pay("C-9");
    const instance = instanceOf({ id });
    await instance.nextTask("review");
    await new Definitions(engine.stores.database).deploy([{ ...claim, description: "The second version" }]);
    expect(await recordsOf("ops").send(id, "upgrade")).toMatchObject({ ok: true });
    await decide(instance, "review", "approve", { comment: HOSTILE });
    await ended({ id });
  });

  test("holds the whole case, under hashes that sha256sum accepts", async () => {
    const { out, printed, folder, read, lines, manifest } = await exported("audrey");
    expect(printed).toContain(createHash("sha256").update(readFileSync(out)).digest("hex"));
    const checked = execFileSync("sha256sum", ["--strict", "-c", "SHA256SUMS"], { cwd: folder, encoding: "utf8" });
    const all = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((one) => one.isFile());
    expect(checked.match(/: OK$/gm)).toHaveLength(all.length - 1);

    expect(manifest).toMatchObject({ exportedBy: "audrey", leftOut: [], instances: [{ id }, { parent: id }] });
    const [root] = manifest.instances;
    expect(lines(`${root.folder}/events.jsonl`)).toEqual(await eventsOf({ id }));
    const versions = root.definitions.map(({ entry }) => JSON.parse(read(entry)).description);
    expect(versions).toEqual([undefined, "The second version"]);
    const [decision] = lines(`${root.folder}/decisions.jsonl`);
    expect(decision.data).toMatchObject({ decision: "approve", by: "ann", comment: HOSTILE });
    expect(JSON.stringify(decision.shown)).toContain("The end.");
    expect(read(`${root.folder}/prompts.jsonl`)).toMatch(/It hailed.*A dented door/);
    const uploads = root.files.filter(({ $file }) => $file.startsWith("/uploads/"));
    expect(uploads.map(({ entry }) => read(entry))).toEqual(["first", "second", "third"]);

    const page = read("index.html");
    for (const words of ["&lt;script&gt;", "The end.", "A dented door", "报告.txt", "only-for-investigators"])
      expect(page).toContain(words);
    expect(page).not.toMatch(/<script|<img/);
    await expect(exported("audrey", out)).rejects.toMatchObject({ code: "ALREADY_EXISTS" });
  });

  test("is only for those who may inspect, and names the child that they may not", async () => {
    await expect(exported("cleo")).rejects.toMatchObject({ code: "FORBIDDEN" });
    const { manifest, printed, read } = await exported("ivy");
    expect(manifest).toMatchObject({ instances: [{ id }], leftOut: [{ reason: expect.stringContaining('"fraud"') }] });
    for (const text of [printed, read("index.html")]) expect(text).toContain("Left out");
    expect(read("index.html")).not.toContain("only-for-investigators");
  });

  test("names a file that is lost, and is not written while the store is down", async () => {
    const [{ object }] = await engine.sql("select object from files where path like '%/报告.txt'");
    await engine.stores.objects.remove(object);
    expect((await exported("audrey")).manifest.leftOut).toMatchObject([{ file: expect.stringContaining("报告.txt") }]);

    const failing = vi.spyOn(engine.stores.objects, "get").mockRejectedValue(new StepwellError("UNAVAILABLE", "down"));
    onTestFinished(() => failing.mockRestore());
    const folder = tempDir();
    await expect(exported("audrey", join(folder, "bundle.zip"))).rejects.toMatchObject({ code: "UNAVAILABLE" });
    expect(readdirSync(folder)).toEqual([]);
  });
});
