import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import {
  boundary,
  event,
  example,
  filledIn,
  flowIf,
  flows,
  imported,
  MESSAGE,
  model,
  nodes,
  openTasks,
  start,
  timer,
} from "./models.ts";

const ENDS = nodes({ start: "s", end: "e" });
const error = (id) => `<errorEventDefinition errorRef="${id}"/>`;
const ERRORS = '<error id="late" errorCode="LATE"/><error id="lost" errorCode="parcel lost"/>';

const running = async (xml, fill, options) => start(filledIn(await imported(xml), fill), options);
const written = async (xml) => parse((await imported(xml, {})).definitions[0].yaml).nodes;
const finish = (instance, node) => instance.decide(node, "done", "ann");

describe("the example", () => {
  const people = { eve: { roles: ["employee"] }, tom: { roles: ["team_lead"] }, ada: { roles: ["accounts"] } };

  test("has ids from names, lanes as roles, and its sources in comments", async () => {
    const { definitions, listed } = await imported(example, {});
    expect(definitions.map(({ name }) => name)).toEqual(["expense_claim"]);
    expect(definitions[0].yaml).toContain(`
  # userTask task-2
  # lane lane-2 "Team lead"
  # boundaryEvent timer-1 "Two weeks"
  # exclusiveGateway gateway-1 "In order?"
  review:
    type: human
    title: Review
    assignees: role:team_lead
    decisions:
      approve: settle
      revise: file_the_claim
    timeout: 14d
    onTimeout: lapsed
`);
    expect(listed).toMatchObject([{ id: "store-1", name: "Ledger", line: 24, inPart: false }]);
    expect(definitions[0].yaml).toContain('# - dataStoreReference store-1 "Ledger"');
  });

  test("runs round its loop and through its branches", async () => {
    const claim = await running(example, undefined, { people });
    for (const decision of ["revise", "approve"]) {
      await claim.decide("file_the_claim", "done", "eve");
      expect(await claim.decide("review", decision, "eve")).toMatchObject({ code: "FORBIDDEN" });
      await claim.decide("review", decision, "tom");
    }
    await claim.decide("archive_receipts", "done", "ada");
    expect(claim.path.slice(4)).toEqual(["settle", "pay_out", "archive_receipts", "settled", "paid"]);
  });
});

describe("gateways", () => {
  test("a condition that is not translated is a blank that quotes it, and the default comes last", async () => {
    const xml = model([
      ENDS,
      nodes({ task: "a b" }),
      '<exclusiveGateway id="x" name="Large?" default="small"/>',
      flows("s>x a>e b>e"),
      '<sequenceFlow id="small" sourceRef="x" targetRef="a"/>',
      flowIf("big", "x", "b", "= large(amount)"),
    ]);
    expect((await written(xml)).large.next).toEqual([
      { when: "TODO(a CEL condition for: = large(amount))", to: "b" },
      { to: "a" },
    ]);
  });

  test("a condition that is no longer tested is listed", async () => {
    const xml = model([
      ENDS,
      nodes({ task: "a b", xor: "x" }),
      flows("s>a>x b>e"),
      flowIf("one", "x", "b", "n = 1"),
      flowIf("two", "x", "e", "n = 2"),
    ]);
    expect((await imported(xml)).listed).toMatchObject([
      { id: "two", inPart: true, reason: expect.stringContaining("n = 2") },
    ]);
  });

  test("an inclusive join waits for the branches that started", async () => {
    const ways = ["a", "b", "c"].map((id) => flowIf(`to-${id}`, "some", id, `wants ${id}`));
    const xml = model([
      ENDS,
      nodes({ task: "a b c z", or: "some all" }),
      ...ways,
      flows("s>some a>all b>all c>all>z>e"),
    ]);
    const instance = await running(xml, (blank) => String(!blank.includes("wants b")));
    expect(openTasks(instance)).toEqual(["a", "c"]);
    await finish(instance, "a");
    expect(openTasks(instance)).toEqual(["c"]);
    await finish(instance, "c");
    expect(openTasks(instance)).toEqual(["z"]);
  });

  test.each([
    ["paid", (instance) => instance.send("message", { name: "paid", actor: "bank" }), "ship"],
    ["withdrawn", (instance) => instance.send("message", { name: "withdrawn", actor: "bank" }), "close"],
    ["late", (instance) => instance.wait("36h"), "chase"],
  ])("an event gateway follows the first event: %s", async (_name, happen, next) => {
    const catches = [
      ["paid", MESSAGE],
      ["late", timer("P1DT12H")],
      ["withdrawn", MESSAGE],
    ].map(([id, trigger]) => event("intermediateCatchEvent", id, trigger));
    const instance = await running(
      model([
        ENDS,
        ...catches,
        nodes({ eventBasedGateway: "g", task: "ship chase close" }),
        flows("s>g>paid>ship>e g>late>chase>paid g>withdrawn>close>e"),
      ]),
    );
    await instance.wait("35h");
    expect(openTasks(instance)).toEqual([]);
    await happen(instance);
    await instance.wait("9d");
    expect(openTasks(instance)).toEqual([next]);
  });

  test("link events connect", async () => {
    const link = '<linkEventDefinition name="page 2"/>';
    const xml = model([
      ENDS,
      nodes({ task: "a b" }),
      event("intermediateThrowEvent", "out", link),
      event("intermediateCatchEvent", "in", link),
      flows("s>a>out in>b>e"),
    ]);
    expect((await written(xml)).a.decisions).toEqual({ done: "b" });
  });
});

describe("ends", () => {
  const forked = (trigger) =>
    model([ENDS, nodes({ task: "a b", and: "f" }), event("endEvent", "stop", trigger), flows("s>f>a>stop f>b>e")]);

  test("a plain end stops only its own branch", async () => {
    const instance = await running(forked(""));
    await finish(instance, "a");
    expect(openTasks(instance)).toEqual(["b"]);
    await finish(instance, "b");
    expect(instance.status().status).toBe("completed");
  });

  test.each([
    ["<terminateEventDefinition/>", "completed"],
    ["<errorEventDefinition/>", "failed"],
  ])("%s stops all", async (trigger, status) => {
    const instance = await running(forked(trigger));
    await finish(instance, "a");
    expect(instance.status()).toMatchObject({ status, tasks: [] });
  });
});

describe("subprocesses and calls", () => {
  const shipping = (id) =>
    `<subProcess id="ship" name="ship">${nodes({ start: "s2", task: "pack" })}${event("endEvent", "gone", error(id))}${flows("s2>pack>gone")}</subProcess>`;

  test("each has a definition, and a subprocess keeps its lane", async () => {
    const lane = '<laneSet><lane id="l" name="仓库"><flowNodeRef>ship</flowNodeRef></lane></laneSet>';
    const calls =
      '<callActivity id="bill" name="bill" calledElement="tns:P2"/><callActivity id="far" name="far" calledElement="P3"/>';
    const xml = model(
      [lane, ENDS, shipping("late"), calls, flows("s>ship>bill>far>e")],
      `<process id="P2" name="Billing">${nodes({ task: "invoice" })}</process>`,
    );
    const [main, billing, ship] = (await imported(xml)).definitions.map(({ yaml }) => parse(yaml));
    expect(Object.values(main.nodes).map(({ process }) => process)).toEqual([
      ship.name,
      billing.name,
      "TODO(the name of the process P3)",
      undefined,
    ]);
    expect(ship.nodes.pack.assignees).toBe("role:仓库");
  });

  test.each([
    ["late", { tasks: [{ node: "apologise" }] }],
    ["lost", { status: "failed", error: { code: "PARCEL_LOST" } }],
  ])("a boundary event catches its own error, and no other: %s", async (thrown, expected) => {
    const handlers = boundary("b", "ship", error("late")) + boundary("t", "ship", timer("P1W"));
    const both = shipping(thrown).replace(
      "</subProcess>",
      `${event("endEvent", "gone2", error("late"))}${flows("t2>gone2")}${boundary("t2", "pack", timer("P9W"))}$&`,
    );
    const instance = await running(
      model([ENDS, both, handlers, nodes({ task: "apologise" }), flows("s>ship>e b>apologise>e t>e")], ERRORS),
    );
    await finish(instance, "pack");
    expect(instance.status()).toMatchObject(expected);
  });

  test("a timer withdraws the child", async () => {
    const instance = await running(
      model(
        [
          ENDS,
          shipping("late"),
          boundary("t", "ship", timer("P1W")),
          nodes({ task: "ask" }),
          flows("s>ship>e t>ask>e"),
        ],
        ERRORS,
      ),
    );
    await instance.wait("7d");
    expect(openTasks(instance)).toEqual(["ask"]);
  });
});

describe("boundary events", () => {
  test("a message interrupts a task", async () => {
    const xml = model([ENDS, nodes({ task: "a b c" }), boundary("stop", "a", MESSAGE), flows("s>a>b>e stop>c>e")]);
    const [done, stopped] = [await running(xml), await running(xml)];
    await finish(done, "a");
    await stopped.send("message", { name: "stop", actor: "ann" });
    expect([openTasks(done), openTasks(stopped)]).toEqual([["b"], ["c"]]);
  });

  test("a tool that may fail or be interrupted takes the right way in each round", async () => {
    const xml = model([
      ENDS,
      nodes({ serviceTask: "a", task: "good mend late" }),
      boundary("t", "a", timer("PT1H")),
      boundary("x", "a", "<errorEventDefinition/>"),
      flows("s>a>good>e t>late>e x>mend>a"),
    ]);
    let isBroken = true;
    const run = () => {
      if (isBroken) throw new Error("down");
      return null;
    };
    const instance = await running(xml, undefined, { tools: [{ name: "work", risk: "read", run }] });
    expect(openTasks(instance)).toEqual(["mend"]);
    isBroken = false;
    await finish(instance, "mend");
    expect(openTasks(instance)).toEqual(["good"]);
    const slow = await running(xml, undefined, { hold: ["a"] });
    await slow.wait("1h");
    expect(openTasks(slow)).toEqual(["late"]);
  });

  test("one that does not interrupt is listed if its path joins another, with all that only it leads to", async () => {
    const xml = model([
      ENDS,
      nodes({ task: "a z nag" }),
      boundary("t", "a", timer("P1D"), 'cancelActivity="0"'),
      flows("s>a>z>e t>nag>z"),
    ]);
    const { listed } = await imported(xml);
    expect(listed.map(({ type, name }) => name || type)).toEqual(["nag", "t", "sequenceFlow", "sequenceFlow"]);
    expect(Object.keys(await written(xml))).toEqual(["a", "z", "e"]);
  });
});

describe("activities", () => {
  const only = (element) => model([ENDS, element, flows("s>a>e")]);

  test.each([
    [
      "serviceTask",
      '<multiInstanceLoopCharacteristics isSequential="true"><loopCardinality>3</loopCardinality></multiInstanceLoopCharacteristics>',
      { forEach: [0, 1, 2], concurrency: 1 },
    ],
    ["sendTask", '<multiInstanceLoopCharacteristics c:collection="lines"/>', { forEach: "{{ input.lines }}" }],
    ["userTask", "<multiInstanceLoopCharacteristics/>", { rule: "all" }],
    [
      "userTask",
      '<extensionElements><z:assignmentDefinition candidateGroups="hr, legal"/></extensionElements>',
      { assignees: ["role:hr", "role:legal"] },
    ],
    [
      "userTask",
      '<extensionElements><z:assignmentDefinition assignee="{{ input.x }}"/></extensionElements>',
      { assignees: expect.stringMatching(/^TODO/) },
    ],
    ["receiveTask", "", { type: "wait", message: "a" }],
    ["intermediateCatchEvent", timer("PT1H30M"), { for: "1h30m" }],
    ["intermediateCatchEvent", timer("P1M"), { for: expect.stringMatching(/^TODO.*P1M/) }],
    [
      "intermediateCatchEvent",
      "<timerEventDefinition><timeCycle>R3/PT10M</timeCycle></timerEventDefinition>",
      { for: "10m" },
    ],
    [
      "intermediateCatchEvent",
      "<timerEventDefinition><timeDate>2031-05-01T09:00:00Z</timeDate></timerEventDefinition>",
      { until: "2031-05-01T09:00:00Z" },
    ],
    ["intermediateThrowEvent", MESSAGE, { type: "tool" }],
  ])("%s with %s", async (tag, inside, keys) => {
    expect((await written(only(event(tag, "a", inside)))).a).toMatchObject(keys);
  });

  test.each([
    ['loopMaximum="3"', "true", 3],
    ["", "false", 1],
    ['testBefore="true"', "false", 0],
  ])("a loop with %s while %s runs %i times", async (more, condition, times) => {
    const loop = `<standardLoopCharacteristics ${more}><loopCondition>${condition}</loopCondition></standardLoopCharacteristics>`;
    const { path } = await running(only(event("serviceTask", "a", loop)));
    expect(path.filter((node) => node === "a")).toHaveLength(times);
    expect(path.at(-1)).toBe("e");
  });

  test("what an engine's extensions say is listed, and so are unknown elements and message flows", async () => {
    const pools =
      '<collaboration id="c"><participant id="bank" name="Bank"/><messageFlow id="m" name="Statement" sourceRef="bank" targetRef="a"/></collaboration>';
    const xml = model(
      [
        ENDS,
        '<receiveTask id="a" c:asyncBefore="true"/><v:robot xmlns:v="urn:v" id="r" name="Robot"/>',
        flows("s>a>e"),
      ],
      pools,
    );
    const { listed, definitions } = await imported(xml);
    expect(listed.map(({ id, name, inPart }) => [id, name, inPart])).toEqual([
      ["a", "", true],
      ["r", "Robot", false],
      ["bank", "Bank", false],
      ["m", "Statement", false],
    ]);
    expect(parse(definitions[0].yaml).nodes.receive_task.message).toBe("statement");
  });

  test("names stay text, and give ids that are valid and distinct", async () => {
    const names = ["constructor", "1st: #x&#10;nodes: {{ now }}", "审批", "审批", "Fail", "😀", "../../up"];
    const tasks = names.map(
      (name, at) => `<task id="t${at}" name="${name}"><documentation>${name}</documentation></task>`,
    );
    const instance = await running(model([...tasks, flows(names.map((_, at) => `t${at}`).join(">"))]));
    expect(Object.keys(instance.definition.nodes)).toEqual([
      "constructor_2",
      "_1st_x_nodes_now",
      "审批",
      "审批_2",
      "fail_2",
      "task",
      "up",
      "end",
    ]);
    await finish(instance, "constructor_2");
    expect(instance.task().details.title).toBe("1st: #x nodes: {{ now }}");
  });
});
