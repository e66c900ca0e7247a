import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { stepwell } from "../setup/programs.ts";
import { tempDir } from "../setup/services.ts";

test("init writes a project whose scenario passes, and fails once its expectation is wrong", async () => {
  const folder = tempDir();
  const testing = () => stepwell(["test", "--config", join(folder, "stepwell.config.ts")]).ended;
  expect((await stepwell(["init", folder]).ended).code).toBe(0);
  expect(await testing()).toMatchObject({ code: 0, stdout: expect.stringMatching(/\n1 passed, 0 failed\n$/) });

  const file = join(folder, "scenarios/reply.yaml");
  writeFileSync(file, readFileSync(file, "utf8").replace("reply: It ships", "reply: It sails"));
  expect(await stepwell(["init", folder]).ended).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Nothing was written"),
  });
  expect(await testing()).toMatchObject({ code: 1, stdout: expect.stringMatching(/\n0 passed, 1 failed\n$/) });
}, 120_000);

test("--live runs each scenario several times on Temporal, with the configured model", async () => {
  const junit = join(tempDir(), "report.xml");
  const args = [
    "test",
    "examples/support/scenarios/support.yaml",
    "--live",
    "--runs",
    "2",
    "--json",
    "--junit",
    junit,
    "--config",
    "examples/support/stepwell.config.ts",
  ];
  const { code, stdout } = await stepwell(args).ended;
  // On the pure core the scenarios' own answers make 5 calls. The example's model always makes 3 for each.
  expect([code, JSON.parse(stdout)]).toMatchObject([
    0,
    { scripted: true, passed: 2, passRate: 1, usage: { calls: 12 } },
  ]);
  expect(readFileSync(junit, "utf8")).toContain('<testsuites tests="2" failures="0"');
}, 180_000);

test("--live needs no sign-in, and tells no webhook and no chat channel", async () => {
  let deliveries = 0;
  const receiver = createServer((_request, response) => response.end(String(++deliveries))).listen(0, "127.0.0.1");
  onTestFinished(() => void receiver.close());
  await once(receiver, "listening");
  const url = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}`;
  const ask = { type: "human", assignees: ["ann"], decisions: { ok: "done" } };
  const config = {
    processes: [{ name: "p", nodes: { ask, done: { type: "end" } } }],
    people: { ann: {} },
    auth: { apiKeys: [{ key: "a".repeat(32), actor: "ann" }] },
    webhooks: [{ url, secret: "s".repeat(32) }],
    notify: { slack: { url: `${url}/channel` } },
  };
  const steps = [{ wait: "4s" }, { decide: { node: "ask", decision: "ok", actor: "ann" } }];
  const [file, suite] = [join(tempDir(), "stepwell.config.mjs"), join(tempDir(), "p.json")];
  writeFileSync(file, `export default ${JSON.stringify(config)};`);
  writeFileSync(suite, JSON.stringify({ process: "p", scenarios: [{ name: "s", steps, expect: {} }] }));

  const { stdout, stderr } = await stepwell(["test", suite, "--live", "--runs", "1", "--config", file]).ended;
  expect.soft(stdout, stderr).toContain("1 passed, 0 failed");
  expect(deliveries).toBe(0);
}, 180_000);
