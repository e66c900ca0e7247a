import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { historyFromJSON } from "@temporalio/common/lib/proto-utils";
import { Worker } from "@temporalio/worker";
import { pino } from "pino";
import { expect, test } from "vitest";
import { workflowBundle } from "../../workers/bundle.ts";
import { encryptionOptions } from "../../workers/encryption.ts";
import { installRuntime } from "../../workers/runtime.ts";
import { ENGINE } from "../../workflows/contract/temporal.ts";
import { nodeSchemas } from "../../workflows/definition/schema.ts";
import { SEALED_ENGINES } from "../../workflows/sealed/engines.ts";
import { observe, REPLAY_FOLDER } from "../fixtures/observe.ts";
import { cases, FIXTURE_KEY } from "../fixtures/replay-cases.ts";
import { textOf } from "../setup/history.ts";

installRuntime(pino({ level: "error" }));

const SEALED_HASHES = { 1: "1d1cb8359725a78458221f4244439f06a866d6389687682e739158d2c6784be6" };

const fixtures = readdirSync(REPLAY_FOLDER, { recursive: true })
  .filter((name) => name.endsWith(".json"))
  .map((name) => ({ name, ...JSON.parse(readFileSync(join(REPLAY_FOLDER, name), "utf8")) }));
const keysOf = ({ id }) => (cases[id].config?.encryptionKey ? [FIXTURE_KEY] : []);

test("every earlier engine is sealed, and none has changed", () => {
  const hashes = SEALED_ENGINES.map(({ engine }) => {
    const code = readFileSync(new URL(`../../workflows/sealed/engine-${engine}.js`, import.meta.url));
    return [engine, createHash("sha256").update(code).digest("hex")];
  });
  expect(Object.fromEntries(hashes)).toEqual(SEALED_HASHES);
  expect(hashes).toHaveLength(ENGINE - 1);
});

test.each([[[]], [[FIXTURE_KEY]]])(
  "every history replays on the bundle that workers run (keys: %j)",
  async (encryptionKeys) => {
    const histories = fixtures
      .filter((fixture) => keysOf(fixture).length <= encryptionKeys.length)
      .flatMap(({ runs }) => runs.map(({ id, history }) => ({ workflowId: id, history })));
    const options = {
      workflowBundle: await workflowBundle(encryptionKeys),
      ...encryptionOptions("workflow", { encryptionKeys }),
    };
    const errors = [];
    for await (const { error } of Worker.runReplayHistories(options, histories)) errors.push(error);
    expect(errors).toEqual(histories.map(() => undefined));
  },
);

test.each(fixtures)("$name replays with the same arguments, timers and state", async (fixture) => {
  expect(fixture.runs).not.toEqual([]);
  for (const { id, history, expected } of fixture.runs) {
    expect(expected.activities[0].args[0].id).toBe(id);
    expect(await observe(id, history, keysOf(fixture))).toEqual(expected);
  }
});

test("a history that the code would not have made is refused", async () => {
  const [{ id, runs }] = fixtures;
  const history = JSON.parse(JSON.stringify(runs[0].history).replace('{"name":"open"}', '{"name":"other"}'));
  await expect(observe(id, history)).rejects.toThrow(/determinism/i);
});

test("every case of a release is recorded, and every node type is in a case", () => {
  const released = Object.keys(cases).filter((id) => !cases[id].isUnreleased);
  expect(fixtures.map(({ id }) => id)).toEqual(expect.arrayContaining(released));
  const types = Object.values(cases).flatMap(({ nodes }) => Object.values(nodes).map(({ type }) => type));
  expect(new Set(types)).toEqual(new Set(Object.keys(nodeSchemas)));
});

test("no fixture names the machine that recorded it", () => {
  const histories = fixtures.flatMap(({ runs }) => runs.map(({ history }) => historyFromJSON(history)));
  expect(textOf([fixtures, histories]).match(/\b\d+@[a-z][\w-]*|node_modules|\.ts:\d+|127\.0\.0\.1/gi)).toBeNull();
});
