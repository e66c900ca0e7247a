import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { StepwellError } from "../../workflows/contract/errors.ts";
import {
  asImported,
  boundary,
  event,
  filledIn,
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
const running = async (xml, options) => start(filledIn(await imported(xml)), options);
const send = (instance, name, data) => instance.send("message", { name, data, actor: "ann" });

test.each([
  [new StepwellError("NO_FUNDS", "empty"), { tasks: [{ node: "refuse" }] }],
  [new Error("down"), { status: "failed", error: { code: "UNCAUGHT_ERROR" } }],
])("an errorRef with no <error> is the code, and catches no other: %s", async (error, expected) => {
  const caught = boundary("b", "a", '<errorEventDefinition errorRef="NO_FUNDS"/>');
  const xml = model([ENDS, nodes({ serviceTask: "a", task: "refuse" }), caught, flows("s>a>e b>refuse>e")]);
  const run = () => {
    throw Object.assign(error, { nonRetryable: true });
  };
  expect((await running(xml, { tools: [{ name: "work", risk: "read", run }] })).status()).toMatchObject(expected);
});

describe("a correlation key", () => {
  const message = (id, key) =>
    `<message id="m-${id}" name="${id}"><extensionElements><z:subscription correlationKey="${key}"/></extensionElements></message>`;
  const waiting = (second) =>
    model(
      [
        ENDS,
        '<receiveTask id="a" name="a" messageRef="m-paid"/><receiveTask id="b" name="b" messageRef="m-sent"/>',
        flows("s>a>b>e"),
      ],
      message("paid", "= order.id") + message("sent", second),
    );

  test("that all messages share is the instance's key", async () => {
    const [definition] = asImported(await imported(waiting("=order.id")));
    expect([definition.key, definition.nodes.a.match]).toEqual(["{{ input.order.id }}", undefined]);
  });

  test("is otherwise matched", async () => {
    const instance = await running(waiting("=parcel"), { input: { order: { id: 7 }, parcel: "P" } });
    await send(instance, "paid", { id: 8 });
    expect(instance.path).toEqual(["a"]);
    await send(instance, "paid", { id: 7 });
    await send(instance, "sent", { parcel: "P" });
    expect(instance.status().status).toBe("completed");
  });

  test("that is computed is a blank", async () => {
    const { definitions } = await imported(waiting("=upper case(parcel)"));
    expect(parse(definitions[0].yaml).nodes.b.match).toMatch(/^TODO.*upper case\(parcel\)/);
  });
});

describe("an event subprocess", () => {
  const withHandler = (trigger, more) => {
    const inside = [event("startEvent", "news", trigger, more), nodes({ task: "react" }), flows("news>react")];
    return model([
      ENDS,
      nodes({ task: "a" }),
      event("subProcess", "sub", inside.join(""), 'triggeredByEvent="true"'),
      flows("s>a>e"),
    ]);
  };

  test.each([
    [MESSAGE, "", ["react"], "completed"],
    [MESSAGE, 'isInterrupting="false"', ["a", "react"], "interrupted"],
    [timer("P1D"), "", ["react"], "completed"],
    [timer("P1D"), 'isInterrupting="false"', ["a", "react"], "interrupted"],
  ])("starts on %s %s", async (trigger, more, open, status) => {
    const instance = await running(withHandler(trigger, more));
    expect(openTasks(instance)).toEqual(["a"]);
    await (trigger === MESSAGE ? send(instance, "news") : instance.wait("1d"));
    expect(openTasks(instance)).toEqual(open);
    await instance.decide("react", "done", "ann");
    expect(instance.status().status).toBe(status);
  });

  test("leaves its sender to the author, and is listed if it starts on an error", async () => {
    expect(parse((await imported(withHandler(MESSAGE))).definitions[0].yaml).on.news.from).toMatch(/^TODO/);
    const { listed } = await imported(withHandler("<errorEventDefinition/>"));
    expect(listed[0]).toMatchObject({ id: "sub", inPart: false });
  });
});

describe("a boundary event", () => {
  test("that does not interrupt runs its path beside the task, counted from the task's start", async () => {
    const nag = boundary("t", "b", timer("P1D"), 'cancelActivity="false"');
    const instance = await running(model([ENDS, nodes({ task: "a b nag" }), nag, flows("s>a>b>e t>nag>e")]));
    await instance.wait("2d");
    await instance.decide("a", "done", "ann");
    expect(openTasks(instance)).toEqual(["b"]);
    await instance.wait("1d");
    expect(openTasks(instance)).toEqual(["b", "nag"]);
  });

  test("is heard only during its task, and interrupts only its branch", async () => {
    const steps = [ENDS, nodes({ task: "first a b c", and: "f j", xor: "m" }), boundary("stop", "a", MESSAGE)];
    const instance = await running(model([...steps, flows("s>first>f>a>m>j>e f>b>j stop>c>m")]));
    expect(await send(instance, "stop")).toMatchObject({ code: "NOT_AWAITED" });
    await instance.decide("first", "done", "ann");
    await send(instance, "stop");
    expect(openTasks(instance)).toEqual(["b", "c"]);
  });

  test("shares a handler with those that lead to the same node, and else gets a name of its own", async () => {
    const stops = ["a", "b", "c"].map((id) => boundary(`on-${id}`, id, '<messageEventDefinition messageRef="m"/>'));
    const steps = [ENDS, nodes({ task: "a b c z" }), ...stops, flows("s>a>b>c>e on-a>z on-b>z>e on-c>e")];
    const { definitions, listed } = await imported(model(steps, '<message id="m" name="stop"/>'));
    expect(parse(definitions[0].yaml).on).toMatchObject({
      stop: { during: ["a", "b"], to: "z" },
      stop_2: { during: "c" },
    });
    expect(listed).toMatchObject([{ id: "on-c", reason: expect.stringContaining("stop_2") }]);
  });
});
