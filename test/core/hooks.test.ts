import { expect, test } from "vitest";
import { simulate } from "../../client/testing/index.ts";
import { eventsOf, people } from "./cast.ts";

const process = `
name: p
nodes:
  a: { type: tool, tool: t, next: b }
  b: { type: human, assignees: [ann], remind: { after: 1d }, decisions: { ok: z, redo: { back: a } } }
  z: { type: end }`;
const tools = [{ name: "t", risk: "read" }];

test("hooks hear of events in order", async () => {
  const heard = [];
  const names = [
    "onInstanceStart",
    "onInstanceEnd",
    "beforeNode",
    "afterNode",
    "onSendBack",
    "onTaskOpened",
    "onTaskReminded",
  ];
  const hooks = Object.fromEntries(
    names.map((name) => [name, ({ node }) => void heard.push(node ? `${name}:${node}` : name)]),
  );
  const run = await simulate(process, { tools, hooks });
  await run.wait("9d");
  await run.decide("b", "redo", "ann");
  await run.decide("b", "ok", "ann");
  const round = "beforeNode:a afterNode:a beforeNode:b onTaskOpened:b";
  expect(heard.join(" ")).toBe(
    `onInstanceStart ${round} onTaskReminded:b afterNode:b onSendBack:b ${round} afterNode:b beforeNode:z afterNode:z onInstanceEnd`,
  );
});

test("beforeNode can refuse, and is asked again on retry", async () => {
  const answers = [{ refuse: "closed on Sundays" }];
  const errors = [];
  const run = await simulate(process, {
    people,
    tools,
    hooks: { beforeNode: () => answers.pop(), onError: ({ data }) => errors.push(data.error) },
  });
  expect([errors, run.trace.toolCalls]).toEqual([[{ code: "HOOK_REFUSED", message: "closed on Sundays" }], []]);
  await run.decide("a", "retry", "ops");
  expect(run.trace.toolCalls).toHaveLength(1);
});

test("a hook that fails stops a node only if it was asked first", async () => {
  const broken = () => Promise.reject(new Error("down"));
  const told = await simulate(process, { tools, hooks: { afterNode: broken } });
  expect([told.task().kind, eventsOf(told, "hook.failed").length]).toEqual(["human", 1]);
  expect((await simulate(process, { tools, hooks: { beforeNode: broken } })).task().details.code).toBe("HOOK_FAILED");
});

test("with no hook configured, the only effect is the node's own", async () => {
  const run = await simulate(process, { tools, hold: () => true });
  expect(run.pending.map(({ type }) => type)).toEqual(["tool"]);
});
