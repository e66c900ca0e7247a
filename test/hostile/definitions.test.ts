import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { definitionFrom, simulate } from "../../client/testing/simulator/simulate.ts";
import { loadDefinitionFile } from "../../infra/config/processes.ts";
import { DEFAULT_LIMITS } from "../../workflows/contract/limits.ts";
import { people } from "../core/cast.ts";
import { tempDir } from "../setup/services.ts";
import { damagedText, damagedValue, expectClear, outcomeOf, runs, Tally, TIMEOUT_MS } from "./inputs.ts";

const TEXTS = [
  ...["purchase", "support", "triage"].map((name) => readFileSync(`examples/${name}/processes/${name}.yaml`, "utf8")),
  `name: p
vars: { all: { initial: [], merge: append } }
context: { maxTokens: 4000 }
budget: { calls: 9 }
nodes:
  fork: { type: split, branches: { a: each, b: { when: "true", to: nap } }, join: joined }
  each: &agent { type: agent, prompt: "Say {{ item }}", forEach: [1, 2], key: item, batch: 1, set: { all: [1] }, next: joined }
  nap: { type: wait, for: 1s, next: joined }
  joined: { type: join, wait: any, onConflict: fail, next: again }
  again: { <<: *agent, reads: [input], retry: { attempts: 2 }, onError: ask, next: ask }
  ask:
    type: human
    assignees: [ann]
    form: { type: object, properties: { code: { type: string, pattern: "^a+$" } } }
    remind: { after: 1h }
    decisions: { ok: child, no: { back: fork, max: 1, else: child } }
  child: { type: call, process: task-tree, input: { goal: x }, timeout: 1m, next: done }
  done: { type: end, result: { all: "{{ vars.all }}" } }`,
  "name: p\nextends: task-tree\nvars: { breadth: { initial: 2 } }\nnodes: { mine: { extends: done } }",
];
const YAML = ["&a ", "*a", "<<: ", "!!binary ", "!!set ", "!!omap ", "!!timestamp ", "!x ", "? ", ": ", "- ", "---\n"];
const MORE_YAML = ["%YAML 1.1\n---\n", "[", "]", "{", "}", ",", "|", ">", "#", "~", ".inf", "0o7", "2001-01-01"];

test("any bytes in a definition's file give a definition, or findings", { timeout: TIMEOUT_MS }, () => {
  const [file, tally] = [join(tempDir(), "p.yaml"), new Tally()];
  const encoded = fc
    .tuple(damagedText(TEXTS, [...YAML, ...MORE_YAML]), fc.constantFrom("utf8", "utf8", "utf16le", "latin1"))
    .map(([text, encoding]) => Buffer.from(text, encoding));
  const property = fc.property(fc.oneof(encoded, encoded, encoded, fc.uint8Array()), (bytes) => {
    writeFileSync(file, bytes);
    const { definition, findings } = loadDefinitionFile(file, { limits: DEFAULT_LIMITS });
    expect(findings.length === 0).toBe(definition !== undefined);
    for (const { message } of findings) expectClear(message);
    tally.add(definition ? "loaded" : findings[0].line ? "with a line" : "refused whole");
  });
  fc.assert(property, runs(0.15));
  expect(tally.missing(["loaded", "with a line", "refused whole"])).toEqual([]);
});

test("a damaged definition is refused, or else it runs", { timeout: TIMEOUT_MS }, async () => {
  const tally = new Tally();
  const samples = TEXTS.map((text) => JSON.parse(JSON.stringify(parse(text, { merge: true }))));
  const options = { people, model: () => "text", input: { request: "x" }, limits: { maxVisits: 3, callDepth: 1 } };
  const property = fc.asyncProperty(damagedValue(samples), async (source) => {
    const outcome = await outcomeOf(
      () => definitionFrom(typeof source === "string" ? {} : source),
      "INVALID_DEFINITION",
    );
    tally.add(outcome);
    if (outcome === "ok") await outcomeOf(() => simulate(source, options), "UNKNOWN_PROCESS", "UNKNOWN_TOOL");
  });
  await fc.assert(property, runs(0.25));
  expect(tally.missing(["ok", "INVALID_DEFINITION"])).toEqual([]);
});
