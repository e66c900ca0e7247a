import { describe, expect, test } from "vitest";
import { simulate } from "../../client/testing/index.ts";
import { resolve } from "../../workflows/context/values.ts";
import { jsonBytes } from "../../workflows/contract/json.ts";
import { dies, eventsOf, OK, people, refused } from "./cast.ts";

const range = (count) => Array.from({ length: count }, (_, at) => at);
const each = (keys, rest = {}) => ({
  name: "p",
  nodes: {
    work: { type: "tool", tool: "t", args: { n: "{{ item }}" }, forEach: "{{ input.items }}", next: "done", ...keys },
    done: { type: "end", result: "{{ nodes.work }}" },
    ...rest,
  },
});
const tool = (run, more = {}) => [{ name: "t", risk: "read", run, ...more }];
const failing =
  (bad) =>
  ({ n }) => {
    if (bad(n)) throw Object.assign(new Error(`no ${n}`), { nonRetryable: true });
    return n * 2;
  };
const run = (keys, items, options = {}) =>
  simulate(each(keys), { people, input: { items }, tools: tool(({ n }) => n * 2), roundTrips: true, ...options });

test("the output is in item order, whichever item ends first", async () => {
  const p = await run({ concurrency: 2 }, [1, 2, 3], { hold: ["work"] });
  expect([p.pending.length, p.status().progress]).toEqual([
    2,
    { work: { pending: 1, running: 2, completed: 0, blocked: 0 } },
  ]);
  expect(p.status().active).toHaveLength(1);
  while (p.pending.length > 0) await p.perform(p.pending.at(-1));
  await p.settle();
  expect([p.result, p.path]).toEqual([
    [2, 4, 6],
    ["work", "done"],
  ]);
});

test.each([
  [{}, [], []],
  [{ forEach: "input.items" }, [1], [2]],
  [{ forEach: [5, "{{ 2 + 4 }}"] }, [], [10, 12]],
  [{ args: { n: "{{ index }}" } }, ["a", "b"], [0, 2]],
  [{ batch: 2, args: { n: "{{ size(item) }}" } }, range(5), [4, 4, 2]],
  [{ batch: { tokens: 10 }, args: { n: "{{ size(item) }}" } }, ["a", "b", "c".repeat(99), "d"], [4, 2, 2]],
])("%j over %j gives %j", async (keys, items, output) => {
  expect((await run(keys, items)).result).toEqual(output);
});

test.each([
  ["nothing", {}, "EXPRESSION_FAILED"],
  [range(4), { forEachItems: 3 }, "TOO_LARGE"],
])("%j is no list to go through", async (items, limits, code) => {
  expect((await run({}, items, { limits })).task().details.code).toBe(code);
});

test("no more run at once than the tree may", async () => {
  expect((await run({}, range(99), { hold: ["work"] })).pending).toHaveLength(16);
  expect((await run({ concurrency: 90 }, range(99), { hold: ["work"] })).pending).toHaveLength(64);
});

test("5,000 items of which a few fail end with which and why, in a state that stays small", async () => {
  let [p, largest] = [undefined, 0];
  const work = failing((n) => n % 1000 === 7);
  const measured = (args) => {
    if (p && args.n % 50 === 0) largest = Math.max(largest, jsonBytes(p.state));
    return `${work(args)}`.padEnd(100);
  };
  p = await run({ onItemError: "collect" }, range(5000), { tools: tool(measured), roundTrips: false, hold: ["work"] });
  p.holds = () => false;
  await p.settle();
  const output = await resolve(p.result, p.records);
  expect(output.flatMap(({ ok, error }, at) => (ok ? [] : [[at, error.message]]))).toEqual(
    [7, 1007, 2007, 3007, 4007].map((n) => [n, `no ${n}`]),
  );
  expect([output.length, output[4999]]).toEqual([5000, { ok: true, result: "9998".padEnd(100), error: null }]);
  expect(p.context().HISTORY[0].reason).toBe("of 5000 items, 5 failed");
  expect(largest).toBeGreaterThan(0);
  expect(largest).toBeLessThan(100_000);
}, 30_000);

describe("a failed item", () => {
  test("is an incident that gives up its slot, and all are retried by one command", async () => {
    let isBroken = true;
    const p = await run({ concurrency: 1 }, range(5), { tools: tool(failing((n) => isBroken && n % 2 === 0)) });
    expect(p.status()).toMatchObject({ status: "interrupted", progress: { work: { completed: 2, blocked: 3 } } });
    expect(p.status().tasks.map(({ details }) => details.index)).toEqual([0, 2, 4]);
    expect(await p.send("decide", { task: p.status().tasks[0].id, decision: "skip", data: "x", actor: "ops" })).toEqual(
      OK,
    );
    isBroken = false;
    expect(await p.send("retry", { actor: "ann" })).toEqual(refused("FORBIDDEN"));
    expect(await p.send("retry", { actor: "ops", code: "TIMEOUT" })).toEqual(refused("TASK_CLOSED"));
    expect(await p.send("retry", { actor: "ops", node: "work" })).toEqual(OK);
    expect(p.result).toEqual(["x", 2, 4, 6, 8]);
  });

  test("stops new items once too many wait", async () => {
    const p = await run({ concurrency: 1 }, range(50), {
      tools: tool(failing(() => true)),
      limits: { waitingItems: 3 },
    });
    expect(p.status()).toMatchObject({ status: "interrupted", progress: { work: { pending: 47, blocked: 3 } } });
  });

  test("under fail ends the instance, or goes where onError says", async () => {
    const tools = tool(failing((n) => n === 1));
    const failed = await run({ onItemError: "fail", concurrency: 1 }, range(4), { tools });
    expect([failed.status().error, failed.trace.toolCalls.length]).toEqual([
      { code: "TOOL_FAILED", message: "Item 1 failed: no 1" },
      2,
    ]);
    const routed = await simulate(
      each({ onItemError: "fail", onError: "other" }, { other: { type: "end", result: "{{ error.code }}" } }),
      { tools, input: { items: range(4) } },
    );
    expect(routed.result).toBe("TOOL_FAILED");
  });

  test("under fail with an incident is run again alone", async () => {
    let isBroken = true;
    const p = await run({ onItemError: "fail", onError: "incident" }, range(3), {
      tools: tool(failing((n) => isBroken && n === 1)),
    });
    expect(p.status().status).toBe("interrupted");
    isBroken = false;
    await p.decide("work", "retry", "ops");
    expect([p.result, p.trace.toolCalls.map(({ args }) => args.n)]).toEqual([
      [0, 2, 4],
      [0, 1, 2, 1],
    ]);
  });

  test("whose outcome is unknown is never collected, nor retried in bulk", async () => {
    const p = await run({ onItemError: "collect" }, [1], { tools: tool(dies, { risk: "write" }) });
    expect(p.task().details.code).toBe("OUTCOME_UNKNOWN");
    expect(await p.send("retry", { actor: "ops" })).toEqual(refused("TASK_CLOSED"));
  });
});

test("an agent sees its own item, cited or not, and no other", async () => {
  for (const prompt of ["Rate {{ item }}", "Rate it"]) {
    const work = { type: "agent", prompt, forEach: ["{{ 'app' + 'le' }}", "pear"], next: "done" };
    const p = await simulate(
      { name: "p", nodes: { work, done: { type: "end", result: "{{ nodes.work }}" } } },
      { model: (call) => call.prompt.match(/apple|pear/g).join() },
    );
    expect(p.result).toEqual(["apple", "pear"]);
  }
});

describe("going round again", () => {
  const reviewed = (keys) => ({
    name: "p",
    vars: { items: { initial: [1, 2] }, rate: { initial: 1 } },
    nodes: {
      plan: {
        type: "human",
        assignees: ["ann"],
        set: { items: "{{ output.data.items }}", rate: "{{ output.data.rate }}" },
        decisions: { go: "work" },
      },
      work: {
        type: "tool",
        tool: "t",
        args: { n: "{{ item * vars.rate }}" },
        forEach: "vars.items",
        next: "review",
        ...keys,
      },
      review: {
        type: "human",
        assignees: ["ann"],
        decisions: { loop: "plan", back: { back: "plan" }, redo: { back: "work" }, ok: "done" },
      },
      done: { type: "end", result: "{{ nodes.work }}" },
    },
  });
  const twice = async (keys, decision, policy, rate = 1) => {
    const p = await simulate(reviewed(keys), { people, tools: tool(({ n }) => n, policy), roundTrips: true });
    await p.decide("plan", "go", "ann", { data: { items: [1, 2], rate: 1 } });
    await p.decide("review", decision, "ann");
    if (decision !== "redo") await p.decide("plan", "go", "ann", { data: { items: [3, 2], rate } });
    await p.decide("review", "ok", "ann");
    return [
      p.result,
      p.trace.toolCalls.slice(2).map(({ args }) => args.n),
      p.trace.compensations.map(({ args }) => args.n),
    ];
  };
  const undoable = { risk: "write", compensate: () => {} };

  test.each([
    ["without a key runs every item", [{}, "loop"], [[3, 2], [3, 2], []]],
    ["with a key keeps what is unchanged", [{ key: "item" }, "loop"], [[3, 2], [3], []]],
    ["keeps it across a send-back too", [{ key: "item" }, "back"], [[3, 2], [3], []]],
    ["keeps nothing whose arguments changed", [{ key: "item" }, "loop", {}, 10], [[30, 20], [30, 20], []]],
    [
      "keeps nothing that was compensated",
      [{ key: "item" }, "back", undoable],
      [
        [3, 2],
        [3, 2],
        [2, 1],
      ],
    ],
    ["keeps nothing for the target itself", [{ key: "item" }, "redo"], [[1, 2], [1, 2], []]],
  ])("%s", async (_name, given, expected) => {
    expect(await twice(...given)).toEqual(expected);
  });

  test("a send-back awaits running items, starts no other, and compensates them", async () => {
    const p = await simulate(reviewed({ concurrency: 2 }), {
      people,
      tools: tool(({ n }) => n, undoable),
      hold: ["work"],
    });
    await p.decide("plan", "go", "ann", { data: { items: [1, 2, 3], rate: 1 } });
    expect(await p.send("routeBack", { to: "plan", actor: "ops" })).toEqual(OK);
    expect(p.status().tasks).toEqual([]);
    p.holds = () => false;
    await p.settle();
    expect([p.task().node, p.trace.compensations.map(({ args }) => args.n)]).toEqual(["plan", [2, 1]]);
    expect(eventsOf(p, "item.completed")).toEqual([]);
  });

  test("one item that cannot be undone bars the way back, though a later one fails", async () => {
    const p = await simulate(reviewed({ onItemError: "collect" }), {
      people,
      tools: tool(
        failing((n) => n === 1),
        { risk: "write" },
      ),
    });
    await p.decide("plan", "go", "ann", { data: { items: [1, 2], rate: 1 } });
    expect(await p.decide("review", "back", "ann")).toEqual(refused("IRREVERSIBLE"));
  });
});
