// biome-ignore-all lint/suspicious/noTemplateCurlyInString: JUEL is written that way
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { asImported, event, flowIf, flows, imported, model, nodes, openTasks, start, timer } from "./models.ts";

const ENDS = nodes({ start: "s", end: "e good bad" });
const people = { eve: { roles: ["leads"] }, tom: { roles: ["leads"] }, ada: { roles: ["hr"] }, bob: {} };
const running = async (xml, input = {}) => start(asImported(await imported(xml, {})), { input, people, actor: "eve" });
const written = async (xml) => parse((await imported(xml, {})).definitions[0].yaml);
const task = (id, more = 'f:candidateGroups="leads"', inside = "") => event("userTask", id, inside, more);
const field = (id, type) => `<extensionElements><f:formProperty id="${id}" type="${type}"/></extensionElements>`;
/** The gateway `x`, which leads to `good` if the condition holds, and else to `bad`. */
const gateway = (condition) =>
  `<exclusiveGateway id="x" name="x"/>${flowIf("if", "x", "good", `<![CDATA[${condition}]]>`)}${flows("x>bad")}`;
const tested = (condition, before = [], way = "s>x") =>
  model([nodes({ start: "s", end: "good bad" }), ...before, gateway(condition), flows(way)]);
const answer = (instance, node, decision, actor, more = {}) =>
  instance.send("decide", { task: instance.task(node).id, decision, actor, ...more });

describe("a leave request from Activiti", () => {
  const xml = readFileSync("test/bpmn/fixtures/leave.bpmn");
  const input = { days: 5, firstDay: "2031-05-05" };

  test("runs as imported, through a refusal and a shorter second request", async () => {
    const leave = await running(xml, input);
    expect(leave.task().details.show).toMatchObject({ "vars.days": 5, "input.firstDay": "2031-05-05" });
    expect(await leave.decide("team_lead", "同意", "eve")).toMatchObject({ code: "FORBIDDEN" });
    await leave.decide("team_lead", "同意", "tom");
    await answer(leave, "personnel", "refuse", "ada", { comment: "Too long." });
    expect(leave.task().details).toMatchObject({
      defaults: { days: 5 },
      show: { "nodes.personnel.comment": "Too long." },
    });
    await answer(leave, "amend", "yes", "eve", { data: { days: 2 } });
    await leave.decide("team_lead", "同意", "tom");
    expect(leave.path.slice(-4)).toEqual(["team_lead", "long", "confirm", "taken"]);
  });

  test("takes no verdict from the requester's input", async () => {
    const leave = await running(xml, { ...input, leadAgrees: "true", approved: true });
    await leave.decide("team_lead", "不同意", "tom");
    await leave.decide("amend", "no", "eve");
    expect(leave.path.at(-1)).toBe("dropped");
  });
});

describe("conditions", () => {
  test.each([
    ["${a > 3 && b == 'x'}", { a: 4, b: "x" }, { a: 3, b: "x" }],
    ["#{a ge 1 and (b eq 'x' or not c)}", { a: 1, b: "y", c: false }, { a: 1, b: "y", c: true }],
    ["${!(a < 2)}", { a: 2 }, { a: 1 }],
    ["${a - (b - 1) == -1}", { a: 1, b: 3 }, { a: 1, b: 1 }],
    ["${a.size() / 2 > 1}", { a: [1, 2, 3] }, { a: [1, 2] }],
    ["${empty a}", {}, { a: "x" }],
    ["${a != null && a > 1}", { a: 2 }, {}],
    ["${'}}\"'.equals(order['in'].code)}", { order: { in: { code: '}}"' } } }, { order: { in: { code: "" } } }],
    ["${execution.getVariable('天数') > 1}", { 天数: 2 }, { 天数: 1 }],
    ["${a > 1 && a != '3'}", { a: 2 }, { a: 3 }],
    ['= a = "x" or not(b)', { a: "y", b: false }, { a: "y", b: true }],
    ["=a in [1..5)", { a: 1 }, { a: 5 }],
    ['=a in ("x", "y")', { a: "y" }, { a: "z" }],
    ["=a between -1 and 2", { a: -1 }, { a: 3 }],
    ['=list contains(a, "x") and count(a) < 2', { a: ["x"] }, { a: ["x", "y"] }],
    ["=if a then b > 1 else false", { a: true, b: 2 }, { a: false, b: 2 }],
  ])("%s", async (condition, holds, fails) => {
    const ends = [await running(tested(condition), holds), await running(tested(condition), fails)];
    expect(ends.map(({ path }) => path.at(-1))).toEqual(["good", "bad"]);
  });

  test("text from a form is compared as a number, as JUEL does", async () => {
    const xml = tested("${days > 9}").replace(/<startEvent.*?>/, event("startEvent", "s", field("days", "string")));
    expect((await running(xml, { days: "10" })).path.at(-1)).toBe("good");
  });

  test.each([
    "${rules.allow(order)}",
    "${a = 1}",
    "${a > }",
    "${a == 12345678901234567890}",
    "${a} ${b}x",
    "${authenticatedUserId == 'x'}",
    '=some r in risks satisfies r = "red"',
    "=a[1] = 2",
    "=a in b",
    "=Total Amount > 1",
    "a > 1",
  ])("%s stays a blank", async (condition) => {
    expect((await written(tested(condition))).nodes.x.next[0].when).toBe(`TODO(a CEL condition for: ${condition})`);
  });

  test.each([
    ["a service", [nodes({ serviceTask: "a" })], "${approved}"],
    ["a service and a person", [nodes({ serviceTask: "b" }), task("a"), flows("b>a")], "${score > 1}"],
    ["a person, in a field of an object", [task("a")], "${form.approved}"],
    [
      "a person with a form, before a join",
      [task("b", "", field("note", "string")), nodes({ and: "a" }), flows("b>a b>a")],
      "${ok}",
    ],
    ["a subprocess", [`<subProcess id="a">${task("in", "", field("ok", "boolean"))}</subProcess>`], "${ok}"],
  ])("what may come from %s is not read from the input", async (_name, before, condition) => {
    const first = before.length > 1 ? "s>b" : "s>a";
    expect((await written(tested(condition, before, `${first} a>x`))).nodes.x.next[0].when).toMatch(/^TODO/);
  });

  test("a start form's field is a blank once a script has set it", async () => {
    const script = event("scriptTask", "a", "<script>execution.setVariable('days', 1)</script>");
    const xml = tested("${days > 9}", [script], "s>a>x").replace(
      /<startEvent.*?>/,
      event("startEvent", "s", field("days", "long")),
    );
    expect((await written(xml)).nodes.x.next[0].when).toMatch(/^TODO/);
  });

  test("without a default flow, a value that meets no condition takes none", async () => {
    const ways = [flowIf("one", "x", "bad", "${n == 1}"), flowIf("two", "x", "good", "${n == 2}")];
    const instance = await running(model([nodes({ start: "s", xor: "x", end: "good bad" }), ...ways, flows("s>x")]), {
      n: 3,
    });
    expect(instance.status()).toMatchObject({ status: "failed", error: { code: "NO_CONDITION_HOLDS" } });
  });

  test("an inclusive gateway's default flow is taken if no other is", async () => {
    const xml = model([
      nodes({ start: "s", end: "e", or: "j" }),
      ...["a", "b", "c"].map((id) => task(id)),
      '<inclusiveGateway id="x" default="else"/><sequenceFlow id="else" sourceRef="x" targetRef="c"/>',
      flowIf("one", "x", "a", "=n > 1"),
      flowIf("two", "x", "b", "=n > 2"),
      flows("s>x a>j b>j c>j>e"),
    ]);
    expect([openTasks(await running(xml, { n: 3 })), openTasks(await running(xml, { n: 1 }))]).toEqual([
      ["a", "b"],
      ["c"],
    ]);
  });
});

describe("a gateway after a person's task", () => {
  test.each([
    ["${approved}", { yes: "good", no: "bad" }],
    ["= not(approved)", { yes: "bad", no: "good" }],
    ["${outcome == 'pass' || outcome == 'waive'}", { pass: "good", waive: "good", other: "bad" }],
    ["${state != 2}", { _2: "bad", other: "good" }],
  ])("on %s gives the task decisions, which the starter cannot take", async (condition, decisions) => {
    const xml = tested(condition, [task("a")], "s>a>x");
    expect((await written(xml)).nodes.a.decisions).toEqual(decisions);
    const [[decision, end], instance] = [Object.entries(decisions).at(-1), await running(xml)];
    expect(await instance.decide("a", decision, "eve")).toMatchObject({ code: "FORBIDDEN" });
    await instance.decide("a", decision, "tom");
    expect(instance.path).toEqual(["a", end]);
  });

  test("on an amount too gives it a field, which offers the start's value", async () => {
    const xml = tested("${approved && days < 4}", [task("a")], "s>a>x");
    const [given, typed] = [await running(xml, { days: 2 }), await running(xml)];
    await given.decide("a", "yes", "tom");
    expect(await typed.decide("a", "yes", "tom")).toMatchObject({ message: expect.stringContaining("days") });
    await answer(typed, "a", "yes", "tom", { data: { days: 9 } });
    expect([given.path.at(-1), typed.path.at(-1)]).toEqual(["good", "bad"]);
  });

  test("on a text field of its form reads that, which may be left out and is never the input's", async () => {
    const xml = tested("${word == 'ok'}", [task("a", undefined, field("word", "string"))], "s>a>x");
    const [silent, agreeing] = [await running(xml, { word: "ok" }), await running(xml)];
    await silent.decide("a", "done", "tom");
    await answer(agreeing, "a", "done", "tom", { data: { word: "ok" } });
    expect([silent.path.at(-1), agreeing.path.at(-1)]).toEqual(["bad", "good"]);
  });

  test("in a form of its own is not for the starter to answer", async () => {
    const xml = tested("${word == 'ok'}", [task("a", undefined, field("word", "string"))], "s>a>x");
    expect(await (await running(xml)).decide("a", "done", "eve")).toMatchObject({ code: "FORBIDDEN" });
  });

  test("reads Camunda's form fields", async () => {
    const form = `<extensionElements><c:formData><c:formField id="sum" label="Sum" type="long"><c:validation>
      <c:constraint name="required"/><c:constraint name="max" config="9"/></c:validation></c:formField></c:formData></extensionElements>`;
    expect((await written(tested("${sum > 1}", [task("a", "", form)], "s>a>x"))).nodes.a.form).toEqual({
      type: "object",
      required: ["sum"],
      properties: { sum: { type: "integer", title: "Sum", maximum: 9 } },
    });
  });
});

describe("assignees", () => {
  const only = (more, inside) => model([nodes({ start: "s", end: "e" }), task("a", more, inside), flows("s>a>e")]);
  const zeebe = (keys) => `<extensionElements><z:assignmentDefinition ${keys}/></extensionElements>`;
  const owner = (text) =>
    `<potentialOwner><resourceAssignmentExpression><formalExpression>${text}</formalExpression></resourceAssignmentExpression></potentialOwner>`;

  test.each([
    ['f:assignee="$INITIATOR"', "", {}, ["eve"]],
    ['f:assignee="${manager}"', "", { manager: "tom" }, ["tom"]],
    ['f:assignee="${employee}"', "", { employee: "eve" }, ["eve"]],
    ['f:candidateUsers="bob, ${deputies}"', "", { deputies: ["tom", "ada"] }, ["bob", "tom", "ada"]],
    ['f:candidateGroups="${team}"', "", { team: "hr" }, ["role:hr"]],
    ["", zeebe('candidateGroups="=teams"'), { teams: ["hr", "leads"] }, ["role:hr", "role:leads"]],
    ["", zeebe(`candidateGroups='=["hr"]'`), {}, ["role:hr"]],
    ["", owner("user(bob), group(hr), leads"), {}, ["bob", "role:hr", "role:leads"]],
  ])("%s%s", async (more, inside, input, assignees) => {
    expect((await running(only(more, inside), input)).task().assignees).toEqual(assignees);
  });

  test("a requester who names themselves as the manager cannot approve", async () => {
    const instance = await running(only('f:assignee="${manager}"'), { manager: "eve" });
    expect(instance.status().tasks).toMatchObject([{ kind: "incident", details: { code: "NO_ASSIGNEE" } }]);
  });

  test("one whom an earlier step chooses is a blank", async () => {
    const steps = ['<userTask id="b" name="Assign approver"/>', task("a", 'f:assignee="${approver}"')];
    expect((await written(model([ENDS, ...steps, flows("s>b>a>e")]))).nodes.a.assignees).toMatch(/^TODO.*approver/);
  });

  test("the starter may not do a first task that approves, or a subprocess's first", async () => {
    const inner = `<subProcess id="sub">${task("look")}</subProcess>`;
    const instance = await running(model([task("Approve"), inner, flows("Approve>sub")]));
    expect(await instance.decide("approve", "done", "eve")).toMatchObject({ code: "FORBIDDEN" });
    await instance.decide("approve", "done", "tom");
    expect(await instance.decide("look", "done", "eve")).toMatchObject({ code: "FORBIDDEN" });
  });
});

describe("a multi-instance task", () => {
  const signing = (condition, completion = "", list = "${signers}") => {
    const done = completion && `<completionCondition>${completion}</completionCondition>`;
    const loop = `<multiInstanceLoopCharacteristics f:collection="${list}" f:elementVariable="signer">${done}</multiInstanceLoopCharacteristics>`;
    return tested(condition, [task("a", 'f:assignee="${signer}"', loop)], "s>a>x");
  };

  test.each([
    ["${approved}", "", "yes", 3, "good"],
    ["${approved}", "", "no", 1, "bad"],
    ["${!rejected}", "", "no", 3, "good"],
    ["${approved}", "${nrOfCompletedInstances >= 2}", "yes", 2, "good"],
    ["${approved}", "${nrOfCompletedInstances/nrOfInstances == 1}", "yes", 3, "good"],
  ])("is a vote among its list: %s %s, where all say %s", async (condition, completion, decision, needed, end) => {
    const signers = ["tom", "ada", "bob"];
    const instance = await running(signing(condition, completion), { signers });
    for (const signer of signers.slice(0, needed)) {
      expect(openTasks(instance)).toEqual(["a"]);
      await instance.decide("a", decision, signer);
    }
    expect(instance.path.at(-1)).toBe(end);
  });

  test("has blanks for a list that code gives, and for which of unclear decisions needs the votes", async () => {
    expect((await written(signing("${flag}", "", "${people.of(order)}"))).nodes.a).toMatchObject({
      assignees: "TODO(the people in: ${people.of(order)})",
      passes: [expect.stringMatching(/^TODO/)],
    });
  });

  test("a subprocess is given its item, and its parent's variables", async () => {
    const loop = '<multiInstanceLoopCharacteristics f:collection="teams" f:elementVariable="team"/>';
    const inner = task("look", 'f:candidateGroups="${team}" f:candidateUsers="${helper}"');
    const steps = [
      task("a", undefined, field("helper", "string")),
      `<subProcess id="sub">${loop}${inner}</subProcess>`,
    ];
    const instance = await running(
      model([event("startEvent", "s", field("teams", "list")), ...steps, flows("s>a>sub")]),
      { teams: ["hr"] },
    );
    await answer(instance, "a", "done", "tom", { data: { helper: "bob" } });
    expect(instance.task().assignees).toEqual(["bob", "role:hr"]);
  });
});

test.each([
  [timer("${delay}"), { delay: "PT2H" }],
  [timer("PT${hours}H"), { hours: 2 }],
  [timer('=duration("PT2H")'), {}],
  [timer('= @"PT2H"'), {}],
  [timer("=duration(delay)"), { delay: "PT2H" }],
])("a timer may be an expression: %s", async (trigger, input) => {
  const steps = [event("intermediateCatchEvent", "t", trigger), task("a"), task("b"), nodes({ start: "s", and: "f" })];
  const instance = await running(model([...steps, flows("s>f>t>a f>b")]), input);
  await instance.wait("119m");
  expect(openTasks(instance)).toEqual(["b"]);
  await instance.wait("1m");
  expect(openTasks(instance)).toEqual(["a", "b"]);
});
