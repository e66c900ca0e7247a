/** Keys, messages by key and search, over HTTP with sign-in. The database is PGlite. */
import { parse } from "csv-parse/sync";
import { beforeAll, describe, expect, test } from "vitest";
import { Records } from "../../client/sdk/records.ts";
import { decide, eventually, useEngine } from "../setup/engine.ts";
import { callApi } from "../setup/http.ts";

const claim = {
  name: "claim",
  key: "{{ input.no }}",
  title: "Claim {{ input.no }}",
  index: { amount: "{{ vars.payout }}", region: "{{ input.region }}", risk: "suspicious" },
  access: { view: "viewer" },
  nodes: {
    assess: {
      type: "human",
      assignees: "{{ input.?to.orValue('ann') }}",
      form: { type: "object" },
      set: { payout: "{{ output.data.amount }}" },
      decisions: { ok: "paid" },
    },
    paid: { type: "wait", message: "paid", from: "bank", next: "done" },
    done: { type: "end" },
  },
};
const outer = {
  name: "outer",
  title: "{{ input.secret }}",
  nodes: { part: { type: "call", process: "inner", input: { hidden: "walnut" }, next: "done" }, done: { type: "end" } },
};
const inner = {
  name: "inner",
  nodes: {
    ask: { type: "human", assignees: "bob", decisions: { ok: "fail" } },
    fail: { type: "choice", set: { x: "{{ input.missing }}" }, next: "done" },
    done: { type: "end" },
  },
};

const keyOf = (name) => `key-of-${name}`.padEnd(40, "0");
const apiKeys = [
  ...["ops", "ann", "bob", "sam", "eve", "bank", "viewer"].map((actor) => ({ actor, key: keyOf(actor) })),
  { actor: "ops", tenant: "rival", key: keyOf("rival") },
];
const people = (id, tenant) => ({ tenant, roles: id === "ops" ? ["admin"] : [] });
const engine = useEngine(
  { processes: [claim, outer, inner], people, auth: { apiKeys }, signingKey: "signing-key-".repeat(3) },
  { real: false },
);

const recordsOf = (name) => new Records(engine.records.url, { token: keyOf(name) });
const call = (name, method, path, body?) => callApi(engine.records.url, keyOf(name), method, path, body);
const start = (name, id, input) => call(name, "POST", "/instances", { process: "claim", id, input });
const pay = (name, key, more = {}) => call(name, "POST", "/messages", { process: "claim", key, name: "paid", ...more });
const assess = (id, amount, comment?) =>
  decide(engine.stepwell.instance(id), "assess", "ok", { data: { amount }, comment });

describe.concurrent("a key", () => {
  test("goes to one of many starts at once, and the others are told only its id", async () => {
    const answers = await Promise.all([1, 2, 3, 4].map((n) => start("sam", `race-${n}`, { no: "R", note: "private" })));
    expect(answers.map(({ status }) => status).sort()).toEqual([201, 409, 409, 409]);
    const { id } = answers.find(({ status }) => status === 201).json;
    const message = `The instance "${id}" has the same key, and has not ended.`;
    expect((await start("eve", "late", { no: " R" })).json).toEqual({ code: "ALREADY_EXISTS", message, instance: id });
    expect((await start("sam", id, { no: "R", note: "private" })).status).toBe(201);
    expect((await start("rival", "theirs", { no: "R" })).status).toBe(201);
    await expect((await engine.start("claim", { no: "R" })).result()).rejects.toMatchObject({
      code: "ALREADY_EXISTS",
      message,
    });
  });

  test("goes to one of many starts through Temporal, and is free once that has been terminated", async () => {
    const all = await Promise.all([1, 2, 3].map(() => engine.start("claim", { no: "T" })));
    const statuses = await Promise.all(all.map((one) => one.waitFor(({ tasks }) => tasks.length > 0)));
    expect(statuses.map(({ status }) => status).sort()).toEqual(["failed", "failed", "interrupted"]);
    const holder = engine.workflow(all[statuses.findIndex(({ key }) => key === "T")]);
    await eventually(async () => (await holder.describe()).searchAttributes).toMatchObject({
      StepwellKey: ["T"],
      StepwellTitle: ["Claim T"],
    });
    await holder.terminate();
    expect((await start("sam", "after", { no: "T" })).status).toBe(201);
  });

  test("takes a message as soon as the start has returned, and a repeat never reaches the next instance", async () => {
    const first = await engine.start("claim", { no: 7 });
    const accepted = { ok: true, instance: first.id };
    expect((await pay("bank", 7, { commandId: "c1" })).json).toEqual(accepted);
    await assess(first.id, 1);
    await first.result();
    expect((await start("sam", "second", { no: 7 })).status).toBe(201);
    expect((await pay("bank", "7", { commandId: "c1" })).json).toEqual(accepted);
    expect((await pay("bank", "7", { commandId: "c2" })).json).toEqual({ ok: true, instance: "second" });
  });

  test("that is not in use, and one whose instance a stranger may not message, look the same", async () => {
    await start("sam", "guarded", { no: "G" });
    const answers = await Promise.all([pay("eve", "G"), pay("rival", "G"), pay("eve", "H"), pay("sam", "G")]);
    const none = (key) => [404, `No instance of "claim" has the key "${key}".`];
    expect(answers.map(({ status, json }) => [status, json.message])).toEqual([
      ...[none("G"), none("G"), none("H")],
      [403, expect.stringContaining("has to come from bank")],
    ]);
  });
});

describe("a search", () => {
  const found = async (name, query) => (await recordsOf(name).instances(query)).items.map(({ id }) => id).sort();

  beforeAll(async () => {
    await start("sam", "a", { no: "CLM0042", region: "north", text: "车辆在高速公路上被追尾 Müller\0" });
    await start("eve", "b", { no: "=1+1", region: "south, east", text: `${"long ".repeat(10_000)}zeppelin` });
    await call("sam", "POST", "/instances", { process: "outer", id: "tree", input: { secret: "pistachio" } });
    await Promise.all([assess("a", 900, "Goodwill"), assess("b", "10000.50")]);
    await engine.stepwell.instance("tree").nextTask();
    await eventually(() => found("ops", { where: "amount > 100" })).toEqual(["a", "b"]);
    await eventually(() => found("ops", { q: "zeppelin" })).toEqual(["b"]);
  });

  test.for([
    [{ q: "0042" }, ["a"]],
    [{ q: "clm00" }, ["a"]],
    [{ q: "追尾 muller" }, ["a"]],
    [{ q: "速公" }, ["a"]],
    [{ q: "追车" }, []],
    [{ q: "'&|!:*" }, []],
    [{ key: "=1+1" }, ["b"]],
    [{ where: "amount > 1000" }, ["b"]],
    [{ where: "amount = 10000.5, region = 'south, east'" }, ["b"]],
    [{ where: "region != north and amount != null" }, ["b"]],
    [{ q: "north", from: "2020-01-01", to: "2999-01-01", version: 1, incident: false }, ["a"]],
    [{ q: "north", to: "2020-01-01" }, []],
    [{ q: "north", version: 2 }, []],
  ])("for %j finds %j", async ([query, ids]) => {
    expect(await found("viewer", query)).toEqual(ids);
  });

  test("finds nothing by what the caller may not see", async () => {
    for (const name of ["sam", "ann"]) {
      const [row] = (await recordsOf(name).instances({ q: "muller" })).items;
      const status = await recordsOf(name).status("a");
      for (const { key, title, index } of [row, status])
        expect([key, title, index]).toEqual(["CLM0042", "Claim CLM0042", undefined]);
      for (const query of [{ q: "suspicious" }, { where: "amount > 0" }, { where: "amount = null" }])
        expect(await found(name, query)).toEqual([]);
    }
    expect(await found("viewer", { q: "suspicious muller" })).toEqual(["a"]);
    for (const name of ["eve", "rival"])
      for (const query of [{ q: "muller" }, { key: "CLM0042" }]) expect(await found(name, query)).toEqual([]);
    // The starter of a tree does not see its child's input, nor the child's assignee the root's.
    const counts = (name) =>
      Promise.all(["pistachio", "walnut"].map(async (q) => (await found(name, { q, children: true })).length));
    expect([await counts("sam"), await counts("bob")]).toEqual([
      [1, 0],
      [0, 1],
    ]);
    for (const path of ["/instances", "/instances?format=csv", "/instances/tree"]) {
      const { text } = await call("bob", "GET", path);
      expect([text.includes("tree"), text.includes("pistachio")]).toEqual([true, false]);
    }
  });

  test("finds the root of an incident, and an open task by its instance's words", async () => {
    const [task] = (await recordsOf("bob").tasks({ q: "walnut" })).items;
    expect((await recordsOf("bob").tasks({ q: "muller" })).items).toEqual([]);
    await recordsOf("bob").send(task.instance, "decide", { task: task.id, decision: "ok" });
    await eventually(() => found("ops", { incident: true })).toEqual(["tree"]);
  });

  test("gives closed tasks with their answers, to those who had them", async () => {
    const closed = async (name, query) => (await recordsOf(name).tasks({ state: "closed", ...query })).items;
    const reply = { decision: "ok", by: "ann", comment: "Goodwill", data: { amount: 900 } };
    for (const query of [{ q: "goodwill" }, { q: "追尾", decidedBy: "ann" }, { instance: "a" }]) {
      for (const name of ["ann", "ops"])
        expect(await closed(name, query)).toMatchObject([
          { key: "CLM0042", state: "decided", reply, closedAt: expect.any(String) },
        ]);
      for (const name of ["sam", "viewer", "rival"]) expect(await closed(name, query)).toEqual([]);
    }
    expect(await closed("ann", { q: "suspicious" })).toEqual([]);
  });

  test("goes on from page to page, and comes as CSV", async () => {
    const query = { where: "amount > 100", limit: 1 };
    const { next } = await recordsOf("viewer").instances(query);
    expect(await recordsOf("viewer").instances({ ...query, after: next })).toMatchObject({
      items: [{ id: "a" }],
      next: null,
    });
    const rows = async (...args) =>
      parse(Buffer.from(await recordsOf("ops").csv(...args)), { bom: true, columns: true });
    expect(await rows("instances", { where: "amount > 100" })).toMatchObject([
      { id: "b", key: "'=1+1", "index.amount": "10000.50", "index.region": "south, east" },
      { id: "a", title: "Claim CLM0042", "index.amount": "900" },
    ]);
    expect(await rows("tasks", { state: "closed", q: "goodwill" })).toMatchObject([
      { by: "ann", data: '{"amount":900}' },
    ]);
  });

  test.for(["where=amount", "where=amount>null", "from=yesterday", "version=0"])("refuses %s", async (query) => {
    const { status, json } = await call("ops", "GET", `/instances?${query}`);
    expect([status, json.message]).toEqual([400, expect.stringContaining(query.split("=")[0])]);
  });

  test("keeps nothing of an instance that has been erased", async () => {
    const { uid } = await engine.row({ id: "a" });
    await pay("bank", "CLM0042");
    await engine.stepwell.instance("a").result();
    await recordsOf("ops").erase("a");
    for (const table of ["held_keys", "instance_words", "index_values"])
      expect(await engine.sql(`select from ${table} where uid = $1`, uid)).toEqual([]);
  });
});
