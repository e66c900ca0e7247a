/** What the console works out about tasks, forms and instances, without a browser. */
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { checkInput } from "../../activities/logic/effects/open.ts";
import { summaryOf } from "../../activities/search/summary.ts";
import { resumed } from "../../client/console/forms/drafts.ts";
import { refusedFields } from "../../client/console/forms/refusals.ts";
import { plainDecisionsOf, tallyOf } from "../../client/console/inbox/tasks.ts";
import { simplified } from "../../client/console/parts/json-schema.ts";
import { scalarText } from "../../client/console/parts/plain-text.ts";
import { skipFormOf } from "../../client/server/read-models/skip-form.ts";
import { simulate } from "../../client/testing/simulator/simulate.ts";

const limits = { nestingLevels: 20, inputBytes: 10_000 };

test.each([
  [{ amount: 80, lines: [{ item: "Bed" }], purpose: "Hotel\nin Leipzig" }, "Hotel in Leipzig · 80"],
  [{ lines: [{ item: "Bed" }, { item: "Tea" }], amount: 80 }, "80 · Bed · Tea"],
  [{ user: "ann", password: "hunter2", urgent: true }, "ann"],
  [{ scan: { $file: "uploads/1/发票.pdf", mediaType: "application/pdf", size: 1, sha256: "a" } }, "发票.pdf"],
  ["😀".repeat(200), `${"😀".repeat(59)}…`],
  [{}, null],
])("an input is summed up in a few words: %#", (input, summary) => expect(summaryOf(input)).toBe(summary));

test("only an amount has its thousands set apart", () => {
  const names = ["postcode", "邮编", "accountNumber", "costCentre", "plz", "totalCost", "amount_eur", "金额"];
  expect(names.filter((name) => scalarText(100080, name) === "100,080")).toEqual(names.slice(5));
});

test("a draft keeps what was typed, but not over a default that has changed since", () => {
  const typed = { over: { sum: 10, ledger: "L-1", day: "Mon" }, answer: { sum: 12, day: "Mon", note: "Hi" } };
  expect(resumed(typed, { sum: 20, ledger: "L-1", day: "Tue" })).toEqual({ sum: 20, day: "Tue", note: "Hi" });
});

describe("an input", () => {
  const line = { type: "object", properties: { day: { type: "string", format: "date", default: "2031-01-31" } } };
  const input = { type: "object", properties: { note: { type: "string" }, lines: { type: "array", items: line } } };
  const check = (given) => checkInput({ name: "trip", input }, given, limits);

  test("empties a field that has a default with null, also in a list", () => {
    expect(check({ lines: [{ day: null }, {}] })).toEqual({ lines: [{}, { day: "2031-01-31" }] });
    expect(() => check({ note: null, lines: [{ day: null }] })).toThrow(/: input.note must be string$/);
  });

  test("that is refused has each complaint put beside its field", () => {
    const given = { lines: [{ day: "2031-01-31" }, { day: "2031-02-30" }] };
    expect.assertions(1);
    try {
      check(given);
    } catch (error) {
      expect(refusedFields(error, simplified(input), given)).toEqual({
        problems: new Map([["/lines/1/day", "This does not have the expected form."]]),
        isWhole: true,
      });
    }
  });
});

test("a skip asks for the fields that later steps read, and not for one that they only test for", () => {
  const definition = parse(`
name: pay
nodes:
  look: { type: tool, tool: look, set: { bank: "{{ output.bank.iban }}" }, next: log }
  log: { type: tool, tool: log, next: [{ when: "has(nodes.look.blocked)", to: done }, { to: done }] }
  done: { type: end, result: "{{ nodes.look.rate }}" }
`);
  const formAt = (node, details = {}) =>
    skipFormOf(definition, { kind: "incident", node, decisions: ["skip"], details });
  expect(formAt("look")).toEqual({
    type: "object",
    required: ["rate", "bank"],
    properties: { blocked: {}, rate: {}, bank: { type: "object", required: ["iban"], properties: { iban: {} } } },
  });
  expect([formAt("log"), formAt("log", { code: "OUTCOME_UNKNOWN" })]).toEqual([{ "x-optional": true }, {}]);
  expect(formAt("look", { result: null })).toBeUndefined();
});

test.each([
  ["human", {}, ["a", "b"]],
  ["human", { form: { properties: { sum: {} } }, forms: { b: {} } }, ["b"]],
  ["tool", { why: "An earlier call was left standing." }, []],
  ["incident", { code: "TOOL_FAILED" }, ["retry"]],
  ["incident", { code: "OUTCOME_UNKNOWN" }, []],
  ["incident", { code: "COMPENSATION_FAILED", result: null }, []],
])("a %s task with %j can be decided along with others by %j", (kind, details, plain) =>
  expect(plainDecisionsOf({ kind, details, decisions: ["a", "b"] })).toEqual(plain),
);

test("a vote's tally counts the decisions that pass together, wherever they are listed", async () => {
  const decisions = { reject: "done", approve: "done", remarks: "done" };
  const vote = { type: "human", assignees: ["a", "b", "c"], rule: "all", passes: ["approve", "remarks"], decisions };
  const run = await simulate({ name: "board", nodes: { vote, done: { type: "end" } } });
  await run.decide("vote", "approve", "a");
  await run.decide("vote", "remarks", "b");
  expect(tallyOf(run.status().tasks[0])).toEqual({ passing: ["approve", "remarks"], inFavour: 2 });
});
