/** A message has a sender and a round, and nothing that somebody must know fails quietly. */
import { describe, expect, test } from "vitest";
import { eventsOf, OK, refused } from "./cast.ts";
import { agent, forbidden, human, kept, start, tool, waiting, warnings } from "./office.ts";

const wait = (next, more) => ({ type: "wait", message: "signed", next, ...more });
const send = (run, actor, data = {}, more = {}) => run.send("message", { actor, data, ...more });

describe("from", () => {
  test("is demanded where a write can follow, and only there", async () => {
    await expect(start({ signed: wait("pay"), pay: tool("pay", {}, "done") })).rejects.toThrow(
      /needs from, because "pay"/,
    );
    await start({ signed: wait("look"), look: tool("look", {}, "done") });
  });

  test.each(["bank", "role:system", "{{ input.bank }}"])(
    "%s keeps others out, before the wait and at it",
    async (from) => {
      const run = await start(
        { first: human("mgr", "signed"), signed: wait("done", { from }) },
        { input: { bank: "bank" } },
      );
      expect(await send(run, "ann")).toEqual(forbidden("has to come from"));
      await run.decide("first", "ok", "mgr");
      expect(await send(run, "ops")).toEqual(forbidden("has to come from"));
      expect([await send(run, "bank", {}, { onlyIfNamed: true }), run.status().status]).toEqual([OK, "completed"]);
    },
  );

  test("that is not known yet is applied when the wait is reached", async () => {
    const run = await start({
      first: human("mgr", "signed"),
      signed: wait("done", { from: "{{ nodes.first.comment }}" }),
    });
    expect(await send(run, "ann", {}, { onlyIfNamed: true })).toEqual(refused("FORBIDDEN"));
    expect(await send(run, "ann")).toEqual(OK);
    await run.decide("first", "ok", "mgr", { comment: "bank" });
    expect(eventsOf(run, "message.unmatched").map(({ data }) => data.reason)).toEqual(["from does not name ann"]);
    expect(run.status().status).toBe("running");
  });

  test("that gives nobody is an incident", async () => {
    expect(waiting(await start({ signed: wait("done", { from: "{{ input.?bank }}" }) }))).toEqual([
      "NO_ASSIGNEE at signed",
    ]);
  });
});

describe("after a send-back", () => {
  const contract = (more, then) => ({
    draft: agent("signed"),
    signed: wait("review", more),
    review: human("mgr", { ok: "done", back: { back: "draft", then } }),
  });

  test.each([
    ["redo", {}, ["v1", "v1"], []],
    ["redo", { again: "reuse" }, ["v1", "v2"], ["signed"]],
    ["return", {}, ["v1", "v2"], []],
    ["return", {}, ["v1", "v1"], ["signed"]],
    ["return", { again: "reuse", match: "message.data.of == nodes.draft" }, ["v1", "v2"], []],
  ])("under %s, a wait with %j over the drafts %j keeps: %j", async (then, more, draft, expected) => {
    const run = await start(contract(more, then), { answers: { draft } });
    for (const _ of [1, 2]) await send(run, "bank", { of: "v1" });
    await run.decide("review", "back", "mgr");
    expect([kept(run), waiting(run).length, eventsOf(run, "message.dropped").length]).toEqual([
      expected,
      expected.length,
      1,
    ]);
  });

  test("a message for a wait that has not been reached is still there", async () => {
    const run = await start({
      draft: agent("review"),
      review: human("mgr", { ok: "signed", back: { back: "draft" } }),
      signed: wait("done"),
    });
    await send(run, "bank");
    for (const decision of ["back", "ok"]) await run.decide("review", decision, "mgr");
    expect(run.status().status).toBe("completed");
  });
});

test.each([
  ["the message", { order: 1 }, {}, []],
  ["the instance", {}, { order: 1 }, ["EXPRESSION_FAILED at signed"]],
])("a match that fails on %s is an incident only if the fault is the instance's", async (_, input, data, open) => {
  const run = await start(
    { signed: wait("done", { match: "message.data.order == input.order", onError: "done" }) },
    { input },
  );
  await send(run, "bank", data);
  expect([waiting(run), eventsOf(run, "message.unmatched").length]).toEqual([open, 1 - open.length]);
});

test("a notification that was not delivered and a confidence that was not checked are warnings", async () => {
  const hooks = { onTaskOpened: () => Promise.reject(new Error("the mail server is down")) };
  const run = await start({ ask: agent("review", { minConfidence: 0.9 }), review: human("mgr", "done") }, { hooks });
  expect(warnings(run)).toEqual(["CONFIDENCE_UNCHECKED at ask", "HOOK_FAILED at review"]);
});
