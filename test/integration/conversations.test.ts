import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { suiteFrom } from "../../client/testing/scenarios/record.ts";
import { parseSuite } from "../../client/testing/scenarios/schema.ts";
import { playSimulated } from "../../client/testing/scenarios/simulated.ts";
import { definitionFrom } from "../../client/testing/simulator/simulate.ts";
import { scriptedModel } from "../../examples/assistant/scripted-model.ts";
import example from "../../examples/assistant/stepwell.config.ts";
import { eventually, expectNoGap, ofType, useEngine } from "../setup/engine.ts";
import { CLI } from "../setup/programs.ts";

const assistant = parse(readFileSync("examples/assistant/processes/assistant.yaml", "utf8"));
const engine = useEngine({
  processes: [assistant, { name: "mute", nodes: { done: { type: "end" } } }],
  tools: example.tools,
  script: scriptedModel,
  limits: { eventsPerRun: 80 },
});

function chat(input, ...args) {
  const { address, namespace } = engine.configuration.temporal;
  const env = {
    PATH: process.env.PATH,
    TEMPORAL_ADDRESS: address,
    TEMPORAL_NAMESPACE: namespace,
    STEPWELL_URL: engine.url,
  };
  return new Promise((resolve) => {
    const command = [...CLI, "chat", ...args];
    const child = execFile(process.execPath, command, { env }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    );
    child.stdin.end(input);
  });
}

test.concurrent("messages without a pause leave room for continue-as-new, a room resumes after it, and the instance can be recorded as a scenario", async () => {
  const instance = await engine.start("assistant");
  const say = async (text, commandId) => (await instance.message({ actor: "ann", text, commandId })).reply;
  expect(await say("I paid for a taxi")).toBe("How much was it?");
  for (let at = 0; at < 6; at++) expect(await say(`A poem about hill ${at}`)).toContain(`hill ${at}`);
  expect(await say("It was 35")).toBe("amount: 35\ncategory: travel\nIs that right?");
  const booked = await say("yes", "once");
  expect(booked).toMatch(/^Thank you. I am passing that on.\nNoted.*Booked as E-/s);
  expect(await say("yes", "once")).toBe(booked);
  expect(await say("What is the weather?")).toMatch(/^I am not sure/);
  expect(await say("bye")).toBe("Goodbye!");
  expect((await instance.result()).result).toEqual({ entries: [{ amount: 35, category: "travel" }] });
  expect((await engine.runs(instance)).length).toBeGreaterThan(1);

  const events = await engine.events(instance);
  expectNoGap(events);
  expect(ofType(events, "message.received")).toHaveLength(11);
  const recorded = JSON.stringify(suiteFrom(instance.id, events, await instance.status()));
  const suite = parseSuite("recorded", recorded, [definitionFrom(assistant)]);
  expect((await playSimulated(suite.definition, suite.scenarios[0], engine.configuration)).failures).toEqual([]);
});

test.concurrent("stepwell chat takes piped lines, resumes by id, and a correction reaches the store", async () => {
  const first = await chat("\ufeff记一笔午饭的账\r\n\r\n53\r\n", "assistant", "--id", "talk-1");
  expect(first, first.stderr).toMatchObject({ code: 0, stderr: expect.stringContaining("stepwell chat talk-1") });
  expect(first.stdout).toMatch(/^Hello!.*\n花了多少钱？\n金额：53\n类别：餐饮\n这样对吗？\n$/);
  await eventually(async () => ofType(await engine.events({ id: "talk-1" }), "message.replied")).toHaveLength(3);

  const second = await chat("不对，是35\n对\n再见", "talk-1", "--json");
  expect(
    second.stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
  ).toEqual([
    { reply: expect.stringContaining("金额：35") },
    { reply: expect.stringContaining("已入账") },
    { reply: "再见！" },
    { status: "completed", result: { entries: [{ amount: 35, category: "food" }] } },
  ]);
  expect(ofType(await engine.events({ id: "talk-1" }), "knowledge.archived")).toMatchObject([{ data: { created: 1 } }]);
});

test.concurrent("stepwell chat refuses a process that has no conversation", async () => {
  expect(await chat("hello\n", "mute")).toMatchObject({ code: 1, stderr: expect.stringContaining("no conversation") });
});
