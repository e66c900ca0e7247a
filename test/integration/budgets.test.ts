import { setTimeout as delay } from "node:timers/promises";
import { afterAll, describe, expect, test } from "vitest";
import { Ledger } from "../../activities/budgets/ledger.ts";
import { startScriptedModel } from "../../client/testing/index.ts";
import { migrate } from "../../infra/database/migrate.ts";
import { freePort } from "../../infra/local/ports.ts";
import { calling } from "../core/cast.ts";
import { Calls, decide, eventually, ofType, useEngine } from "../setup/engine.ts";
import { storeKinds } from "../setup/services.ts";

const requests = [];
const calls = new Calls();
const sent = (prompt) => requests.filter((request) => request.prompt === prompt);

/** It demands its reasoning back with every turn that called a tool, and asks for 10 once and for 99 ever after. */
function reasoner({ body }) {
  const turns = body.messages.filter(({ role }) => role === "assistant");
  if (turns.some((turn) => turn.reasoning_content !== "thought"))
    throw Object.assign(new Error("reasoning_content must be passed back"), { status: 400 });
  const count = requests.filter(({ prompt }) => prompt.includes("reason")).length;
  const call =
    count === 1
      ? ["pay", { amount: 10 }]
      : count < 8
        ? ["page", {}]
        : count === 8
          ? ["pay", { amount: 99 }]
          : undefined;
  return call ? { $reply: { ...calling(call).$reply, reasoning: "thought" } } : "done";
}

const model = await startScriptedModel(async (request) => {
  const { prompt } = request;
  requests.push(request);
  if (prompt.includes("reason")) return reasoner(request);
  if (prompt === "quota always" || (prompt === "quota once" && sent(prompt).length === 1)) {
    throw Object.assign(new Error("You exceeded your current quota."), { status: 429, code: "insufficient_quota" });
  }
  await delay(prompt === "wide" ? 300 : 0);
  return "four words of answer";
});
afterAll(model.stop);

const asking = (prompt, next, keys = {}) => ({ type: "agent", reads: [], prompt, next, ...keys });
const done = { type: "end" };
const looping = (name, top) => ({
  name,
  ...top,
  nodes: { ask: asking(name, [{ when: "visits.ask < 50", to: "ask" }, "done"]), done },
});
const ids = Array.from({ length: 50 }, (_, n) => `a${n}`);
const models = {
  default: { baseURL: model.baseURL, price: { input: 1000, output: 2000 } },
  free: { baseURL: model.baseURL },
  down: { baseURL: `http://127.0.0.1:${await freePort()}/v1`, price: { input: 1, output: 1 }, failover: "free" },
};

describe("on Temporal", () => {
  const engine = useEngine({
    models,
    tenants: { thrifty: { perDay: { calls: 3 } }, narrow: { running: 2, runningPerUser: 1 } },
    processes: [
      {
        name: "wide",
        budget: { calls: 20 },
        nodes: {
          fork: { type: "split", branches: Object.fromEntries(ids.map((id) => [id, id])), join: "joined" },
          ...Object.fromEntries(ids.map((id) => [id, asking("wide", "joined")])),
          joined: { type: "join", next: "done" },
          done,
        },
      },
      looping("tokens", { budget: { outputTokens: 12 } }),
      looping("money", { budget: { cost: 0.2 } }),
      { name: "unpriced", budget: { cost: 1 }, nodes: { ask: asking("unpriced", "done", { model: "down" }), done } },
      { name: "one", nodes: { ask: asking("{{ input.say }}", "done"), done } },
      { name: "waits", nodes: { hold: { type: "human", assignees: ["ann"], decisions: { go: "done" } }, done } },
    ],
  });
  const spent = async (instance) =>
    new Ledger(engine.stores.database).spent("default", (await engine.row(instance)).uid);

  test("50 parallel calls against a budget of 20 make exactly 20 requests, and one task", async () => {
    const instance = await engine.start("wide");
    const { tasks } = await instance.waitFor(({ status }) => status === "interrupted");
    expect([sent("wide").length, tasks.map(({ kind }) => kind)]).toEqual([20, ["budget"]]);
    await decide(instance, undefined, "raise", { actor: "ops", data: { calls: 50 } });
    const { usage } = await instance.result();
    expect(sent("wide")).toHaveLength(50);
    expect(await spent(instance)).toEqual({
      calls: 50,
      inputTokens: usage.inputTokens,
      outputTokens: usage.outputTokens,
      cost: usage.cost,
    });
  });

  test("a cap on output is also each answer's limit, and a cap on cost is never passed", async () => {
    const [tokens, money] = [await engine.start("tokens"), await engine.start("money")];
    expect((await tokens.nextTask()).details.message).toMatch(/outputTokens is capped at 12/);
    expect(sent("tokens").map(({ body }) => body.max_tokens)).toEqual([12, 7, 2]);
    expect((await money.nextTask()).details.message).toMatch(/cost is capped at 0.2/);
    expect(sent("money").length).toBeGreaterThan(1);
    expect((await spent(money)).cost).toBeLessThanOrEqual(0.2);
  });

  test("a cap on cost is not silently void for a failover model without a price", async () => {
    expect((await (await engine.start("unpriced")).nextTask()).details.message).toMatch(/models.free.price/);
  });

  test("a tenant's day is shared by its instances, and by no other tenant's", async () => {
    const start = (tenant) => engine.start("one", { say: tenant }, { tenant });
    for (const tenant of ["thrifty", "thrifty", "thrifty", "other"]) await (await start(tenant)).result();
    const fourth = await start("thrifty");
    expect([(await fourth.nextTask()).details.message, sent("thrifty").length]).toEqual([
      expect.stringContaining("for today"),
      3,
    ]);
    await decide(fourth, "ask", "raise", { actor: "ops", data: { today: { calls: 4 } } });
    expect((await fourth.result()).status).toBe("completed");
  });

  test("instances beyond a tenant's or a user's limit are queued, and run in turn", async () => {
    const instances = [];
    for (const actor of ["u1", "u1", "u2", "u3"]) {
      instances.push(await engine.start("waits", {}, { tenant: "narrow", actor }));
      await eventually(async () => (await engine.sql("select from slots")).length).toBe(instances.length);
    }
    const statuses = () => Promise.all(instances.map(async (instance) => (await instance.status()).status));
    await eventually(statuses).toEqual(["interrupted", "queued", "interrupted", "queued"]);
    await decide(instances[0], "hold", "go");
    await eventually(statuses).toEqual(["completed", "interrupted", "interrupted", "queued"]);
    await engine.workflow(instances[2]).terminate();
    await eventually(statuses).toEqual(["completed", "interrupted", "terminated", "interrupted"]);
  });

  test("a quota error that passes is retried at no charge, and one that stays ends in a clear incident", async () => {
    const [passing, lasting] = [
      await engine.start("one", { say: "quota once" }),
      await engine.start("one", { say: "quota always" }),
    ];
    expect((await passing.result()).usage.calls).toBe(1);
    expect((await engine.records.prompts(passing.id, 1)).items.map(({ state }) => state)).toEqual([
      "released",
      "settled",
    ]);
    expect((await lasting.nextTask()).details).toMatchObject({
      code: "MODEL_FAILED",
      message: expect.stringMatching(/quota/),
    });
    expect([sent("quota always").length, (await spent(lasting)).calls]).toEqual([3, 0]);
  });
});

describe("across approval, shortening and continue-as-new", () => {
  const engine = useEngine({
    models: { default: { baseURL: model.baseURL, preset: "deepseek", apiKey: "none", model: "scripted" } },
    limits: { eventsPerRun: 1 },
    processes: [
      {
        name: "p",
        context: { maxTokens: 1500 },
        nodes: { ask: asking("reason", "done", { tools: ["pay", "page"] }), done },
      },
    ],
    tools: [
      { name: "pay", confirm: true, run: ({ amount }, { instanceId }) => calls.add(instanceId, amount) },
      { name: "page", risk: "read", run: () => "word ".repeat(500) },
    ],
  });

  test("reasoning is sent back, and only the amount that was approved is paid", async () => {
    const instance = await engine.start("p");
    expect((await decide(instance, "ask", "approve", { actor: "ops" })).details.args).toEqual({ amount: 10 });
    expect((await decide(instance, "ask", "reject", { actor: "ops" })).details.args).toEqual({ amount: 99 });
    expect([(await instance.result()).status, calls.of(instance)]).toEqual(["completed", [10]]);
    expect(ofType(await engine.events(instance), "context.selected").at(-1).data.leftOut).toEqual([
      expect.stringContaining("tool results"),
    ]);
    expect((await engine.runs(instance)).length).toBeGreaterThan(15);
  });
});

describe.each(storeKinds)("the ledger on $name stores", ({ available, open }) => {
  test.skipIf(!available)("charges a crashed worker's reservation in full, once, and then holds nothing", async () => {
    const { database } = await open();
    await migrate(database);
    const ledger = new Ledger(database);
    const caps = [{ outputTokens: 250 }, {}];
    const entry = (id, effect, attempt, ms) => ({
      ...{
        id,
        effect,
        attempt,
        tenant: "t",
        uid: "u",
        day: "2030-01-01",
        scopes: ["u", "2030-01-01"],
        node: "n",
        visit: 1,
        model: "m",
      },
      ...{ inputTokens: 10, outputTokens: 100, cost: 0.1, startedAt: new Date(), expiresAt: new Date(Date.now() + ms) },
    });
    const crashed = entry("a", "e1", 1, 60_000);
    for (const one of [crashed, crashed, entry("b", "e1", 2, 60_000)])
      expect(await ledger.reserve(one, caps)).toBe("reserved");
    expect(await ledger.reserve(entry("c", "e2", 1, 60_000), caps)).toBe("wait");
    await ledger.settle({ ...entry("b", "e1", 2, 0), outputTokens: 5, cost: 0.2 }, "settled", {});
    expect(await ledger.reserve(entry("c", "e2", 1, -1000), caps)).toBe("reserved");
    await ledger.expire();
    await ledger.settle({ ...crashed, outputTokens: 1 }, "settled", {});

    expect(await ledger.spent("t", "u")).toEqual({ calls: 3, inputTokens: 30, outputTokens: 205, cost: 0.4 });
    expect((await ledger.calls("u", 1)).map(({ state }) => state).sort()).toEqual([
      "estimated",
      "estimated",
      "settled",
    ]);
    expect(await ledger.reserve(entry("d", "e3", 1, 60_000), caps)).toEqual({ scope: 0, key: "outputTokens" });
    await database.close();
  });
});
