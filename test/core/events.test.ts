/** The data of events, held against its schemas: what the release stored, and what the engine emits today. */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { eventText, progressText } from "../../client/cli/views.ts";
import { traceOf, visitsOf } from "../../client/console/instances/story.ts";
import { simulate } from "../../client/testing/index.ts";
import { edgeCoverage } from "../../client/testing/scenarios/paths.ts";
import { suiteFrom } from "../../client/testing/scenarios/record.ts";
import { eventDataSchemas } from "../../workflows/contract/event-data.ts";
import { STORED_FOLDER } from "../fixtures/stored.ts";
import { RUNS } from "./event-runs.ts";

/** The simulator has no quotas, and only an operator can reset or terminate a workflow, and the last is release 0.1.0's. */
const ONLY_ON_TEMPORAL = ["instance.admitted", "instance.reset", "instance.terminated", "context.corrected"];

/** The schemas are strict, so a field that they do not name is a misfit too. */
function misfitsAmong(events) {
  return events.flatMap(({ type, data }) => {
    const issues = eventDataSchemas[type] ? eventDataSchemas[type].safeParse(data).error?.issues : "unknown type";
    return issues ? { type, data, issues } : [];
  });
}

test.for(readdirSync(STORED_FOLDER))("the events stored in %s fit their types", (name) => {
  const { answers } = JSON.parse(readFileSync(join(STORED_FOLDER, name), "utf8"));
  const events = Object.entries(answers).flatMap(([path, answer]) => (path.endsWith("/events") ? answer : []));
  expect(events.length).toBeGreaterThan(100);
  expect(misfitsAmong(events)).toEqual([]);
});

describe("the events of simulations", () => {
  const events = [];
  beforeAll(async () => {
    for (const play of RUNS) {
      const run = await play();
      events.push(...[run, ...run.descendants].flatMap((one) => one.events));
    }
  });

  test("fit their types", () => {
    expect(misfitsAmong(events)).toEqual([]);
  });

  test("cover every type that can occur without Temporal", () => {
    const missing = Object.keys(eventDataSchemas).filter((type) => !events.some((event) => event.type === type));
    expect(missing).toEqual(ONLY_ON_TEMPORAL);
  });
});

test("readers pass over an event of a type that a newer engine added", async () => {
  const run = await simulate(
    "{ name: p, nodes: { write: { type: agent, prompt: Write, next: done }, done: { type: end } } }",
    { answers: { write: ["text"] } },
  );
  const newer = {
    seq: 3,
    time: run.events[0].time,
    type: "node.pondered",
    node: "write",
    visit: 1,
    data: { depth: 3 },
  };
  const read = (events) => {
    const visits = visitsOf(events, new Set());
    return {
      visits,
      trace: traceOf({ arcs: [] }, events, visits),
      progress: events.flatMap((event) => progressText(event) ?? []),
      suite: suiteFrom(run.id, events, run.status()),
      coverage: edgeCoverage(run.definition, events),
    };
  };
  expect(read(run.events.toSpliced(2, 0, newer))).toEqual(read(run.events));
  expect(eventText(newer)).toMatch(/node\.pondered +write#1 \{"depth":3\}$/);
});
