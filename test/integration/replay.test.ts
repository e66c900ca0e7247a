import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { historyFromJSON } from "@temporalio/common/lib/proto-utils";
import { pino } from "pino";
import { expect, test } from "vitest";
import { installRuntime } from "../../workers/runtime.ts";
import { nodeSchemas } from "../../workflows/definition/schema.ts";
import { observe, REPLAY_FOLDER } from "../fixtures/observe.ts";
import { cases } from "../fixtures/replay-cases.ts";
import { textOf } from "../setup/history.ts";

installRuntime(pino({ level: "error" }));

const fixtures = readdirSync(REPLAY_FOLDER).map((name) => JSON.parse(readFileSync(join(REPLAY_FOLDER, name), "utf8")));

test.each(fixtures)("$id replays with the same arguments, timers and state", async ({ runs }) => {
  expect(runs).not.toEqual([]);
  for (const { id, history, expected } of runs) {
    expect(expected.state.identity.id).toBe(id);
    expect(await observe(id, history)).toEqual(expected);
  }
});

test("a history that the code would not have made is refused", async () => {
  const [{ id, runs }] = fixtures;
  const history = JSON.parse(JSON.stringify(runs[0].history).replace('{"name":"open"}', '{"name":"other"}'));
  await expect(observe(id, history)).rejects.toThrow(/determinism/i);
});

test("every case is recorded, and every node type is in a case", () => {
  expect(fixtures.map(({ id }) => id)).toEqual(expect.arrayContaining(Object.keys(cases)));
  const types = Object.values(cases).flatMap(({ nodes }) => Object.values(nodes).map(({ type }) => type));
  expect(new Set(types)).toEqual(new Set(Object.keys(nodeSchemas)));
});

test("no fixture names the machine that recorded it", () => {
  const histories = fixtures.flatMap(({ runs }) => runs.map(({ history }) => historyFromJSON(history)));
  expect(textOf([fixtures, histories]).match(/\b\d+@[a-z][\w-]*|node_modules|\.ts:\d+|127\.0\.0\.1/gi)).toBeNull();
});
