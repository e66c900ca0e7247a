/** A kept value knows what it came from, and a join never loses a "no". */
import { describe, expect, test } from "vitest";
import { OK } from "./cast.ts";
import { agent, human, made, process, start, tool, waiting } from "./office.ts";

describe("a form that comes back", () => {
  const number = { type: "number" };
  const form = { type: "object", properties: { amount: number, fee: number, tip: number, note: { type: "string" } } };
  async function secondRound(typed, second) {
    const nodes = {
      read: agent("fill", { output: { type: "object" } }),
      fill: human("mgr", { ok: "check", back: { back: "read" } }, { form, defaults: "{{ nodes.read }}" }),
      check: human("cfo", { ok: "done", back: { back: "read" } }),
    };
    const run = await start(nodes, { answers: { read: [{ amount: 14400, fee: 5, tip: 1 }, second] } });
    expect(await run.decide("fill", "ok", "mgr", { data: typed })).toEqual(OK);
    await run.decide("check", "back", "cfo");
    return run;
  }
  const defaults = (run) => run.task("fill").details.defaults;

  test("has what was typed or emptied, and the new default wherever that has changed", async () => {
    const run = await secondRound({ amount: 14400, fee: 7, tip: null, note: "mine" }, { amount: 1440, fee: 5, tip: 1 });
    expect(defaults(run)).toEqual({ amount: 1440, fee: 7, note: "mine" });
    await run.decide("fill", "back", "mgr");
    expect(defaults(run)).toEqual({ amount: 1440, fee: 7, note: "mine" });
    await run.decide("fill", "ok", "mgr", { data: { note: null } });
    expect(run.task("check").details.previous.data).toEqual({ amount: 1440, fee: 7 });
  });

  test("drops what was typed over a default that has since changed", async () => {
    const run = await secondRound({ fee: 7, tip: null }, { amount: 14400, fee: 6, tip: 2 });
    expect(defaults(run)).toEqual({ amount: 14400, fee: 6, tip: 2 });
  });

  test("takes null as a value where its schema does", async () => {
    const nullable = { type: "object", properties: { due: { type: ["string", "null"] } } };
    const run = await start({
      fill: human("mgr", "check", { form: nullable, defaults: { due: "soon" } }),
      check: human("cfo", "done"),
    });
    await run.decide("fill", "ok", "mgr", { data: { due: null } });
    expect(run.task().details.previous.data).toEqual({ due: null });
  });
});

describe("a comment on a send-back to a node that cannot take it", () => {
  const told = (run) => run.trace.modelCalls.filter(({ prompt }) => prompt.includes("SWISS")).map(({ node }) => node);

  test("goes to the first agent or person on each path, with their earlier answer", async () => {
    const run = await start({
      fork: { type: "split", branches: { a: "look", b: "person", c: "meet" }, join: "meet" },
      look: tool("look", {}, "first"),
      first: agent("second", { reads: [] }),
      second: agent("meet"),
      person: human("m1", "meet"),
      meet: { type: "join", next: "after" },
      after: agent("review"),
      review: human("mgr", { ok: "done", back: { back: "fork" } }),
    });
    await run.decide("person", "ok", "m1");
    await run.decide("review", "back", "mgr", { comment: "SWISS" });
    expect(run.task("person").details.feedback).toMatchObject({ by: "mgr", comment: "SWISS" });
    await run.decide("person", "ok", "m1");
    expect(told(run)).toEqual(["first", "after"]);
    expect(run.trace.modelCalls.findLast(({ node }) => node === "first").messages.at(-2).role).toBe("assistant");
  });

  test("comes with what other voters had said", async () => {
    const run = await start({ draft: agent("vote"), vote: human(["m1", "m2"], "done", { rule: "all" }) });
    await run.decide("vote", "ok", "m1", { comment: "SWISS" });
    await run.send("routeBack", { actor: "m2", to: "draft", comment: "Shorter" });
    expect(told(run)).toEqual(["draft"]);
  });
});

describe("an item with a key", () => {
  const loop = (each) => ({
    ask: human("mgr", { ok: "each", stop: "done" }, { set: { tone: "{{ output.comment }}" } }),
    each: { forEach: [1, 2], key: "item", next: "ask", ...each },
  });

  test.each([
    ["a variable that an agent without reads is shown", agent("ask"), 4],
    ["a value that its check reads", agent("ask", { reads: [], check: "output != vars.tone" }), 4],
    ["nothing that it reads", agent("ask", { reads: [] }), 2],
  ])("is done again when there is a change in %s", async (_, each, calls) => {
    const run = await start(loop(each));
    for (const comment of ["warm", "cold"]) await run.decide("ask", "ok", "mgr", { comment });
    expect(run.trace.modelCalls).toHaveLength(calls);
  });

  test("is done again after an upgrade to another tool", async () => {
    const version = (name) => loop(tool(name, "{{ item }}", "ask"));
    const run = await start(version("look"), { processes: [process(version("book"))] });
    await run.decide("ask", "ok", "mgr");
    await run.send("upgrade", { actor: "ops" });
    await run.decide("ask", "ok", "mgr");
    expect(made(run, "book")).toEqual([1, 2]);
  });
});

describe("a variable in dispute", () => {
  const vetoing = (after) => ({
    fork: { type: "split", branches: { a: "a", b: "b" }, join: "meet" },
    a: { type: "choice", set: { ok: false }, next: "meet" },
    b: { type: "choice", set: { ok: true }, next: "meet" },
    meet: { type: "join", next: "after" },
    ...after,
  });
  const top = { vars: { ok: { initial: true } } };
  const pay = tool("pay", {}, "done");

  test.each([
    ["a guard", { after: { type: "choice", next: [{ when: "vars.ok", to: "pay" }, "done"] }, pay }],
    [
      "a set",
      { after: { type: "choice", set: { go: "{{ vars.ok }}" }, next: [{ when: "vars.go", to: "pay" }, "done"] }, pay },
    ],
    ["an argument", { after: tool("book", "{{ vars }}", "done") }],
    [
      "a split",
      {
        after: { type: "split", branches: { x: { when: "vars.ok", to: "pay" } }, join: "end" },
        pay: { ...pay, next: "end" },
        end: { type: "join", next: "done" },
      },
    ],
  ])("is settled by a person before %s reads it", async (_, after) => {
    const run = await start(vetoing(after), { top });
    expect([waiting(run), run.trace.toolCalls]).toEqual([["conflict at after"], []]);
    expect(run.task().details.conflicts).toEqual({ ok: { before: true, branches: { a: false, b: true } } });
    await run.decide("after", "resolve", "ops", { data: { ok: false } });
    expect([run.status().status, made(run, "pay")]).toEqual(["completed", []]);
  });

  test("is shown as such to a person, who may settle it with set", async () => {
    const after = human(
      "mgr",
      { ok: [{ when: "vars.ok", to: "pay" }, "done"] },
      { show: ["vars.ok"], set: { ok: true } },
    );
    const run = await start(vetoing({ after, pay }), { top });
    expect(run.task().details.conflicts.ok.branches).toEqual({ a: false, b: true });
    await run.decide("after", "ok", "mgr");
    expect(made(run, "pay")).toHaveLength(1);
  });

  test("stays so through an outer join, whatever the other branch writes", async () => {
    const run = await start(
      {
        outer: { type: "split", branches: { inner: "fork", other: "other" }, join: "after" },
        ...vetoing({ after: { type: "join", next: [{ when: "vars.ok", to: "pay" }, "done"] }, pay }),
        other: { type: "choice", set: { ok: true }, next: "after" },
      },
      { top },
    );
    expect(waiting(run)).toEqual(["conflict at after"]);
  });
});
