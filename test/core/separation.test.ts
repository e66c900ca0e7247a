/** Nobody approves alone what needs two. */
import { describe, expect, test } from "vitest";
import { definitionFrom } from "../../client/testing/simulator/simulate.ts";
import { OK, refused } from "./cast.ts";
import { forbidden, human, made, people, process, start, tool, waiting, warnings } from "./office.ts";

const KEY = "selfApproval: allow";
const paying = (check) => ({ check, pay: tool("pay", {}, "done") });
const reassign = (run, actor, to, mode = "transfer", more = {}) =>
  run.send("reassign", { task: run.task().id, actor, to, mode, ...more });

describe("the starter", () => {
  test.each([
    ["a role", "role:finance", "m1"],
    ["anyone", "anyone", "m1"],
    ["being an admin", "mgr", "ops"],
  ])("cannot settle a task through %s", async (_, assignees, actor) => {
    const run = await start(paying(human(assignees, "pay")), { actor });
    expect(await run.decide("check", "ok", actor)).toEqual(forbidden(KEY));
    expect(await run.send("routeTo", { task: run.task().id, to: "pay", actor })).toEqual(forbidden(KEY));
    expect(await reassign(run, actor, "m2")).toEqual(forbidden(KEY));
  });

  test("cannot be handed the task, nor stand in for its assignee", async () => {
    const away = { ...people, mgr: { away: { until: "2031-01-01", substitute: "ann" } } };
    const run = await start(paying(human("mgr", "pay")), { people: away });
    for (const mode of ["transfer", "add", "delegate"])
      expect(await reassign(run, "mgr", "ann", mode)).toEqual(forbidden(KEY));
    expect(await run.decide("check", "ok", "ann")).toEqual(forbidden(KEY));
  });

  test.each([
    ["by id", human("m1", "pay"), {}],
    ["by an expression", human(["{{ instance.startedBy }}", "mgr"], "pay"), {}],
    ["on the node", human("role:finance", "pay", { selfApproval: "allow" }), {}],
    ["in the definition", human("role:finance", "pay"), { selfApproval: "allow" }],
  ])("can where that is said %s", async (_, check, top) => {
    const run = await start(paying(check), { actor: "m1", top });
    expect(await run.decide("check", "ok", "m1")).toEqual(OK);
  });

  test("is left out of a vote among a role, and of a child's tasks", async () => {
    const child = { ...process({ check: human("role:finance", "done", { rule: "all" }) }), name: "child" };
    const run = await start(
      { call: { type: "call", process: "child", next: "done" } },
      { actor: "m1", processes: [child] },
    );
    expect(run.task().details.voters).toEqual(["m2", "m3"]);
  });

  test.each([
    ["task", paying(human("role:manager", "pay")), []],
    ["confirmation", { check: tool("pay", {}, "done") }, [{ name: "pay", confirm: true, assignees: ["role:manager"] }]],
  ])("who alone could settle a %s leaves an incident", async (_, nodes, tools) => {
    const run = await start(nodes, { actor: "mgr", tools, top: { onError: "done" } });
    expect([waiting(run), run.task().details.message]).toEqual([
      ["NO_ASSIGNEE at check"],
      expect.stringContaining(KEY),
    ]);
  });
});

describe("an admin who is barred from a task", () => {
  const line = (more) => ({
    first: human("ops", { ok: "check", no: "sorry" }),
    sorry: human("ops", "done"),
    check: human("mgr", "after", more),
    after: human("ops", "pay"),
    pay: tool("pay", {}, "done"),
  });
  const cases = [
    ["as the starter", {}, "ops"],
    ["by exclude", { exclude: "role:admin" }, "ann"],
  ];

  test.each(cases)("%s cannot get past it, from before it or from another route", async (_, more, actor) => {
    const run = await start(line(more), { actor });
    expect(await run.send("routeTo", { actor: "ops", to: "pay" })).toEqual(forbidden('"check"'));
    expect(await run.send("complete", { actor: "ops" })).toEqual(forbidden('"check"'));
    await run.decide("first", "no", "ops");
    expect(await run.send("routeTo", { actor: "ops", to: "after" })).toEqual(forbidden('"check"'));
    expect(await run.send("routeTo", { actor: "ops", to: "check" })).toEqual(OK);
  });

  test.each(cases)("%s may jump once it has been settled", async (_, more, actor) => {
    const run = await start(line(more), { actor });
    await run.decide("first", "ok", "ops");
    await run.decide("check", "ok", "mgr");
    expect(await run.send("routeTo", { actor: "ops", to: "done" })).toEqual(OK);
  });

  test("cannot skip it, jump past a child that has it, or map the instance past it", async () => {
    const stuck = await start(paying(human("role:nobody", "pay")), { actor: "ops" });
    expect(await stuck.decide("check", "skip", "ops", { data: { decision: "ok" } })).toEqual(forbidden(KEY));
    const child = { ...process({ check: human("mgr", "done") }), name: "child" };
    const calling = await start(paying({ type: "call", process: "child", next: "pay" }), {
      actor: "ops",
      processes: [child],
    });
    expect(await calling.send("routeTo", { actor: "ops", to: "pay" })).toEqual(forbidden(KEY));
    const nodes = paying(human("mgr", "pay"));
    const run = await start(nodes, { actor: "ops", processes: [process(nodes, { description: "2" })] });
    expect(await run.send("upgrade", { actor: "ops", map: { check: "pay" } })).toEqual(forbidden(KEY));
    expect(await run.send("routeTo", { actor: "root", to: "pay" })).toEqual(OK);
  });
});

describe("a vote", () => {
  const board = (decisions, more) => ({
    check: human(["m1", "m2", "m3"], decisions, { rule: "all", ...more }),
    pay: tool("pay", "{{ nodes.check.decision }}", "done"),
  });
  const vote = async (run, ...decisions) => {
    for (const [at, decision] of decisions.entries()) await run.decide("check", decision, `m${at + 1}`);
  };

  test.each([
    [{ approve: "pay", remarks: "pay", reject: "done" }, "remarks"],
    [{ reject: "done", approve: "pay" }, "approve"],
  ])("in which one voter could cause a write is refused: %j", (decisions, named) => {
    expect(() => definitionFrom(process(board(decisions)))).toThrow(new RegExp(`write with ${named}. List in passes`));
  });

  test("whose other decisions lead to writes of their own, or to another approver, is not", () => {
    const nodes = {
      ...board({ approve: "pay", reject: "tell", escalate: "boss" }),
      tell: tool("book", {}, "done"),
      boss: human("cfo", "pay"),
    };
    expect(definitionFrom(process(nodes)).name).toBe("p");
  });

  test.each([
    [["approve", "approve", "approve"], ["approve"]],
    [["remarks", "approve", "approve"], ["remarks"]],
    [["remarks", "approve", "reject"], []],
  ])("counts the decisions in passes together, and takes the most reserved: %j", async (cast, paid) => {
    const run = await start(
      board({ reject: "done", approve: "pay", remarks: "pay" }, { passes: ["approve", "remarks"] }),
    );
    await vote(run, ...cast);
    expect([run.status().status, made(run, "pay")]).toEqual(["completed", paid]);
  });

  test("from before passes needs all its votes for a write, and is an incident when they are split", async () => {
    const run = await start({
      first: human("ann", "check"),
      ...board({ reject: "done", approve: "pay" }, { passes: ["approve"] }),
    });
    delete run.definition.nodes.check.passes;
    await run.decide("first", "ok", "ann");
    await vote(run, "approve", "reject", "approve");
    expect([waiting(run), made(run, "pay")]).toEqual([["VOTE_SPLIT at check"], []]);
    await run.decide("check", "retry", "ops");
    await vote(run, "approve", "approve", "approve");
    expect(made(run, "pay")).toEqual(["approve"]);
  });

  test.each([
    [[null, "cfo"]],
    [["", "cfo"]],
    [[[], "cfo"]],
    [["mgr", "cfo"]],
    [["cfo", "cfo"]],
    [["role:nobody", "cfo"]],
  ])("among %j does not go on with fewer signatures", async (signers) => {
    const check = human("{{ input.signers }}", "done", { rule: "all", exclude: "role:manager" });
    expect(waiting(await start({ check }, { input: { signers } }))).toEqual(["NO_ASSIGNEE at check"]);
  });

  test("among a list too large to stay inline works as among a short one, through a take-back", async () => {
    const signers = Array.from({ length: 100 }, (_, at) => `${"signer".repeat(20)}${at}`);
    const nodes = {
      check: human("{{ input.signers }}", "after", { rule: { quorum: 60 } }),
      after: human("cfo", "done"),
    };
    const run = await start(nodes, { input: { signers }, people: {}, limits: { inlineContextBytes: 4096 } });
    const task = run.task().id;
    for (const actor of signers.slice(0, 60)) await run.send("decide", { task, actor, decision: "ok" });
    expect(await run.send("retract", { task, actor: signers[59] })).toEqual(OK);
    expect(run.task("check").details.votes).toHaveLength(59);
  });

  test("cannot be cut down by an admin who then votes alone", async () => {
    const seated = await start({ check: human(["ops", "m2"], "done", { rule: "all" }) });
    expect(await reassign(seated, "ops", "m2", "remove")).toEqual(forbidden("another admin"));
    const run = await start({ check: human(["m1", "m2"], "done", { rule: "all" }) });
    await reassign(run, "ops", "m2", "remove");
    await reassign(run, "ops", "ops", "transfer", { from: "m1" });
    expect(await run.decide("check", "ok", "ops")).toEqual(forbidden("taken a voter off"));
  });
});

describe("a task", () => {
  test.each(["anyone", "role:staff", "Mgr"])("is not reassigned to %s", async (to) => {
    const run = await start({ check: human("m1", "done") });
    expect(await reassign(run, "m1", to)).toEqual(refused("INVALID_COMMAND"));
  });

  test("for somebody whom nobody knows is a warning, until it goes to another", async () => {
    const run = await start({ check: human("Mgr", "done") });
    expect(warnings(run)).toEqual(["UNKNOWN_PERSON at check"]);
    await reassign(run, "ops", "mgr");
    expect(warnings(run)).toEqual([]);
  });

  test("can be asked back from a delegate", async () => {
    const run = await start({ check: human("role:finance", "done") });
    await reassign(run, "m1", "mgr", "delegate");
    expect(await reassign(run, "m1", "mgr", "remove")).toEqual(OK);
    expect(await run.decide("check", "ok", "mgr")).toEqual(refused("FORBIDDEN"));
    expect(await run.decide("check", "ok", "m1")).toEqual(OK);
  });

  test("that is taken back opens again for whoever had it", async () => {
    const run = await start({ check: human("m1", "after"), after: human("cfo", "done") });
    const task = run.task().id;
    await reassign(run, "m1", "m2");
    await run.decide("check", "ok", "m2");
    await run.send("retract", { task, actor: "m2" });
    expect(run.task("check").assignees).toEqual(["m2"]);
  });
});

test("whoever added and removed a voter cannot remove the seat that this person is given later", async () => {
  const run = await start({ vote: human(["m1", "m2"], "done", { rule: "all" }) });
  const reassign = (actor, mode) => run.send("reassign", { task: run.task().id, to: "m3", mode, actor });
  for (const [actor, mode] of [
    ["m1", "add"],
    ["m1", "remove"],
    ["m2", "transfer"],
  ])
    expect(await reassign(actor, mode)).toEqual(OK);
  expect(await reassign("m1", "remove")).toEqual(forbidden("Only an admin, or whoever added them"));
});

describe("a starter who is an admin", () => {
  test("cannot jump back to a payment that was approved once", async () => {
    const nodes = { check: human("mgr", "pay"), pay: tool("pay", 1, "last"), last: human("cfo", "done") };
    const run = await start(nodes, { actor: "ops" });
    await run.decide("check", "ok", "mgr");
    expect(await run.send("routeTo", { to: "pay", actor: "ops" })).toEqual(forbidden('"check"'));
  });

  test("cannot jump past a message that has to come from another", async () => {
    const signed = { type: "wait", message: "signed", from: "cfo", next: "pay" };
    const run = await start({ signed, pay: tool("pay", 1, "done") }, { actor: "ops" });
    expect(await run.send("routeTo", { to: "pay", actor: "ops" })).toEqual(forbidden('"signed"'));
  });

  test("cannot settle what the approvers disagree on", async () => {
    const nodes = {
      fork: { type: "split", branches: { a: "a", b: "b" }, join: "joined" },
      a: human("mgr", "joined", { set: { amount: 10 } }),
      b: human("cfo", "joined", { set: { amount: 20 } }),
      joined: { type: "join", next: "pay" },
      pay: tool("pay", "{{ vars.amount }}", "done"),
    };
    const run = await start(nodes, { actor: "ops" });
    await run.decide("a", "ok", "mgr");
    await run.decide("b", "ok", "cfo");
    const resolve = (actor) =>
      run.send("decide", { task: run.task().id, decision: "resolve", data: { amount: 20 }, actor });
    expect([await resolve("ops"), await resolve("root")]).toEqual([forbidden("selfApproval"), OK]);
  });
});
