import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { definitionFrom, mermaidOf, parseSuite, playSimulated, simulate } from "../../client/testing/index.ts";
import { isSamePath } from "../../client/testing/scenarios/paths.ts";
import { suiteFrom } from "../../client/testing/scenarios/record.ts";
import { junitXml, reportOf, reportText } from "../../client/testing/scenarios/report.ts";
import { loadConfiguration } from "../../infra/config/load.ts";
import { operationPolicies } from "../../infra/config/openapi.ts";
import { dataFilesIn, definitionsOf, loadProcesses } from "../../infra/config/processes.ts";
import { dies, people } from "../core/cast.ts";

async function playAll(suite, surroundings) {
  const play = async (scenario) => ({
    suite,
    scenario,
    runs: [
      {
        ...(await playSimulated(suite.definition, scenario, { ...surroundings, definitions: suite.definitions })),
        ms: 1,
      },
    ],
  });
  return Promise.all(suite.scenarios.map(play));
}

test.each(readdirSync("examples"))(
  "the example %s passes its scenarios, which cover every edge",
  async (example) => {
    const configuration = await loadConfiguration(`examples/${example}/stepwell.config.ts`);
    const definitions = definitionsOf(loadProcesses(configuration));
    const suites = dataFilesIn(`examples/${example}/scenarios`).map((file) =>
      parseSuite(file, readFileSync(file, "utf8"), definitions),
    );
    const around = { ...configuration, tools: [...configuration.tools, ...operationPolicies(configuration.openapi)] };
    const report = reportOf((await Promise.all(suites.map((suite) => playAll(suite, around)))).flat(), true);
    expect(report.scenarios.flatMap(({ failures }) => failures)).toEqual([]);
    expect(report.coverage).toEqual(
      definitions.map(({ name }) => ({ process: name, edges: expect.any(Number), uncovered: [] })),
    );
  },
  60_000,
);

const definition = definitionFrom(`
name: p
nodes:
  sort: { type: agent, prompt: Sort, onError: bin, next: [{ when: output == "big", to: check }, cool] }
  check: { type: human, assignees: [ann], timeout: 3d, onTimeout: bin, decisions: { ok: send, again: { back: sort } } }
  cool: { type: wait, for: 30d, next: send }
  send: { type: tool, tool: mail, next: done }
  done: { type: end, result: { id: "{{ nodes.send }}", more: 1 } }
  bin: { type: end }`);

describe("a report", () => {
  const suite = parseSuite(
    "s.yaml",
    `
process: p
results: { send: 7 }
scenarios:
  - { name: sleeps, answers: { sort: small }, expect: { path: [sort, cool, send, done], result: { id: 7 } } }
  - { name: times out, answers: { sort: big }, steps: [{ wait: 3d }], expect: { path: [sort, check, bin] } }
  - { name: "wrong <way>", answers: { sort: small }, expect: { path: [sort, check], result: { id: 8 } } }
  - { name: stuck, answers: { sort: big }, expect: {} }
  - { name: not refused, answers: { sort: big }, steps: [{ decide: { node: check, decision: ok, actor: ann }, refused: FORBIDDEN }], expect: {} }
  - { name: unscripted, expect: { path: [sort, bin] } }`,
    [definition],
  );

  test("says how each scenario differed, how often routing was right, and which edges no run took", async () => {
    const report = reportOf(await playAll(suite), true);
    expect(report.scenarios.map(({ failures }) => failures.map((failure) => failure.split("\n")[0]))).toEqual([
      [],
      [],
      ["path: expected sort > check", 'result: expected {"id":8}, got {"id":7,"more":1}'],
      ['status: expected completed. The instance is interrupted: human task at "check".'],
      ["step 1: decide was accepted, and should have been refused with FORBIDDEN"],
      ['The scenario scripts nothing for "sort".'],
    ]);
    expect(report).toMatchObject({
      passRate: 2 / 6,
      routingAccuracy: 4 / 5,
      usage: { calls: 5 },
      coverage: [{ uncovered: ["check -> sort (again)"] }],
    });
    expect(reportText(report).split("\n").at(-1)).toBe("2 passed, 4 failed");
    expect(junitXml(report)).toMatch(
      /<testsuites tests="6" failures="4".*name="wrong &#60;way&#62;"[^>]*><failure message="path: /s,
    );
  });

  test("passes a scenario on the share of its runs that was asked for", async () => {
    const [good, , bad] = await playAll(suite);
    const mixed = [{ ...good, runs: [...good.runs, ...good.runs, ...bad.runs] }];
    expect([1, 0.6].map((rate) => reportOf(mixed, false, rate).failed)).toEqual([1, 0]);
  });
});

test("a scenario file's mistakes come with their lines", () => {
  expect(() =>
    parseSuite("s.yaml", "process: p\nscenarios:\n  - name: a\n    answers: { srot: x }\n    expect: {}", [definition]),
  ).toThrow('s.yaml:4:16: scenarios[0].answers.srot "srot" is not a node of type agent. Did you mean "sort"?');
});

test("an instance with a send-back, a failure and a skip is recorded as a scenario that passes", async () => {
  const run = await simulate(definition, {
    people,
    answers: { sort: ["", "big"] },
    tools: [{ name: "mail", run: dies }],
  });
  await run.decide("check", "again", "ann", { comment: "no" });
  await run.decide("check", "ok", "ann");
  await run.decide("send", "skip", "ops", { data: 5 });
  const suite = parseSuite("s.json", JSON.stringify(suiteFrom("id", run.events, run.status())), [definition]);
  expect(suite.scenarios[0].expect).toEqual({ status: "completed", path: run.path, result: { id: 5, more: 1 } });
  expect((await playAll(suite, { people }))[0].runs[0].failures).toEqual([]);
});

const parallel = definitionFrom(`
name: p
nodes:
  s: { type: split, branches: { l: a, r: { when: "1 < 2", to: c } }, join: j }
  a: { type: choice, title: 'Say "hi" <b>', next: b }
  b: { type: choice, next: j }
  c: { type: human, assignees: [ann], decisions: { ok: j, no: { back: s } } }
  j: { type: join, next: end }
  end: { type: end }`);

test("an expected path allows any interleaving of branches, and no other change of order", () => {
  const same = (actual) => isSamePath(parallel, [..."sabcj"], [...actual]);
  expect(["scabj", "sacbj", "sbacj", "sabjc", "sabc"].map(same)).toEqual([true, true, false, false, false]);
});

test("a graph boxes branches, dots send-backs, and keeps titles as text", () => {
  expect(mermaidOf(parallel)).toBe(`flowchart TD
  begin((" ")) --> n0
  n0{{"s<br>split"}}
  subgraph n0b0 ["l"]
    n1{"Say #34;hi#34; #60;b#62;<br>choice"}
    n2{"b<br>choice"}
  end
  subgraph n0b1 ["r"]
    n3[/"c<br>human"/]
  end
  n4{{"j<br>join"}}
  n5((("end<br>end")))
  n0 --> n1
  n0 -->|"1 #60; 2"| n3
  n1 --> n2
  n2 --> n4
  n3 -->|"ok"| n4
  n3 -.->|"no (back)"| n0
  n4 --> n5`);
});
