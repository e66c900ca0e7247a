import { describe, expect, test } from "vitest";
import { simulate } from "../../client/testing/index.ts";
import { resolve } from "../../workflows/context/values.ts";
import { calling, dies, eventsOf, OK, people, refused, toolResults } from "./cast.ts";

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
const thinker = single("thinker", { type: "agent", prompt: "Think of {{ input }}" });
const approver = single("approver", { type: "human", assignees: ["ann"], decisions: { ok: "done" } });
const payer = single("payer", { type: "tool", tool: "pay", args: "{{ input }}" });
const options = {
  people,
  processes: [thinker, approver, payer, caller("middle", "payer")],
  model: () => "thought",
  roundTrips: true,
};
const statuses = (p) => [p, ...p.descendants].map((one) => one.status().status);
const answer = (p, decision, actor, at = 0, data) =>
  p.send("decide", { task: p.status().tasks[at].id, decision, actor, data });

test("a child has a clean context, and only its result, usage and warnings come back", async () => {
  const child = { ...thinker, nodes: { ...thinker.nodes, done: { ...thinker.nodes.done, warning: "Careful." } } };
  const p = await simulate(
    caller("p", "thinker", { input: { topic: "{{ input.topic }}" } }, { system: "Root rules." }),
    {
      ...options,
      processes: [child],
      input: { topic: "tea", secret: "hidden" },
    },
  );
  expect(JSON.stringify(p.trace.modelCalls)).not.toMatch(/hidden|Root rules/);
  expect([p.result, p.status().usage.calls]).toEqual(["thought", 1]);
  expect(p.status().warnings).toEqual([{ code: "WARNING", message: "thinker, at done: Careful.", node: "work" }]);
});

test("large values cross in both directions", async () => {
  const echo = { name: "echo", nodes: { done: { type: "end", result: { twice: "{{ input.text + input.text }}" } } } };
  const p = await simulate(caller("p", "echo"), { processes: [echo], input: { text: "x".repeat(200_000) } });
  expect((await resolve(p.result, p.records)).twice).toHaveLength(400_000);
});

test("a process calls itself, as deep as the limit allows", async () => {
  const down = {
    name: "down",
    nodes: {
      test: { type: "choice", next: [{ when: "input.n == 0", to: "zero" }, "again"] },
      again: { type: "call", process: "down", input: { n: "{{ input.n - 1 }}" }, onError: "fail", next: "done" },
      done: { type: "end", result: "{{ nodes.again + 1 }}" },
      zero: { type: "end", result: 0 },
    },
  };
  expect((await simulate(down, { input: { n: 8 } })).result).toBe(8);
  expect((await simulate(down, { input: { n: 9 } })).status().error).toMatchObject({
    code: "TOO_LARGE",
    message: expect.stringContaining("callDepth"),
  });
});

test("a failed child is an incident with its code, and a retry starts a new one", async () => {
  const strict = { ...thinker, name: "strict", input: { type: "object", required: ["topic"] } };
  const p = await simulate(caller("p", "strict"), { ...options, processes: [strict] });
  expect(p.task().details).toMatchObject({
    code: "INVALID_INPUT",
    message: expect.stringContaining("input.topic is required"),
  });
  await p.decide("work", "retry", "ops");
  expect(statuses(p)).toEqual(["interrupted", "failed", "failed"]);
});

test("a child that takes too long is withdrawn", async () => {
  const p = await simulate(caller("p", "approver", { timeout: "1d", onError: "fail" }), options);
  await p.wait("25h");
  expect([p.status().error.code, statuses(p)]).toEqual(["TIMEOUT", ["failed", "cancelled"]]);
});

describe("a descendant's task", () => {
  test.each([
    ["approve", 1, "completed"],
    ["reject", 0, "interrupted"],
  ])("is listed and answered at the root: %s", async (decision, calls, status) => {
    const p = await simulate(caller("p", "middle"), {
      ...options,
      tools: [{ name: "pay", confirm: true, run: () => "paid" }],
    });
    expect(statuses(p)).toEqual(["interrupted", "interrupted", "interrupted"]);
    const task = p.task();
    expect(task.id.split("@")[1]).toBe(p.descendants[1].id);
    expect(await answer(p, decision, "ann")).toEqual(refused("FORBIDDEN"));
    expect(await answer(p, decision, "ops")).toEqual(OK);
    expect([p.trace.toolCalls.length, p.status().status]).toEqual([calls, status]);
    expect(await p.send("decide", { task: task.id, decision, actor: "ops" })).toEqual(refused("TASK_CLOSED"));
  });

  test("of another tree cannot be reached", async () => {
    const p = await simulate(caller("p", "approver"), options);
    expect(await p.send("decide", { task: "t1-sim@elsewhere", decision: "ok", actor: "ann" })).toEqual(
      refused("TASK_CLOSED"),
    );
  });

  test("is one of at most 100 that are listed, and the others move up", async () => {
    const items = Array.from({ length: 103 }, (_, n) => n);
    const p = await simulate(caller("p", "approver", { forEach: items, concurrency: 4 }), {
      ...options,
      roundTrips: false,
      limits: { waitingItems: 200 },
    });
    expect([p.status().tasks.length, p.status().taskTotal, p.status().status]).toEqual([100, 103, "interrupted"]);
    for (const _ of [1, 2, 3]) expect(await answer(p, "ok", "ann")).toEqual(OK);
    expect([p.status().tasks.length, p.status().taskTotal]).toEqual([100, undefined]);
  }, 30_000);

  test("is retried with all its kind by one command", async () => {
    let isDown = true;
    const tools = [{ name: "pay", run: () => (isDown ? Promise.reject(new Error("down")) : "paid") }];
    const p = await simulate(caller("p", "middle", { forEach: [1, 2, 3] }), { ...options, tools });
    expect(p.status().tasks).toHaveLength(3);
    isDown = false;
    expect(await p.send("retry", { actor: "ops" })).toEqual(OK);
    expect(p.result).toEqual(["paid", "paid", "paid"]);
  });
});

describe("pausing", () => {
  const twice = {
    name: "twice",
    nodes: { first: { type: "agent", prompt: "First", next: "work" }, ...thinker.nodes },
  };
  const running = () =>
    simulate(caller("p", "above"), { ...options, processes: [twice, caller("above", "twice")], hold: ["first"] });
  const send = (to, name) => to.send(name, { actor: "ops" });

  test("the root holds back every descendant's next step, until it is resumed", async () => {
    const p = await running();
    await send(p, "pause");
    await p.release();
    expect([statuses(p), p.trace.modelCalls.length]).toEqual([["paused", "paused", "paused"], 1]);
    await send(p, "resume");
    expect([p.result, p.trace.modelCalls.length]).toEqual(["thought", 2]);
    expect(eventsOf(p.descendants[1], "instance.resumed")).toHaveLength(1);
  });

  test.for([
    ["before", [2, 0]],
    ["after", [0, 2]],
  ])("a descendant that is paused by itself %s the root stays paused", async ([, order]) => {
    const p = await running();
    const all = [p, ...p.descendants];
    for (const at of order) await send(all[at], "pause");
    await send(p, "resume");
    expect(statuses(p)).toEqual(["running", "running", "paused"]);
  });

  test("a descendant can be resumed alone", async () => {
    const p = await running();
    await send(p, "pause");
    await send(p.descendants[0], "resume");
    expect(statuses(p)).toEqual(["paused", "running", "running"]);
  });

  test("a resume that comes while the pause is on its way has the last word", async () => {
    const p = await running();
    const held = p.holds;
    p.holds = (effect) => effect.type === "signal" || held(effect);
    for (const name of ["pause", "resume"]) await send(p, name);
    p.holds = () => false;
    await p.settle();
    expect([p.result, eventsOf(p.descendants[0], "instance.paused").length]).toEqual(["thought", 1]);
  });

  test("a root whose child waits for a person is interrupted again once it is resumed", async () => {
    const p = await simulate(caller("p", "approver"), options);
    await send(p, "pause");
    await p.wait("10m");
    await send(p, "resume");
    expect([statuses(p), eventsOf(p, "child.resumed")]).toEqual([["interrupted", "interrupted"], []]);
  });

  test("a reset that forgets the pause lets the descendants go on", async () => {
    const p = await running();
    const before = structuredClone(p.state.works);
    await send(p, "pause");
    p.state.works = before;
    p.state.status.paused = false;
    p.feed({ type: "stored", seq: 0, diverged: true });
    await p.settle();
    expect(statuses(p).slice(1)).toEqual(["running", "running"]);
  });

  test("a child that has been called but not yet started waits for the resume", async () => {
    const gated = caller("p", "thinker");
    gated.nodes = { first: twice.nodes.first, ...gated.nodes };
    const p = await simulate(gated, { ...options, hold: ["first"] });
    p.storageDown = true;
    await p.release();
    await send(p, "pause");
    p.storageDown = false;
    await p.settle();
    expect([eventsOf(p, "child.started").length, p.descendants]).toEqual([1, []]);
    await send(p, "resume");
    expect(p.result).toBe("thought");
  });

  test("a paused tree can be cancelled", async () => {
    const p = await running();
    await send(p, "pause");
    await p.cancel();
    expect(statuses(p)).toEqual(["cancelled", "cancelled", "cancelled"]);
  });
});

describe("cancelling", () => {
  test("the root cancels every descendant", async () => {
    const p = await simulate(caller("p", "middle"), { ...options, tools: [{ name: "pay" }], hold: ["work"] });
    await p.cancel();
    expect([statuses(p), p.trace.toolCalls]).toEqual([["cancelled", "cancelled", "cancelled"], []]);
  });

  test("one child leaves its sibling and its parent", async () => {
    const p = await simulate(caller("p", "thinker", { forEach: [1, 2], onItemError: "collect" }), {
      ...options,
      hold: ["work"],
    });
    await p.descendants[0].cancel();
    await p.release();
    expect(p.result).toMatchObject([
      { ok: false, error: { code: "CANCELLED" } },
      { ok: true, result: "thought" },
    ]);
  });
});

describe("a send-back", () => {
  const reviewed = {
    name: "p",
    nodes: {
      first: { type: "tool", tool: "pay", args: { by: "root" }, next: "work" },
      work: { type: "call", process: "middle", input: { by: "grandchild" }, next: "last" },
      last: { type: "tool", tool: "pay", args: { by: "root again" }, next: "review" },
      review: {
        type: "human",
        assignees: ["ann"],
        decisions: {
          all: { back: "first" },
          last: { back: "last" },
          alone: { back: "work", then: "return" },
          ok: "done",
        },
      },
      done: { type: "end" },
    },
  };
  const undone = (p) => p.trace.compensations.map(({ args }) => args.by);
  const tools = [{ name: "pay", run: () => "paid", compensate: () => {} }];

  test.each([
    ["all", ["root again", "grandchild", "root"]],
    ["last", ["root again"]],
    ["alone", ["grandchild"]],
  ])("compensates descendants' calls in their place, once: %s", async (decision, expected) => {
    const p = await simulate(reviewed, { ...options, tools });
    await p.decide("review", decision, "ann");
    await p.decide("review", decision, "ann");
    expect(undone(p)).toEqual([...expected, ...expected]);
  });

  test("awaits a descendant's running write, and compensates it", async () => {
    const hold = (effect) => effect.type === "tool" && effect.request.args.by === "grandchild";
    const p = await simulate(reviewed, { ...options, tools, hold });
    expect(await p.send("routeBack", { to: "first", actor: "ops" })).toEqual(OK);
    expect(undone(p)).toEqual([]);
    await p.release();
    expect([undone(p), statuses(p).slice(1, 3)]).toEqual([
      ["grandchild", "root"],
      ["cancelled", "cancelled"],
    ]);
  });

  describe("past a descendant whose write has an unknown outcome", () => {
    async function sentBack() {
      let calls = 0;
      const p = await simulate(reviewed, { ...options, tools: [{ ...tools[0], run: () => ++calls !== 2 || dies() }] });
      await p.send("routeBack", { to: "first", actor: "ops" });
      return p;
    }

    test("waits for the incident's answer, and compensates what was done", async () => {
      const p = await sentBack();
      expect([p.status().status, p.task().details.code, undone(p)]).toEqual(["interrupted", "OUTCOME_UNKNOWN", []]);
      await answer(p, "skip", "ops", 0, "paid");
      expect([undone(p), p.status().warnings, p.task().node]).toEqual([["grandchild", "root"], [], "review"]);
    });

    test("does not hold up an admin who ends the root", async () => {
      const p = await sentBack();
      await p.send("complete", { actor: "ops" });
      expect(statuses(p)).toEqual(["completed_with_warnings", "cancelled", "cancelled"]);
      expect(p.status().warnings).toMatchObject([{ code: "OUTCOME_UNKNOWN" }]);
    });
  });

  test("is refused past a descendant's call that cannot be undone", async () => {
    const root = {
      ...reviewed,
      nodes: { ...reviewed.nodes, first: { type: "choice", next: "work" }, last: { type: "choice", next: "review" } },
    };
    const p = await simulate(root, { ...options, tools: [{ name: "pay" }] });
    expect(await p.decide("review", "all", "ann")).toEqual(refused("IRREVERSIBLE"));
    expect(await p.decide("review", "last", "ann")).toEqual(OK);
  });

  test("withdraws a descendant's task", async () => {
    const root = { ...reviewed, nodes: { ...reviewed.nodes, work: { ...reviewed.nodes.work, process: "approver" } } };
    const p = await simulate(root, { ...options, tools });
    const { id } = p.task();
    await p.send("routeBack", { to: "first", actor: "ops" });
    expect(p.task().id).not.toBe(id);
    expect(await p.send("decide", { task: id, decision: "ok", actor: "ann" })).toEqual(refused("TASK_CLOSED"));
  });
});

describe("a budget", () => {
  test("of the root covers the tree, and one raise serves all", async () => {
    const p = await simulate(caller("p", "thinker", { forEach: [1, 2, 3, 4] }, { budget: { calls: 2 } }), options);
    expect([p.trace.modelCalls.length, p.status().tasks.map(({ details }) => details.budget)]).toEqual([
      2,
      [{ calls: 2 }, { calls: 2 }],
    ]);
    await answer(p, "raise", "ops", 0, { calls: 4 });
    expect(await p.send("retry", { actor: "ops", code: "BUDGET_EXCEEDED" })).toEqual(OK);
    expect([p.status().status, p.status().usage.calls]).toEqual(["completed", 4]);
  });

  test("of a call caps that child alone", async () => {
    const twice = single("twice", { type: "agent", prompt: "Go", forEach: [1, 2], concurrency: 1 });
    const p = await simulate(caller("p", "twice", { forEach: [1, 2], budget: { calls: 1 } }), {
      ...options,
      processes: [twice],
    });
    await answer(p, "raise", "ops", 0, { calls: 2 });
    expect(statuses(p)).toEqual(["interrupted", "completed", "interrupted"]);
  });
});

test("the steps of a tree are shared out among its children", async () => {
  const wide = single("wide", { type: "agent", prompt: "Go", forEach: Array(40).fill(0), concurrency: 40 });
  const p = await simulate(caller("p", "wide", { forEach: [1, 2, 3, 4] }), {
    ...options,
    processes: [wide],
    hold: ["work"],
  });
  expect(p.descendants.flatMap(({ pending }) => pending.filter(({ type }) => type === "model"))).toHaveLength(64);
});

test("an agent has a process as a tool, and hears of its failure", async () => {
  const expert = { ...thinker, name: "expert", description: "Knows tea.", input: { type: "object", required: ["q"] } };
  const broken = { name: "broken", nodes: { done: { type: "end", error: "NO_IDEA" } } };
  const p = await simulate(single("p", { type: "agent", prompt: "Ask", tools: ["expert", "broken"] }), {
    processes: [expert, broken],
    answers: {
      "expert/work": ["Oolong."],
      work: [calling(["expert", { q: 1 }], ["expert", {}], ["broken", {}]), "Done."],
    },
  });
  const [first, , last] = p.trace.modelCalls;
  expect(first.tools[0]).toEqual({ name: "expert", description: "Knows tea.", parameters: expert.input });
  expect(toolResults(last)).toEqual([
    "Oolong.",
    expect.stringContaining("q is required"),
    expect.stringContaining("ended at"),
  ]);
  expect([p.result, eventsOf(p, "child.started").length]).toEqual(["Done.", 2]);
});
