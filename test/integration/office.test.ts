/** On the real services: times that do not depend on the worker, and ids that keep their digits. */
import { execFile } from "node:child_process";
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { RawValue } from "@temporalio/common";
import { historyToJSON } from "@temporalio/common/lib/proto-utils";
import { expect, test } from "vitest";
import { observedBundle } from "../fixtures/observe.ts";
import { cases } from "../fixtures/replay-cases.ts";
import { useEngine } from "../setup/engine.ts";
import { activitiesIn, runsOf } from "../setup/history.ts";
import { callApi } from "../setup/http.ts";

const ID = "1876543210987654321";
const { top, nodes, config, play } = cases.office;
const refund = (name, type) => ({
  name,
  input: { type: "object", properties: { order: { type }, currency: { default: "EUR" } } },
  nodes: { done: { type: "end", result: "{{ input }}" } },
});
const engine = useEngine({
  ...config,
  processes: [{ name: "office", ...top, nodes }, refund("text", "string"), refund("whole", "integer")],
});

test("a history replays the same in three time zones", { timeout: 180_000 }, async () => {
  const instance = await engine.start("office");
  await play(instance);
  expect((await instance.result()).result.band).toEqual({ within: "5bd" });
  const [events] = await runsOf(engine.stepwell.temporal, instance.id);
  const file = join(mkdtempSync(join(tmpdir(), "stepwell-zones-")), "history.json");
  writeFileSync(
    file,
    JSON.stringify({
      id: instance.id,
      code: (await observedBundle()).code,
      history: JSON.parse(historyToJSON({ events })),
    }),
  );

  const replays = [];
  for (const TZ of ["UTC", "America/Los_Angeles", "Asia/Kathmandu"]) {
    const args = ["--import", "tsx", "test/fixtures/replay-file.ts", file];
    const { stdout } = await promisify(execFile)(process.execPath, args, { env: { ...process.env, TZ } });
    replays.push(JSON.parse(stdout.trim().split("\n").at(-1)));
  }
  expect(replays.map(({ offset }) => offset)).toEqual([0, 480, -345]);
  expect(replays[0].seen.activities).toEqual(activitiesIn(events));
  expect(replays[0].seen.timers.filter((ms) => ms > 3_600_000)).toHaveLength(3);
  for (const { seen } of replays) expect(seen).toEqual(replays[0].seen);
});

test("over HTTP, a long id is kept as text or refused, and a start can be repeated", async () => {
  const start = (process) =>
    callApi(
      engine.records.url,
      undefined,
      "POST",
      "/instances",
      `{"process":"${process}","id":"${process}","input":{"order":${ID}}}`,
      {
        "content-type": "application/json",
      },
    );
  expect((await start("whole")).json.message).toContain("input.order has more digits than a number can hold");
  await start("text");
  expect((await engine.stepwell.instance("text").result()).result).toEqual({ order: ID, currency: "EUR" });
  const again = await (await engine.startRaw("text", { process: "text", input: { order: ID } })).result();
  expect(again.result).toEqual({ order: ID, currency: "EUR" });
});

test("so it is from a Temporal client in another language", async () => {
  const payload = {
    metadata: { encoding: Buffer.from("json/plain") },
    data: Buffer.from(`{"process":"text","input":{"order":${ID}}}`),
  };
  const handle = await engine.startRaw("raw", RawValue.fromPayload(payload));
  expect((await handle.result()).result.order).toBe(ID);
});
