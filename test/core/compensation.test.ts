import { describe, expect, test } from "vitest";
import { dies, eventsOf, OK, refused } from "./cast.ts";
import { adminBack, agent, back, book, compensated, human, split, start, tool, waitingAt } from "./send-back-cast.ts";

describe("compensation", () => {
  const bookings = { a: agent("b"), b: tool("book", "c"), c: tool("book", "review"), review: human("done") };

  test("awaits a running write, and then undoes it first", async () => {
    const run = await start(bookings, { hold: ({ type, request }) => type === "tool" && request.visit === 3 });
    expect(await adminBack(run, "a")).toEqual(OK);
    expect([run.path, compensated(run)]).toEqual([["a", "b", "c"], []]);
    await run.release();
    expect(compensated(run)).toEqual([3, 2]);
    expect(waitingAt(run)).toEqual(["review"]);
  });

  test("goes by the order in which calls finished, across branches", async () => {
    const run = await start(
      {
        fork: split({ a: "a", b: "b" }),
        a: tool("book", "meet"),
        b: tool("book", "meet"),
        meet: { type: "join", next: "review" },
        review: human("done"),
      },
      { hold: ({ type, request }) => type === "tool" && request.visit === 2 },
    );
    await run.release();
    await back(run, "review", "fork");
    expect(compensated(run)).toEqual([2, 3]);
  });

  test("reaches every call when they fill several pages", async () => {
    const run = await start({ a: tool("book", [{ when: "visits.a < 45", to: "a" }, "review"]), review: human("done") });
    await back(run, "review", 1);
    expect(compensated(run)).toEqual(Array.from({ length: 45 }, (_, at) => 45 - at));
  });

  test.each([
    ["retry", [3, 2], []],
    ["skip", [2], ["COMPENSATION_FAILED"]],
  ])("that fails is an incident, and goes on after %s", async (decision, undone, warnings) => {
    let calls = 0;
    const run = await start(bookings, { tools: [{ ...book, compensate: () => ++calls === 1 && dies() }] });
    await back(run, "review", "a");
    expect(run.task()).toMatchObject({ kind: "incident", node: "c", details: { tool: "book", result: 3 } });
    await run.decide("c", decision, "ops");
    expect(compensated(run)).toEqual(undone);
    expect(run.status().warnings.map(({ code }) => code)).toEqual(warnings);
    expect(waitingAt(run)).toEqual(["review"]);
  });

  test("that is impossible bars the way back, unless an admin forces it", async () => {
    const run = await start({ ...bookings, b: tool("mail", "c") });
    expect(await back(run, "review", "a")).toEqual(refused("IRREVERSIBLE"));
    expect(await back(run, "review", "a", { force: true })).toEqual(refused("FORBIDDEN"));
    expect(await back(run, "review", "c")).toEqual(OK);
    expect(await adminBack(run, "a", { force: true })).toEqual(OK);
    expect(eventsOf(run, "routed.back").at(-1).data.notCompensated).toEqual(['mail (at "b")']);
    expect(compensated(run)).toEqual([3, 5]);
  });

  test("that is impossible bars the way while the call still runs", async () => {
    const run = await start({ ...bookings, b: tool("mail", "c") }, { hold: ["b"] });
    for (const then of ["redo", "return"]) expect(await adminBack(run, "a", { then })).toEqual(refused("IRREVERSIBLE"));
  });

  test.each([
    ["it happened", { data: "found" }, ["found", 2]],
    ["it did not", {}, [2]],
  ])("waits for an admin to say of an unknown outcome that %s", async (_name, more, undone) => {
    const run = await start(bookings, {
      tools: [{ ...book, run: (_args, { visit }) => (visit === 3 ? dies() : visit) }],
    });
    await adminBack(run, "a");
    expect(run.task().details.code).toBe("OUTCOME_UNKNOWN");
    expect(compensated(run)).toEqual([]);
    await run.decide("c", "skip", "ops", more);
    expect(compensated(run)).toEqual(undone);
    expect(waitingAt(run)).toEqual(["review"]);
  });
});
