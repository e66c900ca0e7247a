import { describe, expect, test } from "vitest";
import {
  adminBack,
  agent,
  back,
  compensated,
  human,
  logOf,
  logs,
  RETURN,
  split,
  start,
  tool,
  vars,
} from "./send-back-cast.ts";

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
