import { readdirSync, readFileSync } from "node:fs";
import { Ajv } from "ajv";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { DESCRIPTIONS } from "../../client/authoring/editor/descriptions.ts";
import { definitionJsonSchema } from "../../client/authoring/editor/json-schema.ts";
import published from "../../schema/definition.json" with { type: "json" };
import { DEFAULT_LIMITS } from "../../workflows/contract/limits.ts";
import { parseDefinition } from "../../workflows/definition/checker/parse.ts";
import { PATTERNS } from "../../workflows/patterns/patterns.ts";

const fits = new Ajv({ strictTypes: false, allowUnionTypes: true }).compile(published);
const accepts = (source) => "definition" in parseDefinition(source, { limits: DEFAULT_LIMITS, readText: () => "Go." });

function propertiesIn(schema, path = "") {
  if (typeof schema !== "object" || schema === null) return [];
  const { properties = {}, if: _condition, ...rest } = schema;
  return [
    ...Object.entries(properties).flatMap(([key, one]) => [
      [`${path}/${key}`, one],
      ...propertiesIn(one, `${path}/${key}`),
    ]),
    ...Object.entries(rest).flatMap(([key, one]) => propertiesIn(one, `${path}/${key}`)),
  ];
}

test("schema/definition.json is current: `npm run schema` writes it", () => {
  expect(published).toEqual(definitionJsonSchema());
});

test("each key has a description in client/authoring/editor/descriptions.ts, and each description is used", () => {
  const properties = propertiesIn(definitionJsonSchema());
  expect(properties.filter(([, one]) => !one.description && !one.$ref).map(([path]) => path)).toEqual([]);
  const used = new Set(properties.map(([, one]) => one.description));
  expect(Object.keys(DESCRIPTIONS).filter((key) => !used.has(DESCRIPTIONS[key]))).toEqual([]);
});

test("every example and every pattern fits", () => {
  const files = readdirSync("examples", { recursive: true }).filter((name) =>
    /processes\/.*\.(ya?ml|json)$/.test(name),
  );
  expect(files.length).toBeGreaterThan(2);
  const examples = files.map((file) => parse(readFileSync(`examples/${file}`, "utf8"), { merge: true }));
  for (const source of [...examples, ...Object.values(PATTERNS)])
    expect(fits(source) || fits.errors, source.name).toBe(true);
});

const withNode = (keys) => ({
  name: "p",
  nodes: { first: { type: "agent", prompt: "Go.", next: "done", ...keys }, done: { type: "end" } },
});
const extending = (keys) => ({ name: "p", extends: "task-tree", ...keys });

test.each([
  [true, { ...withNode({}), $schema: "../definition.schema.json", name: "采购" }],
  [true, withNode({ prompt: { file: "ask.md" }, timeout: "1h30m", learn: "auto" })],
  [true, withNode({ timeout: "PT1H30M" })],
  [false, withNode({ timeout: "P1M" })],
  [true, extending({})],
  [true, extending({ vars: { depth: { initial: 2 } }, nodes: { work: { system: null, prompt: { file: "a.md" } } } })],
  [false, withNode({ promt: "Go." })],
  [false, withNode({ type: "agnt" })],
  [false, withNode({ assignees: "anyone" })],
  [false, withNode({ next: undefined })],
  [false, withNode({ next: { too: "done" } })],
  [false, withNode({ timeout: "soon" })],
  [false, withNode({ learn: "always" })],
  [false, withNode({ output: "text" })],
  [false, { ...withNode({}), name: "1st" }],
  [false, { name: "p", nodes: {} }],
  [false, extending({ extends: "task-tre" })],
  [false, extending({ nodes: { work: { modle: "small" } } })],
])("it agrees with the loader: %s for %j", (isValid, source) => {
  expect([accepts(source), fits(source)]).toEqual([isValid, isValid]);
});
