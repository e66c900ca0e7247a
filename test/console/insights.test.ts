/** The console's own routes, on PGlite. The browser tests reach them on PostgreSQL. */
import { describe, expect, test } from "vitest";
import { api } from "../browser/office.ts";
import { decide, eventually, ofType, useEngine } from "../setup/engine.ts";

const step = (next, set = {}) => ({ type: "human", assignees: ["ann"], set, decisions: { approve: next } });

const nested = {
  name: "nested",
  system: "Be brief.",
  vars: { notes: { initial: [], merge: "append" } },
  nodes: {
    first: step("outer", { notes: ["first"] }),
    outer: { type: "split", branches: { left: "before", right: "beside" }, join: "outerJoin" },
    before: step("inner", { notes: "{{ vars.notes + [output.comment] }}" }),
    inner: { type: "split", branches: { deep: "deep" }, join: "innerJoin" },
    deep: { ...step("innerJoin"), knowledge: { keys: ["rule"] } },
    innerJoin: { type: "join", next: "outerJoin" },
    beside: step("outerJoin", { notes: "{{ vars.notes + ['beside'] }}" }),
    outerJoin: { type: "join", next: "last" },
    last: step("done"),
    done: { type: "end" },
  },
};

const reply = {
  name: "reply",
  nodes: {
    draft: { type: "agent", prompt: "Write.", next: "review" },
    review: { type: "human", assignees: ["ann"], decisions: { approve: "done", revise: { back: "draft" } } },
    done: { type: "end" },
  },
};

const each = {
  name: "each",
  nodes: { write: { type: "agent", forEach: [1, 2], prompt: "{{ item }}", next: "done" }, done: { type: "end" } },
};

const models = { default: { script: () => "fine", price: { input: 1000, output: 1000 } } };
const engine = useEngine({ processes: [nested, reply, each], models }, { real: false });
const get = (path) => api(engine, path);
const refusalOf = (path) => get(path).catch(({ code }) => code);

describe.concurrent("insights", () => {
  test("a past visit's layers are those that it had at the time, in any branch and round", async () => {
    await api(engine, "/knowledge", { key: "rule", value: "Sign twice.", process: "nested" });
    const instance = await engine.start("nested", { order: 7 });
    const seen = new Map();
    const reach = async (node) => {
      const task = await instance.nextTask(node);
      const { visit, branch } = (await instance.status()).active.find((one) => one.node === node);
      seen.set(visit, await instance.context(branch));
      return { task: task.id, actor: "ann" };
    };
    const pass = async (...nodes) => {
      for (const node of nodes) {
        const order = { ...(await reach(node)), decision: "approve", comment: `visit ${seen.size}` };
        expect(await instance.decide(order)).toEqual({ ok: true });
      }
    };
    await pass("first", "before", "deep", "beside");
    expect(await instance.routeBack({ ...(await reach("last")), to: "deep", comment: "again" })).toEqual({ ok: true });
    await pass("deep");
    expect(await instance.routeBack({ ...(await reach("last")), to: "before", then: "return" })).toEqual({ ok: true });
    await pass("before", "deep", "last");
    await instance.result();

    expect(seen.size).toBe(10);
    expect([...seen.values()].filter(({ KNOWLEDGE }) => KNOWLEDGE.length > 0).length).toBeGreaterThan(1);
    for (const [visit, layers] of seen)
      expect([visit, await get(`/instances/${instance.id}/context?visit=${visit}`)]).toEqual([visit, layers]);
    expect(await refusalOf(`/instances/${instance.id}/context?visit=99999999999`)).toBe("NOT_FOUND");
    expect(await refusalOf(`/instances/${instance.id}/context?visit=last`)).toBe("INVALID_INPUT");

    const { items } = await get(`/instances/${instance.id}/visits`);
    const abandoned = items.filter((one) => one.abandoned).map(({ node }) => node);
    const round = ["deep", "innerJoin", "outerJoin"];
    expect(abandoned).toEqual(["before", "inner", ...round, ...round]);
    await engine.sql(
      "delete from files where uid = $1 and path like '%/snapshots/%'",
      (await engine.row(instance)).uid,
    );
    const [visit, layers] = [...seen][2];
    expect(await get(`/instances/${instance.id}/context?visit=${visit}`)).toEqual(layers);
  });

  test("a task's targets are those that the engine takes from it", async () => {
    const instance = await engine.start("nested");
    for (const node of ["first", "beside", "before"]) await decide(instance, node, "approve");
    const task = await instance.nextTask("deep");
    const { backTargets } = await get(`/instances/${instance.id}/tasks/${task.id}`);
    const nodes = backTargets.map(({ node }) => node).reverse();
    expect(nodes).toEqual(["inner", "before", "outer", "first"]);
    const { message } = await instance.routeBack({ task: task.id, to: "beside", actor: "ann" });
    expect(
      message
        .split("Valid targets:")[1]
        .match(/\w+/g)
        .filter((word) => word !== "and"),
    ).toEqual(nodes);
    expect(await refusalOf(`/instances/${instance.id}/tasks/t%00`)).toBe("NOT_FOUND");
  });

  test("an item of a forEach has the layers of its visit", async () => {
    const instance = await engine.start("each", { order: 8 });
    await instance.result();
    const [{ visit }] = ofType(await engine.events(instance), "item.started");
    expect((await get(`/instances/${instance.id}/context?visit=${visit}`)).PROCESS.input).toEqual({ order: 8 });
  });

  test("statistics count completions, cost and send-backs by node, within a tenant and a version", async () => {
    const [done, cancelled, open] = await Promise.all([1, 2, 3].map(() => engine.start("reply")));
    const foreign = await engine.start("reply", {}, { tenant: "other" });
    await decide(done, "review", "revise", { comment: "With NUL: \0" });
    const second = await decide(done, "review", "approve");
    await Promise.all([cancelled, open, foreign].map((instance) => instance.nextTask("review")));
    await cancelled.cancel();
    const { usage } = await done.result();
    const statistics = () => get("/processes/reply/statistics");
    await eventually(statistics).toMatchObject({ instances: 3, ended: 2, completed: 1, sendBacks: 1 });

    const { nodes, cost, medianMs } = await statistics();
    const { started_at, closed_at } = await engine.row(done);
    expect(medianMs).toBeCloseTo(closed_at - started_at);
    expect(cost).toBeCloseTo(usage.cost + 2 * (await open.status()).usage.cost, 6);
    expect(nodes).toMatchObject([
      { node: "done", visits: 1, completed: 1, cost: 0 },
      { node: "draft", visits: 4, completed: 4, cost, sentBackTo: 1, sentBackFrom: 0 },
      { node: "review", visits: 4, open: 1, completed: 2, sentBackTo: 0, sentBackFrom: 1 },
    ]);
    expect(await get(`/instances/${done.id}/tasks/${second.id}`)).toMatchObject({
      ...{ state: "decided", round: 2, backTargets: [], reply: { by: "ann" } },
      earlier: { details: { previous: "fine" }, sendBack: { by: "ann", to: "draft", comment: "With NUL: \0" } },
    });

    await api(engine, "/processes", { definitions: [{ ...reply, description: "Newer" }] });
    expect(await get("/processes/reply/statistics?version=2")).toMatchObject({
      instances: 0,
      medianMs: null,
      nodes: [],
    });
    const { versions, definition, arcs } = await get("/processes/reply?version=1");
    expect([versions.map(({ version }) => version), definition.description]).toEqual([[2, 1], undefined]);
    expect(arcs).toContainEqual({ from: "review", to: "draft", kind: "back", label: "revise" });
    for (const path of ["reply?version=3", "replay", "reply@x", "%00"])
      expect([path, await refusalOf(`/processes/${path}`)]).toEqual([path, "UNKNOWN_PROCESS"]);
  });

  test("the page is served at any address that a browser opens, and nothing else is", async () => {
    const at = (path, accept = "*/*") => fetch(engine.records.url + path, { headers: { accept } });
    const page = await (await at("/")).text();
    expect(await (await at("/instances/po-1", "text/html")).text()).toBe(page);
    const script = await at(/src="([^"]+)"/.exec(page)[1]);
    expect(Object.fromEntries(script.headers)).toMatchObject({
      "content-type": expect.stringContaining("javascript"),
      "content-encoding": "gzip",
      "cache-control": expect.stringContaining("immutable"),
    });
    for (const path of ["/api/nothing", "/assets/nothing.js", "/assets/..%2f..%2fpackage.json"])
      expect([path, (await at(path, "text/html")).status]).toEqual([path, 404]);
    expect((await at("/nothing")).status).toBe(404);
  });
});
