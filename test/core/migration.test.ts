/** What engine 1 remembered and the generated hand-overs do not reach. Each test begins there, and ends on this engine. */
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { simulate } from "../../client/testing/index.ts";
import { handOver, useSealedEngine } from "../property/sealed-engine.ts";
import { eventsOf, OK, people, refused } from "./cast.ts";

const review = (decisions) => ({ type: "human", assignees: ["ann"], decisions });
const end = (result) => ({ type: "end", result });
const cross = (...members) => expect(members.map(handOver)).not.toContain(false);

beforeEach(() => void useSealedEngine());
afterEach(() => vi.restoreAllMocks());

test("values with the keys that the engine has renamed stay as they are, also through a send-back", async () => {
  const value = { trail: { mark: 1 }, earlier: [{ trail: 2 }], each: 3, target: 4 };
  const nodes = {
    trail: { type: "tool", tool: "read", set: { trail: "{{ output }}" }, next: "mark" },
    mark: review({ ok: "last" }),
    last: review({ ok: "done", again: { back: "mark" } }),
    done: end(["{{ nodes.trail }}", "{{ vars.trail }}", "{{ input }}"]),
  };
  const tools = [{ name: "read", risk: "read", run: () => value }];
  const p = await simulate({ name: "p", nodes }, { people, tools, input: value });
  await p.decide("mark", "ok", "ann");
  cross(p);
  await p.decide("last", "again", "ann");
  expect(p.status().backTargets).toEqual([{ node: "trail", visit: 1 }]);
  await p.decide("mark", "ok", "ann");
  await p.decide("last", "ok", "ann");
  expect(p.result).toEqual([value, value, value]);
});

test("a decision can still be taken back, and a repeated command gets its first answer", async () => {
  const nodes = { first: review({ ok: "last" }), last: review({ ok: "done" }), done: end(null) };
  const p = await simulate({ name: "p", nodes }, { people });
  const decision = { task: p.task().id, decision: "ok", actor: "ann", commandId: "once" };
  await p.send("decide", decision);
  cross(p);
  expect(await p.send("decide", decision)).toEqual(OK);
  expect(await p.send("retract", { task: decision.task, actor: "ann" })).toEqual(OK);
  expect(p.path).toEqual(["first", "last", "first"]);
});

test.each([
  ["the parent", [0]],
  ["the child", [1]],
  ["both", [0, 1]],
])("a paused child goes on with its parent, and is cancelled with its call, when %s has crossed", async (_, which) => {
  const child = { name: "child", nodes: { check: review({ ok: "done" }), done: end(null) } };
  const nodes = { call: { type: "call", process: "child", next: "done" }, done: end(null) };
  const p = await simulate({ name: "p", nodes }, { people, processes: [child] });
  const [called] = p.descendants;
  await p.send("pause", { actor: "ops" });
  cross(...which.map((at) => [p, called][at]));
  expect(called.status().status).toBe("paused");
  await p.send("resume", { actor: "ops" });
  expect(called.status().status).toBe("interrupted");
  await p.send("routeTo", { actor: "ops", to: "done" });
  expect([called.status().status, p.status().status]).toEqual(["cancelled", "completed"]);
});

test("an upgrade does not repeat a call that was made before, and computes the way out again", async () => {
  const version = (args, set) => ({
    name: "p",
    nodes: { pay: { type: "tool", tool: "pay", args, set: { n: set }, next: "done" }, done: end("{{ vars.n }}") },
  });
  const p = await simulate(version({}, "{{ size(input.text) }}"), {
    people,
    input: { text: "x".repeat(100_000) },
    tools: [{ name: "pay", run: () => "paid" }],
    processes: [version({ twice: true }, "{{ size(input.text) + 1 }}")],
    hold: ({ type }) => type === "evaluate",
  });
  cross(p);
  expect(await p.send("upgrade", { actor: "ops" })).toEqual(OK);
  await p.release();
  expect([p.result, eventsOf(p, "tool.completed").length]).toEqual([100_001, 1]);
});

describe("a return", () => {
  const nodes = {
    submit: {
      ...review({ send: "book" }),
      form: { type: "object" },
      set: { sum: "{{ vars.sum + output.data.amount }}" },
    },
    book: { type: "tool", tool: "book", args: { amount: "{{ nodes.submit.data.amount }}" }, next: "approve" },
    approve: { ...review({ ok: "last" }), show: ["nodes.submit.data"], set: { sum: "{{ vars.sum + 1 }}" } },
    last: review({ ok: "done", fix: { back: "submit", then: "return" }, again: { back: "approve" } }),
    done: end(["{{ nodes.submit.data.amount }}", "{{ vars.sum }}"]),
  };
  async function sentBack(options) {
    const tools = [{ name: "book", compensate: () => {} }];
    const p = await simulate(
      { name: "p", vars: { sum: { initial: 0, merge: "sum" } }, nodes },
      { people, tools, ...options },
    );
    await p.decide("submit", "send", "ann", { data: { amount: 100 } });
    await p.decide("approve", "ok", "ann");
    await p.decide("last", "fix", "ann", { comment: "Check it" });
    return p;
  }

  test.each([
    ["waits at its target", {}],
    ["is still loading", { hold: ({ type }) => type === "restore" }],
  ])("that %s begins again, and no longer goes around the approval", async (_, options) => {
    const p = await sentBack(options);
    cross(p);
    await p.wait(0);
    while (p.pending.some(p.holds)) await p.release();
    expect(p.task("submit").details).toMatchObject({ defaults: { amount: 100 }, feedback: { comment: "Check it" } });
    await p.decide("submit", "send", "ann", { data: { amount: 90_000 } });
    expect(p.task().node).toBe("approve");
    expect(p.trace.compensations.map(({ args }) => args)).toEqual([{ amount: 100 }]);
    await p.decide("approve", "ok", "ann");
    await p.decide("last", "ok", "ann");
    expect(p.result).toEqual([90_000, 90_001]);
  });

  test("that has finished keeps its correction through a later send-back", async () => {
    const p = await sentBack();
    await p.decide("submit", "send", "ann", { data: { amount: 200 } });
    cross(p);
    await p.decide("last", "again", "ann");
    await p.decide("approve", "ok", "ann");
    await p.decide("last", "ok", "ann");
    expect(p.result).toEqual([200, 201]);
  });
});

test("a write that cannot be undone is named in the ending, and its starter may no longer approve", async () => {
  const nodes = {
    mail: { type: "tool", tool: "mail", next: "check" },
    check: { type: "human", assignees: "role:finance", decisions: { ok: "done" } },
    done: end(null),
  };
  const p = await simulate({ name: "p", nodes }, { people, actor: "ann", tools: [{ name: "mail" }] });
  cross(p);
  expect(await p.decide("check", "ok", "ann")).toEqual(refused("FORBIDDEN"));
  await p.cancel();
  expect(p.status().warnings).toEqual([
    { code: "WRITES_STANDING", node: "mail", message: "1 call of mail was not compensated" },
  ]);
});

describe("a conversation that waits for a yes", () => {
  const fields = { required: ["item"], properties: { item: { type: "string" } } };
  const rooms = {
    form: { purpose: "Form", fields, next: "book" },
    call: { purpose: "Call", topic: "paying", tools: [{ name: "pay", confirm: "user" }] },
  };
  const paying = { $reply: { toolCalls: [{ name: "pay", arguments: { sum: 3 } }] } };

  test.each([
    ["form", [{ fields: { item: "tea" } }, { fields: {} }, { fields: {} }], /Noted/],
    ["call", [paying, { topic: "paying", text: "Paid." }], /^Paid/],
  ])("to a %s asks about an unclear answer, and takes an ordinary yes", async (room, answers, done) => {
    const nodes = {
      chat: { type: "conversation", rooms: { [room]: { ...rooms[room], next: room === "form" ? "book" : "done" } } },
      ...(room === "form" && { book: { type: "tool", tool: "pay", next: "done" } }),
      done: end(null),
    };
    const tools = [{ name: "pay", description: "Pays.", input: { type: "object" }, risk: "write", run: () => "ok" }];
    const p = await simulate({ name: "p", nodes }, { tools, model: () => answers.shift() });
    const say = async (text) => (await p.send("message", { actor: "ann", text })).reply;
    await say("tea for 3");
    cross(p);
    expect(await say("maybe")).toMatch(/Please answer yes or no/);
    expect(p.trace.toolCalls).toEqual([]);
    expect(await say("Yes, I confirm.")).toMatch(done);
    expect(p.trace.toolCalls).toHaveLength(1);
  });
});
