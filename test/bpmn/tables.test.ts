// biome-ignore-all lint/suspicious/noTemplateCurlyInString: JUEL is written that way
import { expect, test } from "vitest";
import { parse } from "yaml";
import { asImported, event, flowIf, flows, imported, model, nodes, start } from "./models.ts";

const entry = (tag, text) => `<${tag}><text><![CDATA[${text}]]></text></${tag}>`;
const RULES = [
  ["<= 1.500", "-", '"low"'],
  ["(1.5..100]", '"north","a, b"', '"low"'],
  ["> 1.5", 'not("north","a, b")', '"{{ now }}"'],
];

function dmn(rules = RULES, policy = "") {
  const input = (name, type) =>
    `<input><inputExpression typeRef="${type}"><text>${name}</text></inputExpression></input>`;
  const rows = rules.map(
    ([a, b, out]) => `<rule>${entry("inputEntry", a)}${entry("inputEntry", b)}${entry("outputEntry", out)}</rule>`,
  );
  return `<definitions xmlns="https://www.omg.org/spec/DMN/20191111/MODEL/"><decision id="risk"><decisionTable ${policy}>
    ${input("amount", "double")}${input("region", "string")}<output name="level" typeRef="string"/>${rows.join("")}
    </decisionTable></decision></definitions>`;
}

const extension = (inside) => `<extensionElements>${inside}</extensionElements>`;
const ZEEBE = event("businessRuleTask", "a", extension('<z:calledDecision decisionId="risk" resultVariable="r"/>'));
const camunda = (shape) =>
  event("businessRuleTask", "a", "", `c:decisionRef="risk" c:resultVariable="r" c:mapDecisionResult="${shape}"`);
const FLOWABLE = event(
  "serviceTask",
  "a",
  extension('<f:field name="decisionTableReferenceKey"><f:string>risk</f:string></f:field>'),
  'f:type="dmn"',
);

function importing(task, condition, ...files) {
  const xml = model([
    nodes({ start: "s", xor: "x", end: "low other" }),
    task,
    flows("s>a>x>other"),
    flowIf("if", "x", "low", condition),
  ]);
  const decisionFiles = files.map((text, at) => ({ name: `${at}.dmn`, bytes: () => Buffer.from(text) }));
  return imported(xml, { decisionFiles });
}

test.each([
  ["Camunda 8", ZEEBE, '=r = "low"', ""],
  ["Camunda 8, collecting", ZEEBE, '=list contains(r, "low")', 'hitPolicy="COLLECT"'],
  ["Camunda 7", camunda("singleEntry"), "${r == 'low'}", 'hitPolicy="FIRST"'],
  ["Camunda 7, as a row", camunda("singleResult"), "${r.level == 'low'}", ""],
  ["Flowable", FLOWABLE, "${level == 'low'}", ""],
])("a rule task of %s is a table, whose result a gateway reads", async (_name, task, condition, policy) => {
  const definitions = asImported(await importing(task, condition, dmn(RULES, policy)));
  const ends = [];
  for (const [amount, region] of [
    [1.5, "south"],
    [100, "a, b"],
    [2, "south"],
    [101, "north"],
  ])
    ends.push((await start(definitions, { input: { amount, region } })).path.at(-1));
  expect(ends).toEqual(["low", "low", "other", "other"]);
});

test("an output stays text, and a table without gaps passes the checker", async () => {
  const definitions = asImported(await importing(ZEEBE, '=r = "low"', dmn([["-", "", '"{{ now }}"']])));
  definitions[0].nodes.other.result = "{{ vars.r }}";
  expect((await start(definitions, { input: { amount: 1, region: "" } })).result).toBe("{{ now }}");
});

test("a cell that reads a variable or calls a function is a blank", async () => {
  const { definitions } = await importing(ZEEBE, "=r = 1", dmn([["&lt; limit", "north", "upper case(region)"]]));
  expect(Object.values(parse(definitions[0].yaml).nodes.a.rules[0])).toEqual(
    Array(3).fill(expect.stringMatching(/^TODO/)),
  );
});

test.each([
  [[], /no DMN file beside the model has the decision risk/],
  [["<definitions>"], /0.dmn cannot be read/],
  [[dmn(), dmn()], /both 0.dmn and 1.dmn/],
  [[dmn(RULES, 'hitPolicy="COLLECT" aggregation="SUM"')], /hit policy is COLLECT SUM/],
])("without one decision that fits, it is a tool, and the list says why: %#", async (files, reason) => {
  const { definitions, listed } = await importing(ZEEBE, '=r = "low"', ...files);
  expect(listed).toMatchObject([{ id: "a", reason: expect.stringMatching(reason) }]);
  expect(parse(definitions[0].yaml).nodes).toMatchObject({
    a: { type: "tool" },
    x: { next: [{ when: expect.stringMatching(/^TODO/) }, {}] },
  });
});
