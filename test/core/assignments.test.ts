/** `task.assigned` follows every change that makes somebody new awaited, and no other. */
import { expect, test } from "vitest";
import { human, start, tool } from "./office.ts";

const assigned = (run) => run.events.filter(({ type }) => type === "task.assigned").map(({ data }) => data);
const added = (run) => assigned(run).map((data) => data.added.join("+"));
const review = (assignees, more?, options?) => start({ review: human(assignees, "done", more) }, options);

async function send(run, command, body) {
  expect(await run.send(command, { task: run.task().id, ...body })).toEqual({ ok: true });
}

test("a task that opens names who is awaited and who is barred", async () => {
  const run = await review(["role:finance", "mgr"], { title: "Check", exclude: "m3" });
  const assignees = ["role:finance", "mgr"];
  expect(assigned(run)).toEqual([
    { task: run.task().id, kind: "human", title: "Check", added: assignees, assignees, exclude: ["m3", "ann"] },
  ]);
});

test("each signer of a sequence in turn, one who is added, and one who takes their vote back", async () => {
  const run = await review(["m1", "m2"], { rule: "sequence" });
  await send(run, "reassign", { actor: "m1", mode: "add", to: "cfo" });
  expect(added(run)).toEqual(["m1"]);
  await run.decide("review", "ok", "m1");
  await send(run, "retract", { actor: "m1" });
  for (const actor of ["m1", "cfo", "m2"]) await run.decide("review", "ok", actor);
  expect([added(run), run.status().status]).toEqual([["m1", "cfo", "m1", "cfo", "m2"], "completed"]);
});

test("in a vote of all, only a voter who joins", async () => {
  const run = await review(["m1", "m2", "m3"], { rule: "all" });
  await run.decide("review", "ok", "m1");
  await send(run, "reassign", { actor: "ops", mode: "remove", to: "m3" });
  await send(run, "reassign", { actor: "m2", mode: "add", to: "cfo" });
  expect(added(run)).toEqual(["m1+m2+m3", "cfo"]);
});

test.for(["m1", "role:finance"])("a delegation from %s, its return, and a transfer", async (seat) => {
  const run = await review([seat]);
  await send(run, "reassign", { actor: "m1", mode: "delegate", to: "cfo" });
  await run.decide("review", "ok", "cfo");
  await send(run, "reassign", { actor: "m1", mode: "transfer", to: "mgr" });
  expect(added(run)).toEqual([seat, "cfo", "m1", "mgr"]);
});

test("an escalation, but no reminder", async () => {
  const run = await review(["m1"], { remind: { after: "1d" }, escalate: { after: "2d", to: ["m1", "role:cfo"] } });
  await run.wait("3d");
  expect(added(run)).toEqual(["m1", "role:cfo"]);
});

test("a decision that is taken back, and an incident", async () => {
  const tools = [{ name: "look", risk: "read", run: () => Promise.reject(new Error("down")) }];
  const run = await start(
    { first: human(["m1"], "second"), second: human(["m2"], "look"), look: tool("look", {}, "done") },
    { tools },
  );
  const { id } = run.task();
  await run.decide("first", "ok", "m1");
  await send(run, "retract", { actor: "m1", task: id });
  await run.decide("first", "ok", "m1");
  await run.decide("second", "ok", "m2");
  await run.wait("1h");
  expect(added(run)).toEqual(["m1", "m2", "m1", "m2", "role:admin"]);
});

test("the hook hears of each", async () => {
  const heard = [];
  const hooks = { onTaskAssigned: ({ node, data }) => void heard.push([node, ...data.added]) };
  const run = await review(["m1", "m2"], { rule: "sequence" }, { hooks });
  await run.decide("review", "ok", "m1");
  expect(heard).toEqual([
    ["review", "m1"],
    ["review", "m2"],
  ]);
});
