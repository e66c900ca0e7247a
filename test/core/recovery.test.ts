import { describe, expect, test } from "vitest";
import { simulate } from "../../client/testing/index.ts";
import { people } from "./cast.ts";

const logs = `set: { log: "{{ vars.log + [output] }}" }`;
const process = `
name: p
vars: { log: { initial: [], merge: append } }
nodes:
  first: { type: agent, prompt: Go, ${logs}, next: second }
  second: { type: agent, prompt: Go, ${logs}, next: ask }
  ask: { type: human, assignees: [ann], decisions: { ok: fork } }
  fork: { type: split, branches: { a: a, b: b }, join: meet }
  a: { type: agent, prompt: Go, ${logs}, next: check }
  check: { type: human, assignees: [ann], decisions: { ok: meet } }
  b: { type: agent, prompt: Go, ${logs}, next: meet }
  meet: { type: join, next: review }
  review: { type: human, assignees: [ann], decisions: { ok: look } }
  look: { type: tool, tool: look, next: pay }
  pay: { type: tool, tool: pay, next: mail }
  mail: { type: tool, tool: pay, next: done }
  done: { type: end, result: "{{ vars.log }}" }`;

/** Runs to the review, and keeps the context that each person saw on the way. */
async function reviewed() {
  const tools = [{ name: "look", risk: "read" }, { name: "pay" }];
  const run = await simulate(process, { people, tools, model: ({ node }) => node, input: { id: 7 } });
  const seen = {};
  for (const node of ["ask", "check"]) {
    seen[node] = run.context();
    await run.decide(node, "ok", "ann");
  }
  return { run, seen };
}

const sendBack = (run, to) => run.send("routeBack", { to, actor: "ann" });
const warningsOf = (run) => run.status().warnings.map(({ code }) => code);

function loseWhatWasLeftBy(run, node) {
  const { seq } = run.events.find((event) => event.type === "node.completed" && event.node === node);
  for (const links of [run.records.snapshots, run.records.eventLinks]) links.delete(seq);
}

async function approveAll(run) {
  while (run.status().tasks[0]?.kind === "human") await run.decide(run.task().node, "ok", "ann");
}

describe.each([
  ["in the outermost branch", "ask"],
  ["across a join", "check"],
])("a send-back %s", (_name, target) => {
  test.each([
    [1, "the snapshots", () => {}],
    [2, "the event log once the snapshots are gone", (records) => records.snapshots.clear()],
  ])("restores the same context at level %i, from %s", async (level, _source, damage) => {
    const { run, seen } = await reviewed();
    damage(run.records);
    await sendBack(run, target);
    const stamps = { _degradationLevel: level, _retryCount: 1, _feedback: expect.objectContaining({ by: "ann" }) };
    expect(run.context()).toEqual({ ...seen[target], WORKING: { ...seen[target].WORKING, ...stamps } });
    await approveAll(run);
    expect(run.result).toEqual(["first", "second", "a", "b"]);
    expect(run.status().status).toBe("completed");
  });

  test("goes on at level 3 with a warning, and has the next write confirmed", async () => {
    const { run } = await reviewed();
    run.records.snapshots.clear();
    run.records.eventLinks.clear();
    await sendBack(run, target);
    const { PROCESS, WORKING, HISTORY } = run.context();
    expect(PROCESS).toEqual({ input: { id: 7 }, vars: { log: [] } });
    expect(WORKING).toMatchObject({ _degradationLevel: 3, _reconstructed: true });
    expect(HISTORY[0].visitsByNode).toMatchObject({ first: 1, second: 1 });
    expect(warningsOf(run)).toEqual(["CONTEXT_DEGRADED"]);

    await approveAll(run);
    expect(run.task()).toMatchObject({ kind: "tool", node: "pay" });
    expect(run.trace.toolCalls.map(({ node }) => node)).toEqual(["look"]);
    await run.decide("pay", "approve", "ops");
    expect(run.trace.toolCalls.map(({ node }) => node)).toEqual(["look", "pay", "mail"]);
    expect(run.status().status).toBe("completed_with_warnings");
  });
});

test("level 3 takes the variables of the last good snapshot", async () => {
  const { run } = await reviewed();
  loseWhatWasLeftBy(run, "second");
  await sendBack(run, "ask");
  expect(run.context().PROCESS.vars.log).toEqual(["first"]);
});

test("a sibling whose records are lost still gives the join its output", async () => {
  const { run } = await reviewed();
  loseWhatWasLeftBy(run, "b");
  await sendBack(run, "check");
  await run.decide("check", "ok", "ann");
  expect(run.context().WORKING._mergedOutputs.b).toBe("b");
  expect(warningsOf(run)).toEqual(["CONTEXT_DEGRADED"]);
});

test("a store that is only unreachable holds the send-back up, and degrades nothing", async () => {
  const { run } = await reviewed();
  run.storageDown = true;
  await sendBack(run, "ask");
  expect(run.status().active).toEqual([]);
  run.storageDown = false;
  await run.settle();
  expect(run.context().WORKING._degradationLevel).toBe(1);
});
