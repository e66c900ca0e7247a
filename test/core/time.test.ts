import { describe, expect, test } from "vitest";
import { simulate } from "../../client/testing/simulator/simulate.ts";
import { addSpan } from "../../workflows/definition/time/calendar.ts";
import { calendarsSchema } from "../../workflows/definition/time/calendar-schema.ts";
import { parseSpan } from "../../workflows/definition/time/duration.ts";
import { parseInstant } from "../../workflows/definition/time/instant.ts";

const iso = (ms) => new Date(ms).toISOString().replace(":00.000", "");
const BERLIN = { timeZone: "Europe/Berlin", holidays: ["2030-04-19..2030-04-22"] };
const ALWAYS = { ...BERLIN, workdays: ["mon", "tue", "wed", "thu", "fri", "sat", "sun"], hours: ["00:00-24:00"] };
const SHANGHAI = {
  timeZone: "Asia/Shanghai",
  hours: ["09:00-12:00", "13:00-18:00"],
  holidays: ["2030-10-01..2030-10-07"],
  extraWorkdays: ["2030-10-12"],
};

// In 2030, Berlin's clocks change on 31 March and 27 October, and New York's on 10 March and 3 November.
test.each([
  ["2030-03-29T10:00+01:00", "1bd", BERLIN, "2030-04-01T10:00+02:00"],
  ["2030-10-25T10:00+02:00", "1bd", BERLIN, "2030-10-28T10:00+01:00"],
  ["2030-03-29T16:00+01:00", "4bh", BERLIN, "2030-04-01T12:00+02:00"],
  ["2030-10-25T16:00+02:00", "4bh", BERLIN, "2030-10-28T12:00+01:00"],
  ["2030-03-08T23:30-05:00", "5bd", { timeZone: "America/New_York" }, "2030-03-15T23:30-04:00"],
  ["2030-11-01T23:30-04:00", "1bd", { timeZone: "America/New_York" }, "2030-11-04T23:30-05:00"],
  ["2030-03-30T02:30+01:00", "1bd", ALWAYS, "2030-03-31T03:30+02:00"],
  ["2030-10-26T02:30+02:00", "1bd", ALWAYS, "2030-10-27T02:30+02:00"],
  ["2030-03-31T00:00+01:00", "24bh", ALWAYS, "2030-04-01T01:00+02:00"],
  ["2030-10-27T00:00+02:00", "24bh", ALWAYS, "2030-10-27T23:00+01:00"],
  ["2030-03-30T10:00+01:00", "1d", BERLIN, "2030-03-31T11:00+02:00"],
  ["2030-04-18T10:00+02:00", "1bd", BERLIN, "2030-04-23T10:00+02:00"],
  ["2030-04-23T10:00+02:00", "-1bd", BERLIN, "2030-04-18T10:00+02:00"],
  ["2030-04-23T10:00+02:00", "-2bh", BERLIN, "2030-04-18T16:00+02:00"],
  ["2030-01-05T12:00+01:00", "8bh", BERLIN, "2030-01-07T17:00+01:00"],
  ["2030-09-30T11:00+08:00", "1bd1.5bh", SHANGHAI, "2030-10-08T13:30+08:00"],
  ["2030-10-11T10:00+08:00", "1bd", SHANGHAI, "2030-10-12T10:00+08:00"],
])("%s plus %s", (from, span, calendar, expected) => {
  expect(iso(addSpan(parseInstant(from), parseSpan(span), calendar))).toBe(iso(parseInstant(expected)));
});

test.each([
  { timeZone: "CST" },
  { hours: "17:00-09:00" },
  { hours: ["09:00-13:00", "12:00-17:00"] },
  { holidays: ["2030-02-30"] },
  { holidays: ["25.12.2030"] },
  { workdays: [] },
])("a calendar with %j is refused", (calendar) => {
  expect(calendarsSchema.safeParse({ default: calendar }).success).toBe(false);
});

describe("a deadline", () => {
  const calendars = { default: { holidays: ["2030-04-01"] }, shanghai: SHANGHAI };
  const task = (keys, top = {}) => ({
    name: "p",
    timeZone: "Europe/Berlin",
    ...top,
    nodes: {
      ask: {
        type: "human",
        assignees: "ann",
        decisions: { ok: "done" },
        ...keys,
        ...(keys.timeout && { onTimeout: "done" }),
      },
      done: { type: "end" },
    },
  });
  const start = (definition, input = {}) =>
    simulate(definition, {
      input,
      calendars,
      people: { ann: {}, bob: {}, ops: { roles: ["admin"] } },
      startAt: "2030-03-29T10:00",
      roundTrips: true,
    });
  const timesOf = (run, type) => run.events.filter((event) => event.type === type).map(({ time }) => iso(time));

  test.each([
    ["1bd", "2030-04-02T08:00Z"],
    ['{{ input.urgent ? "4bh" : "5bd" }}', "2030-03-29T13:00Z"],
    ["{{ input.due }}", "2030-04-10T22:00Z"],
    ["2030-04-10T12:00", "2030-04-10T10:00Z"],
    ['{{ addTime(input.due, "-1bd") }}', "2030-04-08T22:00Z"],
    ['{{ duration("1d") * 1.5 }}', "2030-03-30T21:00Z"],
    ['{{ timestamp("2020-01-01") - now }}', "2030-03-29T09:00Z"],
  ])("of %s is up at %s", async (timeout, expected) => {
    const run = await start(task({ timeout }), { urgent: true, due: "2030-04-10" });
    await run.wait("30d");
    expect(timesOf(run, "instance.completed")).toEqual([expected]);
  });

  test("of a reminder or an escalation skips the days off", async () => {
    const run = await start(
      task({ remind: { after: "2bh", every: "1bd" }, escalate: { after: "{{ input.days }}bd", to: "bob" } }),
      { days: 2 },
    );
    await run.wait("5d2h");
    expect(timesOf(run, "task.reminded")).toEqual(["2030-03-29T11:00Z", "2030-04-02T10:00Z", "2030-04-03T10:00Z"]);
    expect(timesOf(run, "task.escalated")).toEqual(["2030-04-03T08:00Z"]);
  });

  test("goes by the calendar that the definition names, in that calendar's zone", async () => {
    const run = await start(task({ timeout: "2bh" }, { calendar: "shanghai" }));
    await run.wait("30d");
    expect(timesOf(run, "instance.completed")).toEqual(["2030-04-01T02:00Z"]);
  });

  test("that cannot be worked out opens no task, and a retry counts from then", async () => {
    const run = await start(
      task({ timeout: "1d", remind: { after: '{{ now < timestamp("2030-04-01") ? "soon" : "1h" }}' } }),
    );
    expect(run.status().tasks.map(({ kind, details }) => [kind, details.message])).toEqual([
      ["incident", expect.stringContaining("remind.after needs a duration")],
    ]);
    await run.wait("5d");
    await run.send("retry", { actor: "ops" });
    await run.wait("5d");
    expect(timesOf(run, "instance.completed")).toEqual(["2030-04-04T09:00Z"]);
  });

  test("that is no time ends the reminders with a warning, and keeps the task", async () => {
    const run = await start(task({ remind: { after: "1h", every: '{{ "0s" }}' } }));
    await run.wait("1d");
    expect(timesOf(run, "task.reminded")).toHaveLength(1);
    expect(run.status()).toMatchObject({ tasks: [{ kind: "human" }], warnings: [{ code: "EXPRESSION_FAILED" }] });
  });

  test("that reads now is not put off by an upgrade", async () => {
    const keys = { timeout: '{{ now + duration("5d") }}' };
    const options = {
      processes: [task({ ...keys, cc: "bob" })],
      people: { ann: {}, bob: {}, ops: { roles: ["admin"] } },
    };
    const run = await simulate(task(keys), options);
    await run.wait("4d");
    await run.send("upgrade", { actor: "ops" });
    expect(iso(run.nextTimer().request.at)).toBe("2030-01-06T00:00Z");
  });

  test("of a wait until a date is the start of that day", async () => {
    const nodes = { hold: { type: "wait", until: "2030-04-10", next: "done" }, done: { type: "end" } };
    const run = await start({ name: "p", timeZone: "Europe/Berlin", nodes });
    expect(iso(run.nextTimer().request.at)).toBe("2030-04-09T22:00Z");
  });

  test("of a child may be in business time", async () => {
    const nodes = {
      sub: { type: "call", process: "p", timeout: "{{ input.limit }}", onError: "fail", next: "done" },
      done: { type: "end" },
    };
    const options = { processes: [task({})], input: { limit: "1bd" }, startAt: "2030-03-29T10:00Z" };
    const run = await simulate({ name: "parent", nodes }, options);
    await run.wait("30d");
    expect(timesOf(run, "instance.failed")).toEqual(["2030-04-01T10:00Z"]);
  });
});

test.each([
  ["2030-08-31T15:59Z", true],
  ["2030-08-31T16:00Z", false],
])("away until a date lasts through that day, where the person is: %s", async (startAt, ok) => {
  const people = { mgr: { timeZone: "Asia/Shanghai", away: { until: "2030-08-31", substitute: "bob" } }, bob: {} };
  const nodes = { ask: { type: "human", assignees: "mgr", decisions: { ok: "done" } }, done: { type: "end" } };
  const run = await simulate({ name: "p", nodes }, { people, startAt });
  expect((await run.decide("ask", "ok", "bob")).ok).toBe(ok);
});
