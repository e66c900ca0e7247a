/** A node type that the engine has never heard of, written against `node-api.ts` alone: a look-up. */
import { afterAll, expect, test } from "vitest";
import { z } from "zod";
import { definitionFrom, simulate } from "../../client/testing/index.ts";
import { StepwellError } from "../../workflows/contract/errors.ts";
import { jsonSchema } from "../../workflows/contract/json.ts";
import * as keys from "../../workflows/definition/common/keys.ts";
import { FORMATS } from "../../workflows/definition/nodes/formats.ts";
import { nodeSchemas } from "../../workflows/definition/schema.ts";
import { evaluate, renderAll } from "../../workflows/engine/node-api.ts";
import { BEHAVIOURS } from "../../workflows/nodes/behaviours.ts";
import { eventsOf, OK, people } from "./cast.ts";

FORMATS.lookup = {
  schema: ({ withOutput, fanOut, route }) =>
    z.strictObject({
      type: z.literal("lookup"),
      ...withOutput,
      ...fanOut,
      rules: z.array(z.strictObject({ when: z.string(), gives: jsonSchema, next: route.optional() })),
      next: route,
    }),
  templates: ["label"],
  sites: ({ rules }) =>
    rules.flatMap(({ when, gives }, at) => [
      { path: ["rules", at, "when"], form: "condition", text: when },
      { path: ["rules", at, "gives"], form: "template", text: gives },
    ]),
  routes: ({ rules, next }) => [
    ...rules.flatMap((rule, at) => (rule.next ? { path: ["rules", at, "next"], route: rule.next } : [])),
    { path: ["next"], route: next },
  ],
  check: ({ rules }, { report }) => rules.length > 0 || report(["rules"], "must hold a rule"),
};
nodeSchemas.lookup = FORMATS.lookup.schema(keys);
// Test files share their modules.
afterAll(() => {
  delete FORMATS.lookup;
  delete nodeSchemas.lookup;
});

const routeOf = (node, output) => node.rules[output?.rule]?.next ?? node.next;
const lookup = {
  perform(ctx, visit, node) {
    const conditions = node.rules.map(({ when }) => when);
    const { index } = evaluate(ctx, visit, "rules", { kind: "first", conditions });
    if (index < 0) throw new StepwellError("NO_RULE", "No rule holds.");
    const output = { rule: index, ...renderAll(ctx, visit, "gives", { value: node.rules[index].gives }) };
    return { output, next: { route: routeOf(node, output) } };
  },
  skip: (_ctx, _visit, node, output) => ({ output, next: { route: node.next } }),
  identityOf: (node) => ({ ...node, rules: node.rules.map(({ next, ...work }) => work) }),
  routeOf,
};

const PROCESS = `
name: p
nodes:
  ask: { type: human, assignees: [ann], decisions: { go: rate } }
  rate:
    type: lookup
    rules:
      - { when: "nodes.ask.data.amount > 100", gives: "{{ nodes.ask.data.amount * 2 }}", next: review }
      - { when: "nodes.ask.data.amount > 0", gives: small }
    set: { noted: "{{ size(input.notes) }}" }
    next: thank
  thank: { type: choice, next: review }
  review: { type: human, assignees: [bob], decisions: { ok: done, redo: { back: ask } } }
  done: { type: end, result: "{{ nodes.rate }}" }
`;

/** The notes are too large to stay inline, so the look-up's `set` is an effect, at which a test can hold the visit. */
async function start(source, amount, options = {}) {
  const p = await simulate(source, { people, input: { notes: "n".repeat(100_000) }, roundTrips: true, ...options });
  p.behaviours = { ...BEHAVIOURS, lookup };
  await p.decide("ask", "go", "ann", { data: { amount } });
  return p;
}

test.each([
  [500, ["ask", "rate", "review", "done"], { rule: 0, value: 1000 }],
  [5, ["ask", "rate", "thank", "review", "done"], { rule: 1, value: "small" }],
])("it evaluates its rules for %d, gives an output and routes", async (amount, path, result) => {
  const p = await start(PROCESS, amount);
  expect(p.context().PROCESS.vars).toEqual({ noted: 100_000 });
  await p.decide("review", "ok", "bob");
  expect([p.path, p.result]).toEqual([path, result]);
});

test.each([
  ["a route", ["next: review }\n      -", "next: reveiw }\n      -"], /rules.0.+next.+"reveiw", which is not a node/],
  ["an expression", ["nodes.ask.data.amount > 0", "nodes.review.by"], /rules.1.+when.+cannot have run before/],
  ["its own check", [/rules:\n.*\n.*/, "rules: []"], /rules.+must hold a rule/],
])("the checker finds a fault in it by %s", (_, change, finding) => {
  expect(() => definitionFrom(PROCESS.replace(...change))).toThrow(finding);
});

test("its failure is an incident, which an admin can skip", async () => {
  const p = await start(PROCESS, 0);
  expect(p.task()).toMatchObject({ kind: "incident", node: "rate", details: { code: "NO_RULE" } });
  await p.decide("rate", "skip", "ops", { data: { value: "by hand" } });
  await p.decide("review", "ok", "bob");
  expect(p.result).toEqual({ value: "by hand" });
});

test("it runs for each item of a list", async () => {
  const each = PROCESS.replace("type: lookup", "type: lookup\n    forEach: [5, 500]");
  const p = await start(each.replaceAll("nodes.ask.data.amount", "item"), 0);
  await p.decide("review", "ok", "bob");
  expect(p.result.map(({ value }) => value)).toEqual(["small", 1000]);
});

test("work can be sent back to it, and past it", async () => {
  const p = await start(PROCESS, 500);
  expect(await p.send("routeBack", { actor: "bob", to: "rate", then: "return" })).toEqual(OK);
  await p.decide("review", "redo", "bob");
  await p.decide("ask", "go", "ann", { data: { amount: 5 } });
  await p.decide("review", "ok", "bob");
  expect(p.path).toEqual(["ask", "rate", "review", "rate", "review", "ask", "rate", "thank", "review", "done"]);
  expect(p.result).toEqual({ rule: 1, value: "small" });
});

test.each([
  ["a route", ["next: review }\n      -", "next: done }\n      -"], [], ["ask", "rate", "done"], 1000],
  ["a rule", ["* 2", "* 3"], ["rate"], ["ask", "rate", "rate", "review"], 1500],
])("an open visit follows an upgrade that changes %s", async (_, change, restarted, path, value) => {
  const hold = ({ type }) => type === "evaluate";
  const p = await start(PROCESS, 500, { processes: [PROCESS.replace(...change)], hold });
  expect(p.status().active).toMatchObject([{ node: "rate" }]);
  expect(await p.send("upgrade", { actor: "ops" })).toEqual(OK);
  await p.release();
  expect(eventsOf(p, "instance.upgraded")[0].data.restarted).toEqual(restarted);
  expect([p.path, eventsOf(p, "node.completed")[1].data.output.value]).toEqual([path, value]);
});
