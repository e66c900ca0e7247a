import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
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
