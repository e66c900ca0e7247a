import { readFileSync, writeFileSync } from "node:fs";
import { rename } from "node:fs/promises";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { freePort, freePortWith } from "../../infra/local/ports.ts";
import { findTemporalCli } from "../../infra/local/temporal-cli.ts";
import { eventually, expectNoGap, pathOf } from "../setup/engine.ts";
import { EXAMPLE_CONFIG, launch, ready, stepwell } from "../setup/programs.ts";
import { freshPgliteDir, tempDir, temporalAddress } from "../setup/services.ts";

const REQUEST = { request: "12 laptops from Acme for 14,400" };

describe("stepwell dev with the purchase example", { timeout: 120_000 }, () => {
  let [dev, env] = [];

  beforeAll(async () => {
    const data = tempDir();
    await rename(await freshPgliteDir(), join(data, "database"));
    const port = await freePortWith([1000]);
    env = { TEMPORAL_ADDRESS: `127.0.0.1:${port}` };
    const args = ["--config", EXAMPLE_CONFIG, "--data", data, "--port", "0", "--temporal-port", String(port)];
    dev = await ready(stepwell(["dev", ...args]));
  }, 120_000);

  const cli = (...args) => stepwell(args, env).ended;
  async function succeeds(...args) {
    const { code, stdout, stderr } = await cli(...args);
    expect(code, stderr).toBe(0);
    return stdout;
  }
  const json = async (...args) => JSON.parse(await succeeds(...args, "--json"));

  test("the temporal CLI alone starts, queries, sends back and approves", async () => {
    const program = await findTemporalCli();
    async function temporal(...args) {
      const flags = ["--workflow-id", "stock", "--output", "json"];
      const { code, stdout, stderr } = await launch(program, ["workflow", ...args, ...flags], env).ended;
      expect(code, stderr).toBe(0);
      return stdout.startsWith("{") ? JSON.parse(stdout) : stdout;
    }
    const input = (value) => ["--input", JSON.stringify(value)];
    const query = async (name, ...args) => (await temporal("query", "--name", name, ...args)).queryResult[0];

    const argument = input({ process: "purchase", input: REQUEST });
    await temporal("start", "--type", "process", "--task-queue", "stepwell", ...argument);
    await eventually(() => query("status")).toMatchObject({ status: "interrupted", tasks: [{ node: "review" }] });
    expect((await query("context")).PROCESS.input).toEqual(REQUEST);
    const back = { to: "extract", actor: "m1", comment: "The total is 9,000", commandId: "back" };
    await temporal("signal", "--name", "routeBack", ...input(back));
    await eventually(() => query("command", ...input("back"))).toEqual({ ok: true });
    await eventually(() => query("status")).toMatchObject({ status: "interrupted" });
    const approval = { task: (await query("status")).tasks[0].id, decision: "approve", actor: "m1" };
    expect((await temporal("update", "execute", "--name", "decide", ...input(approval))).result).toEqual({ ok: true });
    expect((await temporal("result")).result).toMatchObject({ status: "completed", result: { amount: 9000 } });
  });

  test("an instance is run, looked at, steered, recorded and tested again", async () => {
    const run = stepwell(["run", "purchase", "--id", "ours", "--input", JSON.stringify(REQUEST)], env);
    await run.says(/Approve this purchase\?/);
    const [status, context, tasks, list] = await Promise.all([
      json("status", "ours"),
      succeeds("context", "ours"),
      json("tasks", "ours", "--actor", "m1"),
      succeeds("list", "--status", "interrupted"),
    ]);
    expect(status).toMatchObject({ status: "interrupted", process: "purchase", version: 1 });
    expect(status.usage).toMatchObject(status.charges);
    expect(context).toMatch(/SYSTEM.*PROCESS.*KNOWLEDGE.*HISTORY.*WORKING.*EPHEMERAL/s);
    expect(tasks.items).toMatchObject(status.tasks);
    expect(list).toMatch(/^ours +purchase@1 +interrupted +review/m);

    await succeeds("route-back", "ours", "extract", "--actor", "m1", "--comment", "The total is 9,000");
    await run.says(/Approve this purchase\?.*Approve this purchase\?/s);
    expect(await json("decide", "ours", "approve", "--actor", "m1")).toEqual({ ok: true });
    expect(await run.ended).toMatchObject({ code: 0, stdout: expect.stringContaining('"amount": 9000') });

    const recorded = join(tempDir(), "recorded.yaml");
    const [decided, events, files, file] = await Promise.all([
      json("tasks", "ours", "--decided-by", "m1"),
      json("events", "ours"),
      json("files", "ours", "snapshots"),
      succeeds("files", "ours", "activities/1/snapshot"),
      succeeds("record", "ours", "--out", recorded),
    ]);
    expect(decided.items[0]).toMatchObject({ reply: { decision: "approve" } });
    expectNoGap(events.items);
    expect(pathOf(events.items).slice(-3)).toEqual(["review", "order", "done"]);
    expect(files.items[0].$file).toMatch(/^\/process-inst\/ours\/snapshots\/\d+\/context$/);
    expect(JSON.parse(file).output).toEqual({ vendor: "Acme", amount: 14_400 });
    expect(await succeeds("test", recorded, "--config", EXAMPLE_CONFIG)).toMatch(/1 passed, 0 failed\n$/);
  });

  test("a refusal exits 1 with its code, and a cancellation and an erasure exit 0", async () => {
    const { id } = await json("start", "purchase", "--input", JSON.stringify(REQUEST));
    const [forbidden, unknown, missing] = await Promise.all([
      cli("send", id, "pause", "--actor", "m1", "--json"),
      cli("start", "purchse"),
      cli("status", "nobody"),
    ]);
    expect([forbidden.code, JSON.parse(forbidden.stdout)]).toMatchObject([1, { ok: false, code: "FORBIDDEN" }]);
    expect(unknown).toMatchObject({ code: 1, stderr: expect.stringMatching(/^UNKNOWN_PROCESS: .*purchase/) });
    expect(missing).toMatchObject({ code: 1, stderr: expect.stringMatching(/^NOT_FOUND/) });
    await succeeds("cancel", id, "--actor", "ops");
    expect(await succeeds("events", id, "--follow")).toContain("instance.cancelled");
    expect(await succeeds("events", id, "--json")).toMatch(/"actor": ?"ops"/);
    expect(await succeeds("erase", id)).toBe(`erased ${id} (instances: 1, Temporal runs: 1)\n`);
    expect(await cli("status", id)).toMatchObject({ code: 1, stderr: expect.stringMatching(/^NOT_FOUND/) });
  });

  test("deploy makes a version only of changed content", async () => {
    const changed = join(tempDir(), "purchase.yaml");
    writeFileSync(changed, readFileSync("examples/purchase/processes/purchase.yaml", "utf8").replace("5000", "6000"));
    expect(await succeeds("deploy", "--config", EXAMPLE_CONFIG)).toBe("unchanged purchase@1\n");
    expect((await json("deploy", changed, "--config", EXAMPLE_CONFIG)).items).toMatchObject([{ version: 2 }]);
  });

  test("SIGINT stops it with exit code 0", async () => {
    expect(await dev.signal("SIGINT")).toMatchObject({ code: 0, stderr: "" });
  });
});

test("a namespace that does not exist is named", async () => {
  const env = { TEMPORAL_ADDRESS: temporalAddress(), TEMPORAL_NAMESPACE: "nowhere" };
  const endings = [stepwell(["worker", "--role", "workflow"], env).ended, stepwell(["status", "one"], env).ended];
  for (const { code, stderr } of await Promise.all(endings))
    expect([code, stderr]).toEqual([1, expect.stringMatching(/^UNAVAILABLE: .*"nowhere".*TEMPORAL_NAMESPACE/m)]);
});

describe.concurrent("with no service", () => {
  test.each([[["frobnicate"]], [["start", "purchase", "--input", "{"]], [["decide", "one", "--actor", "m1"]]])(
    "wrong usage exits 2: %j",
    async (args) => {
      const { code } = await stepwell(args, { TEMPORAL_ADDRESS: `127.0.0.1:${await freePort()}` }).ended;
      expect(code).toBe(2);
    },
  );

  test.each([
    [["migrate", "--check"], /^UNAVAILABLE: .*Start it with the release that you are upgrading from/],
    [["migrate"], /^INVALID_CONFIG: DATABASE_URL is not set.*`stepwell dev` migrates it/],
  ])("%j says how to upgrade a folder", async (args, advice) => {
    const { code, stderr } = await stepwell(args, { TEMPORAL_ADDRESS: `127.0.0.1:${await freePort()}` }).ended;
    expect([code, stderr]).toEqual([1, expect.stringMatching(advice)]);
  });

  test.each([
    ["TEMPORAL_ADDRESS", ["status", "one"], (place) => place],
    ["STEPWELL_URL", ["list"], (place) => `http://${place}`],
    ["DATABASE_URL", ["migrate"], (place) => `postgres://user:very-secret-words@${place}/db`],
    ["S3_ENDPOINT", ["dev", "--port", "0"], (place) => `http://${place}`],
  ])("an unreachable %s is named", async (setting, args, valueFor) => {
    const place = `127.0.0.1:${await freePort()}`;
    const env = {
      TEMPORAL_ADDRESS: `127.0.0.1:${await freePort()}`,
      S3_ACCESS_KEY: "somebody",
      S3_SECRET_KEY: "very-secret-words",
      [setting]: valueFor(place),
    };
    const data = tempDir();
    if (args[0] === "dev") await rename(await freshPgliteDir(), join(data, "database"));
    const { code, stderr } = await stepwell(args[0] === "dev" ? [...args, "--data", data] : args, env).ended;
    expect(code).toBe(1);
    expect(stderr).toMatch(new RegExp(`^UNAVAILABLE: .*${place}.*${setting}`));
    expect(stderr).not.toContain("very-secret-words");
  });
});
