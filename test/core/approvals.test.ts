import { describe, expect, test } from "vitest";
import { simulate } from "../../client/testing/index.ts";
import { eventsOf, OK, people, refused } from "./cast.ts";

function start(keys, options = {}) {
  const review = {
    type: "human",
    assignees: ["ann", "bob", "cat"],
    decisions: { approve: "done", reject: "done", revise: { back: "draft" } },
    ...keys,
  };
  const nodes = {
    draft: { type: "agent", prompt: "Write", next: "review" },
    review,
    done: { type: "end", result: "{{ nodes.review }}" },
  };
  return simulate(
    { name: "p", nodes },
    { people, answers: { draft: ["text"] }, actor: "cat", roundTrips: true, ...options },
  );
}

const reassign = (run, actor, mode, to, more = {}) =>
  run.send("reassign", { task: run.task().id, actor, mode, to, ...more });

describe("a rule", () => {
  test.each([
    ["any", "bob:reject", "reject"],
    ["all", "cat:approve ann:approve bob:approve", "approve"],
    ["all", "cat:approve ann:reject", "reject"],
    ["sequence", "ann:approve bob:approve cat:approve", "approve"],
    ["sequence", "ann:approve bob:reject", "reject"],
    [{ quorum: 2 }, "ann:reject bob:approve cat:approve", "approve"],
    [{ quorum: 2 }, "ann:approve bob:revise cat:reject", "reject"],
  ])("%j is settled by the last of %s", async (rule, votes, decision) => {
    const run = await start({ rule });
    for (const vote of votes.split(" ")) {
      const [actor, choice] = vote.split(":");
      expect(await run.decide("review", choice, actor)).toEqual(OK);
    }
    expect(run.result.decision).toBe(decision);
    expect(eventsOf(run, "task.opened")).toHaveLength(1);
  });

  test("gives nobody a second vote, a vote out of turn, or one for being an admin", async () => {
    const run = await start({ rule: "sequence" });
    await run.decide("review", "approve", "ann");
    expect(run.task().assignees).toEqual(["bob"]);
    for (const actor of ["ann", "cat", "ops"])
      expect(await run.decide("review", "approve", actor)).toEqual(refused("FORBIDDEN"));
  });

  test("counts routeTo along an edge as one vote", async () => {
    const run = await start({ rule: "all", decisions: { approve: "done" } });
    expect(await run.send("routeTo", { to: "done", actor: "ann" })).toEqual(OK);
    expect(run.task().assignees).toEqual(["bob", "cat"]);
  });

  test("fixes a role's voters when the vote opens, where any resolves the role when somebody acts", async () => {
    for (const [rule, answer] of [
      ["all", refused("FORBIDDEN")],
      ["any", OK],
    ]) {
      const changing = { ...people };
      const run = await start({ rule, assignees: ["role:finance"] }, { people: changing });
      changing.eve = { roles: ["finance"] };
      expect(await run.decide("review", "approve", "eve")).toEqual(answer);
    }
  });
});

describe("exclude", () => {
  test("binds assignees, admins, reassignment and jumps", async () => {
    const run = await start({
      assignees: ["role:finance"],
      exclude: ["{{ instance.startedBy }}", "ops", "role:legal"],
    });
    for (const actor of ["cat", "ops"])
      expect(await run.decide("review", "approve", actor)).toEqual(refused("FORBIDDEN"));
    for (const to of ["cat", "dan"]) expect(await reassign(run, "ann", "transfer", to)).toEqual(refused("FORBIDDEN"));
    expect(await run.send("routeTo", { to: "done", actor: "ops" })).toEqual(refused("FORBIDDEN"));
    expect(await run.decide("review", "approve", "ann")).toEqual(OK);
  });

  test.each([
    [{ assignees: ["cat"], exclude: "{{ instance.startedBy }}" }],
    [{ assignees: ["role:nobody"] }],
    [{ assignees: "{{ [] }}" }],
    [{ assignees: ["role:finance"], exclude: ["ann", "bob"], rule: { quorum: 2 } }],
  ])("%j leaves too few, which is an incident and never an approval", async (keys) => {
    const run = await start(keys);
    expect(run.task()).toMatchObject({ kind: "incident", details: { code: "NO_ASSIGNEE" } });
    expect(await run.decide("review", "skip", "ops")).toEqual(refused("INVALID_INPUT"));
    await run.decide("review", "skip", "ops", { data: { decision: "reject" } });
    expect(run.result).toMatchObject({ decision: "reject", by: "ops" });
  });
});

describe("reassign", () => {
  test("transfer hands a seat over for good", async () => {
    const run = await start({ rule: "all" });
    expect(await reassign(run, "ann", "transfer", "bob")).toEqual(refused("INVALID_COMMAND"));
    expect(await reassign(run, "dan", "transfer", "eve")).toEqual(refused("FORBIDDEN"));
    await reassign(run, "ann", "transfer", "dan");
    await reassign(run, "ops", "transfer", "ops", { from: "cat" });
    expect(run.task().assignees).toEqual(["dan", "bob", "ops"]);
    expect(await run.decide("review", "approve", "ann")).toEqual(refused("FORBIDDEN"));
  });

  test("a delegate's answer goes back to the first person, who decides", async () => {
    const run = await start({ assignees: ["ann"] });
    const { id } = run.task();
    await reassign(run, "ann", "delegate", "dan");
    expect(run.task().assignees).toEqual(["dan"]);
    expect(await run.decide("review", "approve", "ann")).toEqual(refused("FORBIDDEN"));
    await run.decide("review", "reject", "dan", { comment: "too dear" });
    expect(run.task()).toMatchObject({
      id,
      assignees: ["ann"],
      details: { advice: [{ by: "dan", decision: "reject", comment: "too dear" }] },
    });
    await run.decide("review", "approve", "ann");
    expect(run.result).toMatchObject({ decision: "approve", by: "ann" });
  });

  test("an added approver comes next in a sequence, and must vote", async () => {
    const run = await start({ rule: "sequence", assignees: ["ann", "bob"] });
    await reassign(run, "ann", "add", "dan");
    await run.decide("review", "approve", "ann");
    expect(run.task()).toMatchObject({ assignees: ["dan"], details: { needed: 3 } });
  });

  test("a voter is removed only by an admin or whoever added them, which may settle the vote", async () => {
    const run = await start({ rule: "all", assignees: ["ann", "bob"] });
    await reassign(run, "ann", "add", "dan");
    expect(await reassign(run, "ann", "remove", "bob")).toEqual(refused("FORBIDDEN"));
    expect(await reassign(run, "ann", "remove", "dan")).toEqual(OK);
    await run.decide("review", "approve", "ann");
    expect(await reassign(run, "ops", "remove", "ann")).toEqual(refused("INVALID_COMMAND"));
    await reassign(run, "ops", "remove", "bob");
    expect(run.result).toMatchObject({ decision: "approve", by: "ann" });
  });

  test("never leaves a task that cannot be settled", async () => {
    expect(await reassign(await start({ assignees: ["ann"] }), "ops", "remove", "ann")).toEqual(
      refused("INVALID_COMMAND"),
    );
    expect(await reassign(await start({ rule: { quorum: 3 } }), "ops", "remove", "ann")).toEqual(
      refused("INVALID_COMMAND"),
    );
  });
});

test("a vote can be taken back while the task is open, in a sequence until the next has acted", async () => {
  const run = await start({ rule: "sequence" });
  const retract = (actor) => run.send("retract", { task: run.task().id, actor });
  await run.decide("review", "approve", "ann");
  await run.decide("review", "approve", "bob");
  expect([await retract("ann"), await retract("cat"), await retract("bob")]).toEqual([
    refused("TASK_CLOSED"),
    refused("FORBIDDEN"),
    OK,
  ]);
  expect(run.task().assignees).toEqual(["bob"]);
});

test("a substitute acts only while the person is away, and the record says for whom", async () => {
  const options = {
    people: { ...people, ann: { roles: ["finance"], away: { until: "2030-01-05", substitute: "dan" } } },
  };
  const run = await start({ assignees: ["role:finance"] }, options);
  await run.decide("review", "approve", "dan");
  expect(run.result).toMatchObject({ by: "dan", for: "ann" });

  const later = await start({}, options);
  await later.wait("5d");
  expect(await later.decide("review", "approve", "dan")).toEqual(refused("FORBIDDEN"));
});

test("a substitute acts for somebody whose id ends in the name of the substitute's role", async () => {
  const away = { until: "2030-01-05", substitute: "dan" };
  const run = await start({ assignees: ["head-legal"] }, { people: { ...people, "head-legal": { away } } });
  expect(await run.decide("review", "approve", "dan")).toEqual(OK);
  expect(run.result).toMatchObject({ by: "dan", for: "head-legal" });
});

describe("a form", () => {
  const form = {
    type: "object",
    required: ["centre", "sum"],
    properties: { centre: { type: "string" }, sum: { type: "number" } },
  };

  test("is checked with its defaults filled in", async () => {
    const run = await start({ form, defaults: { sum: "{{ size(nodes.draft) }}" }, cc: ["dan"], show: ["nodes.draft"] });
    expect(run.task().details).toEqual({ form, defaults: { sum: 4 }, cc: ["dan"], show: { "nodes.draft": "text" } });
    expect((await run.decide("review", "approve", "ann")).message).toMatch(/centre is required/);
    await run.decide("review", "approve", "ann", { data: { centre: "IT" } });
    expect(run.result).toEqual({ decision: "approve", by: "ann", comment: null, data: { centre: "IT", sum: 4 } });
  });

  test("comes back filled in with its earlier answer", async () => {
    const run = await start({ form, defaults: { sum: 1 } });
    await run.decide("review", "revise", "ann", { data: { centre: "IT", sum: 9 } });
    expect(run.task().details.defaults).toEqual({ centre: "IT", sum: 9 });
  });

  test("need not be filled in just to send work back", async () => {
    expect(await (await start({ form })).decide("review", "revise", "ann")).toEqual(OK);
  });
});

test("reminders and escalation keep the same task, until its deadline", async () => {
  const run = await start({
    assignees: ["ann"],
    remind: { after: "1d", every: "2d" },
    escalate: { after: "4d", to: ["role:legal"] },
    timeout: "6d",
    onTimeout: "done",
  });
  const { id } = run.task();
  expect(await run.decide("review", "approve", "dan")).toEqual(refused("FORBIDDEN"));
  await run.wait("5d");
  expect(run.task()).toMatchObject({ id, assignees: ["ann", "role:legal"] });
  await run.wait("30d");
  expect(eventsOf(run, "task.reminded").map(({ time }) => time.slice(8, 10))).toEqual(["02", "04", "06"]);
  expect([run.result, run.pending]).toEqual([null, []]);
});

test("whoever a vote is escalated to settles it alone", async () => {
  const run = await start({ rule: "all", escalate: { after: "1d", to: "dan" } });
  await run.decide("review", "approve", "ann");
  await run.wait("1d");
  await run.decide("review", "approve", "dan");
  expect(run.result).toMatchObject({ decision: "approve", by: "dan", votes: [{ by: "ann" }, { by: "dan" }] });
});

test("an excluded admin may retry the node's incident, but not skip it or jump past it", async () => {
  const run = await start({ assignees: ["ops"], exclude: ["ops"] });
  expect(await run.decide("review", "skip", "ops", { data: { decision: "approve" } })).toEqual(refused("FORBIDDEN"));
  expect(await run.send("routeTo", { to: "done", actor: "ops" })).toEqual(refused("FORBIDDEN"));
  expect(await run.decide("review", "retry", "ops")).toEqual(OK);
});

test("only an admin adds a voter to a quorum", async () => {
  const run = await start({ rule: { quorum: 2 } });
  expect([await reassign(run, "ann", "add", "intern"), await reassign(run, "ops", "add", "dan")]).toEqual([
    refused("FORBIDDEN"),
    OK,
  ]);
});

test("many long votes keep the task small", async () => {
  const assignees = Array.from({ length: 30 }, (_, n) => `u${n}`);
  const run = await start({ rule: "all", assignees });
  for (const actor of assignees.slice(1))
    await run.decide("review", "approve", actor, { comment: "x".repeat(7000), data: "y".repeat(7000) });
  expect(JSON.stringify(run.state).length).toBeLessThan(40_000);
});

test("a task that cannot be escalated as written goes to the admins, and keeps its votes", async () => {
  const run = await start({ rule: "all", escalate: { after: "1d", to: "{{ input.boss }}" } });
  await run.decide("review", "approve", "ann");
  await run.wait("1d");
  expect(run.task()).toMatchObject({ assignees: ["bob", "cat", "role:admin"], details: { votes: [{ by: "ann" }] } });
  expect(run.status().warnings).toMatchObject([{ code: "EXPRESSION_FAILED" }]);
});
