import { describe, expect, test } from "vitest";
import { simulate } from "../../client/testing/index.ts";
import { eventsOf, OK, people, refused } from "./cast.ts";

const start = (nodes, { vars, ...options } = {}) =>
  simulate({ name: "p", vars, nodes }, { people, model: ({ node }) => `${node} says`, ...options });

const agent = (next, set) => ({ type: "agent", prompt: "Go", next, set });
const human = (next, more) => ({ type: "human", assignees: ["ann"], decisions: { ok: next, ...more } });
const split = (branches, join = "meet") => ({ type: "split", branches, join });
const end = (result) => ({ type: "end", result });
const waitingAt = (run) => run.status().tasks.map(({ node }) => node);

describe("a join", () => {
  test("fires once, with both outputs, when a short branch meets a long one", async () => {
    const run = await start({
      fork: split({ short: "a", long: "b1" }),
      a: agent("meet"),
      b1: agent("b2"),
      b2: agent("b3"),
      b3: agent("meet"),
      meet: { type: "join", next: "done" },
      done: end("{{ nodes.meet }}"),
    });
    expect(run.path).toEqual(["fork", "a", "b1", "b2", "b3", "meet", "done"]);
    expect(run.result).toEqual({ short: "a says", long: "b3 says" });
  });

  const outcomes = [true, false].flatMap((a) =>
    [true, false].flatMap((b) => ["a", "b"].map((slow) => ({ a, b, slow }))),
  );
  test.each(outcomes)("waits for both sides of two choices: %o", async ({ a, b, slow }) => {
    const side = (name) => ({
      [name]: { type: "choice", next: [{ when: `input.${name}`, to: `${name}true` }, `${name}false`] },
      [`${name}true`]: agent("meet"),
      [`${name}false`]: agent("meet"),
    });
    const run = await start(
      {
        fork: split({ a: "a", b: "b" }),
        ...side("a"),
        ...side("b"),
        meet: { type: "join", next: "done" },
        done: end(),
      },
      { input: { a, b }, hold: [`${slow}true`, `${slow}false`] },
    );
    expect(run.path).not.toContain("meet");
    await run.release();
    expect(run.path).toEqual(["fork", "a", "b", `a${a}`, `b${b}`, "meet", "done"]);
  });

  test("cannot be reached twice by one branch, because such a graph is refused", async () => {
    const starting = start({
      fork: split({ a: "twice", b: "b" }),
      twice: split({ one: "meet", two: "meet" }, "inner"),
      inner: { type: "join", next: "meet" },
      b: agent("meet"),
      meet: { type: "join", next: "done" },
      done: end(),
    });
    await expect(starting).rejects.toThrow(/could fire twice or starve. Path: fork -> twice -> meet/);
  });

  test("counts a branch that loops once, however often it passes the way out", async () => {
    const run = await start(
      {
        fork: split({ a: "a", b: "b" }),
        a: agent([{ when: "visits.a < 3", to: "a" }, "meet"]),
        b: agent("meet"),
        meet: { type: "join", next: "done" },
        done: end(),
      },
      { hold: ["b"] },
    );
    expect(run.path).toEqual(["fork", "a", "b", "a", "a"]);
    await run.release();
    expect(run.path.slice(5)).toEqual(["meet", "done"]);
  });

  test("inside a branch fires by itself, and its output nests in the outer one's", async () => {
    const run = await start(
      {
        fork: split({ legal: "regions", credit: "credit" }),
        regions: split({ eu: "eu", us: "us" }, "both"),
        eu: agent("both"),
        us: agent("both"),
        both: { type: "join", next: "meet" },
        credit: agent("meet"),
        meet: { type: "join", next: "done" },
        done: end("{{ nodes.meet }}"),
      },
      { hold: ["credit", "eu"] },
    );
    expect(run.status().active.map(({ branch }) => branch)).toEqual(["credit", "legal/eu"]);
    await run.release("eu");
    expect(run.path.at(-1)).toBe("both");
    await run.release();
    expect(run.result).toEqual({ legal: { eu: "eu says", us: "us says" }, credit: "credit says" });
  });

  test.each([
    [{ a: true, b: true }, ["a", "b"]],
    [{ a: false, b: true }, ["b"]],
    [{ a: false, b: false }, []],
  ])("waits only for the branches whose conditions held: %o", async (input, started) => {
    const run = await start(
      {
        fork: split({ a: { when: "input.a", to: "a" }, b: { when: "input.b", to: "b" } }),
        a: agent("meet"),
        b: agent("meet"),
        meet: { type: "join", next: "done" },
        done: end("{{ nodes.meet }}"),
      },
      { input },
    );
    expect(run.path).toEqual(["fork", ...started, "meet", "done"]);
    expect(Object.keys(run.result)).toEqual(started);
  });

  test.each([
    ["any", ["c"]],
    [2, ["b", "c"]],
  ])("under wait: %s cancels the other branches and drops their writes", async (wait, winners) => {
    const branch = (name) => ({ [name]: agent(`${name}2`, { seen: [name] }), [`${name}2`]: human("meet") });
    const run = await start(
      {
        fork: split({ a: "a", b: "b", c: "c" }),
        ...branch("a"),
        ...branch("b"),
        ...branch("c"),
        meet: { type: "join", wait, next: "done" },
        done: end({ seen: "{{ vars.seen }}", a: "{{ nodes.a }}" }),
      },
      { vars: { seen: { initial: [], merge: "append" } } },
    );
    const late = run.task("a2").id;
    for (const name of winners.toReversed()) await run.decide(`${name}2`, "ok", "ann");
    expect(run.result).toEqual({ seen: winners, a: null });
    expect(await run.send("decide", { task: late, decision: "ok", actor: "ann" })).toEqual(refused("TASK_CLOSED"));
  });

  test.each([[["x", "y"]], [["y", "x"]]])("follows each branch's chain of choices in the order %j", async (order) => {
    const chain = (name) => [
      [name, { type: "choice", next: [{ when: "true", to: `${name}2` }, "meet"] }],
      [`${name}2`, { type: "choice", next: [{ when: "true", to: `${name}3` }, "meet"] }],
      [`${name}3`, agent("meet")],
    ];
    const run = await start({
      fork: split(Object.fromEntries(order.map((name) => [name, name]))),
      ...Object.fromEntries(order.flatMap(chain)),
      meet: { type: "join", next: "done" },
      done: end("{{ nodes.meet }}"),
    });
    expect(run.result).toEqual({ x: "x3 says", y: "y3 says" });
  });
});

describe("approvals side by side", () => {
  const branch = (name, no) => ({
    [`${name}0`]: agent(name),
    [name]: human(`${name}2`, { no }),
    [`${name}2`]: agent("meet"),
  });
  const three = (no) => ({
    fork: split({ a: "a0", b: "b0", c: "c0" }),
    ...branch("a", no),
    ...branch("b", no),
    ...branch("c", no),
    meet: { type: "join", next: "done" },
    done: end("approved"),
    ...(no === "rejected" && { rejected: end("rejected") }),
  });

  test("each get their own answer", async () => {
    const run = await start(three("meet"));
    expect(new Set(run.status().tasks.map(({ id }) => id)).size).toBe(3);
    expect(await run.decide("b", "no", "ann")).toEqual(OK);
    expect(await run.decide("a", "ok", "ann")).toEqual(OK);
    expect(run.path.filter((node) => node.endsWith("2"))).toEqual(["a2"]);
    expect(waitingAt(run)).toEqual(["c"]);
  });

  test("move on as each is answered, and none goes back to waiting", async () => {
    const run = await start(three("meet"), { hold: ["a0", "b0", "c0"] });
    for (const name of ["b", "c", "a"]) {
      await run.release(`${name}0`);
      expect(waitingAt(run)).toEqual([name]);
      await run.decide(name, "ok", "ann");
    }
    expect(run.path.slice(4)).toEqual(["b", "b2", "c", "c2", "a", "a2", "meet", "done"]);
  });

  test("all close when one rejection ends the instance", async () => {
    const run = await start(three("rejected"));
    await run.decide("b", "no", "ann");
    expect(run.result).toBe("rejected");
    const withdrawn = eventsOf(run, "task.closed").filter(({ data }) => data.withdrawn);
    expect(withdrawn.map(({ node }) => node)).toEqual(["a", "c"]);
    expect(waitingAt(run)).toEqual([]);
  });
});

describe("writes in branches", () => {
  const writing = (variable, [a, b], join = {}, options = {}) =>
    start(
      {
        fork: split({ a: "a", b: "b" }),
        a: agent("meet", { x: a }),
        b: agent("meet", { x: b }),
        meet: { type: "join", next: "look", ...join },
        look: human("done", { fix: "fix" }),
        fix: agent("done", { x: "fixed" }),
        done: end("{{ vars.x }}"),
      },
      { vars: { x: variable }, ...options },
    );
  const varX = (run, branch) => run.context(branch).PROCESS.vars.x;

  test.each([
    ["append", ["0"], ["{{ vars.x + ['a'] }}", "{{ vars.x + ['b'] }}"], ["0", "a", "b"]],
    ["append", ["0"], ["{{ vars.x + ['same'] }}", "{{ vars.x + ['same'] }}"], ["0", "same", "same"]],
    ["append", ["0", "1"], [["1"], "{{ vars.x + ['b'] }}"], ["1", "b"]],
    ["sum", 10, ["{{ vars.x + 1 }}", "{{ vars.x + 1 }}"], 12],
    ["max", 10, [3, 7], 7],
    ["min", 0, [7, 3], 3],
    ["first", "", ["a", "b"], "a"],
    [undefined, "", ["same", "same"], "same"],
    ["first", "old", ["old", "new"], "old"],
    ["max", null, [null, 7], 7],
  ])("merge by %s in declared order, whichever arrives first: %j, %j", async (merge, initial, writes, merged) => {
    for (const slow of ["a", "b"]) {
      const run = await writing({ initial, merge }, writes, {}, { hold: [slow] });
      expect(varX(run, slow)).toEqual(initial);
      await run.release();
      expect(varX(run)).toEqual(merged);
      expect(run.context().WORKING._mergedConflicts).toEqual([]);
    }
  });

  test.each([
    ["ok", "chosen"],
    ["fix", "fixed"],
  ])(
    "that conflict are deferred, until somebody sets the variable or a result reads it: %s",
    async (decision, result) => {
      const run = await writing({ initial: "old" }, ["old", "b"]);
      expect(run.context().WORKING._mergedConflicts).toEqual([
        { variable: "x", before: "old", branches: { a: "old", b: "b" } },
      ]);
      await run.decide("look", decision, "ann");
      if (decision === "ok") await run.decide("done", "resolve", "ops", { data: { x: "chosen" } });
      expect(run.result).toBe(result);
      expect(run.status().warnings.map(({ code }) => code)).toEqual([]);
    },
  );

  test("that conflict can be settled by a model", async () => {
    const run = await writing(
      { initial: "old" },
      ["left", "right"],
      { onConflict: "agent" },
      { answers: { meet: [{ x: "both" }] } },
    );
    expect(run.trace.modelCalls.at(-1).prompt).toMatch(/left[\s\S]*right/);
    expect(varX(run)).toBe("both");
  });

  test("that conflict can be settled by a person, who has to give every value", async () => {
    const run = await writing({ initial: "old" }, ["a", "b"], { onConflict: "human" });
    expect(run.task()).toMatchObject({
      kind: "conflict",
      details: { conflicts: { x: { branches: { a: "a", b: "b" } } } },
    });
    expect(await run.decide("meet", "resolve", "ops", { data: {} })).toEqual(refused("INVALID_INPUT"));
    await run.decide("meet", "resolve", "ops", { data: { x: "b" } });
    expect(varX(run)).toBe("b");
  });

  test("that conflict can fail the instance", async () => {
    const run = await writing({ initial: "old" }, ["a", "b"], { onConflict: "fail" });
    expect(run.status()).toMatchObject({ status: "failed", error: { code: "MERGE_CONFLICT" } });
  });

  test.each([
    ["append", [], "{{ vars.x + [output] }}", (text) => [text, text]],
    [undefined, "", "{{ output }}", (text) => text],
  ])("merge by %s as their contents would when they are references", async (merge, initial, write, expected) => {
    const text = "long ".repeat(4000);
    const run = await writing({ initial, merge }, [write, write], {}, { model: () => text });
    expect(varX(run)).toHaveProperty("$file");
    await run.decide("look", "ok", "ann");
    expect(run.result).toEqual(expected(text));
    expect(run.status().warnings).toEqual([]);
  });
});

test("WORKING is stamped in a branch and after the join, and HISTORY gains each branch once", async () => {
  const run = await start({
    first: agent("fork"),
    fork: split({ left: "a", right: "b" }),
    a: human("meet"),
    b: agent("meet"),
    meet: { type: "join", next: "look" },
    look: human("done"),
    done: end(),
  });
  const history = (branch) => run.context(branch).HISTORY.map(({ node }) => node);
  expect(run.context("left").WORKING).toEqual({
    previous: "first says",
    _branch: "left",
    _branchOrigin: "fork",
    _splitTimestamp: "2030-01-01T00:00:00.000Z",
  });
  expect(history("left")).toEqual(["first", "fork"]);
  await run.decide("a", "ok", "ann");
  const outputs = { left: expect.objectContaining({ decision: "ok" }), right: "b says" };
  expect(run.context().WORKING).toEqual({ previous: outputs, _mergedOutputs: outputs, _mergedConflicts: [] });
  expect(history()).toEqual(["first", "fork", "a", "b", "meet"]);
});
