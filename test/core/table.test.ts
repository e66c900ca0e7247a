import { describe, expect, test } from "vitest";
import { definitionFrom, simulate } from "../../client/testing/simulator/simulate.ts";

const inputs = { amount: "{{ input.amount }}", region: "{{ input.region }}" };
const AUTHORITY = [
  { amount: "<= 5000", region: "-", approver: "lead" },
  { amount: "> 5000 and <= 20000", region: "north, east", approver: "{{ input.region }}-head" },
  { amount: "(5000..20000]", region: "not(north, east)", approver: "cfo" },
  { amount: "> 20000", approver: "board", votes: 3 },
];
const process = (table, top = {}) => ({
  name: "p",
  ...top,
  nodes: { who: { type: "table", inputs, ...table, next: "done" }, done: { type: "end", result: "{{ nodes.who }}" } },
});
const decide = async (table, input, top) => {
  const run = await simulate(process(table, top), { input });
  return run.status().tasks[0]?.details.message ?? run.result;
};
const single = (rules, more) => ({ inputs: { x: "{{ input.x }}" }, rules, ...more });

describe("a table", () => {
  test.each([
    [
      { amount: 5000, region: null },
      { approver: "lead", votes: null },
    ],
    [
      { amount: 5000.01, region: "East" },
      { approver: "East-head", votes: null },
    ],
    [
      { amount: "20000", region: "west" },
      { approver: "cfo", votes: null },
    ],
    [
      { amount: 90000, region: "north" },
      { approver: "board", votes: 3 },
    ],
    [{ amount: "90,000", region: "north" }, 'The table needs a number for amount, and got "90,000".'],
    [{ amount: null, region: "north" }, "The table needs a number for amount, and got null."],
    [{ amount: 6000, region: null }, "The table needs text for region, and got null."],
  ])("decides %j", async (input, expected) => expect(await decide({ rules: AUTHORITY }, input)).toEqual(expected));

  test("names the rule that held and its inputs", async () => {
    const input = { amount: 7000, region: "west" };
    const { events } = await simulate(process({ rules: AUTHORITY }), { input });
    expect(events.filter(({ type }) => type === "table.decided").map(({ data }) => data)).toEqual([
      { rules: [3], conditions: [{ amount: "(5000..20000]", region: "not(north, east)" }], inputs: input },
    ]);
  });

  test.each([
    ["1 - 10", 10, 10.5],
    ["[1..10)", 1, 10],
    ["≥ -5", -5, -6],
    ["100+", 100, 99],
    ["1, 3, 5", "3", 4],
    ["< 0, > 10", 11, 10],
    ["007, A-1", "007", 7],
    ["100-200, misc", "100-200", "150"],
    ['"Smith, Jones", Ｂ', "smith, jones", "smith"],
    ["!= north", "south", " North "],
    [["<5", 2], "<5", 1],
    ["Yes", true, false],
    [false, false, "yes"],
    [null, null, "south"],
    ["north\nsouth", "south", "east"],
    ["null, a", null, "b"],
    ["2030-01-01..2030-01-31", "2030-01-31T23:59:00Z", "2030-02-01"],
  ])("reads the cell %j", async (x, yes, no) => {
    const table = single([{ x, holds: true }], { otherwise: { holds: false } });
    expect([await decide(table, { x: yes }), await decide(table, { x: no })]).toEqual([
      { holds: true },
      { holds: false },
    ]);
  });

  test("takes the date of a time in the definition's zone", async () => {
    const table = single([
      { x: ">= 2030-02-01", rate: 2 },
      { x: "< 2030-02-01", rate: 1 },
    ]);
    expect(await decide(table, { x: "2030-01-31T23:30:00Z" }, { timeZone: "Europe/Berlin" })).toEqual({ rate: 2 });
  });

  test("gives the first rule that holds, or all", async () => {
    const rules = [
      { x: "> 10", sign: "cfo" },
      { x: "> 0", sign: "lead" },
    ];
    expect(await decide(single(rules, { hit: "first" }), { x: 11 })).toEqual({ sign: "cfo" });
    expect(await decide(single(rules, { hit: "collect" }), { x: 11 })).toEqual([{ sign: "cfo" }, { sign: "lead" }]);
    expect(await decide(single(rules, { hit: "collect" }), { x: 0 })).toEqual([]);
  });

  test("with no rule for a case is an incident, unless the author has said to fail", async () => {
    const run = (more) =>
      simulate(process(single([{ x: "a", y: 1 }], { onError: "done", ...more })), { input: { x: "b" } });
    expect((await run({})).status().tasks[0].details).toMatchObject({
      code: "NO_RULE",
      message: 'No rule holds when x is "b".',
    });
    expect((await run({ otherwise: "fail" })).status().tasks).toEqual([]);
  });
});

describe("the checker", () => {
  const y = (...cells) => cells.map((x, at) => ({ x, y: at }));
  const typed = (x) => ({ input: { type: "object", properties: { x } } });

  test.each([
    [single(y("<= 5000", ">= 5000")), {}, "rules 1 and 2 both hold when x is 5000"],
    [single(y("< 5000", "> 5000")), {}, "none holds when x is 5000"],
    [single(y("0 - 5000", ">= 5001")), {}, "none holds when x is 5000.5"],
    [single(y("0 - 5000", ">= 5001")), typed({ multipleOf: 0.01 }), "none holds when x is 5000.01"],
    [single(y("0 - 5000")), {}, "none holds when x is 5001"],
    [single(y("< 2030-01-01", "> 2030-01-01")), {}, "none holds when x is 2030-01-01"],
    [single(y("a", "b")), typed({ enum: ["a", "b", "c"] }), "none holds when x is c"],
    [single(y("north", "suoth")), typed({ enum: ["north", "south"] }), 'Did you mean "south"?'],
    [single(y("not(a)", "not(b)")), {}, "both hold when x is anything else"],
    [single(y("> 0", "> 10"), { hit: "first" }), {}, "is never reached"],
    [
      { rules: [AUTHORITY[0], AUTHORITY[1], AUTHORITY[3], { amount: 1, region: "west" }], hit: "first" },
      {},
      "none holds when amount is 5001 and region is west",
    ],
    [
      {
        rules: [
          { amount: "-", region: "a", y: 1 },
          { amount: "-", regoin: "b", y: 2 },
        ],
      },
      {},
      'Did you mean "region"?',
    ],
    [single([{ x: "a", limit: "<= 5" }]), {}, "looks like a condition"],
    [single(y("<= 5,000")), {}, "has a comma between digits"],
    [single(y("<= 5.000")), {}, "could mean 5 or 5000"],
    [single(y("up to 5000")), {}, "is no comparison that can be read"],
    [single(y("<= 5k")), {}, "is no comparison that can be read"],
    [single(y("> 1, <= 5")), {}, 'a comma means "or"'],
    [single(y("<= 5", "more")), {}, '"more" is not a number'],
    [single(y("10..1")), {}, "holds for no value"],
  ])("finds a fault in %j", (table, top, finding) =>
    expect(() => definitionFrom(process(table, top))).toThrow(finding),
  );

  test.each([
    [single(y("0 - 5000", ">= 5001")), typed({ type: "integer" })],
    [single(y("0 - 5000", ">= 5000.01")), typed({ multipleOf: 0.01 })],
    [single(y("(0..50)", "50..100")), typed({ exclusiveMinimum: 0, maximum: 100 })],
    [single(y("<= 2030-01-31", ">= 2030-02-01")), {}],
    [single(y(1, 2, 5)), {}],
    [single(y("< 5"), { otherwise: "fail" }), {}],
  ])("passes %j", (table, top) => expect(definitionFrom(process(table, top)).name).toBe("p"));

  test("knows a table's outputs", () => {
    const definition = process({ rules: AUTHORITY });
    definition.nodes.done.result = "{{ nodes.who.aprover }}";
    expect(() => definitionFrom(definition)).toThrow('Did you mean "approver"?');
  });
});
