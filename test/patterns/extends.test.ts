import { expect, test } from "vitest";
import { copyOf, yamlOf } from "../../client/cli/pattern.ts";
import { definitionFrom } from "../../client/testing/simulator/simulate.ts";
import { DEFAULT_LIMITS } from "../../workflows/contract/limits.ts";
import { parseDefinition } from "../../workflows/definition/checker/parse.ts";
import { expression } from "../../workflows/definition/expressions/expression.ts";
import { PATTERNS } from "../../workflows/patterns/patterns.ts";

test.each(Object.keys(PATTERNS))("%s passes the checker, and is the same when copied out as YAML", (name) => {
  expect(definitionFrom(yamlOf(copyOf(name)))).toEqual(PATTERNS[name]);
});

test("a copy under another name calls itself", () => {
  expect(copyOf("task-tree", "survey")).toMatchObject({ name: "survey", nodes: { delegate: { process: "survey" } } });
  expect(() => copyOf("task-tree", "1st")).toThrow("--as must start with a letter");
  expect(() => copyOf("task-trees")).toThrow('Did you mean "task-tree"?');
});

test("the author's keys are laid over the pattern's, which stays as it was", () => {
  const before = structuredClone(PATTERNS["task-tree"]);
  const source = {
    name: "survey",
    extends: "task-tree",
    budget: { calls: 9 },
    context: { summarize: false },
    vars: { depth: { initial: 3 } },
    nodes: {
      work: { prompt: { file: "work.md" }, model: "small", check: null },
      help: { type: "choice", next: "integrate" },
      stopped: null,
    },
  };
  const { definition } = parseDefinition(source, { limits: DEFAULT_LIMITS, readText: (file) => `from ${file}` });
  const { check, ...work } = before.nodes.work;
  const { stopped, ...nodes } = before.nodes;
  expect(definition).toEqual({
    ...before,
    name: "survey",
    budget: { calls: 9 },
    context: { maxTokens: 8000, summarize: false },
    vars: { ...before.vars, depth: { initial: 3 } },
    nodes: {
      ...nodes,
      delegate: { ...nodes.delegate, process: "survey" },
      work: { ...work, prompt: "from work.md", model: "small" },
      help: source.nodes.help,
    },
  });
  expect(Object.keys(definition.nodes)[0]).toBe("begin");
  expect(PATTERNS["task-tree"]).toEqual(before);
});

test.each([
  ["name: a\nextends: pannel", ':2:1: extends "pannel" is not a pattern. Did you mean "panel"?'],
  ["name: a\nextends: constructor", "is not a pattern. Known: plan-execute-verify"],
  ["name: a\nextends: [panel]", '["panel"] is not a pattern.'],
  ["extends: panel", "name is required"],
  ["name: a\nextends: panel\nnodes: [vote]", "nodes must be"],
  ["name: a\nextends: panel\nnodes:\n  votes: { model: b }", '"votes" is not a node of panel. Did you mean "vote"?'],
  ["name: a\nextends: panel\nnodes:\n  votes:", '"votes" is not a node of panel.'],
  ["name: a\nextends: panel\nnodes:\n  more: { extends: chairs }", 'extends "chairs" is not a node of panel.'],
  ["name: a\nextends: panel\nnodes:\n  vote: { tool: [b] }", ':4:11: node "vote": tool'],
  ["name: a\nextends: panel\nnodes:\n  vote: { onItemError: fail, blocked: { when: true, reason: b } }", "collect"],
])("%j is refused", (source, message) => {
  expect(() => definitionFrom(source)).toThrow(message);
});

test("range, flatten and tokens", () => {
  const value = (source) => expression(source).evaluate({ n: 2, names: ["a", "b"] });
  expect(value("range(n).map(at, names[at])")).toEqual(["a", "b"]);
  expect(value("[[1], [], [[2]], 3].flatten()")).toEqual([1, [2], 3]);
  expect(value("[tokens('12345678'), tokens('你好')]")).toEqual([2, 2]);
  for (const count of ["-1", "1.5", "'2'", "100001"])
    expect(() => value(`range(${count})`)).toThrow(/needs a (whole )?number/);
});
