import { Client } from "@temporalio/client";
import { expect, test } from "vitest";
import { Stepwell } from "../../client/sdk/stepwell.ts";
import { Calls, decide, eventually, expectNoGap, ofType, useEngine } from "../setup/engine.ts";
import { activitiesIn, reset } from "../setup/history.ts";

const calls = new Calls();
const step = (n, next) => ({ type: "tool", tool: "step", args: { n }, next });

const config = {
  processes: [
    {
      name: "graph",
      vars: { n: { initial: 0 }, notes: { initial: [], merge: "append" } },
      nodes: {
        count: {
          ...step("{{ vars.n }}", [{ when: "vars.n < 3", to: "count" }, { to: "fork" }]),
          set: { n: "{{ vars.n + 1 }}" },
        },
        fork: { type: "split", branches: { short: "think", long: "nap" }, join: "joined" },
        think: { type: "agent", prompt: "Think.", set: { notes: "{{ vars.notes + [output] }}" }, next: "joined" },
        nap: { type: "wait", for: "1s", next: "work" },
        work: { ...step(10, "joined"), set: { notes: '{{ vars.notes + ["worked"] }}' } },
        joined: { type: "join", next: "review" },
        review: {
          type: "human",
          assignees: ["ann"],
          timeout: "30d",
          onTimeout: "done",
          decisions: { approve: "done", revise: { back: "count" } },
        },
        done: { type: "end", result: { vars: "{{ vars }}", visits: "{{ visits }}", joined: "{{ nodes.joined }}" } },
      },
    },
    {
      name: "inbox",
      vars: { got: { initial: [] } },
      nodes: {
        take: {
          type: "wait",
          message: "item",
          from: "anyone",
          set: { got: "{{ vars.got + [output] }}" },
          next: [{ when: "size(vars.got) < 12", to: "use" }, { to: "done" }],
        },
        use: step(0, "take"),
        done: { type: "end", result: "{{ vars.got }}" },
      },
    },
    {
      name: "endless",
      nodes: { spin: step(0, [{ when: "true", to: "spin" }, { to: "done" }]), done: { type: "end" } },
    },
    {
      name: "bulky",
      description: "x".repeat(100_000),
      nodes: { one: step(1, "two"), two: step(2, "done"), done: { type: "end", result: "{{ size(input.text) }}" } },
    },
  ],
  tools: [
    {
      name: "step",
      run({ n }, { instanceId }) {
        calls.add(instanceId, n);
        return n;
      },
      compensate: ({ n }, _result, { instanceId }) => calls.add(instanceId, `undo ${n}`),
    },
  ],
};

const unbroken = useEngine(config);
const broken = useEngine({ ...config, limits: { eventsPerRun: 1 } });

/** Branches interleave freely, so each one's events are compared by themselves. Times and ids differ by nature. */
function traceOf(events) {
  const lanes = { short: [], long: [], main: [] };
  const laneOf = { think: lanes.short, nap: lanes.long, work: lanes.long };
  for (const { type, node, actor, data } of events) {
    const text = JSON.stringify(data, (key, value) =>
      /^(tasks?|commandId|digest|ms|time|at)$/.test(key) ? undefined : value,
    );
    (laneOf[node] ?? lanes.main).push({ type, node, actor, data: JSON.parse(text) });
  }
  return lanes;
}

async function play(engine) {
  const instance = await engine.start("graph");
  const waits = [];
  for (const decision of ["revise", "approve"]) {
    await instance.nextTask();
    const { tasks, ...status } = await instance.status();
    waits.push({ status, tasks: tasks.map(({ kind, node, assignees }) => ({ kind, node, assignees })) });
    await decide(instance, "review", decision);
  }
  const result = await instance.result();
  const events = await engine.events(instance);
  expectNoGap(events);
  const runs = (await engine.runs(instance)).length;
  return { runs, seen: { result, waits, calls: calls.of(instance), trace: traceOf(events) } };
}

test("continuing at every allowed point gives the same events and result as an unbroken run", async () => {
  const [whole, pieces] = await Promise.all([play(unbroken), play(broken)]);
  expect(pieces.seen).toEqual(whole.seen);
  expect(whole.seen.result.result).toMatchObject({ vars: { n: 3 }, visits: { count: 4, joined: 2 } });
  expect(whole.runs).toBe(1);
  expect(pieces.runs).toBeGreaterThan(10);
});

test.concurrent("no signal or update is lost or repeated between runs", async () => {
  const instance = await broken.start("inbox");
  const items = Array.from({ length: 12 }, (_, n) => n);
  for (const data of items) {
    const message = { name: "item", data, actor: "ops" };
    if (data % 3 === 2) expect(await instance.message(message)).toEqual({ ok: true });
    else await broken.workflow(instance).signal("message", message);
  }
  expect((await instance.result()).result).toEqual(items);
});

test.concurrent("a cancellation is not lost between runs", async () => {
  const instance = await broken.start("endless");
  await eventually(() => calls.of(instance).length).toBeGreaterThan(2);
  expect(await instance.cancel()).toEqual({ ok: true });
  await expect(instance.result()).rejects.toMatchObject({ code: "CANCELLED" });
  expect(ofType(await broken.events(instance), "instance.cancelled")).toHaveLength(1);
});

test.concurrent("a continued run can be reset, and continues again", async () => {
  const instance = await broken.start("inbox");
  await instance.message({ name: "item", data: 0, actor: "ops" });
  await eventually(async () => ofType(await broken.events(instance), "node.started").length).toBe(3);
  const history = (await broken.runs(instance)).find((run) => activitiesIn(run).some(({ type }) => type === "tool"));
  await reset(broken.stepwell.temporal, instance.id, history, "tool");
  expect((await decide(instance, null, "retry", { actor: "ops" })).details.code).toBe("INSTANCE_RESET");
  await instance.complete({ actor: "ops", result: "recovered" });
  expect((await instance.result()).result).toBe("recovered");
});

test.concurrent("a large definition and a large input are carried by their hashes", async () => {
  const instance = await broken.start("bulky", { text: "y".repeat(900_000) });
  expect((await instance.result()).result).toBe(900_000);
  const [, ...continued] = await broken.runs(instance);
  expect(continued).not.toEqual([]);
  for (const [{ workflowExecutionStartedEventAttributes: started }] of continued)
    expect(started.input.payloads[1].data.length).toBeLessThan(20_000);
});

test("a query that is held up, as by the replay of a run that has just ended, is asked again", async () => {
  const started = await unbroken.start("graph");
  const task = await started.nextTask();
  const asked = [];
  const query = (input, next) => (asked.push(input.queryType) === 1 ? new Promise(() => {}) : next(input));
  const { connection, options } = unbroken.stepwell.temporal;
  const client = new Client({ connection, namespace: options.namespace, interceptors: { workflow: [{ query }] } });

  expect((await new Stepwell(client).instance(started.id).status()).tasks).toEqual([task]);
  expect(asked).toEqual(["status", "status"]);
});
