import { once } from "node:events";
import { describe, expect, test } from "vitest";
import { writeVisits } from "../../activities/records/rows.ts";
import { configure } from "../../infra/config/configuration.ts";
import { roleOptions } from "../../workers/roles.ts";
import { Calls, decide, eventually, expectNoGap, ofType, pathOf, useEngine } from "../setup/engine.ts";
import { activitiesIn, decoded, reset } from "../setup/history.ts";

const calls = new Calls();
const review = { type: "human", assignees: ["ann"], decisions: { approve: "done", revise: { back: "charge" } } };
const done = { type: "end" };
const BRANCHES = Array.from({ length: 150 }, (_, n) => `b${n}`);

async function hang(id, signal) {
  calls.add(id, "began");
  await once(signal, "abort");
  calls.add(id, "aborted");
  return "too late";
}

const wide = (name, node) => ({
  name,
  nodes: {
    fork: { type: "split", branches: Object.fromEntries(BRANCHES.map((id) => [id, id])), join: "joined" },
    ...Object.fromEntries(BRANCHES.map((id) => [id, { ...node, next: "joined" }])),
    joined: { type: "join", next: "done" },
    done: { type: "end", result: "{{ size(nodes.joined) }}" },
  },
});

const config = {
  processes: [
    { name: "order", nodes: { charge: { type: "tool", tool: "charge", next: "review" }, review, done } },
    {
      name: "tour",
      nodes: {
        charge: { type: "tool", tool: "charge", next: "think" },
        think: { type: "agent", prompt: "Think.", next: "nap" },
        nap: { type: "wait", for: "100ms", next: "review" },
        review: { ...review, remind: { after: "1d" } },
        done,
      },
    },
    { name: "slowModel", nodes: { think: { type: "agent", prompt: "Hang <{{ instance.id }}>", next: "done" }, done } },
    { name: "slowTool", nodes: { work: { type: "tool", tool: "hang", next: "done" }, done } },
    wide("wide", { type: "tool", tool: "nothing" }),
    wide("sleepy", { type: "wait", for: "1d" }),
  ],
  tools: [
    {
      name: "charge",
      compensate: () => {},
      run: (_args, { instanceId, idempotencyKey }) => calls.add(instanceId, idempotencyKey),
    },
    { name: "hang", run: (_args, { instanceId, signal }) => hang(instanceId, signal) },
    { name: "nothing", risk: "read", run: () => null },
  ],
  script({ prompt, signal }) {
    const id = /Hang <(.*)>/.exec(prompt)?.[1];
    return id ? hang(id, signal) : "fine";
  },
};

const engine = useEngine(config);
const openTasks = async ({ id }) => (await engine.records.tasks({ instance: id })).items;

describe.concurrent("an operator", () => {
  test("who resets gets a new epoch and an incident, with old signals refused and no write made again", async () => {
    const instance = await engine.start("order");
    const old = await instance.nextTask();
    const approval = { task: old.id, decision: "approve", actor: "ann", commandId: "old" };
    await engine.workflow(instance).signal("decide", approval);
    await instance.result();
    await reset(engine.stepwell.temporal, instance.id, (await engine.runs(instance))[0], "tool");

    await eventually(() => openTasks(instance)).toContainEqual(expect.objectContaining({ kind: "incident" }));
    const incident = await instance.nextTask(null);
    expect(incident.details.code).toBe("INSTANCE_RESET");
    expect(await instance.answer("old")).toMatchObject({ ok: false, code: "TASK_CLOSED" });
    expect(await engine.row(instance)).toMatchObject({ epoch: 1, closed_at: null });
    await decide(instance, null, "retry", { actor: "ops" });
    expect((await decide(instance, "review", "approve")).id).not.toBe(old.id);
    await instance.result();

    expect(calls.of(instance)).toHaveLength(1);
    const followed = [];
    for await (const event of engine.records.events(instance.id, { follow: true })) followed.push(event);
    expect(followed).toEqual(await engine.events(instance));
    expectNoGap(followed);
    expect(ofType(followed, "instance.reset")).toHaveLength(1);
    expect(await openTasks(instance)).toEqual([]);
  });

  test("whose reset makes a run enter a finished visit again finds it off the live path", async () => {
    const instance = await engine.start("order");
    await decide(instance, "review", "approve");
    await instance.result();
    const { uid, tenant } = await engine.row(instance);
    const live = async () =>
      (await engine.sql(`select visit from live_visits where uid = '${uid}'`)).map(({ visit }) => visit);
    expect(await live()).toContain(2);
    const entered = { event: { seq: 1000, visit: 2, node: "review" }, checkpoint: { branch: "" } };
    await writeVisits({ query: (text, params) => engine.sql(text, ...params) }, { uid, tenant }, [entered]);
    expect(await live()).toContain(1);
    expect(await live()).not.toContain(2);
  });

  test("who asks for the call stack gets no frames, since none are kept for promises", async () => {
    const instance = await engine.start("order");
    await instance.nextTask();
    expect(await engine.workflow(instance).query("__stack_trace")).not.toMatch(/\bat /);
  });

  test("who uses an id again gets records and keys of its own", async () => {
    const instance = engine.stepwell.instance("reused");
    const tasks = [];
    for (const round of [1, 2]) {
      await engine.startRaw(instance.id, { process: "order", input: { round } });
      await instance.nextTask();
      for (const { id: task } of tasks)
        expect(await instance.decide({ task, decision: "approve", actor: "ann" })).toMatchObject({ ok: false });
      tasks.push(await decide(instance, "review", "approve"));
      await instance.result();
      const events = await engine.events(instance);
      expect(ofType(events, "instance.started")).toMatchObject([{ seq: 1, data: { input: { round } } }]);
    }
    expect(await engine.sql("select epoch from instances where id = 'reused'")).toEqual([{ epoch: 0 }, { epoch: 0 }]);
    expect(new Set(calls.of(instance)).size).toBe(2);
  });

  test.each(["slowModel", "slowTool"])("who cancels reaches the running call of %s", async (process) => {
    const instance = await engine.start(process);
    await eventually(() => calls.of(instance)).toEqual(["began"]);
    expect(await instance.cancel()).toEqual({ ok: true });
    await eventually(() => calls.of(instance)).toEqual(["began", "aborted"]);
    await expect(instance.result()).rejects.toMatchObject({ code: "CANCELLED" });
    expect((await engine.events(instance)).at(-1).type).toBe("instance.cancelled");
    expect(await engine.row(instance)).toMatchObject({ status: "cancelled" });
    expect(await instance.cancel()).toMatchObject({ code: "INSTANCE_CLOSED" });
  });

  test("who terminates has the row and its tasks closed", async () => {
    const instance = await engine.start("order");
    const { id: task } = await instance.nextTask();
    await engine.workflow(instance).terminate("a test");
    await eventually(() => engine.row(instance)).toMatchObject({ status: "terminated" });
    expect(await openTasks(instance)).toEqual([]);
    expect(await instance.status()).toMatchObject({ status: "terminated", tasks: [] });
    expect(await instance.decide({ task, decision: "approve", actor: "ann" })).toMatchObject({ code: "TASK_CLOSED" });
    const events = await engine.events(instance);
    expectNoGap(events);
    expect(events.at(-1).type).toBe("instance.terminated");
  });

  test("finds an instance by process, status and node", async () => {
    const instance = await engine.start("order");
    const count = async (query) =>
      (await engine.stepwell.temporal.workflow.count(`WorkflowId = '${instance.id}' AND ${query}`)).count;
    const waits = "StepwellProcess = 'order' AND StepwellStatus = 'interrupted' AND StepwellNode = 'review'";
    await eventually(() => count(waits)).toBe(1);
    await decide(instance, "review", "approve");
    await eventually(() => count("StepwellStatus = 'completed' AND StepwellNode IS NULL")).toBe(1);
  });

  test("can send the signal that the current details show", async () => {
    const instance = await engine.start("order");
    const task = await instance.nextTask();
    const { currentDetails } = await engine.workflow(instance).query("__temporal_workflow_metadata");
    expect(currentDetails).toContain("Task at `review` waits for `ann`");
    const [, name, argument] = /Signal \*\*(\w+)\*\* .*?```json\n(.*?)\n```/s.exec(currentDetails);
    expect(JSON.parse(argument).task).toBe(task.id);
    await engine.workflow(instance).signal(name, JSON.parse(argument));
    expect((await instance.result()).status).toBe("completed");
  });

  test("sees a summary on every activity and timer, and no activity for a hook that is not configured", async () => {
    const instance = await engine.start("tour");
    await decide(instance, "review", "revise");
    await decide(instance, "review", "approve");
    await instance.result();
    const [history] = await engine.runs(instance);
    const summaries = history
      .filter((event) => event.activityTaskScheduledEventAttributes || event.timerStartedEventAttributes)
      .map(({ userMetadata }) => decoded(userMetadata?.summary));
    expect(summaries).toEqual(summaries.map(() => expect.stringMatching(/\w+ \w+/)));
    expect(summaries).toContain("charge: compensate charge");
    expect(activitiesIn(history).map(({ type }) => type)).not.toContain("hook");
  });
});

describe("a split of 150 branches", () => {
  async function mostCommandsInATask(instance) {
    const counts = new Map();
    for (const event of (await engine.runs(instance)).flat()) {
      const task = Number(event[event.attributes]?.workflowTaskCompletedEventId ?? 0);
      if (task) counts.set(task, (counts.get(task) ?? 0) + 1);
    }
    return Math.max(...counts.values());
  }

  test("starts them over several workflow tasks", async () => {
    const instance = await engine.start("wide");
    expect((await instance.result()).result).toBe(150);
    expect(await mostCommandsInATask(instance)).toSatisfy((most) => most > 50 && most <= 100);
  });

  test("cancels them over several workflow tasks", async () => {
    const instance = await engine.start("sleepy");
    const timers = async () =>
      (await engine.runs(instance))[0].filter(({ userMetadata }) => /wait until/.test(decoded(userMetadata?.summary)));
    await eventually(timers).toHaveLength(150);
    await instance.cancel();
    await expect(instance.result()).rejects.toMatchObject({ code: "CANCELLED" });
    expect(await mostCommandsInATask(instance)).toBeLessThanOrEqual(100);
  });
});

describe.concurrent("with hooks, on a namespace without search attributes", () => {
  const told = new Calls();
  const names = "onInstanceStart onInstanceEnd afterNode onSendBack onTaskOpened onTaskReminded onError".split(" ");
  const note = (name, { instanceId, node }) => told.add(instanceId, node ? `${name} ${node}` : name);
  const hooks = {
    ...Object.fromEntries(names.map((name) => [name, (event) => note(name, event)])),
    beforeNode(event) {
      note("beforeNode", event);
      return event.data.input.refuse ? { refuse: "not today" } : undefined;
    },
  };
  const nodes = { ...config.processes[0].nodes, review: { ...review, remind: { after: "100ms" } } };
  const hooked = useEngine({ ...config, processes: [{ name: "order", nodes }], hooks }, { searchAttributes: false });

  test("each is told in order", async () => {
    const instance = await hooked.start("order");
    for (const decision of ["revise", "approve"]) {
      await eventually(() => told.of(instance).at(-1)).toBe("onTaskReminded review");
      const before = told.of(instance).length;
      await decide(instance, "review", decision);
      await eventually(() => told.of(instance).length).toBeGreaterThan(before);
    }
    await instance.result();
    const round = [
      ...["beforeNode charge", "afterNode charge"],
      ...["beforeNode review", "onTaskOpened review", "onTaskReminded review", "afterNode review"],
    ];
    expect(told.of(instance)).toEqual([
      ...["onInstanceStart", ...round, "onSendBack review", ...round],
      ...["beforeNode done", "afterNode done", "onInstanceEnd"],
    ]);
    expect((await hooked.workflow(instance).describe()).searchAttributes).not.toHaveProperty("StepwellStatus");
  });

  test("beforeNode can refuse, and then the node does not run", async () => {
    const instance = await hooked.start("order", { refuse: true });
    const { details } = await decide(instance, "charge", "fail", { actor: "ops" });
    expect(details).toMatchObject({ code: "HOOK_REFUSED", message: "not today" });
    await expect(instance.result()).rejects.toMatchObject({ code: "HOOK_REFUSED" });
    expect(told.of(instance)).toContain("onError charge");
    expect(calls.of(instance)).toEqual([]);
    expect(pathOf(await hooked.events(instance))).toEqual(["charge"]);
  });
});

describe("a worker that caches two instances", () => {
  const small = useEngine({ ...config, workers: { workflow: { cachedInstances: 2 } } });

  test("finishes five, by replaying those that it let go", async () => {
    const configuration = configure({ workers: { workflow: { cachedInstances: 2 } } }, ".", undefined, {});
    expect(await roleOptions("workflow", { configuration })).toMatchObject({ maxCachedWorkflows: 2 });
    const instances = [];
    for (let count = 0; count < 5; count++) {
      instances.push(await small.start("order"));
      await instances.at(-1).nextTask();
    }
    for (const instance of instances) await decide(instance, "review", "approve");
    for (const instance of instances) expect((await instance.result()).status).toBe("completed");
  });
});
