/** Every write is done once, or accounted for. */
import { describe, expect, test } from "vitest";
import { isLostConnection } from "../../workflows/contract/lost-connection.ts";
import { calling, dies, eventsOf, OK, refused } from "./cast.ts";
import { agent, human, made, process, start, tool, undone, waiting, warnings } from "./office.ts";

const coded = (code, message = "failed") => Object.assign(new Error(message), { code });
const fetchFailed = (cause) => new TypeError("fetch failed", { cause });
/** A tool that throws each error in turn, and then works. */
const failing = (name, errors, more) => ({
  name,
  run() {
    const error = errors.shift();
    if (error) throw error;
    return "done";
  },
  ...more,
});

describe("a write whose connection", () => {
  test.each([
    [true, fetchFailed(coded("UND_ERR_SOCKET", "other side closed"))],
    [true, coded("ECONNABORTED", "timeout of 1000ms exceeded")],
    [true, new DOMException("The operation was aborted", "TimeoutError")],
    [true, { type: "java.net.SocketTimeoutException", message: "Read timed out" }],
    [true, { message: "Request failed", response: { status: 504 } }],
    [false, fetchFailed(new AggregateError([coded("ECONNREFUSED")]))],
    [false, fetchFailed(coded("ENOTFOUND"))],
    [false, coded("ETIMEDOUT", "connect ETIMEDOUT 10.0.0.1:443")],
    [false, new Error("Insufficient funds")],
    [false, "text"],
  ])("may have carried it: %s for %s", (isLost, error) => {
    expect(isLostConnection(error)).toBe(isLost);
  });

  test.each([
    ["broke", [coded("ECONNRESET")], {}, ["OUTCOME_UNKNOWN at pay"]],
    ["was refused", [coded("ECONNREFUSED")], {}, []],
    [
      "broke once, and was refused ever after",
      ["ECONNRESET", "ECONNREFUSED"].map((code) => coded(code)),
      { idempotent: true },
      ["OUTCOME_UNKNOWN at pay"],
    ],
  ])("%s takes its onError route only if it certainly failed", async (_, errors, policy, open) => {
    const pay = tool("pay", {}, "done", { onError: "done", retry: { attempts: 2 } });
    expect(waiting(await start({ pay }, { tools: [failing("pay", errors, policy)] }))).toEqual(open);
  });
});

describe("an upgrade that mends an incident", () => {
  test("does not repeat a write that was said to be done, though its arguments change", async () => {
    const version = (args, total) => ({ pay: tool("pay", args, "done", { set: { total } }) });
    const run = await start(version(1, "{{ output.sum }}"), {
      tools: [{ name: "pay", run: dies }],
      processes: [process(version(2, 0))],
    });
    await run.decide("pay", "skip", "ops", { data: "by hand" });
    expect(await run.send("upgrade", { actor: "ops" })).toEqual(OK);
    await run.decide("pay", "retry", "ops");
    expect([run.status().status, made(run, "pay")]).toEqual(["completed", [1]]);
  });

  test("in an onError guard takes only the route again", async () => {
    const version = (when) => ({ pay: tool("pay", {}, "done", { onError: [{ when, to: "done" }, "done"] }) });
    const run = await start(version("input.missing"), {
      tools: [failing("pay", [new Error("no")])],
      processes: [process(version("true"))],
    });
    await run.send("upgrade", { actor: "ops" });
    await run.decide("pay", "retry", "ops");
    expect([run.status().status, made(run, "pay").length]).toEqual(["completed", 1]);
  });
});

test("a write whose set fails is an incident, and does not take the route for a write that failed", async () => {
  const run = await start({ pay: tool("pay", {}, "done", { set: { id: "{{ output.id }}" }, onError: "done" }) });
  expect(waiting(run)).toEqual(["EXPRESSION_FAILED at pay"]);
});

test("an item whose large output is tested is on record once", async () => {
  const each = { forEach: [1], onItemError: "collect", blocked: { when: "size(output) < 1", reason: "empty" } };
  const run = await start(
    { pay: tool("pay", {}, "done", each) },
    { tools: [{ name: "pay", run: () => "x".repeat(20_000) }] },
  );
  expect(eventsOf(run, "tool.completed")).toHaveLength(1);
});

test("a retry asks the model again when its fallback has failed", async () => {
  const ask = agent("done", { output: { type: "number" }, fallback: "{{ input.missing }}" });
  const run = await start({ ask }, { answers: { ask: ["a", "b", "c", 7] } });
  await run.decide("ask", "retry", "ops");
  expect(run.status().status).toBe("completed");
});

describe("a child that failed", () => {
  const child = (first) => ({
    ...process({ charge: tool(first, "{{ input }}", "ship"), ship: tool("ship", {}, "done") }),
    name: "child",
    onError: "fail",
  });
  const ship = (failures) =>
    failing(
      "ship",
      Array.from({ length: failures }, () => new Error("503")),
    );
  const call = (more) => ({ call: { type: "call", process: "child", input: 5, next: "done", ...more } });

  test.each([
    ["book", [5, 5, 5], [5, 5]],
    ["pay", [5], []],
  ])("is made up for before it is retried, or gone on from: %s", async (name, calls, compensations) => {
    const run = await start(call(), { tools: [ship(2)], processes: [child(name)] });
    for (const _ of [1, 2]) await run.decide("call", "retry", "ops");
    expect([made(run, name), undone(run), run.status().status]).toEqual([calls, compensations, "completed"]);
  });

  test("is made up for when a route or a model calls it again", async () => {
    const options = () => ({ tools: [ship(1)], processes: [child("book")] });
    const routed = await start(call({ onError: { to: "call" } }), options());
    const again = calling(["child", {}]);
    const asked = await start(
      { a: agent("done", { tools: ["child"] }) },
      { ...options(), answers: { a: [again, again, "ok"] } },
    );
    for (const run of [routed, asked])
      expect([made(run, "book").length, undone(run).length, warnings(run)]).toEqual([2, 1, []]);
  });

  test("has its writes named if the parent goes on without it", async () => {
    const run = await start(call({ onError: "done" }), { tools: [ship(1)], processes: [child("book")] });
    expect(run.status().warnings).toEqual([
      {
        code: "WRITES_STANDING",
        node: "charge",
        message: `1 call of book in ${run.descendants[0].id} was not compensated`,
      },
    ]);
  });
});

describe("work that is dropped", () => {
  const beside = (name, other, join = {}) => ({
    before: tool("book", "before", "fork"),
    fork: { type: "split", branches: { a: "write", b: "other" }, join: "meet" },
    write: tool(name, "beside", "review"),
    review: human("mgr", "meet"),
    other: human("cfo", other),
    meet: { type: "join", next: "done", ...join },
  });

  test.each([
    ["loses a join", beside("book", { ok: "meet" }, { wait: "any" }), ["beside"], []],
    ["an end cuts off", beside("book", { ok: "done", on: "meet" }), ["beside"], []],
    [
      "an end cuts off, and that cannot be undone",
      beside("pay", { ok: "done", on: "meet" }),
      [],
      ["WRITES_STANDING at write"],
    ],
  ])("is compensated or named: a branch that %s", async (_, nodes, compensations, warned) => {
    const run = await start(nodes);
    await run.decide("other", "ok", "cfo");
    expect([undone(run), warnings(run)]).toEqual([compensations, warned]);
  });

  test("is compensated after its running write has finished, and before the join goes on", async () => {
    const run = await start(beside("book", { ok: "meet" }, { wait: "any" }), { hold: ["write"] });
    await run.decide("other", "ok", "cfo");
    await run.release();
    expect(run.path).not.toContain("meet");
    await run.release();
    expect([undone(run), run.status().status]).toEqual([["beside"], "completed"]);
  });
});

describe("an instance that does not complete", () => {
  const line = (end) => ({
    book: tool("book", 1, "pay"),
    pay: tool("pay", 2, "review"),
    review: human("mgr", { ok: "done", no: "refused" }),
    refused: { type: "end", error: "REJECTED", ...end },
  });
  const reject = (run) => run.decide("review", "no", "mgr");
  const BOTH = ["WRITES_STANDING at book", "WRITES_STANDING at pay"];

  test.each([
    ["a cancellation", {}, {}, (run) => run.cancel(), false],
    ["an error end", {}, {}, reject, false],
    ["an end with compensate", { compensate: true }, {}, reject, true],
    ["a cancellation under compensate", {}, { compensate: true }, (run) => run.cancel(), true],
    ["an end that overrides it", { compensate: false }, { compensate: true }, reject, false],
    ["the command compensate", {}, {}, (run) => run.send("compensate", { actor: "ops" }), true],
  ])("names the writes that stand after %s", async (_, end, top, finish, compensates) => {
    const run = await start(line(end), { top });
    expect(await run.send("compensate", { actor: "ann" })).toEqual(refused("FORBIDDEN"));
    await finish(run);
    expect([undone(run), warnings(run)]).toEqual(compensates ? [[1], BOTH.slice(1)] : [[], BOTH]);
  });

  test("waits at an incident if that compensation fails, and can be failed from there", async () => {
    const tools = [{ name: "book", compensate: () => Promise.reject(new Error("closed")) }];
    const run = await start(line(), { top: { compensate: true }, tools });
    await run.cancel();
    await run.decide("book", "fail", "ops");
    expect([run.status().error.code, warnings(run)]).toEqual(["COMPENSATION_FAILED", expect.arrayContaining(BOTH)]);
  });
});

describe("the configuration", () => {
  test.each([
    ["a tool node", { pay: tool("gone", {}, "done", { onError: "done" }) }],
    ["an item", { pay: tool("gone", {}, "done", { forEach: [1], onItemError: "collect" }) }],
    ["a process that fails on errors", { pay: tool("gone", {}, "done", { onError: "fail" }) }],
  ])("lacking the tool of %s is an incident", async (_, nodes) => {
    expect(waiting(await start(nodes))).toEqual(["UNKNOWN_TOOL at pay"]);
  });

  test("that has become stricter binds an instance that was waiting", async () => {
    const pay = { name: "pay" };
    const run = await start({ review: human("mgr", "pay"), pay: tool("pay", {}, "done") }, { tools: [pay] });
    Object.assign(pay, { confirm: true, assignees: ["m1"] });
    await run.decide("review", "ok", "mgr");
    pay.assignees = ["cfo"];
    await run.decide("pay", "approve", "m1");
    expect([made(run, "pay"), run.task().assignees]).toEqual([[], ["cfo"]]);
    await run.decide("pay", "approve", "cfo");
    expect(made(run, "pay")).toHaveLength(1);
  });
});

test("a pause holds the clock of a call for as long as it lasts, and no longer", async () => {
  const child = { ...process({ check: human("mgr", "done") }), name: "child" };
  const run = await start(
    { call: { type: "call", process: "child", timeout: "2d", next: "done" } },
    { processes: [child] },
  );
  await run.wait("1d");
  await run.send("pause", { actor: "ops" });
  await run.wait("5d");
  await run.send("resume", { actor: "ops" });
  await run.wait("23h");
  expect(waiting(run)).toEqual(["check"]);
  await run.wait("2h");
  expect(waiting(run)).toEqual(["TIMEOUT at call"]);
});

test("a used commandId with another body is refused, also while the first still waits", async () => {
  const run = await start({ a: human("mgr", { ok: "b", no: "b" }), b: human("mgr", "done") });
  const first = { task: run.task().id, actor: "mgr", decision: "ok", commandId: "po-1" };
  const answers = [first, { ...first, decision: "no" }, first].map((command) => run.post("decide", command));
  await run.settle();
  expect(answers.map((answer) => answer())).toEqual([OK, refused("INVALID_COMMAND"), OK]);
  expect(await run.send("decide", { ...first, task: run.task().id })).toEqual(refused("INVALID_COMMAND"));
  expect(await run.send("decide", first)).toEqual(OK);
});

test.each([
  ["is not made again", {}, 1, []],
  ["is made again and compensated if it is idempotent", { idempotent: true }, 2, [5]],
])("a withdrawn write of unknown outcome %s", async (_, policy, calls, compensated) => {
  const book = failing("book", [coded("ECONNRESET")], { compensate: () => {}, ...policy });
  const nodes = { check: human("mgr", "write"), write: tool("book", 5, "done", { retry: { attempts: 1 } }) };
  const run = await start(nodes, { tools: [book] });
  await run.decide("check", "ok", "mgr");
  expect(await run.send("routeBack", { to: "check", actor: "ops" })).toEqual(OK);
  await run.decide("write", "retry", "ops");
  expect([made(run, "book").length, undone(run), waiting(run), warnings(run)]).toEqual([
    calls,
    compensated,
    ["check"],
    [],
  ]);
});

describe("the writes of a step that failed and took its onError route", () => {
  const refusing = (name, more) => ({
    name,
    run: (to) => (to === "bad" ? Promise.reject(new Error("no such account")) : to),
    ...more,
  });
  async function failed(name, onError) {
    const each = { forEach: "{{ nodes.claim.data.to }}", concurrency: 1, onItemError: "fail", onError };
    const nodes = {
      claim: human("ann", "write", { form: { type: "object" } }),
      write: tool(name, "{{ item }}", "last", each),
      last: human("cfo", { ok: "done", again: { back: "claim" } }),
    };
    const run = await start(nodes, { tools: [refusing("pay"), refusing("book", { compensate: () => {} })] });
    await run.decide("claim", "ok", "ann", { data: { to: ["a", "bad"] } });
    return run;
  }

  test.each([
    ["pay", ["a", "b"], ["a", "bad", "b"], []],
    ["book", ["a", "b"], ["a", "bad", "b"], []],
    ["pay", ["b"], ["a", "bad", "b"], ["WRITES_STANDING at write"]],
  ])("are not made again, or else are named: %s to %j", async (name, to, calls, named) => {
    const run = await failed(name, "claim");
    await run.decide("claim", "ok", "ann", { data: { to } });
    await run.decide("last", "ok", "cfo");
    expect([made(run, name), undone(run), warnings(run)]).toEqual([calls, [], named]);
  });

  test("are compensated by a send-back past it", async () => {
    const run = await failed("book", "last");
    await run.decide("last", "again", "cfo");
    expect(undone(run)).toEqual(["a"]);
  });
});

test.each([
  [["c", "a", "b"], 3],
  [["b", "b"], 1],
])("keepEarlier never makes a call, whichever items claim the earlier ones: %j", async (to, kept) => {
  const nodes = {
    claim: human("ann", "write", { form: { type: "object" } }),
    write: tool("pay", "{{ item }}", "last", { forEach: "{{ nodes.claim.data.to }}" }),
    last: human("cfo", "done"),
  };
  const run = await start(nodes);
  await run.decide("claim", "ok", "ann", { data: { to: ["a", "b"] } });
  await run.send("routeBack", { to: "claim", force: true, actor: "ops" });
  await run.decide("claim", "ok", "ann", { data: { to } });
  for (const { id } of run.status().tasks.slice(0, kept))
    expect(await run.send("decide", { task: id, decision: "keepEarlier", actor: "ops" })).toEqual(OK);
  expect([made(run, "pay"), waiting(run)]).toEqual([["a", "b"], [kept === to.length ? "last" : "tool at write"]]);
});

test("an unknown outcome says which call to look for", async () => {
  const run = await start({ pay: tool("pay", { to: "a" }, "done") }, { tools: [{ name: "pay", run: dies }] });
  expect(run.task().details).toMatchObject({ code: "OUTCOME_UNKNOWN", tool: "pay", args: { to: "a" } });
});

describe("a payment by a child that then failed is not made again for another input", () => {
  const part = {
    name: "part",
    nodes: {
      pay: tool("pay", 100, [{ when: "input == 'bad'", to: "failed" }, "done"]),
      failed: { type: "end", error: "BAD" },
      done: { type: "end" },
    },
  };
  async function failed(onError) {
    const call = { type: "call", process: "part", input: "{{ nodes.claim.comment }}", onError, next: "done" };
    const run = await start({ claim: human("ann", "call"), call }, { processes: [part] });
    await run.decide("claim", "ok", "ann", { comment: "bad" });
    return run;
  }

  test("after an onError route", async () => {
    const run = await failed("claim");
    await run.decide("claim", "ok", "ann", { comment: "good" });
    expect([made(run, "pay"), run.status().status]).toEqual([[100], "completed"]);
  });

  test("after a retry and a forced send-back, unless a person says so", async () => {
    const run = await failed("incident");
    await run.decide("call", "retry", "ops");
    await run.send("routeBack", { to: "claim", force: true, actor: "ops" });
    await run.decide("claim", "ok", "ann", { comment: "good" });
    expect([made(run, "pay"), waiting(run)]).toEqual([[100], ["tool at pay"]]);
  });
});
