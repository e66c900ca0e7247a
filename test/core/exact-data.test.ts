/** Data arrives as it was meant, or is refused. */
import { describe, expect, test } from "vitest";
import { parseJson } from "../../activities/logic/answers/read-json.ts";
import { numberFrom } from "../../client/console/forms/answers.ts";
import { simulate } from "../../client/testing/simulator/simulate.ts";
import { readJson } from "../../workflows/contract/exact-numbers.ts";
import { readDocument } from "../../workflows/definition/document.ts";
import { fitted, problemsAgainst, schemaFault } from "../../workflows/definition/json-schema.ts";

const ID = "1876543210987654321";
const done = { type: "end" };
const incidentOf = (run) => run.status().tasks.find(({ kind }) => kind === "incident")?.details;

describe("a number that a double cannot hold", () => {
  test("is read from JSON as text, and all else stays as it is", () => {
    const json = `{"id":${ID},"neg":[-${ID}],"text":"it's ${ID} \\" ${ID}","pi":3.14159265358979323846,"ms":1893456000000000,"e":6.02e23}`;
    expect(readJson(json)).toEqual({ ...JSON.parse(json), id: ID, neg: [`-${ID}`] });
    expect(parseJson(`{ id: ${ID}, /* it's */ other: '${ID}', }`)).toEqual({ value: { id: ID, other: ID } });
    expect(() => readJson(`{${ID}: 1}`)).toThrow();
    expect(numberFrom(ID)).toBe(ID);
  });

  const refund = (type) =>
    simulate(
      { name: "p", nodes: { read: { type: "agent", prompt: "Refund it.", tools: ["refund"], next: "done" }, done } },
      {
        tools: [{ name: "refund", input: { type: "object", properties: { order: { type } } } }],
        answers: { read: [{ $reply: { toolCalls: [{ name: "refund", arguments: `{"order": ${ID}}` }] } }, "Done."] },
      },
    );
  test("reaches a tool whole where its schema allows text, and otherwise not at all", async () => {
    expect((await refund("string")).trace.toolCalls.map(({ args }) => args)).toEqual([{ order: ID }]);
    expect((await refund("integer")).trace.toolCalls).toEqual([]);
  });

  test("is refused where it comes already rounded", async () => {
    const nodes = {
      ask: { type: "human", assignees: "ann", decisions: { ok: "find" } },
      find: { type: "tool", tool: "find", next: "done" },
      done,
    };
    const tools = [{ name: "find", risk: "read", run: () => ({ id: Number(ID) }) }];
    const refused = await simulate({ name: "p", nodes }, { tools, input: { order: Number(ID) } });
    expect(refused.status().error.message).toContain("input.order has more digits");
    const run = await simulate({ name: "p", nodes }, { tools });
    expect((await run.decide("ask", "ok", "ann", { data: { order: Number(ID) } })).ok).toBe(false);
    await run.decide("ask", "ok", "ann");
    expect(incidentOf(run).message).toContain("result.id has more digits");
  });

  test("may be a tool's bigint", async () => {
    const nodes = {
      find: { type: "tool", tool: "find", next: "done" },
      done: { type: "end", result: "{{ nodes.find }}" },
    };
    const run = await simulate({ name: "p", nodes }, { tools: [{ name: "find", run: () => ({ id: BigInt(ID) }) }] });
    expect(run.result).toEqual({ id: ID });
  });

  test.each([ID, "0012345", "+4915112345678"])("in YAML is a finding: %s", (written) => {
    expect(readDocument("f", `a: [0, 0.5, -0.25, ${written}]`).findings).toMatchObject([
      { message: expect.stringContaining(`${written} would be read as`) },
    ]);
  });
});

test("a user's id may be a number", async () => {
  const ask = {
    type: "human",
    assignees: [7, "{{ person(input.staff).manager }}", "{{ input.buyer }}"],
    decisions: { ok: "done" },
  };
  const people = { 7: {}, 1042: { manager: "9" }, 9: {}, 8: {} };
  const run = await simulate({ name: "p", nodes: { ask, done } }, { people, input: { staff: 1042, buyer: 8 } });
  expect(run.status().tasks[0].assignees).toEqual(["7", "9", "8"]);
});

describe("a schema's default", () => {
  const schema = {
    type: "object",
    properties: {
      currency: { type: "string", default: "EUR" },
      lines: { type: "array", items: { type: "object", properties: { quantity: { default: 1 } } } },
    },
  };
  const [given, whole] = [{ lines: [{}] }, { currency: "EUR", lines: [{ quantity: 1 }] }];

  test("applies to an input, an answer, a form and a tool's arguments", async () => {
    const nodes = {
      read: { type: "agent", prompt: "Read.", output: schema, next: "ask" },
      ask: { type: "human", assignees: "ann", form: schema, decisions: { ok: "book" } },
      book: { type: "tool", tool: "book", args: given, next: "done" },
      done: { type: "end", result: "{{ [input, nodes.read, nodes.ask.data, nodes.book] }}" },
    };
    const tools = [{ name: "book", input: schema, run: (args) => args }];
    const run = await simulate(
      { name: "p", input: schema, nodes },
      { input: given, tools, answers: { read: [given] } },
    );
    await run.decide("ask", "ok", "ann", { data: given });
    expect(run.result).toEqual([whole, whole, whole, whole]);
    expect(given).toEqual({ lines: [{}] });
  });

  test("of a new version applies to the input of an instance that is upgraded", async () => {
    const nodes = {
      ask: { type: "human", assignees: "ann", decisions: { ok: "done" } },
      done: { type: "end", result: "{{ input }}" },
    };
    const options = {
      input: given,
      processes: [{ name: "p", input: schema, nodes }],
      people: { ann: {}, ops: { roles: ["admin"] } },
    };
    const run = await simulate({ name: "p", nodes }, options);
    await run.send("upgrade", { actor: "ops" });
    await run.decide("ask", "ok", "ann");
    expect(run.result).toEqual(whole);
  });

  test("is left out if the schema would refuse it", () => {
    const generated = { properties: { note: { type: "string", default: null }, page: { default: 1 } } };
    expect(fitted(generated, {})).toEqual({ value: { page: 1 }, problems: [] });
  });
});

test("a schema may have anchors", () => {
  const schema = { properties: { a: { $ref: "#money" } }, $defs: { money: { $anchor: "money", type: "number" } } };
  expect(schemaFault(schema)).toBeUndefined();
  expect(problemsAgainst(schema, { a: "x" })).toHaveLength(1);
});

describe("a pattern", () => {
  const messages = (pattern, text) => problemsAgainst({ pattern }, text).map(({ message }) => message);

  test("that opens with look-aheads gives JavaScript's answer, without its backtracking", () => {
    const email = String.raw`^(?!\.)([a-zA-Z0-9]+[._-]?)+@[a-z.]+$`;
    expect(messages(email, "a".repeat(55))).toEqual([expect.stringContaining("must match")]);
    const patterns = [email, String.raw`^(?=.*\d)(?!.*[()|])(?=a|b).{3,}$`, "^(?!a)b|c"];
    for (const pattern of patterns)
      for (const text of ["a.b@c.de", ".a@c.de", "ab1", "b1(", "c12", "ac", "b"])
        expect(messages(pattern, text).length === 0, `${pattern} ${text}`).toBe(new RegExp(pattern, "u").test(text));
  });

  test("that only JavaScript can run is stopped", () => {
    expect(messages(String.raw`^(a+)+\1$`, "aa")).toEqual([]);
    expect(messages(String.raw`^(a+)+\1$`, `${"a".repeat(60)}!`)).toEqual([expect.stringContaining("takes too long")]);
  });
});

test("a sum at a join is decimal", async () => {
  const add = (amount) => ({ type: "choice", set: { total: `{{ vars.total + ${amount} }}` }, next: "both" });
  const run = await simulate({
    name: "p",
    vars: { total: { initial: 1000, merge: "sum" } },
    nodes: {
      fork: { type: "split", branches: { a: "a", b: "b" }, join: "both" },
      a: add(3100.03),
      b: add(899.97),
      both: { type: "join", next: "done" },
      done: { type: "end", result: "{{ vars.total }}" },
    },
  });
  expect(run.result).toBe(5000);
});
