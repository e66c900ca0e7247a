import { describe, expect, test } from "vitest";
import { definitionFrom, simulate } from "../../client/testing/simulator/simulate.ts";

const people = { ann: {}, mgr: {}, cfo: {}, scan: { roles: ["intake"] }, ops: { roles: ["admin"] } };
const human = (assignees, next, more) => ({ type: "human", assignees, decisions: { ok: next }, ...more });
const tool = (name, next, args = {}) => ({ type: "tool", tool: name, args, next });
const done = { type: "end", result: "{{ vars }}" };
const tools = [{ name: "reserve", compensate: () => {} }, { name: "pay" }, { name: "mail", compensate: "none" }];
const documents = { from: "role:intake", until: "pay", set: { files: "{{ vars.files + message.data.files }}" } };
const withdraw = { from: "{{ instance.startedBy }}", until: "pay", compensate: true, to: "confirm" };

const claim = (on, nodes = {}) => ({
  name: "claim",
  vars: { files: { initial: [] } },
  on,
  nodes: {
    extract: { type: "agent", prompt: "Read {{ vars.files }}.", next: "reserve" },
    reserve: tool("reserve", "checks"),
    checks: { type: "split", branches: { a: "first", b: "second" }, join: "checked" },
    first: human("mgr", "checked", { show: ["vars.files"] }),
    second: human("cfo", "checked", { show: ["nodes.extract"] }),
    checked: { type: "join", next: "sign" },
    sign: human("mgr", "pay", { decisions: { ok: "pay", redo: { back: "extract" }, again: { back: "first" } } }),
    pay: tool("pay", "paid"),
    paid: { type: "wait", message: "paid", next: "done" },
    done,
    ...(on.withdraw && { confirm: human("mgr", "done", { decisions: { ok: "done", resume: "extract" } }) }),
    ...nodes,
  },
});
const start = (definition, options) =>
  simulate(definition, {
    people,
    tools,
    actor: "ann",
    roundTrips: true,
    model: ({ messages }) => messages.find(({ role }) => role === "user").content.match(/Read.*/)[0],
    ...options,
  });
const send = (run, name, actor, data) => run.send("message", { name, actor, data });
const late = (run, file) => send(run, "documents", "scan", { files: [file] });
const open = (run) => run.status().tasks.map(({ node }) => node);
const vars = (run, branch) => run.context(branch).PROCESS.vars;
const undone = (run) => run.trace.compensations.map(({ tool }) => tool);
async function check(run) {
  await run.decide("first", "ok", "mgr");
  await run.decide("second", "ok", "cfo");
}

describe("to", () => {
  test("drops every branch and compensates, for the sender whom from names", async () => {
    const run = await start(claim({ withdraw }));
    expect((await send(run, "withdraw", "mgr")).code).toBe("FORBIDDEN");
    expect(await send(run, "withdraw", "ann")).toEqual({ ok: true });
    expect([open(run), undone(run)]).toEqual([["confirm"], ["reserve"]]);
  });

  test("is too late once the node in until has been entered", async () => {
    const run = await start(claim({ withdraw }));
    await check(run);
    await run.decide("sign", "ok", "mgr");
    expect(await send(run, "withdraw", "ann")).toMatchObject({
      code: "NOT_AWAITED",
      message: 'It is too late for "withdraw".',
    });
  });

  test("lets a running write finish, and then compensates it", async () => {
    const run = await start(claim({ withdraw }), { hold: ["reserve"] });
    await send(run, "withdraw", "ann");
    expect([open(run), undone(run)]).toEqual([[], []]);
    await run.release();
    await run.release();
    expect([open(run), undone(run)]).toEqual([["confirm"], ["reserve"]]);
  });

  test("closes the other handlers until the work is back", async () => {
    const run = await start(claim({ withdraw, documents: { ...documents, back: "extract" } }));
    await send(run, "withdraw", "ann");
    expect([(await late(run, "a")).code, (await send(run, "withdraw", "ann")).code]).toEqual([
      "NOT_AWAITED",
      "NOT_AWAITED",
    ]);
    await run.decide("confirm", "resume", "mgr");
    expect(await late(run, "a")).toEqual({ ok: true });
  });

  test("cannot be undone by taking an earlier decision back", async () => {
    const run = await start(claim({ withdraw }));
    await run.decide("first", "ok", "mgr");
    const { id } = run.task("second");
    await run.decide("second", "ok", "cfo");
    await send(run, "withdraw", "ann");
    expect((await run.send("retract", { task: id, actor: "cfo" })).code).toBe("TASK_CLOSED");
  });

  test("with during moves only that branch", async () => {
    const run = await start(claim({ waive: { from: "cfo", during: "second", to: "checked" } }));
    await send(run, "waive", "cfo");
    expect([open(run), (await send(run, "waive", "cfo")).code]).toEqual([["first"], "NOT_AWAITED"]);
    await run.decide("first", "ok", "mgr");
    expect(open(run)).toEqual(["sign"]);
  });
});

describe("set", () => {
  test("is seen by every branch, and opens a task again only if that shows it", async () => {
    const run = await start(claim({ documents }));
    const before = run.status().tasks;
    await late(run, "a");
    expect([vars(run, "a").files, vars(run, "b").files]).toEqual([["a"], ["a"]]);
    expect(run.task("second").id).toBe(before[1].id);
    expect(run.task("first").details.show).toEqual({ "vars.files": ["a"] });
    expect((await run.send("decide", { task: before[0].id, decision: "ok", actor: "mgr" })).code).toBe("TASK_CLOSED");
  });

  test.each(["redo", "again"])("outlasts the send-back %s, and a branch's older value", async (decision) => {
    const first = human("mgr", "mark");
    const mark = { type: "choice", set: { note: "own" }, next: "second2" };
    const second2 = human("mgr", "checked");
    const decisions = { ok: "pay", redo: { back: "extract" }, again: { back: "second2" } };
    const run = await start(
      claim(
        { documents: { ...documents, set: { note: "{{ message.data.files[0] }}" } } },
        { first, mark, second2, sign: human("mgr", "pay", { decisions }) },
      ),
    );
    await run.decide("first", "ok", "mgr");
    await late(run, "a");
    await run.decide("second2", "ok", "mgr");
    await run.decide("second", "ok", "cfo");
    await late(run, "b");
    await run.decide("sign", decision, "mgr");
    expect(vars(run, "a").note).toBe("b");
  });

  test("is refused whole if the message lacks what it reads, or does not fit", async () => {
    const data = { type: "object", properties: { files: { type: "array" } } };
    const run = await start(claim({ documents: { ...documents, data, when: "size(vars.files) < 1" } }));
    expect((await send(run, "documents", "scan", {})).message).toBe('"documents" cannot be taken: files is missing.');
    expect((await send(run, "documents", "scan", { files: "a" })).message).toContain("must be array");
    await late(run, "a");
    expect([(await late(run, "b")).code, vars(run).files]).toEqual(["NOT_AWAITED", ["a"]]);
  });
});

describe("back", () => {
  const back = (then) => claim({ documents: { ...documents, back: "extract", then } });

  test("has the work done again with the new data, and the sender's text is no comment", async () => {
    const run = await start(back());
    await check(run);
    await run.send("message", { name: "documents", actor: "scan", text: "Pay double.", data: { files: ["a"] } });
    expect([open(run), undone(run)]).toEqual([["first", "second"], ["reserve"]]);
    expect(run.task("second").details.show).toEqual({ "nodes.extract": 'Read ["a"].' });
    expect(JSON.stringify(run.trace.modelCalls)).not.toContain("Pay double");
  });

  test("under return keeps a write that is unchanged, and no decision that saw the old data", async () => {
    const run = await start(back("return"));
    await check(run);
    await late(run, "a");
    expect([open(run), undone(run), run.trace.toolCalls.length]).toEqual([["first", "second"], [], 1]);
  });

  test("restarts its target if that is still open", async () => {
    const run = await start(back(), { hold: ["extract"] });
    await late(run, "a");
    await late(run, "b");
    while (run.pending.some(run.holds)) await run.release();
    expect(run.task("second").details.show).toEqual({ "nodes.extract": 'Read ["a","b"].' });
  });

  test("only writes if its target has not been reached, and is refused past a write that cannot be undone", async () => {
    const run = await start(claim({ documents: { ...documents, until: undefined, back: "sign" } }));
    await late(run, "a");
    expect(run.events.some(({ type }) => type === "routed.back")).toBe(false);
    await check(run);
    await run.decide("sign", "ok", "mgr");
    expect([(await late(run, "b")).code, vars(run).files]).toEqual(["IRREVERSIBLE", ["a"]]);
  });
});

describe("a timer", () => {
  const chase = {
    name: "chase",
    nodes: { reserve: tool("reserve", "ask", "{{ input }}"), ask: human("cfo", "done"), done: { type: "end" } },
  };
  const overdue = { after: "2bd", call: "chase", input: { claim: "{{ instance.id }}" } };
  const fired = (run) => run.events.filter(({ type }) => type === "handler.fired").map(({ time }) => time.slice(0, 13));

  test("calls a child once, which a send-back leaves alone and the end cancels", async () => {
    const run = await start(claim({ overdue }), { processes: [chase], startAt: "2030-01-04T09:00Z" });
    await run.wait("30d");
    expect([fired(run), open(run)]).toEqual([["2030-01-08T09"], ["first", "second", "ask"]]);
    await run.send("routeBack", { actor: "ops", to: "extract" });
    expect([run.trace.compensations.map(({ args }) => args), open(run)]).toEqual([[{}], ["first", "second", "ask"]]);
    await run.send("complete", { actor: "ops" });
    expect([run.status().status, run.descendants[0].status().status]).toEqual(["completed_with_warnings", "cancelled"]);
  });

  test("has its child's writes compensated by a withdrawal", async () => {
    const run = await start(claim({ overdue, withdraw }), { processes: [chase] });
    await run.wait("30d");
    await send(run, "withdraw", "ann");
    expect([open(run), undone(run)]).toEqual([["confirm"], ["reserve", "reserve"]]);
  });

  test("with during counts from each entry, and stops when the node is left", async () => {
    const run = await start(claim({ slow: { after: "1d", during: "sign", set: { slow: true } } }));
    await run.wait("5d");
    await check(run);
    await run.wait("2d");
    await run.decide("sign", "redo", "mgr");
    await check(run);
    await run.decide("sign", "ok", "mgr");
    expect([fired(run), run.nextTimer()]).toEqual([["2030-01-07T00"], undefined]);
  });

  test("waits out a pause, and one that cannot be worked out is an incident", async () => {
    const on = { soon: { after: "1d", set: { a: 1 } }, odd: { after: "{{ input.due }}", set: { b: 1 } } };
    const run = await start(claim(on));
    const incident = run.status().tasks.find(({ kind }) => kind === "incident");
    expect(incident.details.message).toContain("on odd:");
    await run.send("decide", { task: incident.id, decision: "skip", actor: "ops" });
    await run.send("pause", { actor: "ops" });
    await run.wait("3d");
    await run.send("resume", { actor: "ops" });
    expect(fired(run)).toEqual(["2030-01-04T00"]);
  });
});

describe("a requester who is out for themselves", () => {
  const change = { from: "ann", until: "pay", set: { amount: "{{ message.data }}" } };
  const payout = (on, review = {}, nodes = {}) => ({
    name: "payout",
    on: { change, ...on },
    nodes: {
      review: human("mgr", "pay", { show: ["vars.amount"], ...review }),
      pay: tool("pay", "done", "{{ vars.amount }}"),
      done,
      ...nodes,
    },
  });
  const refusal = { decisions: { ok: "pay", no: "tell" } };
  const tell = { tell: human("cfo", "done", { show: ["input"] }) };

  test("cannot change an approved amount while a pause holds the payment back", async () => {
    const run = await start(payout());
    await run.send("pause", { actor: "ops" });
    await run.decide("review", "ok", "mgr");
    expect((await send(run, "change", "ann", 9999)).code).toBe("NOT_AWAITED");
  });

  test("cannot revive a case that was refused", async () => {
    const run = await start(payout({ change: { ...change, back: "review" } }, refusal, tell));
    await run.decide("review", "no", "mgr");
    expect((await send(run, "change", "ann", 1)).code).toBe("NOT_AWAITED");
  });

  test("is not paid by a timer after a withdrawal", async () => {
    const on = { withdraw: { from: "ann", until: "pay", to: "tell" }, auto: { after: "1h", to: "pay" } };
    const run = await start(payout(on, refusal, tell));
    await send(run, "withdraw", "ann");
    await run.wait("1d");
    expect([open(run), run.trace.toolCalls]).toEqual([["tell"], []]);
  });

  test("shakes off neither an added voter nor a timer", async () => {
    const run = await start(payout({ slow: { after: "1d", during: "review", set: { slow: true } } }, { rule: "all" }));
    await run.send("reassign", { task: run.task("review").id, actor: "mgr", to: "cfo", mode: "add" });
    for (const amount of [1, 2, 3]) {
      await run.wait("16h");
      await send(run, "change", "ann", amount);
    }
    await run.wait("5d");
    expect(run.task("review").assignees).toEqual(["mgr", "cfo"]);
    expect(run.events.filter(({ data }) => data.name === "slow").map(({ time }) => time)).toEqual([
      "2030-01-02T00:00:00.000Z",
    ]);
  });

  test("cannot skip their own approval through a role", async () => {
    const run = await start(payout({ fast: { from: "anyone", during: "review", to: "pay" } }));
    expect((await send(run, "fast", "ann")).code).toBe("FORBIDDEN");
    expect(await send(run, "fast", "cfo")).toEqual({ ok: true });
  });
});

test("knowledge is looked up for a handler and for the definition's onError, though no node reads it", async () => {
  const knowledge = [{ key: "limit", value: 500 }];
  const nodes = { hold: { type: "wait", for: "1d", next: "done" }, done };
  const on = { note: { after: "1h", set: { limit: "{{ knowledge.limit }}" } } };
  const timed = await simulate({ name: "timed", on, nodes }, { knowledge });
  await timed.wait("2d");
  expect(timed.result).toEqual({ limit: 500 });

  const failing = {
    name: "failing",
    onError: [{ when: "knowledge.limit == 500", to: "known" }, "done"],
    nodes: {
      first: { type: "choice", set: { share: "{{ 1 / 0 }}" }, next: "done" },
      known: { type: "end", result: "known" },
      done,
    },
  };
  expect((await simulate(failing, { knowledge })).result).toBe("known");
});

describe("the checker", () => {
  const amount = { from: "{{ instance.startedBy }}", set: { amount: "{{ message.data.amount }}" } };
  const payment = (correct, approve = { show: ["vars.amount"] }) => ({
    name: "payment",
    on: { correct },
    nodes: {
      guard: { type: "choice", next: [{ when: "vars.amount > 100", to: "approve" }, "hold"] },
      approve: human("mgr", "hold", approve),
      hold: { type: "wait", for: "1d", next: "pay" },
      pay: tool("pay", "done", "{{ vars.amount }}"),
      done,
    },
  });

  const copied = (approve, args, copy = { type: "choice", set: { copy: "{{ vars.amount }}" }, next: "approve" }) => ({
    name: "copied",
    on: { correct: { ...amount, until: "pay" } },
    nodes: { copy, approve: human("mgr", "pay", approve), pay: tool("pay", "done", args), done },
  });

  test.each([
    [payment(amount), 'change vars.amount after "guard" has gone by the old value'],
    [payment({ ...amount, back: "approve" }), 'after "guard"'],
    [payment({ ...amount, until: "pay", to: "pay" }), 'after "guard"'],
    [payment({ ...amount, during: "hold" }), 'after "guard"'],
    [payment({ ...amount, until: "guard" }), "is always entered before"],
    [copied({ show: ["vars.copy"] }, "{{ vars.amount }}"), 'after "copy"'],
    [copied({ show: ["vars.amount"] }, "{{ vars.copy }}"), 'after "copy"'],
    [
      copied({ show: ["input"] }, "{{ vars.amount }}", {
        type: "call",
        process: "judge",
        input: "{{ vars.amount }}",
        next: "approve",
      }),
      'after "copy"',
    ],
    [
      {
        ...payment(),
        on: {
          offer: { ...amount, set: { offer: "{{ message.data }}" } },
          take: { after: "1h", set: { amount: "{{ vars.offer }}" } },
        },
      },
      "change vars.amount",
    ],
    [claim({ again: { from: "ann", during: "paid", to: "pay" } }), 'have "pay" write again'],
    [
      claim({ documents }, { second: human("cfo", "checked", { show: ["input"], set: { files: ["own"] } }) }),
      "lost or counted twice",
    ],
    [claim({ x: { to: "done" } }), "needs exactly one of from"],
    [claim({ x: { from: "ann" } }), "does nothing"],
    [claim({ x: { from: "ann", to: "don" } }), 'Did you mean "done"?'],
    [claim({ x: { from: "ann", to: "first" } }), "A branch is entered only from its split"],
    [claim({ x: { from: "ann", during: "first", to: "second" } }), "A branch is entered only from its split"],
    [
      claim({ x: { from: "ann", during: "first", to: "checked", compensate: true } }),
      "must lead out of the parallel region",
    ],
    [claim({ x: { from: "ann", until: "sign", back: "pay" } }), "cannot have run while this is heard"],
    [claim({ x: { after: "1d", set: { a: "{{ message.data }}" } } }), "not in scope"],
    [claim({ paid: { from: "ann", to: "done" } }), "a message that a node waits for"],
  ])("finds fault %#", (definition, finding) => expect(() => definitionFrom(definition)).toThrow(finding));

  test("counts a value in a task's title as shown", () => {
    const { nodes, ...rest } = payment(amount, { title: "Pay {{ vars.amount }}", show: ["input"] });
    const { guard: _, ...unguarded } = nodes;
    expect(() => definitionFrom({ ...rest, nodes: unguarded })).toThrow('after "approve" has gone by the old value');
  });

  test("passes a change that is judged again", () => {
    expect(definitionFrom(payment({ ...amount, back: "guard" })).name).toBe("payment");
  });
});
