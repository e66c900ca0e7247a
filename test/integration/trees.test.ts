import { once } from "node:events";
import { describe, expect, test } from "vitest";
import { readTree } from "../../client/server/read-models/tree.ts";
import { claimOf, sign } from "../../workflows/contract/signing.ts";
import { Calls, decide, eventually, expectNoGap, ofType, useEngine } from "../setup/engine.ts";
import { reset } from "../setup/history.ts";

const calls = new Calls();
const streams = new Map();
const single = (name, node, more = {}) => ({
  name,
  nodes: {
    work: { ...node, ...(node.type !== "human" && { next: "done" }) },
    done: { type: "end", result: "{{ nodes.work }}" },
  },
  ...more,
});
const caller = (name, process, keys = {}, more = {}) =>
  single(name, { type: "call", process, input: "{{ input }}", ...keys }, more);
const approver = single("approver", { type: "human", assignees: ["ann"], decisions: { ok: "done" } });
const noting = (name, more) => ({ name, run: (args) => calls.add(args.tag, name) ?? name, ...more });

async function childrenOf(engine, instance, count) {
  const read = async () =>
    (await engine.row(instance)) ? readTree(engine.stores.database, (await engine.row(instance)).uid) : [];
  await eventually(read).toHaveLength(count + 1);
  return (await read()).slice(1).map(({ id }) => engine.stepwell.instance(id));
}
const statusOf = async (instance) => (await instance.status()).status;

describe.concurrent("trees", () => {
  const engine = useEngine({
    limits: { livenessSeconds: 1 },
    signingKey: "k".repeat(32),
    async script({ prompt, signal }) {
      const tag = /Slowly (\w+)/.exec(prompt)?.[1];
      if (!tag) return "thought";
      streams.set(tag, signal);
      await once(signal, "abort");
      return "too late";
    },
    tools: [
      noting("confirmed", { confirm: true }),
      noting("write"),
      noting("book", { compensate: (args) => calls.add(args.tag, `undone ${args.text.length}`) }),
      { name: "save", compensate: "none", run: (_args, { files }) => files.write("a.txt", "from the child") },
      { name: "open", risk: "read", run: async (file, { files }) => Buffer.from(await files.read(file)).toString() },
    ],
    processes: [
      approver,
      single("thinker", { type: "agent", prompt: "Think." }),
      single("confirming", { type: "tool", tool: "confirmed", args: "{{ input }}", onError: "done" }),
      caller("aboveConfirming", "confirming"),
      caller("confirmingRoot", "aboveConfirming"),
      {
        name: "slow",
        nodes: {
          think: { type: "agent", prompt: "Slowly {{ input.tag }}", next: "work" },
          ...single("", { type: "tool", tool: "write", args: "{{ input }}" }).nodes,
        },
      },
      caller("aboveSlow", "slow"),
      caller("slowRoot", "aboveSlow"),
      caller("pair", "approver", { forEach: [1, 2], onItemError: "collect" }, { vars: { own: { initial: "kept" } } }),
      caller("one", "approver"),
      caller("thrifty", "thinker", { forEach: [1, 2, 3, 4] }, { budget: { calls: 2 } }),
      single("booking", { type: "tool", tool: "book", args: "{{ input }}" }),
      caller("aboveBooking", "booking"),
      {
        name: "reviewed",
        nodes: {
          work: { type: "call", process: "aboveBooking", input: "{{ input }}", next: "review" },
          review: { type: "human", assignees: ["ann"], decisions: { revise: { back: "work" }, ok: "done" } },
          done: { type: "end" },
        },
      },
      single("saver", { type: "tool", tool: "save" }),
      {
        name: "opener",
        nodes: {
          save: { type: "call", process: "saver", next: "work" },
          ...single("", { type: "tool", tool: "open", args: "{{ nodes.save }}" }).nodes,
        },
      },
      single("delegating", { type: "call", process: "pinned" }),
      { name: "pinned", nodes: { done: { type: "end", result: 1 } } },
      {
        name: "late",
        nodes: { gate: { ...approver.nodes.work, decisions: { ok: "work" } }, ...caller("", "delegating").nodes },
      },
    ],
  });
  const signed = () => engine.stepwell.signingWith("k".repeat(32));
  const start = (process, input) => signed().start(process, input);

  test.for([
    ["approve", ["confirmed"]],
    ["reject", []],
  ])("a grandchild's confirmation is found and answered at the root: %s", async ([decision, ran]) => {
    const root = await start("confirmingRoot", { tag: decision });
    const task = await root.nextTask();
    await eventually(() => statusOf(root)).toBe("interrupted");
    // Straight to the root, as a client that knows nothing of owners sends it.
    const body = { task: task.id, decision, actor: "ops", commandId: "once" };
    const signature = sign(
      "k".repeat(32),
      { tenant: "default", id: root.id },
      claimOf("decide", body),
      Date.now() + 60_000,
    );
    expect(await engine.workflow(root).executeUpdate("decide", { args: [{ ...body, signature }] })).toEqual({
      ok: true,
    });
    expect([(await root.result()).status, calls.of({ id: decision })]).toEqual(["completed", ran]);
  });

  test("cancelling the root closes a grandchild's stream, and its write never starts", async () => {
    const root = await start("slowRoot", { tag: "cancelled" });
    await eventually(() => streams.has("cancelled")).toBe(true);
    await root.cancel();
    await expect(root.result()).rejects.toMatchObject({ code: "CANCELLED" });
    await eventually(() => streams.get("cancelled").aborted).toBe(true);
    const all = [root, ...(await childrenOf(engine, root, 2))];
    expect([await Promise.all(all.map(statusOf)), calls.of({ id: "cancelled" })]).toEqual([
      ["cancelled", "cancelled", "cancelled"],
      [],
    ]);
  });

  test("pausing the root holds back a grandchild's call, though its confirmation is given", async () => {
    const root = await start("confirmingRoot", { tag: "paused" });
    const task = await root.nextTask();
    const all = [root, ...(await childrenOf(engine, root, 2))];
    await root.pause({ actor: "ops" });
    await eventually(() => Promise.all(all.map(statusOf))).toEqual(["paused", "paused", "paused"]);
    expect(await root.decide({ task: task.id, decision: "approve", actor: "ops" })).toEqual({ ok: true });
    await root.resume({ actor: "ops" });
    await root.result();
    const types = (await engine.events(all[2])).map(({ type }) => type);
    expect(types.filter((type) => /^instance\.(paused|resumed)|^tool\.completed/.test(type))).toEqual([
      "instance.paused",
      "instance.resumed",
      "tool.completed",
    ]);
  });

  test.for(["cancel", "terminate"])("%s of one child leaves its sibling and its parent", async (how) => {
    const root = await start("pair");
    const [first] = await childrenOf(engine, root, 2);
    await root.waitFor(({ tasks }) => tasks.length === 2);
    await engine.workflow(first)[how]();
    await root.waitFor(({ tasks }) => tasks.length === 1);
    expect((await root.context()).PROCESS.vars).toEqual({ own: "kept" });
    await decide(root, "work", "ok");
    const outcomes = (await root.result()).result.map(({ result, error }) => error?.code ?? result.decision);
    expect(outcomes.sort()).toEqual([how === "cancel" ? "CANCELLED" : "TERMINATED", "ok"]);
  });

  test("the child of a terminated parent cancels itself", async () => {
    const root = await start("one");
    const [child] = await childrenOf(engine, root, 1);
    await engine.workflow(root).terminate();
    await expect(child.result()).rejects.toMatchObject({ code: "CANCELLED" });
  });

  test("a forged report changes nothing, and a parent that is reset adopts its child", async () => {
    const root = await start("one");
    const [child] = await childrenOf(engine, root, 1);
    await root.nextTask();
    await engine.workflow(root).signal("stepwell.report", child.id, { result: "forged" });
    await reset(engine.stepwell.temporal, root.id, (await engine.runs(root))[0], "sync");
    await eventually(async () => (await root.status()).tasks.some(({ kind }) => kind === "human")).toBe(true);
    await decide(root, "work", "ok");
    const { tasks } = await root.waitFor((status) => status.tasks.some(({ kind }) => kind === "incident"));
    if (tasks.length > 0)
      await root.decide({ task: tasks.find(({ kind }) => kind === "incident").id, decision: "retry", actor: "ops" });
    expect([(await root.result()).result.by, (await childrenOf(engine, root, 1)).length]).toEqual(["ann", 1]);
  });

  test("the root's budget holds across children, and one raise reaches them all", async () => {
    const root = await start("thrifty");
    const { tasks } = await root.waitFor(({ status, tasks }) => status === "interrupted" && tasks.length === 2);
    expect(tasks[0].details).toMatchObject({ budget: { calls: 2 }, message: expect.stringContaining(root.id) });
    await root.decide({ task: tasks[0].id, decision: "raise", data: { calls: 4 }, actor: "ops" });
    await root.waitFor(({ usage }) => usage.calls === 3);
    expect(await root.send("retry", { actor: "ops", code: "BUDGET_EXCEEDED" })).toEqual({ ok: true });
    expect((await root.result()).usage.calls).toBe(4);
    const tree = await readTree(engine.stores.database, (await engine.row(root)).uid);
    expect(tree.filter(({ process }) => process).map(({ usage }) => usage.calls)).toEqual([4, 1, 1, 1, 1]);
  });

  test("a send-back compensates a grandchild's call, once, with its large arguments", async () => {
    const root = await start("reviewed", { tag: "booked", text: "x".repeat(20_000) });
    await decide(root, "review", "revise");
    await decide(root, "review", "revise");
    await decide(root, "review", "ok");
    expect(calls.of({ id: "booked" })).toEqual(["book", "undone 20000", "book", "undone 20000", "book"]);
  });

  test("a parent reads a file that its child wrote", async () => {
    expect((await (await start("opener")).result()).result).toBe("from the child");
  });

  test("descendants have the versions that stood when the root started", async () => {
    const root = await start("late");
    await root.nextTask();
    await engine.records.deploy([{ name: "pinned", nodes: { done: { type: "end", result: 2 } } }]);
    await decide(root, "gate", "ok");
    expect([(await root.result()).result, (await (await start("delegating")).result()).result]).toEqual([1, 2]);
  });
});

describe("with one slot on its storage workers", () => {
  const engine = useEngine({ workers: { storage: { slots: 1 } }, processes: [approver, caller("one", "approver")] });

  test("a command that the root passes on does not keep the child from judging it", async () => {
    const root = await engine.start("one");
    const args = [{ task: (await root.nextTask()).id, decision: "ok", actor: "ann" }];
    expect(await engine.workflow(root).executeUpdate("decide", { args })).toEqual({ ok: true });
    expect((await root.result()).result).toMatchObject({ by: "ann" });
  });
});

describe("a parent that continues as new", () => {
  // STEPWELL_STEPS=5000 makes it a long run, under the default limits.
  const steps = Number(process.env.STEPWELL_STEPS ?? 40);
  const engine = useEngine({
    limits: steps < 5000 ? { eventsPerRun: 60 } : {},
    tools: [
      { name: "step", risk: "read", run: () => 1 },
      { name: "endless", risk: "read", run: (_args, { signal }) => once(signal, "abort") },
    ],
    processes: [
      approver,
      {
        name: "draining",
        nodes: {
          fork: { type: "split", branches: { ask: "ask", slow: "slow" }, join: "joined" },
          ask: { type: "call", process: "approver", next: "joined" },
          slow: { type: "tool", tool: "endless", next: "joined" },
          joined: { type: "join", next: "done" },
          done: { type: "end" },
        },
      },
      {
        name: "p",
        nodes: {
          fork: { type: "split", branches: { ask: "ask", loop: "loop" }, join: "joined" },
          ask: { type: "call", process: "approver", forEach: [1, 2], onItemError: "collect", next: "joined" },
          loop: {
            type: "tool",
            tool: "step",
            maxVisits: steps,
            next: [{ when: `visits.loop < ${steps}`, to: "loop" }, "joined"],
          },
          joined: { type: "join", next: "done" },
          done: { type: "end", result: ["{{ visits.loop }}", "{{ nodes.ask.map(one, one.result.by) }}"] },
        },
      },
    ],
  });

  test.runIf(steps < 5000)("passes a pause on while it still waits for a running call", async () => {
    const root = await engine.start("draining");
    await root.nextTask();
    const [child] = await childrenOf(engine, root, 1);
    while ((await engine.workflow(root).describe()).historyLength < 60) await root.resume({ actor: "ops" });
    await root.pause({ actor: "ops" });
    await eventually(() => statusOf(child)).toBe("paused");
    expect(await engine.runs(root)).toHaveLength(1);
    await root.cancel();
  });

  test("loses and orphans no child that waits for a person", { timeout: Math.max(60_000, steps * 500) }, async () => {
    const root = await engine.start("p");
    await root.waitFor(({ status, tasks }) => status === "interrupted" && tasks.length === 2);
    expect((await engine.runs(root)).length).toBeGreaterThan(3);
    for (const { id } of (await root.status()).tasks) await root.decide({ task: id, decision: "ok", actor: "ann" });
    expect((await root.result()).result).toEqual([steps, ["ann", "ann"]]);
    const events = await engine.events(root);
    expectNoGap(events);
    expect(ofType(events, "child.started")).toHaveLength(2);
    expect(await Promise.all((await childrenOf(engine, root, 2)).map(statusOf))).toEqual(["completed", "completed"]);
  });
});
