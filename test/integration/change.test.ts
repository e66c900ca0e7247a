import { expect, test } from "vitest";
import { decide, eventually, useEngine } from "../setup/engine.ts";
import { stepwell } from "../setup/programs.ts";

const KEY = "k".repeat(32);
const asking = (next) => ({ type: "human", assignees: ["ann"], decisions: { ok: next } });
const engine = useEngine({
  signingKey: KEY,
  limits: { eventsPerRun: 40 },
  processes: [
    {
      name: "p",
      nodes: {
        draft: { type: "agent", prompt: "Draft.", next: "first" },
        first: asking("second"),
        second: asking("done"),
        done: { type: "end", result: 1 },
      },
    },
    {
      name: "tick",
      input: { type: "object", required: ["n"] },
      nodes: { done: { type: "end", result: "{{ input.n }}" } },
    },
  ],
});

async function cli(...args) {
  const { namespace, address } = engine.configuration.temporal;
  const env = {
    TEMPORAL_ADDRESS: address,
    TEMPORAL_NAMESPACE: namespace,
    STEPWELL_URL: engine.records.url,
    STEPWELL_SIGNING_KEY: KEY,
  };
  const { code, stdout } = await stepwell([...args, "--json"], env).ended;
  return { exit: code, ...JSON.parse(stdout) };
}

test.concurrent("upgrade names the instances that cannot move, and moves the others", async () => {
  const [moving, stuck] = [await engine.start("p"), await engine.start("p")];
  await decide(stuck, "first", "ok");
  await Promise.all([moving.nextTask(), stuck.nextTask()]);
  const nodes = {
    write: { type: "agent", prompt: "Write.", next: "check" },
    check: asking("done"),
    done: { type: "end", result: "{{ nodes.write }}" },
  };
  await engine.records.deploy([{ name: "p", nodes }]);
  const args = ["upgrade", "p", "--map", "first=check,draft=write", "--actor", "ops"];
  const versions = async () => [(await moving.status()).version, (await stuck.status()).version];

  const trial = await cli(...args, "--dry-run");
  expect(trial.items.filter(({ refusal }) => refusal)).toMatchObject([
    { id: stuck.id, refusal: { message: expect.stringContaining('"second"') } },
  ]);
  expect([trial.exit, await versions()]).toEqual([1, [1, 1]]);
  expect([(await cli(...args, moving.id)).exit, await versions()]).toEqual([0, [2, 1]]);
  await eventually(async () => (await engine.records.tasks({ instance: moving.id })).items[0].node).toBe("check");
  expect(await moving.routeBack({ to: "write", actor: "ann" })).toEqual({ ok: true });
  await decide(moving, "check", "ok");
  expect([(await moving.result()).result, (await engine.row(moving)).version]).toEqual(["fine", 2]);
  expect((await engine.runs(moving)).length).toBeGreaterThan(1);
});

test.concurrent("a schedule starts signed instances until it is deleted", async () => {
  expect(await cli("schedule", "tick", "--every", "1s")).toMatchObject({ exit: 1, code: "INVALID_INPUT" });
  expect(await cli("schedule", "tick@2", "--every", "1s")).toMatchObject({ exit: 1, code: "UNKNOWN_PROCESS" });
  expect(await cli("schedule", "tick@1", "--every", "1s", "--input", '{"n": 7}')).toMatchObject({
    exit: 0,
    id: "tick",
  });
  const done = async () => (await engine.records.instances({ process: "tick", status: "completed" })).items;
  await eventually(async () => (await done()).length).toBeGreaterThan(1);
  expect((await engine.stepwell.instance((await done())[0].id).result()).result).toBe(7);
  expect((await cli("schedules")).items).toMatchObject([{ id: "tick", process: "tick@1" }]);
  expect((await cli("unschedule", "tick")).exit).toBe(0);
  await expect(engine.stepwell.temporal.schedule.getHandle("tick").describe()).rejects.toThrow();
});
