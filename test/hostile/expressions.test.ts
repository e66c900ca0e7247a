import fc from "fast-check";
import { expect, test } from "vitest";
import { expression } from "../../workflows/definition/expressions/expression.ts";
import { render, renderText } from "../../workflows/definition/expressions/template.ts";
import { problemsAgainst } from "../../workflows/definition/json-schema.ts";
import { jsonWith, NASTY, outcomeOf, runs, Tally, TIMEOUT_MS, text, wordsFrom } from "./inputs.ts";

const LEAVES = [
  ...["input", "input.a", "input.?a", "vars", "x", "now", "null", "true", "0", "-1", "2.5", "1u", "1e308"],
  ...[
    "9223372036854775807",
    "''",
    "'a'",
    "'1h'",
    "'UTC'",
    "'(a'",
    "b'\\xff'",
    "[]",
    "[1, 'a']",
    "{}",
    "{'__proto__': 1}",
  ],
];
const FUNCTIONS = "size int uint double string bytes bool type dyn timestamp duration has range tokens optional.of";
const METHODS = `contains startsWith matches split join substring indexOf lastIndexOf lowerAscii flatten orValue or value
  getHours json hex base64 at size constructor`;
const OPERATORS = "+ - * / % == != < >= in && ||";
const among = (words) => fc.constantFrom(...words.split(/\s+/));

const { source } = fc.letrec((tie) => {
  const made = (parts, print) => fc.tuple(...parts).map((given) => print(...given));
  const inner = tie("source");
  return {
    source: fc.oneof(
      { maxDepth: 3, depthSize: "small" },
      fc.constantFrom(...LEAVES),
      made([inner, among(OPERATORS), inner], (a, operator, b) => `(${a} ${operator} ${b})`),
      made([among(FUNCTIONS), inner], (name, a) => `${name}(${a})`),
      made([inner, among(METHODS), fc.array(inner, { maxLength: 2 })], (a, name, args) => `(${a}).${name}(${args})`),
      made([inner, among("map filter all exists exists_one"), inner], (a, name, b) => `(${a}).${name}(x, ${b})`),
      made([inner, inner, fc.nat(5)], (a, b, form) =>
        [
          `(${a})[${b}]`,
          `(${a})[?${b}]`,
          `{${a}: ${b}}`,
          `[${a}, ${b}]`,
          `cel.bind(x, ${a}, ${b})`,
          `(${a} ? ${b} : 1)`,
        ].at(form),
      ),
    ),
  };
});
const scope = fc.record({ input: jsonWith(), vars: jsonWith(), x: text, now: fc.constant("2030-01-01T00:00:00.000Z") });
const resultOf = (written, input = {}) => expression(written).evaluate({ input });

test("an expression gives JSON or a clear failure, and changes nothing", { timeout: TIMEOUT_MS }, async () => {
  const tally = new Tally();
  const property = fc.asyncProperty(source, scope, async (written, data) => {
    const before = JSON.stringify(data);
    const evaluate = () => {
      const value = expression(written).evaluate(data);
      expect(value).toEqual(JSON.parse(JSON.stringify(value)));
    };
    tally.add(await outcomeOf(evaluate, "EXPRESSION_FAILED"));
    expect(JSON.stringify(data)).toBe(before);
  });
  await fc.assert(property, runs(0.75));
  expect([tally.missing(["ok", "EXPRESSION_FAILED"]), Object.keys(Object.prototype)]).toEqual([[], []]);
});

test("any text is a template or a clear failure", { timeout: TIMEOUT_MS }, async () => {
  const tally = new Tally();
  const template = wordsFrom([...NASTY, ...LEAVES, ..."{{ {{ {{ }} }} }} { } ( ) ''' r' // . ?".split(" ")]);
  const property = fc.asyncProperty(template, scope, async (written, data) => {
    tally.add(await outcomeOf(() => render([written], data), "EXPRESSION_FAILED"));
  });
  await fc.assert(property, runs(0.5));
  expect(tally.missing(["ok", "EXPRESSION_FAILED"])).toEqual([]);
});

test("any text that a template is given stays that text", { timeout: TIMEOUT_MS }, () => {
  const property = fc.property(text, (x) => renderText("<{{ x }}|{{ [x][0] + '' }}>", { x }) === `<${x}|${x}>`);
  fc.assert(property, runs(0.25));
});

test("the bound on an expression leaves room for a long list and a long text", { timeout: TIMEOUT_MS }, () => {
  const items = Array.from({ length: 100_000 }, (_, n) => ({ ok: n % 2 === 0, name: `item ${n}` }));
  const names = "input.items.filter(one, one.ok && one.name != '').map(one, one.name).join(',').split(',').size()";
  expect(resultOf(names, { items })).toBe(50_000);
  expect(resultOf("size(input.text + input.text)", { text: "x".repeat(20_000_000) })).toBe(40_000_000);
});

test("matches takes RE2's patterns, and refuses others before it runs", () => {
  expect(resultOf(String.raw`['审批 12'.matches('^\\p{Han}+ \\d+$'), 'A'.matches('(?i)a'), 'b'.matches('a')]`)).toEqual(
    [true, true, false],
  );
  expect(() => expression("input.matches('a(?=b)')")).toThrow(/unsupported/);
});

test("a schema's pattern matches what it would in JavaScript", { timeout: TIMEOUT_MS }, () => {
  const pieces = String.raw`a é ^ $ . \. \s \S \w \d \b [a\s] [^\s] [^\S] [\s\S] [.] [^] [] \u3000 \p{Lu} \0 + * ? {2} | (a) \1 (?=a) 😀`;
  const isValid = (pattern) => {
    try {
      return Boolean(new RegExp(pattern, "u"));
    } catch {
      return false;
    }
  };
  const subject = wordsFrom([..."aaéÉ1. \n\r\v\0\u00a0\u3000\u2028😀"], 3);
  const property = fc.property(wordsFrom(pieces.split(" "), 4).filter(isValid), subject, (pattern, given) => {
    expect(problemsAgainst({ pattern }, given).length === 0).toBe(new RegExp(pattern, "u").test(given));
  });
  fc.assert(property, runs(0.5));
});
