import { describe, expect, test } from "vitest";
import { simulate } from "../../client/testing/index.ts";
import { eventsOf, OK, people, refused } from "./cast.ts";
import { adminBack, agent, back, human, logOf, logs, split, start, vars, waitingAt } from "./send-back-cast.ts";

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
