import { describe, expect, test } from "vitest";
import { simulate } from "../../client/testing/index.ts";
import { answerOf } from "../../workflows/engine/queries.ts";
import { eventsOf, OK, people, refused } from "./cast.ts";

const process = `
name: p
nodes:
  draft: { type: agent, prompt: Write, next: review }
  review:
    type: human
    assignees: ["role:finance"]
    decisions:
      approve: { to: pay, form: { type: object, properties: { code: { type: string } } } }
      revise: { back: draft }
      reject: refused
      ask: [{ when: "true", to: refused }, extra]
  extra: { type: wait, for: 1d, next: pay }
  pay: { type: tool, tool: pay, next: done }
  done: { type: end, result: paid }
  refused: { type: end, result: refused }`;

const start = (options = {}) =>
  simulate(process, { people, answers: { draft: ["text"] }, tools: [{ name: "pay" }], ...options });

test.each([["approve"], ["reject"]])(
  "of an approval and a simultaneous %s, one wins and the other learns that it lost",
  async (second) => {
    const run = await start();
    const task = run.task().id;
    const answers = [
      run.post("decide", { task, decision: "approve", actor: "ann" }),
      run.post("decide", { task, decision: second, actor: "bob" }),
    ];
    await run.settle();
    expect(answers.map((answer) => answer())).toEqual([OK, refused("TASK_CLOSED")]);
    expect(answers[1]().message).toContain('decided "approve" by ann');
    expect(run.trace.toolCalls).toHaveLength(1);
  },
);

test.each([
  ["decide", undefined, "INVALID_COMMAND"],
  ["decide", "approve", "INVALID_COMMAND"],
  ["decide", { node: "review", decision: "approve" }, "INVALID_COMMAND"],
  ["decide", { node: "review", decision: "aprove", actor: "ann" }, "INVALID_COMMAND"],
  ["decide", { node: "review", decision: "constructor", actor: "ann" }, "INVALID_COMMAND"],
  ["decide", { node: "review", decision: "approve", actor: "ann", coment: "x" }, "INVALID_COMMAND"],
  ["decide", { node: "review", decision: "approve", actor: "a\0" }, "INVALID_COMMAND"],
  ["decide", { decision: "approve", actor: "ann" }, "INVALID_COMMAND"],
  ["decide", { task: "t9", decision: "approve", actor: "ann" }, "TASK_CLOSED"],
  ["decide", { node: "review", decision: "approve", actor: "dan" }, "FORBIDDEN"],
  ["decide", { node: "review", decision: "approve", actor: "role:finance" }, "FORBIDDEN"],
  ["decide", { node: "review", decision: "approve", actor: "constructor" }, "FORBIDDEN"],
  ["decide", { node: "review", decision: "approve", actor: "ann", data: { code: 1 } }, "INVALID_INPUT"],
  ["decide", { node: "review", decision: "approve", actor: "ann", comment: "x".repeat(300_000) }, "TOO_LARGE"],
  [
    "decide",
    { node: "review", decision: "approve", actor: "ann", data: JSON.parse(`${"[".repeat(70)}${"]".repeat(70)}`) },
    "TOO_LARGE",
  ],
  ["routeTo", { to: "done", actor: "ann" }, "INVALID_TARGET"],
  ["routeTo", { to: "extra", actor: "ann" }, "INVALID_TARGET"],
  ["routeTo", { to: "__proto__", actor: "ops" }, "INVALID_TARGET"],
  ["routeTo", { to: "pay", actor: "dan" }, "FORBIDDEN"],
  ["routeTo", { to: "pay", actor: "ann", data: { code: 1 } }, "INVALID_INPUT"],
  ["routeBack", { to: "pay", actor: "ann" }, "INVALID_TARGET"],
  ["routeBack", { to: "draft", actor: "dan" }, "FORBIDDEN"],
  ["routeBack", { to: "draft", actor: "ann", force: true }, "FORBIDDEN"],
  ["complete", { actor: "ann" }, "FORBIDDEN"],
  ["pause", { actor: "ann" }, "FORBIDDEN"],
  ["message", { actor: "ann" }, "INVALID_COMMAND"],
  ["approve", { actor: "ann" }, "INVALID_COMMAND"],
])("refusal %#: %s is refused, recorded, and changes nothing", async (name, body, code) => {
  const run = await start();
  const before = [run.status(), run.context()];
  expect(await run.send(name, body)).toEqual(refused(code));
  expect([run.status(), run.context()]).toEqual(before);
  expect(run.events.at(-1)).toMatchObject({ type: "command.refused", data: { code } });
});

test("a repeated commandId gets the first answer, and only the latest answers are kept", async () => {
  const run = await start({ limits: { commandAnswers: 2 } });
  const command = { task: run.task().id, decision: "revise", actor: "ann", commandId: "one", comment: null };
  const racing = [run.post("decide", command), run.post("decide", command)];
  await run.settle();
  expect([...racing.map((answer) => answer()), await run.send("decide", command)]).toEqual([OK, OK, OK]);
  expect(eventsOf(run, "routed.back")).toHaveLength(1);
  for (const commandId of ["two", "three"]) await run.send("pause", { actor: "ann", commandId });
  expect(["one", "three"].map((id) => answerOf(run.state, id))).toEqual([null, refused("FORBIDDEN")]);
});

test("a node stands for its task only until it has had a second", async () => {
  const run = await start();
  expect(await run.send("decide", { node: "review", decision: "revise", actor: "ann" })).toEqual(OK);
  const late = await run.send("decide", { node: "review", decision: "approve", actor: "bob" });
  expect(late).toEqual(refused("INVALID_COMMAND"));
  expect(late.message).toContain(run.task().id);
});

describe("routeTo", () => {
  test("along an edge is that edge's decision", async () => {
    const run = await start();
    expect(await run.send("routeTo", { to: "pay", actor: "ann", data: { code: "x" } })).toEqual(OK);
    expect(eventsOf(run, "task.closed")[0].data).toMatchObject({ decision: "approve", by: "ann", data: { code: "x" } });
  });

  test("by an admin jumps, and withdraws the task", async () => {
    const run = await start();
    expect(await run.send("routeTo", { to: "done", actor: "ops" })).toEqual(OK);
    expect(run.path).toEqual(["draft", "review", "done"]);
    expect(eventsOf(run, "task.closed")[0].data.withdrawn).toBe('ops routed the work to "done"');
  });
});

test("pause holds back new steps, and lets running ones finish", async () => {
  const run = await start({ hold: ["draft"] });
  await run.send("pause", { actor: "ops" });
  await run.release();
  expect([run.status().status, run.path, run.context().WORKING.previous]).toEqual(["paused", ["draft"], "text"]);
  await run.send("resume", { actor: "ops" });
  expect(run.status().status).toBe("interrupted");
});

test("complete waits for a running write, and nothing follows the final event", async () => {
  const run = await start({ hold: ["pay"] });
  await run.decide("review", "approve", "ann");
  expect(await run.send("complete", { actor: "ops", result: "early" })).toEqual(OK);
  expect(run.status().status).toBe("running");
  await run.release();
  expect([run.result, run.path.at(-1)]).toEqual(["early", "pay"]);
  expect(await run.send("pause", { actor: "ops" })).toEqual(refused("INSTANCE_CLOSED"));
  expect(run.events.at(-1).type).toBe("instance.completed");
});

test("cancelling stops even a running write, and says that its outcome is unknown", async () => {
  const run = await start({ hold: ["pay"] });
  await run.decide("review", "approve", "ann");
  await run.cancel();
  expect(run.pending).toEqual([]);
  expect(run.status()).toMatchObject({ status: "cancelled", warnings: [{ code: "OUTCOME_UNKNOWN", node: "pay" }] });
});

test("long refusals do not make the kept answers grow past their bound", async () => {
  const run = await start();
  for (let n = 0; n < 300; n++)
    run.post("pause", { actor: "ann", commandId: `${"长".repeat(190)}${n}`, ["键".repeat(600)]: 1 });
  expect(Buffer.byteLength(JSON.stringify(run.state.commands.answers))).toBeLessThanOrEqual(256 * 1024);
  expect(answerOf(run.state, `${"长".repeat(190)}299`)).toEqual(refused("INVALID_COMMAND"));
});
