/** An instance's key, title and index, and the titles of its nodes. */
import { describe, expect, test } from "vitest";
import { simulate } from "../../client/testing/index.ts";
import { definitionFrom } from "../../client/testing/simulator/simulate.ts";

const people = { ann: {}, bob: {}, ops: { roles: ["admin"] } };
const ask = (to, more = "") => `{ type: human, assignees: ann, decisions: { ok: ${to} }, ${more} }`;
const claim = (head, nodes = `assess: ${ask("done", 'set: { payout: "{{ output.data }}" }, form: {}')}`) =>
  `{ name: claim, ${head}, nodes: { ${nodes}, done: { type: end } } }`;
const decide = (run, node, data?) =>
  run.send("decide", { task: run.task(node).id, decision: "ok", actor: "ann", data });
const indexed = (run) => run.events.filter(({ type }) => type === "instance.indexed").map(({ data }) => data);

describe("the key", () => {
  const keyed = claim('key: "{{ input.no }}"');

  test.for([
    [" CL-7 ", "CL-7"],
    [7, "7"],
    ["e\u0301", "é"],
    [null, undefined],
  ])("of %j is %j", async ([no, key]) => {
    const run = await simulate(keyed, { people, input: { no } });
    expect([run.status().status, run.status().key]).toEqual(["interrupted", key]);
  });

  test.for([{}, { no: " " }, { no: [1] }, { no: "a\nb" }, { no: "x".repeat(201) }])("refuses %j", async (input) => {
    const { error } = (await simulate(keyed, { people, input })).status();
    expect(error).toEqual({ code: "INVALID_INPUT", message: expect.stringContaining('gives "claim" no key') });
  });

  test("may be the starter, with a default of the input", async () => {
    const head = 'key: "{{ instance.startedBy }}/{{ input.year }}", input: { properties: { year: { default: 2030 } } }';
    expect((await simulate(claim(head), { people, actor: "bob" })).status().key).toBe("bob/2030");
  });
});

describe("the title and the index", () => {
  const head = `title: "Claim {{ input.no }}", index: { amount: "{{ vars.payout }}", double: "{{ vars.payout * 2 }}" }`;

  test("follow a variable up to the last step, and one that fails is null meanwhile", async () => {
    const run = await simulate(claim(head), { people, input: { no: "7\n8" }, roundTrips: true });
    expect(run.status()).toMatchObject({ title: "Claim 7 8", index: { amount: null, double: null } });
    await decide(run, "assess", 21);
    expect(run.status()).toMatchObject({ status: "completed", index: { amount: 21, double: 42 } });
    expect(indexed(run).map(({ failed = {} }) => Object.keys(failed))).toEqual([["index.double"], []]);
    expect(run.events.at(-1).type).toBe("instance.completed");
  });

  test("never stop an instance", async () => {
    const run = await simulate(claim(head), { people });
    await decide(run, "assess", { not: "a number" });
    expect([run.status().status, run.status().title]).toEqual(["completed", undefined]);
    expect(Object.keys(indexed(run).at(-1).failed)).toEqual(["title", "index.amount", "index.double"]);
  });

  test("are computed by a worker from a value in a file, before the end", async () => {
    const run = await simulate(claim('title: "{{ vars.payout }}"'), { people });
    await decide(run, "assess", "long ".repeat(20_000));
    expect([run.status().status, run.status().title.length]).toEqual(["completed", 200]);
  });

  test("show what an open branch has set, and go back with a send-back", async () => {
    const nodes = `first: ${ask("fork")}, fork: { type: split, branches: { a: assess, b: check }, join: meet },
      assess: ${ask("meet", "set: { payout: 5 }")}, check: ${ask("meet")}, meet: { type: join, next: done }`;
    const run = await simulate(claim(head, nodes), { people, input: { no: 1 } });
    await decide(run, "first");
    await decide(run, "assess");
    expect(run.status().index.amount).toBe(5);
    expect(await run.send("routeBack", { to: "first", actor: "ops" })).toEqual({ ok: true });
    expect(indexed(run).map(({ index }) => index.amount)).toEqual([null, 5, null]);
  });

  test("are those of the new version after an upgrade, and the key stays", async () => {
    const processes = [claim('index: { no: "{{ input.no }}" }')];
    const run = await simulate(claim(`key: "{{ input.no }}", ${head}`), { people, input: { no: 1 }, processes });
    expect(await run.send("upgrade", { actor: "ops" })).toMatchObject({ ok: true });
    const { key, title, index } = run.status();
    expect({ key, title, index }).toEqual({ key: "1", index: { no: 1 } });
  });
});

describe("a node's title", () => {
  const titled = claim("description: d", `assess: ${ask("done", 'title: "Pay {{ input.amount * 2 }} EUR?"')}`);

  test.for([
    [{ amount: 4 }, "Pay 8 EUR?"],
    [{}, "Pay … EUR?"],
  ])("with %j reads %s", async ([input, title]) => {
    expect((await simulate(titled, { people, input })).task("assess").details.title).toBe(title);
  });

  test.for([
    [1, "last"],
    [2, "sign"],
  ])("is part of what was approved: after a return with %i, the task is at %s", async ([amount, node]) => {
    const nodes = `assess: ${ask("sign", 'set: { payout: "{{ output.data }}" }, form: {}')},
      sign: ${ask("last", 'title: "Pay {{ vars.payout }}", show: [input]')}, last: ${ask("done")}`;
    const run = await simulate(claim("description: d", nodes), { people });
    await decide(run, "assess", 1);
    await decide(run, "sign");
    await run.send("routeBack", { to: "assess", then: "return", actor: "ann" });
    await decide(run, "assess", amount);
    expect(run.task().node).toBe(node);
  });
});

test.for([
  ["key: claimNo", "must be a template"],
  ['key: "{{ vars.payout }}"', "a key is fixed at the start"],
  ['key: "{{ person(input.by).manager }}"', "cannot use person()"],
  ['title: "{{ now }}"', "may read only input, vars, nodes, instance"],
  ['index: { amount: "{{ vars.payot }}" }', 'Did you mean "payout"'],
  ['title: "{{ input.no"', "no closing }}"],
])("the checker refuses %s", ([head, message]) => {
  expect(() => definitionFrom(claim(head))).toThrow(message);
});

test("the checker reads a node's title", () => {
  const nodes = `assess: ${ask("done", 'title: "{{ nodes.asess }}"')}`;
  expect(() => definitionFrom(claim("description: d", nodes))).toThrow('Did you mean "assess"');
});
