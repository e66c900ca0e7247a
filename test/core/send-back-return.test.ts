/** `then: return` walks forward from its target, and keeps each step whose input is unchanged. */
import { describe, expect, test } from "vitest";
import { eventsOf, OK, refused } from "./cast.ts";
import { agent, human, kept, made, process, start, tool, undone, waiting, warnings } from "./office.ts";

const AMOUNT = "{{ nodes.submit.data.amount }}";
const submit = (next) => human("ann", next, { form: { type: "object" } });
const approve = (who, next, more) =>
  human(who, { ok: next, no: "done" }, { show: ["nodes.submit.data.amount"], ...more });
const last = human("cfo", { ok: "done", fix: { back: "submit", then: "return" }, redo: { back: "submit" } });

/** Runs up to `last`, with each approval given by its first assignee. */
async function upToLast(nodes, data = { amount: 100 }, options = {}) {
  const run = await start({ ...nodes, last }, options);
  await run.decide("submit", "ok", "ann", { data });
  const open = () => run.status().tasks[0];
  while (open().node !== "last") await run.decide(open().node, "ok", open().assignees[0]);
  return run;
}

async function correct(run, data) {
  await run.decide("last", "fix", "cfo");
  await run.decide("submit", "ok", "ann", { data });
}

const claim = (write) => ({
  submit: submit("check"),
  check: approve("mgr", "write"),
  write: tool(write, AMOUNT, "last"),
});

describe("a decision", () => {
  test("stands with its write when only a note is corrected, and the sender sees the change", async () => {
    const run = await upToLast(claim("pay"), { amount: 100, note: "taxy" });
    await correct(run, { note: "taxi", amount: 100 });
    expect([waiting(run), kept(run), made(run, "pay")]).toEqual([["last"], ["check", "write"], [100]]);
    expect(run.task().details.changes).toMatchObject([
      { node: "submit", before: { data: { note: "taxy" } }, after: { data: { note: "taxi" } } },
    ]);
    await run.decide("last", "ok", "cfo");
    expect([run.status().status, run.state.sendBack.earlier, run.state.sendBack.walk]).toEqual([
      "completed",
      {},
      undefined,
    ]);
  });

  test("is asked again when a value that it showed has changed, and shows the change", async () => {
    const run = await upToLast(claim("book"));
    await correct(run, { amount: 900 });
    expect(run.task("check").details.changes).toEqual([{ path: "nodes.submit.data.amount", before: 100, after: 900 }]);
    expect(undone(run)).toEqual([]);
    await run.decide("check", "ok", "mgr");
    expect([undone(run), made(run, "book"), waiting(run)]).toEqual([[100], [100, 900], ["last"]]);
  });

  test.each([
    [{ amount: 100 }, "last"],
    [{ amount: 100, note: "x" }, "check"],
  ])("without show stands only if nothing before it has changed: %j", async (data, at) => {
    const run = await upToLast({ submit: submit("check"), check: human("mgr", "last") });
    await correct(run, data);
    expect(waiting(run)).toEqual([at]);
  });

  test("is asked again of another assignee", async () => {
    const nodes = { submit: submit("check"), check: approve("{{ nodes.submit.data.boss }}", "last") };
    const run = await upToLast(nodes, { amount: 1, boss: "mgr" });
    await correct(run, { boss: "m1" });
    expect(run.task("check").assignees).toEqual(["m1"]);
  });

  test("that a guard now calls for is asked for the first time", async () => {
    const size = { type: "choice", next: [{ when: "nodes.submit.data.amount > 5000", to: "big" }, "last"] };
    const run = await upToLast({ submit: submit("size"), size, big: approve("mgr", "last") });
    await correct(run, { amount: 90_000 });
    expect(waiting(run)).toEqual(["big"]);
  });

  test("on a large value is compared by its content", async () => {
    const amount = { lines: "x".repeat(50_000) };
    const run = await upToLast(claim("pay"), { amount });
    await correct(run, { note: "y".repeat(9000) });
    expect([waiting(run), made(run, "pay").length]).toEqual([["last"], 1]);
    await correct(run, { amount: { lines: "z".repeat(50_000) } });
    expect(waiting(run)).toEqual(["check"]);
  });

  test("in a branch beside the change stands without show, and an open vote there keeps its votes", async () => {
    const run = await start({
      submit: submit("fork"),
      fork: { type: "split", branches: { a: "vote", b: "last" }, join: "meet" },
      vote: approve(["m1", "m2"], "meet", { rule: "all" }),
      last: { ...last, decisions: { ...last.decisions, ok: "meet" } },
      meet: { type: "join", next: "done" },
    });
    await run.decide("submit", "ok", "ann", { data: { amount: 100 } });
    await run.decide("vote", "ok", "m1");
    await run.send("reassign", { task: run.task("vote").id, actor: "m2", to: "m3", mode: "transfer" });
    await correct(run, { note: "x" });
    expect(run.task("vote").assignees).toEqual(["m3"]);
    await correct(run, { amount: 200 });
    expect(run.task("vote").assignees).toEqual(["m1", "m3"]);
  });
});

describe("a write", () => {
  test("that was kept is compensated by a later send-back, once", async () => {
    const run = await upToLast(claim("book"));
    await correct(run, { note: "x" });
    await run.decide("last", "redo", "cfo");
    expect(undone(run)).toEqual([100]);
  });

  test("that was kept and cannot be undone still refuses a redo", async () => {
    const run = await upToLast(claim("pay"));
    await correct(run, { note: "x" });
    expect(await run.decide("last", "redo", "cfo")).toEqual(refused("IRREVERSIBLE"));
  });

  const routed = (name) => ({
    submit: submit([{ when: "nodes.submit.data.abroad", to: "wire" }, "local"]),
    local: tool(name, "local", "last"),
    wire: tool("book", "wire", "last"),
  });

  test("that the new route does not reach is compensated before the new one is made", async () => {
    const run = await upToLast(routed("book"), { abroad: false });
    run.holds = ({ type }) => type === "compensate";
    await correct(run, { abroad: true });
    expect(made(run, "book")).toEqual(["local"]);
    await run.release();
    expect([undone(run), made(run, "book")]).toEqual([["local"], ["local", "wire"]]);
  });

  test("that is no longer reached and cannot be undone holds up the new one", async () => {
    const run = await upToLast(routed("pay"), { abroad: false });
    await correct(run, { abroad: true });
    expect([waiting(run), made(run, "book"), run.status().status]).toEqual([
      ["IRREVERSIBLE at local"],
      [],
      "interrupted",
    ]);
    await run.decide("local", "skip", "ops");
    await run.decide("last", "ok", "cfo");
    expect([made(run, "book"), warnings(run)]).toEqual([["wire"], ["WRITES_STANDING at local"]]);
  });

  test.each([
    ["changes", { submit: submit("write"), write: tool("pay", AMOUNT, "last") }, { amount: 1 }, { amount: 2 }],
    ["is not reached", routed("pay"), { abroad: false }, { abroad: true }],
  ])("that %s stands after all if the work is sent back and made to fit", async (_, nodes, first, second) => {
    const run = await upToLast(nodes, first);
    await correct(run, second);
    expect(await run.send("routeBack", { task: run.task().id, actor: "ops", to: "submit", then: "return" })).toEqual(
      OK,
    );
    await run.decide("submit", "ok", "ann", { data: first });
    expect([waiting(run), made(run, "pay").length]).toEqual([["last"], 1]);
  });

  test.each([
    ["approve", [100, 900], ["WRITES_STANDING at write"]],
    ["keepEarlier", [100], []],
  ])("that was left standing is made again only when a person says so: %s", async (decision, paid, warned) => {
    const run = await upToLast({ submit: submit("write"), write: tool("pay", AMOUNT, "last") });
    await correct(run, { amount: 900 });
    expect(run.task().details).toMatchObject({ code: "IRREVERSIBLE", tool: "pay", args: 100 });
    await run.decide("write", "skip", "ops");
    expect(run.task()).toMatchObject({ kind: "tool", details: { args: 900, earlier: { args: 100, result: 2 } } });
    await run.decide("write", decision, "ops");
    await run.decide("last", "ok", "cfo");
    expect([made(run, "pay"), warnings(run)]).toEqual([paid, warned]);
  });

  test("of the target is compensated and made again, as is one that the sender had under way", async () => {
    const hold = (effect) => effect.request.visit === 2;
    const run = await start({ a: tool("book", "a", "b"), b: tool("book", "b", "done") }, { hold });
    await run.send("routeBack", { actor: "ops", to: "a", then: "return" });
    await run.release();
    expect([undone(run), made(run, "book")]).toEqual([
      ["b", "a"],
      ["a", "b", "a", "b"],
    ]);
  });

  const part = { name: "part", nodes: { write: tool("book", "{{ input }}", "done"), done: { type: "end" } } };
  const lines = "{{ nodes.submit.data.lines }}";

  test.each([
    ["a tool", tool("book", "{{ item }}", "last", { forEach: lines })],
    ["a tool with a key", tool("book", "{{ item }}", "last", { forEach: lines, key: "item", onItemError: "collect" })],
    ["a child", { type: "call", process: "part", forEach: lines, next: "last" }],
  ])("of a forEach stands item by item, wherever the item has moved: %s", async (_, write) => {
    const run = await upToLast({ submit: submit("write"), write }, { lines: [1, 2, 2, 3] }, { processes: [part] });
    await correct(run, { lines: [4, 2, 3] });
    expect([undone(run).sort(), made(run, "book")]).toEqual([
      [1, 2],
      [1, 2, 2, 3, 4],
    ]);
    await correct(run, { lines: [3, 4] });
    await run.decide("last", "redo", "cfo");
    expect([undone(run).sort(), made(run, "book").length]).toEqual([[1, 2, 2, 3, 4], 5]);
  });

  test("in a loop stands turn by turn", async () => {
    const nodes = {
      submit: { ...submit("write"), set: { at: 0 } },
      write: tool(
        "book",
        "{{ nodes.submit.data.lines[int(vars.at)] }}",
        [{ when: "vars.at < size(nodes.submit.data.lines)", to: "write" }, "last"],
        {
          set: { at: "{{ vars.at + 1 }}" },
        },
      ),
    };
    const run = await upToLast(nodes, { lines: [1, 2, 3, 4] });
    await correct(run, { lines: [1, 9, 3] });
    expect([undone(run), made(run, "book"), waiting(run)]).toEqual([[2, 4], [1, 2, 3, 4, 9], ["last"]]);
  });

  test("of a child stands with its approvals while its input is unchanged", async () => {
    const child = { name: "part", nodes: { check: human("mgr", "write"), ...part.nodes } };
    const call = { type: "call", process: "part", input: AMOUNT, next: "last" };
    const run = await upToLast({ submit: submit("call"), call }, { amount: 100 }, { processes: [child] });
    await correct(run, { note: "x" });
    expect([waiting(run), run.descendants.length]).toEqual([["last"], 1]);
    await correct(run, { amount: 5 });
    expect([waiting(run), undone(run)]).toEqual([["check"], [100]]);
  });

  test("is compensated if the correction is rejected, and named if the instance is cancelled on the way", async () => {
    const [rejected, cancelled] = [await upToLast(claim("book")), await upToLast(claim("book"))];
    for (const run of [rejected, cancelled]) await correct(run, { amount: 900 });
    await rejected.decide("check", "no", "mgr");
    await cancelled.cancel();
    expect([undone(rejected), warnings(rejected)]).toEqual([[100], []]);
    expect([undone(cancelled), warnings(cancelled)]).toEqual([[], ["WRITES_STANDING at write"]]);
  });

  test("stands through an upgrade in the middle of the walk", async () => {
    const titled = { ...claim("pay"), check: approve("mgr", "write", { title: "Check" }), last };
    const run = await upToLast(claim("pay"), { amount: 100 }, { processes: [process(titled)] });
    await run.decide("last", "fix", "cfo");
    expect(await run.send("upgrade", { actor: "ops" })).toEqual(OK);
    await run.decide("submit", "ok", "ann", { data: { note: "x" } });
    expect([waiting(run), made(run, "pay")]).toEqual([["last"], [100]]);
  });
});

describe("other steps", () => {
  test("an agent is reused if all that it saw is unchanged, and a read runs again", async () => {
    const run = await upToLast({
      submit: submit("narrow"),
      narrow: agent("look", { reads: ["nodes.submit.data.amount"] }),
      look: tool("look", {}, "wide"),
      wide: agent("last"),
    });
    await correct(run, {});
    await correct(run, { note: "x" });
    expect([run.trace.modelCalls.map(({ node }) => node), made(run, "look").length]).toEqual([
      ["narrow", "wide", "wide"],
      3,
    ]);
    expect(run.context().HISTORY.map(({ node }) => node)).toEqual(["submit", "narrow", "look", "wide"]);
  });

  test("set is evaluated again", async () => {
    const check = approve("mgr", "last", { set: { note: "{{ nodes.submit.data.note }}" } });
    const run = await upToLast({ submit: submit("check"), check }, { amount: 1, note: "a" });
    await correct(run, { note: "b" });
    expect([kept(run), run.context().PROCESS.vars.note]).toEqual([["check"], "b"]);
  });

  test("a sender that the new route does not lead to gets no task", async () => {
    const run = await upToLast({ submit: submit([{ when: "nodes.submit.data.amount > 0", to: "last" }, "done"]) });
    await correct(run, { amount: 0 });
    expect([run.status().status, eventsOf(run, "task.opened").length]).toEqual(["completed", 3]);
  });
});

test("a return that overtakes a redo does not keep the write that the redo compensates", async () => {
  let holds = false;
  const run = await upToLast(claim("book"), { amount: 100 }, { hold: ({ type }) => holds && type === "compensate" });
  holds = true;
  run.post("routeBack", { to: "write", actor: "ops" });
  await run.settle();
  expect(run.pending.map(({ type }) => type)).toEqual(["compensate"]);
  run.post("routeBack", { to: "submit", then: "return", actor: "ops" });
  await run.settle();
  holds = false;
  await run.settle();
  await run.decide("submit", "ok", "ann", { data: { amount: 100 } });
  expect([undone(run), made(run, "book"), waiting(run)]).toEqual([[100], [100, 100], ["last"]]);
});

test("a decision on a variable in dispute is asked again when the branches' values change", async () => {
  const offer = (more) => ({
    type: "choice",
    set: { amount: `{{ nodes.submit.data.amount + ${more} }}` },
    next: "joined",
  });
  const run = await upToLast({
    submit: submit("fork"),
    fork: { type: "split", branches: { a: "a", b: "b" }, join: "joined" },
    ...{ a: offer(0), b: offer(1), joined: { type: "join", next: "check" } },
    check: approve("mgr", "last", { show: ["vars.amount"] }),
  });
  await correct(run, { amount: 900 });
  expect(waiting(run)).toEqual(["check"]);
});

test("a decision never stands on a show that shows nothing", async () => {
  const showing = (show) => ({ submit: submit("check"), check: approve("mgr", "last", { show }) });
  await expect(upToLast(showing(["nodes.submit.amount"]))).rejects.toThrow("which its schema does not have");
  const run = await upToLast(showing([]));
  await correct(run, { amount: 900 });
  expect(waiting(run)).toEqual(["check"]);
});
