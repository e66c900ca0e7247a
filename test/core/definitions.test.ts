import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { definitionFrom } from "../../client/testing/index.ts";
import { configure } from "../../infra/config/configuration.ts";
import { loadDefinitionFile, loadProcesses } from "../../infra/config/processes.ts";
import { DEFAULT_LIMITS } from "../../workflows/contract/limits.ts";
import { findingText } from "../../workflows/definition/document.ts";
import { tempDir } from "../setup/services.ts";

function findings(source, limits = {}) {
  try {
    definitionFrom(source, { ...DEFAULT_LIMITS, ...limits });
    return [];
  } catch (error) {
    return error.message.split("\n");
  }
}

const withNode = (node) => `name: p\nnodes:\n  a: ${node}\n  z: { type: end }`;

test("every error comes at once, with its line, its node and a likely spelling", () => {
  expect(
    findings(`name: p
sytem: hello
nodes:
  read:
    type: agent
    promt: Hi
    next: done
  check: { type: choise, next: done }
  use:
    type: tool
    tool: t
    args: { a: "{{ nodes.raed }}", b: "{{ inptu.x }}" }
    next: doen
  done: { type: end }`),
  ).toEqual([
    'definition:2:1: sytem is not a known key. Did you mean "system"?',
    'definition:4:3: node "read": prompt is required',
    'definition:6:5: node "read": promt is not a known key. Did you mean "prompt"?',
    'definition:8:12: node "check": type cannot be "choise". Did you mean "choice"?',
    'definition:13:5: node "use": next names "doen", which is not a node. Did you mean "done"?',
    'definition:12:5: node "use": args reads nodes.raed, which is not a node. Did you mean "read"?',
    'definition:12:5: node "use": args reads "inptu", which is not in scope here. Did you mean "input"?',
  ]);
});

test.each([
  ["{ type: agent, prompt: x, learn: [{ key: k, value: 1, scope: global }], next: z }", /a person promotes it/],
  ["{ type: call, process: q, batch: 2, next: z }", /batch goes with forEach/],
  ["{ type: agent, prompt: {{ input.x }}, next: z }", /must be in quotes/],
  ['{ type: agent, prompt: "{{ input.x", next: z }', /has no closing }}/],
  ['{ type: agent, prompt: "{{ 1 + }}", next: z }', /has a bad expression/],
  ['{ type: agent, prompt: "{{ sise(input) }}", next: z }', /sise/],
  ['{ type: agent, prompt: "{{ output }}", next: z }', /"output", which is not in scope here/],
  ['{ type: agent, prompt: "{{ vars.x }}", next: z }', /neither declared nor set/],
  ['{ type: agent, prompt: "{{ nodes.z }}", next: z }', /"z" cannot have run before "a"/],
  ['{ type: agent, prompt: x, system: "{{ input.x }}", next: z }', /system is fixed text/],
  ['{ type: agent, prompt: x, system: "{{ knowledge.tone }}", next: z }', /system is fixed text/],
  ['{ type: agent, forEach: [a], prompt: x, system: "{{ item }}", next: z }', /system is fixed text/],
  ["{ type: agent, prompt: x, output: { type: object, requierd: [a] }, next: z }", /Did you mean "required"/],
  ["{ type: agent, prompt: x, output: { type: strnig }, next: z }", /not valid JSON Schema/],
  ["{ type: agent, prompt: x, reads: ['size(input)'], next: z }", /must be a plain path/],
  ["{ type: agent, prompt: x, preserve: [vendor], next: z }", /name all of it as "output"/],
  ["{ type: agent, prompt: x, timeout: 30, next: z }", /timeout must be a duration/],
  ["{ type: choice, next: [{ when: 'true', to: z }] }", /must end in a default/],
  ["{ type: choice, next: [{ to: z }, { to: z }] }", /can never be taken/],
  ["{ type: choice, next: [{ when: '{{ true }}', to: z }, z] }", /written bare/],
  ["{ type: choice, next: { too: z } }", /too is not a known key. Did you mean "to"/],
  ["{ type: choice, next: { to: z, max: 2 } }", /go with back/],
  ["{ type: choice }", /next is required/],
  ["{ type: wait, for: 1d, message: m, next: z }", /exactly one of for, until and message/],
  ["{ type: wait, message: m, timeout: 1d, next: z }", /needs onTimeout/],
  ["{ type: human, assignees: [a], rule: al, decisions: { ok: z } }", /Did you mean "all"/],
  ["{ type: human, assignees: [a], rule: { quorum: 2 }, decisions: { ok: z } }", /only 1 assignees/],
  ["{ type: human, assignees: [a], decisions: { 1: z } }", /must start with a letter/],
  ["{ type: choice, next: z, next: z }", /"next" is repeated/],
])("%s is refused", (node, message) => {
  expect(findings(withNode(node)).join("\n")).toMatch(message);
});

test("names that every object has are refused, and find nothing as targets", () => {
  expect(findings("name: p\nnodes: { constructor: { type: end } }").join()).toMatch(/reserved name/);
  expect(findings(withNode("{ type: choice, next: toString }")).join()).toMatch(/"toString", which is not a node/);
});

test("the limits on size, nodes and nesting hold, also against aliases", () => {
  const valid = withNode("{ type: choice, next: z }");
  expect(findings(valid)).toEqual([]);
  expect(findings(valid, { definitionNodes: 1 }).join()).toMatch(/has 2 nodes/);
  expect(findings(valid, { definitionBytes: 20 }).join()).toMatch(/larger than 20 bytes/);
  expect(findings(valid, { nestingLevels: 2 }).join()).toMatch(/deeper than 2/);
  const bomb = Array.from({ length: 12 }, (_, n) => `k${n}: &k${n} [${Array(9).fill(n ? `*k${n - 1}` : "x")}]`).join(
    "\n",
  );
  expect(findings(bomb).join()).toMatch(/alias/i);
  expect(findings("name: p\nnodes: &n { a: *n }").join()).toMatch(/alias|deeper/i);
});

describe("a file", () => {
  const text =
    "name: 采购\nnodes:\n  起草:\n    type: agent\n    prompt: |\n      你好\n      {{ input.需求 }}\n    next: 结束\n  结束: { type: end }\n";
  const load = (bytes) => {
    const file = join(tempDir(), "p.yaml");
    writeFileSync(file, bytes);
    return loadDefinitionFile(file, { limits: DEFAULT_LIMITS });
  };

  test.each([
    ["a byte order mark", `\ufeff${text}`],
    ["CRLF", text.replaceAll("\n", "\r\n")],
    ["CR alone", text.replaceAll("\n", "\r")],
    ["UTF-16", Buffer.from(`\ufeff${text}`, "utf16le")],
    ["big-endian UTF-16", Buffer.from(`\ufeff${text}`, "utf16le").swap16()],
    ["JSON with tabs", JSON.stringify(definitionFrom(text), null, "\t")],
  ])("with %s reads the same", (_, bytes) => {
    expect(load(bytes).definition).toEqual(definitionFrom(text));
    expect(load(bytes).definition.nodes.起草.prompt).toBe("你好\n{{ input.需求 }}\n");
  });

  test("in a legacy encoding is refused, with the line", () => {
    expect(load(Buffer.from("name: p\ndescription: caf\xe9\n", "latin1")).findings[0].message).toBe(
      "line 2 is not valid UTF-8. Save the file as UTF-8",
    );
  });
});

test("a configuration's definitions are checked against its tools, scopes and models", () => {
  const folder = tempDir();
  mkdirSync(join(folder, "processes"));
  writeFileSync(join(folder, "processes/ask.md"), "\ufeffFrom a file\r\n");
  writeFileSync(join(folder, "processes/good.yml"), withNode("{ type: agent, prompt: { file: ask.md }, next: z }"));
  writeFileSync(
    join(folder, "processes/wrong.yaml"),
    `name: q
scopes: [root]
nodes:
  a: { type: tool, tool: pya, next: b }
  b: { type: tool, tool: pay, next: c }
  c: { type: agent, model: big, prompt: { file: gone.md }, next: z }
  z: { type: end }`,
  );
  const tools = [{ name: "pay", scopes: ["money"], run: () => 1 }];
  const [good, wrong] = loadProcesses(configure({ tools, scopes: ["money"] }, folder, "config", {}));
  expect(good.definition.nodes.a.prompt).toBe("From a file\n");
  expect(wrong.findings.map((finding) => findingText({ ...finding, file: "" }))).toEqual([
    ':2:10: scopes[0] "root" is not allowed by the configuration',
    ':4:20: node "a": tool names "pya", which is not a configured tool. Did you mean "pay"?',
    ':5:20: node "b": tool "pay" needs money in the definition\'s scopes',
    ':6:21: node "c": model names "big", which is not a configured model.',
    ':6:33: node "c": prompt cannot read "gone.md": there is no such file',
  ]);
});

test("a configuration names every key that it does not know", () => {
  const config = {
    tool: [],
    tools: [{ name: "a", risk: "wirte", run: 1 }],
    hooks: { onEror: () => 1 },
    people: { a: { roles: "x" } },
  };
  expect(() => configure(config, ".", "c.ts", {})).toThrow(
    /risk cannot be "wirte". Did you mean "write".*run must be a function.*Did you mean "onError".*Did you mean "tools".*people.a.roles must be a list/s,
  );
});

test("the environment's key is not sent to another model's endpoint", () => {
  const { models } = configure({ models: { other: { baseURL: "http://127.0.0.1:1/v1" } } }, ".", "c.ts", {
    OPENAI_API_KEY: "secret",
  });
  expect([models.default.apiKey, models.other.apiKey]).toEqual(["secret", undefined]);
});

test.each([
  ["```yaml\nname: p\nnodes: { z: { type: end } }\n```", /^definition:1:1: this is a Markdown code fence/],
  ["name: p\nnodes:\n\tz: { type: end }", /^definition:3:1: this line is indented with a tab/],
  ["name:\u00a0p\nnodes: { z: { type: end } }", /^definition:1:6: this is a non-breaking/],
  ["name：p\nnodes: { z: { type: end } }", /^definition:1:5: this is a full-width colon/],
  ["name: p\nnodes: { z: { type: ｅｎｄ } }", /Did you mean "end"/],
  ["name: p\nnodes:\n  z:\n    type: end\n     result: 1", /^definition:4:11: .*Indent the next line like this one/],
  ["name: p\ndescription: Note: long\nnodes: { z: { type: end } }", /^definition:2:14: .*put the value in quotes/],
  ["name: p\nnodes\n  z: { type: end }", /^definition:2:1: .*missing ": "/],
])("what pasting does to a file is named: %j", (text, message) => {
  expect(findings(text).join("\n")).toMatch(message);
});
