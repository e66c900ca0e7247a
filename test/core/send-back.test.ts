import { describe, expect, test } from "vitest";
import { simulate } from "../../client/authoring/index.ts";
import { dies, eventsOf, OK, people, refused } from "./cast.ts";

const book = { name: "book", run: (_args, { visit }) => visit, compensate: () => {} };

const start = (nodes, { vars, ...options } = {}) =>
  simulate(
    { name: "p", vars, nodes: { ...nodes, done: { type: "end", result: "{{ vars }}" } } },
    { people, tools: [book, { name: "mail" }], model: ({ node, visit }) => `${node}${visit}`, ...options },
  );

const agent = (next, set) => ({ type: "agent", prompt: "Go", next, set });
const tool = (name, next) => ({ type: "tool", tool: name, next });
const human = (next, more, set) => ({ type: "human", assignees: ["ann"], decisions: { ok: next, ...more }, set });
const split = (branches) => ({ type: "split", branches, join: "meet" });
const waitingAt = (run) =>
  run
    .status()
    .tasks.map(({ node }) => node)
    .sort();
const compensated = (run) => run.trace.compensations.map(({ result }) => result);
const back = (run, from, to, more) => run.send("routeBack", { task: run.task(from).id, to, actor: "ann", ...more });
const adminBack = (run, to, more) => run.send("routeBack", { to, actor: "ops", ...more });

const vars = { log: { initial: [], merge: "append" } };
const logs = { log: "{{ vars.log + [output] }}" };
const logOf = (run, branch) => run.context(branch).PROCESS.vars.log;
const RETURN = { then: "return" };

describe("across a parallel region", () => {
  const region = {
    submit: human("fork"),
    fork: split({ a: "a", b: "b" }),
    a: agent("reviewA", logs),
    reviewA: human("meet"),
    b: agent("reviewB", logs),
    reviewB: human("meet"),
    meet: { type: "join", next: "final" },
    final: human("done"),
  };
  async function approved(...nodes) {
    const run = await start(region, { vars });
    for (const node of ["submit", ...nodes]) await run.decide(node, "ok", "ann");
    return run;
  }

  test("within a branch, the siblings go on", async () => {
    const run = await approved();
    const sibling = run.task("reviewB").id;
    expect(await back(run, "reviewA", "a")).toEqual(OK);
    expect(run.task("reviewB").id).toBe(sibling);
    expect([logOf(run, "a"), logOf(run, "b")]).toEqual([["a7"], ["b4"]]);
  });

  test("to before the split, one task remains, a late answer is refused, and the next round is all new", async () => {
    const run = await approved();
    const old = run.status().tasks.map(({ id }) => id);
    await back(run, "reviewA", "submit");
    expect(waitingAt(run)).toEqual(["submit"]);
    await run.decide("submit", "ok", "ann");
    for (const task of old)
      expect(await run.send("decide", { task, decision: "ok", actor: "ann" })).toEqual(refused("TASK_CLOSED"));
    expect(waitingAt(run)).toEqual(["reviewA", "reviewB"]);
  });

  test("from after the join into one branch, only that one runs again and the join uses the sibling's result", async () => {
    const run = await approved("reviewA", "reviewB");
    await back(run, "final", "a");
    await run.decide("reviewA", "ok", "ann");
    await run.decide("final", "ok", "ann");
    expect(run.path.slice(8)).toEqual(["a", "reviewA", "meet", "final", "done"]);
    expect(run.result.log).toEqual(["a9", "b4"]);
  });

  test("into a sibling is refused, with the valid targets", async () => {
    const run = await approved();
    const answer = await back(run, "reviewA", "b");
    expect(answer).toEqual(refused("INVALID_TARGET"));
    expect(answer.message).toMatch(/runs beside this one. Valid targets: a, fork, submit/);
  });

  test("backTargets lists the live path, and a visit of an abandoned round is refused", async () => {
    const run = await approved("reviewA", "reviewB");
    const targets = () => run.status().backTargets.map(({ node, visit }) => `${node} ${visit}`);
    expect(targets()).toEqual(["submit 1", "fork 2", "a 3", "b 4", "reviewA 5", "reviewB 6", "meet 7"]);
    await back(run, "final", "a");
    expect(targets()).toEqual(["submit 1", "fork 2", "b 4", "reviewB 6", "a 9"]);
    for (const to of [3, "meet"]) expect(await adminBack(run, to)).toEqual(refused("INVALID_TARGET"));
  });
});

describe("redo", () => {
  const draft = (revise) => ({
    draft: agent("more", logs),
    more: agent("review", logs),
    review: human("done", { revise }),
  });

  test("gives the target its first context, and tells it who sent it back and why", async () => {
    const run = await start(draft({ back: "draft" }), { vars, hold: ["draft"] });
    const first = run.context();
    await run.release();
    await run.decide("review", "revise", "ann", { comment: "shorter" });
    const _feedback = { from: "review", by: "ann", comment: "shorter", output: "draft1" };
    expect(run.context()).toEqual({
      ...first,
      WORKING: { ...first.WORKING, _feedback, _retryCount: 1, _degradationLevel: 1 },
    });
  });

  test("takes else once max is used up", async () => {
    const run = await start(draft({ back: "more", max: 1, else: "done" }), { vars });
    for (const _ of [1, 2]) await run.decide("review", "revise", "ann");
    expect(run.path).toEqual(["draft", "more", "review", "more", "review", "done"]);
  });

  test("is refused past a max that has no else, and the task stays open", async () => {
    const run = await start(draft({ back: "more", max: 1 }), { vars });
    await run.decide("review", "revise", "ann");
    expect(await run.decide("review", "revise", "ann")).toEqual(refused("MAX_SEND_BACKS"));
    expect(waitingAt(run)).toEqual(["review"]);
  });

  test("reaches an earlier turn of a loop by its visit number", async () => {
    const run = await start(
      { a: agent([{ when: "size(vars.log) < 3", to: "a" }, "review"], logs), review: human("done") },
      { vars },
    );
    await back(run, "review", 2);
    expect(logOf(run)).toEqual(["a1", "a5", "a6"]);
  });

  test("cancels a running model call, whose late answer changes nothing", async () => {
    const run = await start(draft("done"), { vars, hold: ["more"] });
    const [late] = run.pending;
    await adminBack(run, "draft");
    expect(run.pending).not.toContain(late);
    await run.perform(late);
    await run.release();
    expect(logOf(run)).toEqual(["draft3", "more4"]);
  });

  test("calls the model again only for the target and the steps whose input changed", async () => {
    const cites = ["input", "nodes.s1", "input", "nodes.s3", "nodes.s1", "nodes.s4", "nodes.s2", "nodes.s6"];
    const steps = cites.map((cite, at) => [
      `s${at + 1}`,
      { type: "agent", reads: [], prompt: `Use {{ ${cite} }}`, next: at < 7 ? `s${at + 2}` : "review" },
    ]);
    const run = await start(
      { ...Object.fromEntries(steps), review: human("done") },
      { answers: { s1: ["old", "new"] }, model: ({ node }) => node },
    );
    await back(run, "review", "s1");
    expect(run.trace.modelCalls.slice(8).map(({ node }) => node)).toEqual(["s1", "s2", "s5"]);
    expect(eventsOf(run, "node.reused").map(({ node }) => node)).toEqual(["s3", "s4", "s6", "s7", "s8"]);
  });
});

describe("return", () => {
  test("runs only the target, keeps later writes, and shows the sender what changed", async () => {
    const run = await start(
      {
        a: agent("b", logs),
        b: tool("book", "c"),
        c: agent("review", logs),
        review: human("done", { revise: { back: "a", ...RETURN } }),
      },
      { vars },
    );
    await run.decide("review", "revise", "ann");
    expect(run.path.slice(4)).toEqual(["a", "review"]);
    expect(logOf(run)).toEqual(["a5", "c3"]);
    expect(compensated(run)).toEqual([]);
    expect(run.task().details.changes).toEqual([{ node: "a", before: "a1", after: "a5" }]);
  });

  const two = { a: agent("b", logs), b: agent("review", logs), review: human("done") };

  test("leaves a correction that outlives a later send-back to after its node", async () => {
    const run = await start(two, { vars });
    await back(run, "review", "a", RETURN);
    await back(run, "review", "b");
    expect(logOf(run)).toEqual(["a4", "b6"]);
  });

  test("corrects one step after another that led to it", async () => {
    const run = await start(two, { vars });
    for (const to of ["a", "b", "a", "b"]) await back(run, "review", to, RETURN);
    expect(logOf(run)).toEqual(["a8", "b10"]);
  });

  test("reaches a join in a sibling branch that has merged its branches and waits on a conflict", async () => {
    const run = await start(
      {
        first: agent("fork", logs),
        fork: split({ a: "inner", b: "review" }),
        inner: { type: "split", branches: { x: "x", y: "y" }, join: "both" },
        x: agent("both", { ...logs, pick: "x" }),
        y: agent("both", { pick: "y" }),
        both: { type: "join", onConflict: "human", next: "meet" },
        review: human("meet"),
        meet: { type: "join", next: "done" },
      },
      { vars },
    );
    await back(run, "review", "first", RETURN);
    await run.decide("both", "resolve", "ops", { data: { pick: "x" } });
    await run.decide("review", "ok", "ann");
    expect(run.result.log).toEqual(["first8", "x5"]);
  });

  test("shows a target in a branch the HISTORY that it first saw, folded to the budget", async () => {
    const looping = (node, next) => agent([{ when: `visits.${node} < 5`, to: node }, next]);
    const run = await start(
      {
        a: looping("a", "fork"),
        fork: split({ only: "b" }),
        b: looping("b", "ask"),
        ask: human("review"),
        review: human("meet"),
        meet: { type: "join", next: "done" },
      },
      { limits: { historyTokens: 200 } },
    );
    const { HISTORY } = run.context();
    expect(HISTORY[0]).toHaveProperty("summary");
    await run.decide("ask", "ok", "ann");
    await back(run, "review", "ask", RETURN);
    expect(run.context().HISTORY).toEqual(HISTORY);
  });

  test("does not undo a later write by repeating the same value", async () => {
    const run = await start(
      { a: agent("b", { x: 7 }), b: agent("review", { x: 1 }), review: human("done") },
      { vars: { x: { initial: 0, merge: "max" } } },
    );
    await back(run, "review", "a", RETURN);
    expect(run.context().PROCESS.vars.x).toBe(1);
  });

  test("brings a form back filled in, and ends the instance if the decision changes to one that does", async () => {
    const run = await start(
      {
        ask: { ...human("b", { no: "done" }, { log: "{{ vars.log + [output.decision] }}" }), form: { type: "object" } },
        b: agent("review", logs),
        review: human("done"),
      },
      { vars },
    );
    await run.decide("ask", "ok", "ann", { data: { amount: 5 } });
    await back(run, "review", "ask", RETURN);
    expect(run.task().details.defaults).toEqual({ amount: 5 });
    await run.decide("ask", "no", "ann", { data: {} });
    expect(run.result).toEqual({ log: ["no", "b2"] });
  });

  test("compensates a write that the sender had under way, since the sender runs again", async () => {
    const run = await start(
      { a: agent("b"), b: tool("book", "done") },
      { hold: (effect) => effect.request.visit === 2 },
    );
    await adminBack(run, "a", RETURN);
    await run.release();
    expect(run.path).toEqual(["a", "b", "a", "b", "done"]);
    expect(compensated(run)).toEqual([2]);
  });

  test("makes a compensated call again even if the sender's branch loses a race meanwhile", async () => {
    const run = await start({
      order: tool("book", "fork"),
      fork: split({ a: "a", b: "b" }),
      a: human("meet"),
      b: human("meet"),
      meet: { type: "join", wait: "any", next: "done" },
    });
    run.holds = ({ type }) => type === "compensate";
    await back(run, "a", "order", RETURN);
    await run.decide("b", "ok", "ann");
    await run.release();
    expect(compensated(run)).toEqual([1]);
    expect(run.path.slice(4)).toEqual(["order", "meet", "done"]);
  });
});

describe("retract", () => {
  async function decidedOnce() {
    const run = await start({ first: human("second"), second: human("third"), third: human("done") });
    const task = run.task().id;
    await run.decide("first", "ok", "ann");
    return { run, retract: (actor) => run.send("retract", { task, actor }) };
  }

  test("reopens a closed task for the person who decided it, and for nobody else", async () => {
    const { run, retract } = await decidedOnce();
    expect(await retract("bob")).toEqual(refused("FORBIDDEN"));
    expect(await retract("ann")).toEqual(OK);
    expect(waitingAt(run)).toEqual(["first"]);
  });

  test("is too late once the next person has acted", async () => {
    const { run, retract } = await decidedOnce();
    await run.decide("second", "ok", "ann");
    expect(await retract("ann")).toEqual(refused("TASK_CLOSED"));
  });
});

describe("compensation", () => {
  const bookings = { a: agent("b"), b: tool("book", "c"), c: tool("book", "review"), review: human("done") };

  test("awaits a running write, and then undoes it first", async () => {
    const run = await start(bookings, { hold: ({ type, request }) => type === "tool" && request.visit === 3 });
    expect(await adminBack(run, "a")).toEqual(OK);
    expect([run.path, compensated(run)]).toEqual([["a", "b", "c"], []]);
    await run.release();
    expect(compensated(run)).toEqual([3, 2]);
    expect(waitingAt(run)).toEqual(["review"]);
  });

  test("goes by the order in which calls finished, across branches", async () => {
    const run = await start(
      {
        fork: split({ a: "a", b: "b" }),
        a: tool("book", "meet"),
        b: tool("book", "meet"),
        meet: { type: "join", next: "review" },
        review: human("done"),
      },
      { hold: ({ type, request }) => type === "tool" && request.visit === 2 },
    );
    await run.release();
    await back(run, "review", "fork");
    expect(compensated(run)).toEqual([2, 3]);
  });

  test("reaches every call when they fill several pages", async () => {
    const run = await start({ a: tool("book", [{ when: "visits.a < 45", to: "a" }, "review"]), review: human("done") });
    await back(run, "review", 1);
    expect(compensated(run)).toEqual(Array.from({ length: 45 }, (_, at) => 45 - at));
  });

  test.each([
    ["retry", [3, 2], []],
    ["skip", [2], ["COMPENSATION_FAILED"]],
  ])("that fails is an incident, and goes on after %s", async (decision, undone, warnings) => {
    let calls = 0;
    const run = await start(bookings, { tools: [{ ...book, compensate: () => ++calls === 1 && dies() }] });
    await back(run, "review", "a");
    expect(run.task()).toMatchObject({ kind: "incident", node: "c", details: { tool: "book", result: 3 } });
    await run.decide("c", decision, "ops");
    expect(compensated(run)).toEqual(undone);
    expect(run.status().warnings.map(({ code }) => code)).toEqual(warnings);
    expect(waitingAt(run)).toEqual(["review"]);
  });

  test("that is impossible bars the way back, unless an admin forces it", async () => {
    const run = await start({ ...bookings, b: tool("mail", "c") });
    expect(await back(run, "review", "a")).toEqual(refused("IRREVERSIBLE"));
    expect(await back(run, "review", "a", { force: true })).toEqual(refused("FORBIDDEN"));
    expect(await back(run, "review", "c")).toEqual(OK);
    expect(await adminBack(run, "a", { force: true })).toEqual(OK);
    expect(eventsOf(run, "routed.back").at(-1).data.notCompensated).toEqual(['mail (at "b")']);
    expect(compensated(run)).toEqual([3, 5]);
  });

  test("that is impossible bars the way while the call still runs", async () => {
    const run = await start({ ...bookings, b: tool("mail", "c") }, { hold: ["b"] });
    for (const then of ["redo", "return"]) expect(await adminBack(run, "a", { then })).toEqual(refused("IRREVERSIBLE"));
  });

  test.each([
    ["it happened", { data: "found" }, ["found", 2]],
    ["it did not", {}, [2]],
  ])("waits for an admin to say of an unknown outcome that %s", async (_name, more, undone) => {
    const run = await start(bookings, {
      tools: [{ ...book, run: (_args, { visit }) => (visit === 3 ? dies() : visit) }],
    });
    await adminBack(run, "a");
    expect(run.task().details.code).toBe("OUTCOME_UNKNOWN");
    expect(compensated(run)).toEqual([]);
    await run.decide("c", "skip", "ops", more);
    expect(compensated(run)).toEqual(undone);
    expect(waitingAt(run)).toEqual(["review"]);
  });
});

test.each([1, 2])("an older visit is found although %i rounds of its region end during the look-up", async (rounds) => {
  const run = await simulate(
    `
name: p
nodes:
  s: { type: split, branches: { only: a }, join: j }
  a: { type: choice, next: [{ when: visits.a < 2, to: a }, b] }
  b: { type: wait, for: 1h, next: j }
  j: { type: join, next: [{ when: visits.j < 2, to: s }, h] }
  h: { type: human, assignees: [ann], decisions: { ok: z } }
  z: { type: end }`,
    { people, hold: ({ type }) => type === "locate" },
  );
  const answer = run.post("routeBack", { to: 2, actor: "ops" });
  await run.settle();
  const [lookUp] = run.pending.filter(({ type }) => type === "locate");
  const early = { target: { node: "a", visit: 2, branch: "only", via: [] } };
  await run.wait(`${rounds}h`);
  run.pending = run.pending.filter((effect) => effect !== lookUp);
  run.holds = () => false;
  run.feed({ type: "result", effect: lookUp.id, settled: { value: early } });
  await run.settle();
  expect(answer()).toEqual(OK);
  expect(run.context().HISTORY.map(({ node }) => node)).toEqual(["s", "a"]);
});
