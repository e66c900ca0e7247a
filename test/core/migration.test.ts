/** What engine 1 remembered and the generated hand-overs do not reach. Each test begins there, and ends on this engine. */
import { afterEach, beforeEach, expect, test, vi } from "vitest";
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
    processes: [version({ twice: true }, 0), version({}, "{{ size(input.text) + 1 }}")],
    hold: ({ type }) => type === "evaluate",
  });
  cross(p);
  expect(await p.send("upgrade", { actor: "ops", version: 2 })).toEqual(refused("BUSY"));
  expect(await p.send("upgrade", { actor: "ops", version: 3 })).toEqual(OK);
  await p.release();
  expect([p.result, eventsOf(p, "tool.completed").length]).toEqual([100_001, 1]);
});
