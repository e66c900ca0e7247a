import { describe, expect, test } from "vitest";
import { simulate } from "../../client/testing/index.ts";
import { eventsOf, OK, people, refused } from "./cast.ts";
import * as office from "./office.ts";

const FIRST = `
name: p
nodes:
  draft: { type: agent, prompt: Draft, next: fork }
  fork: { type: split, branches: { a: book, b: check }, join: joined }
  book: { type: tool, tool: book, args: { text: "{{ nodes.draft }}" }, next: joined }
  check: { type: human, assignees: [bob], decisions: { ok: joined } }
  joined: { type: join, next: review }
  review: { type: human, assignees: [ann], decisions: { ok: done, redo: { back: draft } } }
  done: { type: end, result: "{{ nodes.draft }}" }
`;
const edited = (...changes) => changes.reduce((text, [from, to]) => text.replaceAll(from, to), FIRST);
const tools = [{ name: "book", run: () => "booked", compensate: () => {} }];
const start = (second, more = {}, first = FIRST) =>
  simulate(first, {
    people,
    tools,
    processes: [second],
    answers: { draft: ["old"], write: ["new"] },
    roundTrips: true,
    ...more,
  });
const upgrade = (p, more = {}) => p.send("upgrade", { actor: "ops", ...more });
const RENAMES = [
  ["draft", "write"],
  ["fork", "both"],
  ["joined", "met"],
  ["check", "verify"],
];
const map = Object.fromEntries(RENAMES);

test("an open task stays, and leads where the new version says", async () => {
  const p = await start(
    edited(["ok: done,", "ok: extra,"], ["  done:", "  extra: { type: choice, next: done }\n  done:"]),
  );
  await p.decide("check", "ok", "bob");
  const { id } = p.task();
  expect(await upgrade(p, { actor: "ann" })).toEqual(refused("FORBIDDEN"));
  expect([await upgrade(p, { dryRun: true }), p.status().version]).toEqual([OK, 1]);
  expect([await upgrade(p), p.status().version, p.task().id]).toEqual([OK, 2, id]);
  expect(await upgrade(p)).toEqual(refused("INVALID_TARGET"));
  await p.decide("review", "ok", "ann");
  expect(p.path.slice(-2)).toEqual(["extra", "done"]);
});

test("a task that has changed is opened anew", async () => {
  const p = await start(edited(["[bob]", "[cat]"]));
  const { id } = p.task();
  await upgrade(p);
  expect([p.task().assignees, eventsOf(p, "instance.upgraded")[0].data.restarted]).toEqual([["cat"], ["check"]]);
  expect(await p.send("decide", { task: id, decision: "ok", actor: "bob" })).toEqual(refused("TASK_CLOSED"));
});

test("renamed nodes keep their outputs, in an open region too", async () => {
  const p = await start(edited(...RENAMES));
  expect(await upgrade(p)).toEqual({
    ok: false,
    code: "INVALID_TARGET",
    message: expect.stringContaining('"check", which the new version does not have'),
  });
  expect(await upgrade(p, { map })).toEqual(OK);
  await p.decide("verify", "ok", "bob");
  await p.decide("review", "ok", "ann");
  expect(p.result).toBe("old");
});

test.each([
  ["write", "new", 1],
  ["book", "old", 1],
  ["verify", "old", 0],
  [1, "new", 1],
])(
  "a send-back to %s, from before the upgrade, finds its context under the new ids",
  async (to, result, compensations) => {
    const p = await start(edited(...RENAMES));
    await p.decide("check", "ok", "bob");
    await upgrade(p, { map });
    expect(await p.send("routeBack", { to, actor: "ann" })).toEqual(OK);
    if (to !== "book") await p.decide("verify", "ok", "bob");
    await p.decide("review", "ok", "ann");
    expect([p.result, p.trace.toolCalls.at(-1).args.text, p.trace.compensations.length]).toEqual([
      result,
      result,
      compensations,
    ]);
  },
);

test("a region that has changed cannot be moved while it is open, nor gone back into", async () => {
  const p = await start(edited(["b: check }", "b: check, c: joined }"]));
  expect((await upgrade(p)).message).toMatch(/parallel region differs/);
  await p.decide("check", "ok", "bob");
  expect(await upgrade(p)).toEqual(OK);
  expect(p.status().backTargets.map(({ node }) => node)).toEqual(["draft"]);
  expect(await p.send("routeBack", { to: 3, actor: "ann" })).toEqual(refused("INVALID_TARGET"));
  expect(await p.decide("review", "redo", "ann")).toEqual(OK);
});

test.each([
  [edited(["nodes:", "input: { type: object, required: [x] }\nnodes:"]), {}, "INVALID_INPUT"],
  [FIRST, { version: 3 }, "UNKNOWN_PROCESS"],
  [FIRST, { map: { draft: "drafts" } }, "INVALID_COMMAND"],
  [FIRST, { map: { draft: "review", check: "review" } }, "INVALID_COMMAND"],
])("a move that cannot be is refused, and changes nothing", async (second, more, code) => {
  const p = await start(second);
  expect([await upgrade(p, more), p.status().version]).toEqual([refused(code), 1]);
});

test("a write that is running is not started again", async () => {
  const p = await start(edited(["{ text:", "{ words:"]), { hold: ["book"] });
  expect(await upgrade(p)).toEqual(refused("BUSY"));
  await p.release();
  expect([await upgrade(p), p.trace.toolCalls.length]).toEqual([OK, 1]);
});

test("an incident in a route is mended by the new version, with no second call", async () => {
  const broken = edited(['" }, next: joined', '" }, set: { x: "{{ output.missing }}" }, next: joined']);
  const p = await start(FIRST, {}, broken);
  await upgrade(p);
  await p.decide("book", "retry", "ops");
  await p.decide("check", "ok", "bob");
  expect([p.task().node, p.trace.toolCalls.length]).toEqual(["review", 1]);
});

describe("a node with a new id", () => {
  const renaming = async (version, options = {}) =>
    office.start(version("old"), {
      ...options,
      processes: [office.process(version("fresh")), ...(options.processes ?? [])],
    });
  const rename = async (run) => expect(await upgrade(run, { map: { old: "fresh" } })).toEqual(OK);
  const failingOnce = (name, when = () => true) => {
    let hasFailed = false;
    const run = (args) => {
      if (hasFailed || !when(args)) return "ok";
      hasFailed = true;
      throw Object.assign(new Error("no"), { nonRetryable: true });
    };
    return { name, run };
  };

  test("does not repeat the writes that it made before it failed", async () => {
    const each = { forEach: [1, 2], concurrency: 1, onItemError: "fail", onError: "ask" };
    const version = (id) => ({ [id]: office.tool("pay", "{{ item }}", "done", each), ask: office.human("mgr", id) });
    const run = await renaming(version, { tools: [failingOnce("pay", (item) => item === 2)] });
    await rename(run);
    await run.decide("ask", "ok", "mgr");
    expect([office.made(run, "pay"), run.status().status]).toEqual([[1, 2, 2], "completed"]);
  });

  test("does not repeat the writes of its child that failed", async () => {
    const steps = { pay: office.tool("pay", 5, "ship"), ship: office.tool("ship", {}, "done") };
    const child = office.process(steps, { name: "child", onError: "fail" });
    const version = (id) => ({ [id]: { type: "call", process: "child", next: "done" } });
    const run = await renaming(version, { tools: [failingOnce("ship")], processes: [child] });
    await rename(run);
    await run.decide("fresh", "retry", "ops");
    expect([office.made(run, "pay"), run.status().status]).toEqual([[5], "completed"]);
  });
});

test.each([
  ["is renamed", "fresh", "mgr"],
  ["starts again", "old", "cfo"],
])("a handler's timer keeps running when its node %s", async (_, id, assignee) => {
  const on = (during) => ({ on: { slow: { after: "2d", during, set: { slow: true } } } });
  const run = await office.start(
    { old: office.human("mgr", "done") },
    { top: on("old"), processes: [office.process({ [id]: office.human(assignee, "done") }, on(id))] },
  );
  await run.wait("1d");
  expect(await upgrade(run, { map: { old: id } })).toEqual(OK);
  await run.wait("25h");
  expect(eventsOf(run, "handler.fired").map(({ node }) => node)).toEqual([id]);
});

describe("what lies ahead", () => {
  const guarded = (when) => ({
    review: office.human("mgr", { ok: [{ when, to: "done" }, "pay"] }),
    pay: office.tool("pay", {}, "done"),
  });
  const flagging = (name) => ({
    flag: { type: "choice", set: { [name]: true }, next: "review" },
    ...guarded(`vars.${name} == true`),
  });
  const upgrading = (old, next) => office.start(old, { processes: [office.process(next)] });
  const objection = (text) => ({ ok: false, code: "INVALID_TARGET", message: expect.stringContaining(text) });

  test.each([
    [
      "a node that it has passed",
      { screen: office.tool("look", {}, "review"), ...guarded("nodes.screen == 'hit'") },
      "nodes.screen",
    ],
    ["a variable that such a node sets", flagging("hold"), '"flag" sets'],
  ])("must not read %s", async (_, next, text) => {
    const run = await upgrading(guarded("false"), next);
    expect(await run.send("upgrade", { actor: "ops", dryRun: true })).toEqual(objection(text));
  });

  test("must not read a variable under a new name, unless map renames it", async () => {
    const run = await upgrading(flagging("blocked"), flagging("onHold"));
    expect(await run.send("upgrade", { actor: "ops" })).toEqual(objection("blocked is gone"));
    expect(await run.send("upgrade", { actor: "ops", map: { blocked: "onHold" } })).toEqual({ ok: true });
    await run.decide("review", "ok", "mgr");
    expect([run.status().status, office.made(run, "pay")]).toEqual(["completed", []]);
  });

  test.each([
    ["a title", { title: "New" }, 1],
    ["what it shows", { show: ["input"] }, 2],
  ])("keeps its clock when %s changes", async (_, change, tasks) => {
    const review = office.human("mgr", "done", { timeout: "30d", onTimeout: "done" });
    const run = await upgrading({ review }, { review: { ...review, ...change } });
    await run.wait("29d");
    await run.send("upgrade", { actor: "ops" });
    expect(run.task().details.title).toBe(change.title);
    await run.wait("25h");
    expect([run.status().status, run.events.filter(({ type }) => type === "task.opened").length]).toEqual([
      "completed",
      tasks,
    ]);
  });
});
