import { randomUUID } from "node:crypto";
import { describe, expect, test } from "vitest";
import { allowForClockChanges } from "../../client/cli/schedules.ts";
import { DAY_MS, instantAt, wallTimeAt } from "../../workflows/definition/time/zone.ts";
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

describe("when the clocks change", () => {
  const YEAR = new Date().getUTCFullYear() + 1;

  /** The wall times of a year's starts, as `MM-DD hh:mm`. */
  async function startsOf(cron, zone, { isMended = true, year = YEAR } = {}) {
    const client = engine.stepwell.temporal;
    const spec = { cronExpressions: [cron], timezone: cron.startsWith("CRON_TZ") ? undefined : zone };
    const action = { type: "startWorkflow", workflowType: "none", taskQueue: "none" } as const;
    const handle = await client.schedule.create({ scheduleId: randomUUID(), spec, action, state: { paused: true } });
    if (isMended) await allowForClockChanges(handle, spec);
    const newYear = (one) => ({ seconds: instantAt(Date.UTC(one, 0), zone) / 1000 - 1 });
    const { startTime } = await client.workflowService.listScheduleMatchingTimes({
      namespace: client.options.namespace,
      scheduleId: handle.scheduleId,
      startTime: newYear(year),
      endTime: newYear(year + 1),
    });
    await handle.delete();
    const wall = (time) => new Date(wallTimeAt(Number(time.seconds) * 1000, zone));
    return startTime.map((time) => wall(time).toISOString().slice(5, 16).replace("T", " "));
  }

  function daysOf(year) {
    const days = Array.from({ length: 366 }, (_, day) => new Date(Date.UTC(year, 0) + day * DAY_MS));
    return days.filter((day) => day.getUTCFullYear() === year).map((day) => day.toISOString().slice(5, 10));
  }

  test("by itself, Temporal leaves a day out in spring, and runs twice in autumn", async () => {
    const days = daysOf(YEAR).length;
    expect(await startsOf("30 2 * * *", "Europe/Berlin", { isMended: false })).toHaveLength(days - 1);
    expect(await startsOf("30 1 * * *", "America/New_York", { isMended: false })).toHaveLength(days + 1);
  });

  test.for([
    ["30 2 * * *", "Europe/Berlin", "02:30", ["03:30", "03:30"]],
    ["CRON_TZ=Europe/London 0 1 * * *", "Europe/London", "01:00", ["02:00", "02:00"], 2090],
    ["30 2 * * *", "America/New_York", "02:30", ["03:30"]],
    ["30 1 * * *", "America/New_York", "01:30", ["02:30"]],
    ["@daily", "America/Santiago", "00:00", ["01:00"]],
    ["30 23 * * *", "America/Santiago", "23:30", ["22:30"]],
    ["15 2 * * *", "Australia/Lord_Howe", "02:15", ["02:45"]],
    ["0 9 * * *", "Europe/Berlin", "09:00", []],
  ])("%s in %s runs once on every day", async ([cron, zone, usual, moved, year = YEAR]) => {
    const starts = await startsOf(cron, zone, { year });
    expect(starts.map((start) => start.slice(0, 5))).toEqual(daysOf(year));
    expect(starts.map((start) => start.slice(6)).filter((time) => time !== usual)).toEqual(moved);
  });

  test("only the days that a schedule names are mended, and an hourly one is left alone", async () => {
    const sundays = daysOf(YEAR).filter((day) => new Date(`${YEAR}-${day}`).getUTCDay() === 0);
    expect((await startsOf("30 2 * * SUN", "Europe/Berlin")).map((start) => start.slice(0, 5))).toEqual(sundays);
    for (const cron of ["30 2 * * MON-FRI", "30 * * MAR,OCT SUN"])
      expect(await startsOf(cron, "Europe/Berlin")).toEqual(await startsOf(cron, "Europe/Berlin", { isMended: false }));
  });

  test("a schedule that has been given exceptions still starts a signed instance", async () => {
    const when = ["--cron", "30 2 * * *", "--time-zone", "Europe/Berlin"];
    expect((await cli("schedule", "tick", "--id", "nightly", ...when, "--input", '{"n": 8}')).exit).toBe(0);
    const handle = engine.stepwell.temporal.schedule.getHandle("nightly");
    const { spec, policies } = await handle.describe();
    expect([spec.skip.length > 0, policies.overlap, policies.catchupWindow > DAY_MS]).toEqual([
      true,
      "ALLOW_ALL",
      true,
    ]);
    await handle.trigger();
    const started = async () =>
      (await handle.describe()).info.recentActions.map(({ action }) => action.workflow.workflowId);
    await eventually(started).toHaveLength(1);
    expect((await engine.stepwell.instance((await started())[0]).result()).result).toBe(8);
  });
});
