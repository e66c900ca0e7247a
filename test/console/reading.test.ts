/** The parts of the console that need no browser. */
import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import {
  anythingFrom,
  finalAnswer,
  initialAnswer,
  numberFrom,
  problemsOf,
} from "../../client/console/forms/answers.ts";
import { arrange } from "../../client/console/graph/layout.ts";
import { changesBetween } from "../../client/console/inbox/sections.ts";
import { CHINESE } from "../../client/console/language/chinese.ts";
import { listText } from "../../client/console/language/format.ts";
import { language } from "../../client/console/language/language.ts";
import { conditionText, labelOf } from "../../client/console/language/names.ts";
import { fieldOf, keysOf, kindOf, simplified } from "../../client/console/parts/json-schema.ts";
import { scalarText } from "../../client/console/parts/plain-text.ts";
import { wordChanges } from "../../client/console/parts/word-changes.tsx";
import { fileRefSchema } from "../../workflows/contract/files.ts";
import { problemsAgainst } from "../../workflows/definition/json-schema.ts";

describe("forms", () => {
  test("find a control for each field of a schema that zod wrote, even one that holds itself", () => {
    const money = z.number().meta({ id: "Money" });
    const order = z.object({
      price: money,
      note: z.string().nullable(),
      size: z.enum(["s", "m"]),
      tags: z.array(z.enum(["a", "b"])),
      scan: fileRefSchema,
      either: z.union([z.string(), z.number()]),
      get parent() {
        return order.optional();
      },
    });
    const schema = simplified(z.toJSONSchema(order));
    expect(keysOf(schema).map((key) => kindOf(fieldOf(schema, key)))).toEqual(
      "number text choice several file anything anything".split(" "),
    );
  });

  test.each([
    ["1,250.50", 1250.5],
    ["１２９００", 12_900],
    [" -3 ", -3],
    ["", undefined],
    ...["1,5", "0,125", "1.250,50", "0x10", "Infinity", "1e999"].map((text) => [text, text]),
  ])("read %j as %j", (typed, value) => expect(numberFrom(typed)).toBe(value));

  const schema = simplified({
    type: "object",
    required: ["urgent", "days"],
    properties: {
      urgent: { type: "boolean" },
      days: { type: "integer", minimum: 1, maximum: 30, default: 5 },
      note: { type: "string", maxLength: 2 },
      address: {
        type: "object",
        required: ["city"],
        properties: { city: { type: "string" }, zip: { type: "string" } },
      },
    },
  });

  test("send no empty optional field, unless it came filled in", () => {
    const initial = initialAnswer(schema, { note: "hi", foreign: 1 });
    expect(finalAnswer(schema, initial, true, initial)).toEqual({ urgent: false, days: 5, note: "hi" });
    expect(finalAnswer(schema, { days: 5, note: "" }, true, initial)).toEqual({ urgent: false, days: 5, note: null });
    expect(finalAnswer(schema, { days: 5, note: "", address: { city: "" } }, true)).toEqual({ urgent: false, days: 5 });
  });

  test.each([
    {},
    { days: 0 },
    { days: 30 },
    { days: 1.5 },
    { days: "x" },
    { days: 1, note: "😀😀" },
    { days: 1, note: "abc" },
    { days: 1, address: { zip: "1" } },
  ])("find fault with the same fields of %j as the server", (answer) => {
    const data = finalAnswer(schema, answer, true);
    const paths = problemsAgainst(schema, data).map(({ path }) => `/${path.join("/")}`);
    expect([...problemsOf(schema, data, true).keys()]).toEqual(paths);
  });
});

test.each([
  ['{"days": 10', 1],
  ["{days: 10}", 1],
  ['[{"days": 10},]', 1],
  ["{“天数”：10}", 1],
  ['{"days": 10}', 0],
  ["[draft] Terms", 0],
  ["{name} is a placeholder", 0],
])("%s in a field of no stated type has %i problems", (typed, count) => {
  expect(problemsOf({}, anythingFrom(typed), true).size).toBe(count);
});

test("names and values read as people write them, and an amount keeps every digit", () => {
  expect(["costCentre", "order_id", "vendorId", "VAT", "金额", "a.b", "_"].map(labelOf)).toEqual([
    "Cost centre",
    "Order ID",
    "Vendor ID",
    "VAT",
    "金额",
    "a.b",
    "_",
  ]);
  expect([scalarText(1234567.891234, "amount"), scalarText(2026, "fiscalYear"), scalarText(0.1)]).toEqual([
    "1,234,567.891234",
    "2026",
    "0.1",
  ]);
  expect(conditionText('nodes.a.totalCost > 5 && input.tags.size() > 0 && vars.x == "input.y"')).toBe(
    'Total cost > 5 && Tags.size() > 0 && X == "input.y"',
  );
});

test("a Chinese list sets Latin names off, and no others", () => {
  language.set("zh-Hans");
  const lists = [
    ["ann", "bob", "chen"],
    ["张三", "李四"],
    ["张三", "bob2号"],
  ].map((names) => listText(names));
  language.set("en");
  expect(lists).toEqual(["ann、bob 和 chen", "张三和李四", "张三和 bob2号"]);
});

test("what changed since the last round is told field by field", () => {
  const round = (lines, more) => ({ show: { "nodes.extract": { vendor: "N", lines, ...more } } });
  const changes = changesBetween(undefined, round([{ n: 1 }, { n: 2 }], { old: 1 }), round([{ n: 1 }, { n: 3 }], {}));
  expect(changes.map(({ label, before, after }) => [label.join(" › "), before, after])).toEqual([
    ["Extract › Lines 2 › N", 2, 3],
    ["Extract › Old", 1, undefined],
  ]);
});

test.each([
  ["Pay 1,250.50 now", "Pay 1,350.50 now", "Pay [-1,250.50][+1,350.50] now"],
  ["at least five days ahead", "at least two weeks ahead", "at least [-five days][+two weeks] ahead"],
  ["办公室将关闭七天。", "办公室将关闭十天。", "办公室将关闭[-七][+十]天。"],
  ["", "new 😀", "[+new 😀]"],
  ["a,".repeat(300), "b;".repeat(300), `[-${"a,".repeat(300)}][+${"b;".repeat(300)}]`],
])("two texts are compared word by word: %#", (before, after, expected) => {
  const marks = { del: "[-", ins: "[+" };
  const parts = wordChanges(before, after).map(({ kind, text }) => (marks[kind] ? `${marks[kind]}${text}]` : text));
  expect(parts.join("")).toBe(expected);
});

test("a graph with loops, send-backs and an arc to itself is laid out from the top down", () => {
  const arcs = ["a b", "b b", "b c", "c b", "c a back", "c c back"].map((arc) => {
    const [from, to, back] = arc.split(" ");
    return { from, to, back: Boolean(back), label: arc };
  });
  const laid = arrange(
    [..."abc"].map((id) => [id, { width: 100, height: 40 }]),
    arcs,
  );
  const tops = [...laid.nodes.values()].map(({ y }) => y);
  expect(tops).toEqual([...new Set(tops)].sort((a, b) => a - b));
  expect(JSON.stringify(laid.arcs)).not.toMatch(/NaN|undefined|null/);
});

test("each Chinese phrase is used, and fills in what the English does", () => {
  const folder = new URL("../../client/console/", import.meta.url);
  const source = readdirSync(folder, { recursive: true })
    .filter((name) => /\.tsx?$/.test(name) && !name.includes("chinese"))
    .map((name) => readFileSync(new URL(name, folder), "utf8"))
    .join();
  const holes = (text) => [...new Set(text.match(/\{\w+\}/g))].sort().join();
  const faulty = ([phrase, chinese]) => !source.includes(JSON.stringify(phrase)) || holes(phrase) !== holes(chinese);
  expect(Object.entries(CHINESE).filter(faulty)).toEqual([]);
});
