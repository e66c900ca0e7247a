import { setImmediate } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { describe, expect, test } from "vitest";
import { simulate } from "../../client/testing/simulator/simulate.ts";
import { compileTree, parseTree } from "../../workflows/definition/expressions/cel.ts";
import { expression } from "../../workflows/definition/expressions/expression.ts";
import { burn, sharingFuel } from "../../workflows/definition/expressions/runtime/fuel.ts";
import { render } from "../../workflows/definition/expressions/template.ts";
import { parseDuration } from "../../workflows/definition/time/duration.ts";
import { parseInstant } from "../../workflows/definition/time/instant.ts";

const scope = {
  input: { amount: 7, price: 2.5, name: "Ada", tags: ["a"], rows: [{ n: 1 }], constructor: "mine", none: null },
  nodes: { 审核: { 意见: "同意" }, "my-node": 1, later: null },
  now: "2030-01-01T00:00:00.000Z",
};

describe("an expression", () => {
  test.each([
    ["input.amount * 2", 14],
    ["2 * input.price + 1", 6],
    ["input.amount / 2", 3.5],
    ["input.amount % 2", 1],
    ["input.amount == 7 && input.amount in [6, 7]", true],
    ["size(input.tags) == input.amount - 6", true],
    ["input.tags + [input.amount] + input.rows", ["a", 7, { n: 1 }]],
    ['input.amount > 5 ? "large" : null', "large"],
    ["input.name.substring(input.amount - 6)", "da"],
    ["input.rows.map(row, row.n + 1)", [2]],
    ['"No. " + string(input.amount)', "No. 7"],
    ["input.constructor", "mine"],
    ["nodes.审核.意见 == '同意'", true],
    ["has(nodes.审核.金额)", false],
    ["has(nodes.later.id)", false],
    ['nodes["my-node"]', 1],
    ["nodes.later == null", true],
    ['input.?missing.orValue("none")', "none"],
    ['now + duration("36h")', "2030-01-02T12:00:00.000Z"],
    ["-(input.amount - 7)", 0],
    ["{'total': input.amount, 'by': input.name}", { total: 7, by: "Ada" }],
    ['r"a\\b" + "\\n" + """x"y"""', 'a\\b\nx"y'],
  ])("%s gives %j", (source, value) => {
    expect(expression(source).evaluate(scope)).toEqual(value);
  });

  test.each([
    ["input.missing", /No such key: missing/],
    ["nodes.审核.金额", /No such key: 金额/],
    ["input.amount / 0", /division by zero/],
    ["9007199254740993", /too large/],
    ["input.name + 1", /cannot compute/],
    ["input.toString", /No such key/],
  ])("%s fails with its cause", (source, message) => {
    expect(() => expression(source).evaluate(scope)).toThrow(message);
  });

  test("cites what it reads, and not the names that it binds", () => {
    const { cites } = expression("input.rows.all(row, row.n > vars.least) && nodes['a'].b[visits.c] == type(1)");
    expect(cites).toEqual([
      ["input", "rows"],
      ["vars", "least"],
      ["nodes", "a", "b"],
      ["visits", "c"],
    ]);
  });
});

describe("a template", () => {
  test("keeps the type only when it is exactly one expression", () => {
    expect(render({ a: "{{ input.amount }}", b: " {{ input.amount }}", c: ["{{ input.tags }}!"] }, scope)).toEqual({
      a: 7,
      b: " 7",
      c: ['["a"]!'],
    });
  });

  test("is not ended by braces inside its expression", () => {
    expect(render('{{ {"a": {"b": "}}"}} }}', scope)).toEqual({ a: { b: "}}" } });
  });

  test("never evaluates a value again", () => {
    expect(render("{{ input.text }} {{ input.text }}", { input: { text: "{{ 1 + 1 }}" } })).toBe(
      "{{ 1 + 1 }} {{ 1 + 1 }}",
    );
  });
});

test("durations and times are read strictly", () => {
  expect(["30s", "1h30m", "1.5d", "250ms", "30", "3 days", ""].map(parseDuration)).toEqual([
    30_000,
    5_400_000,
    129_600_000,
    250,
    undefined,
    undefined,
    undefined,
  ]);
  expect(parseInstant("2030-01-01 08:00+08:00")).toBe(Date.UTC(2030, 0, 1));
  expect(parseInstant("2030-01-01T00:00")).toBe(Date.UTC(2030, 0, 1));
  expect(["2030-02-30", "01/02/2030"].map(parseInstant)).toEqual([undefined, undefined]);
});

test("an instance that Temporal stops in an expression leaves the next one a whole allowance", async () => {
  const hang = () =>
    sharingFuel(() => {
      expect(() => burn(1e9)).toThrow("too many steps");
      for (;;);
    });
  expect(() => runInNewContext("hang()", { hang }, { timeout: 500 })).toThrow("timed out");
  const run = await simulate({ name: "next", nodes: { done: { type: "end", result: "{{ 1 + 1 }}" } } });
  expect(run.state.status.ending).toMatchObject({ status: "completed", result: 2 });
});

test.each(['input.text.contains("x")', 'input.list.exists(item, item == "x")', "cel.bind(all, input, size(all))"])(
  "the compiled %s keeps none of the data that it has read",
  async (source) => {
    setFlagsFromString("--expose-gc");
    const program = compileTree(parseTree(source));
    const run = () => {
      const input = new Map(Object.entries({ text: "x", list: ["x"] }));
      expect(program({ input }, { time: {} })).toBeTruthy();
      return new WeakRef(input);
    };
    const read = run();
    await setImmediate();
    runInNewContext("gc")();
    expect(read.deref()).toBeUndefined();
    run();
  },
);
