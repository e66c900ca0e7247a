/**
 * The whole engine against a real model. It asserts the protocol. What the model cannot do is a skip with its reason.
 */
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { afterAll, beforeEach, expect, test } from "vitest";
import { presetNameOf, presetOf } from "../../activities/model/endpoints/presets.ts";
import { Calls, useEngine } from "../setup/engine.ts";
import { stepwell } from "../setup/programs.ts";
import { tempDir } from "../setup/services.ts";
import { settings } from "./endpoint.ts";
import { startRelay } from "./relay.ts";

const CITY = {
  type: "object",
  properties: { city: { enum: ["Paris", "Rome"] }, capital: { type: "boolean" } },
  required: ["city", "capital"],
  additionalProperties: false,
};
const HELLO = "Say hello.";
const CHINESE = "用中文说“你好”。";
const NO_ANSWER = "(no usable answer)";
const FORECAST = "Sunny, 23 degrees";
const TURNS = 2;
const calls = new Calls();
const relay = await startRelay(settings.baseURL);
/** The preset is named, since the relay hides the host that would select it. */
const relayed = { ...settings, baseURL: relay.baseURL, preset: presetNameOf(presetOf(settings)) };

/** No test waits for a person: an unusable answer ends in the fallback, and an error fails the instance. */
const agent = (name, keys) => ({
  name,
  nodes: {
    agent: {
      ...{ type: "agent", system: "Answer in a few words.", reads: [], maxTokens: 48, retry: { attempts: 1 } },
      ...{ fallback: keys.output ? undefined : NO_ANSWER, onError: "failed", next: "done", ...keys },
    },
    done: { type: "end", result: "{{ nodes.agent }}" },
    failed: { type: "end", error: "AGENT_FAILED" },
  },
});

const engine = useEngine({
  models: { default: relayed, unstreamed: { ...relayed, stream: false } },
  processes: [
    ...["default", "unstreamed"].flatMap((model) => [
      agent(`text-${model}`, { model, prompt: HELLO }),
      agent(`confidence-${model}`, { model, prompt: HELLO, minConfidence: 0 }),
    ]),
    agent("structured", { prompt: "Which city has the Louvre?", output: CITY }),
    agent("cut", { prompt: "Count from 1 to 50.", system: "Leave out no number.", maxTokens: 2 }),
    agent("overflow", { prompt: HELLO, reads: undefined }),
    agent("tool", { prompt: "Use the tool to get the weather in Paris.", tools: ["weather"], maxTurns: TURNS }),
    agent("chinese", { prompt: CHINESE }),
    agent("attachment", { prompt: "What color is the door?", attach: "input.file" }),
  ],
  tools: [
    {
      name: "weather",
      description: "Gives the weather in a city.",
      risk: "read",
      input: { type: "object", properties: { city: { type: "string" } }, required: ["city"] },
      run(args, { instanceId }) {
        calls.add(instanceId, args);
        return FORECAST;
      },
    },
  ],
});

beforeEach(() => {
  Object.assign(relay, { exchanges: [], planted: null });
});
afterAll(() => relay.stop());

async function read({ body, text }) {
  const all = await text;
  const parts = body.stream ? [...all.matchAll(/^data: ?(\{.*)$/gm)].map(([, json]) => json) : [all];
  const chunks = parts.map((json) => JSON.parse(json));
  const choices = chunks.flatMap(({ choices = [] }) => choices);
  return {
    body,
    chunks,
    usage: chunks.findLast(({ usage }) => usage)?.usage,
    content: choices.map(({ delta, message }) => (delta ?? message)?.content ?? "").join(""),
    logprobs: choices
      .flatMap(({ logprobs }) => logprobs?.content ?? [])
      .filter(({ token, bytes }) => token || bytes?.length !== 0)
      .map(({ logprob }) => logprob),
  };
}

/** `wire` has the requests that the server accepted, and `answered` their records. */
async function run(process, input = {}) {
  const instance = await engine.start(process, input);
  const outcome = await instance.result().catch((error) => ({ error }));
  const { items } = await engine.records.prompts(instance.id, "agent");
  const story = items.map(({ answer, error }) => error ?? JSON.stringify(answer)).join("\n");
  const answered = items.filter(({ state }) => state === "settled");
  // A small model may call its tool again and again. The protocol has worked all the same.
  const isOutOfTurns = answered.filter(({ answer }) => answer.toolCalls.length > 0).length === TURNS;
  if (!isOutOfTurns) expect(outcome.result, `The agent failed. Its calls:\n${story}\n`).toBeDefined();
  const wire = await Promise.all(relay.exchanges.filter(({ status }) => status === 200).map(read));
  expect(wire).toHaveLength(answered.length);
  console.info(story);
  return { instance, result: outcome.result, items, answered, wire };
}

function needsAnswer(skip, { result, answered }) {
  const isCut = answered.every(({ answer }) => answer.finishReason === "length");
  skip(result === NO_ANSWER && isCut, "the model's limit: no answer of its ended within maxTokens");
  expect(result).not.toBe(NO_ANSWER);
  expect(result).toBe(answered.at(-1).answer.text);
}

for (const [model, how] of [
  ["default", "streamed"],
  ["unstreamed", "not streamed"],
]) {
  test(`a text answer is on record with the provider's usage, ${how}`, async ({ skip }) => {
    const ran = await run(`text-${model}`);
    const [{ body, chunks, usage, content }, record] = [ran.wire.at(-1), ran.answered.at(-1)];
    expect([Boolean(body.stream), chunks.length > 1]).toEqual(Array(2).fill(model === "default"));
    expect(usage?.completion_tokens, "the provider's usage").toBeGreaterThan(0);
    expect(record).toMatchObject({
      inputTokens: usage.prompt_tokens,
      outputTokens: usage.total_tokens - usage.prompt_tokens,
    });
    expect(record.answer.cachedTokens).toBe(usage.prompt_tokens_details?.cached_tokens ?? 0);
    needsAnswer(skip, ran);
    expect(content).toContain(ran.result);
  });

  test(`logprobs give a confidence, ${how}`, async ({ skip }) => {
    const { wire, answered } = await run(`confidence-${model}`);
    const [{ logprobs }, { answer }] = [wire.at(-1), answered.at(-1)];
    expect(relay.exchanges[0].body.logprobs).toBe(true);
    skip(logprobs.length === 0, "the server's limit: it gives no logprobs");
    expect(answer.confidence).toBeGreaterThan(0);
    const mean = logprobs.reduce((sum, one) => sum + one) / logprobs.length;
    // The tokens of reasoning do not count.
    if (!answer.reasoning) expect(answer.confidence).toBeCloseTo(Math.exp(mean), 6);
  });
}

test("structured output fits its schema", async () => {
  const { result } = await run("structured");
  expect(relay.exchanges[0].body.response_format).toBeDefined();
  expect(result).toEqual({ city: expect.stringMatching(/^(Paris|Rome)$/), capital: expect.any(Boolean) });
});

test("a cut-off answer is not accepted, and the model is told", async () => {
  const { result, answered, wire } = await run("cut");
  expect(answered[0].answer.finishReason).toBe("length");
  expect(wire[1].body.messages.at(-1).content).toContain("cut off");
  const { finishReason, text } = answered.at(-1).answer;
  expect(result).toBe(finishReason === "length" ? NO_ANSWER : text);
});

test("a prompt that the server finds too long is trimmed and sent again", async ({ skip }) => {
  const ran = await run("overflow", { notes: "cat ".repeat(3000) });
  const [first, last] = [ran.items[0], ran.items.at(-1)];
  skip(first.state === "settled", "the server took the prompt: this needs a window of at most 2,048 tokens");
  expect(first).toMatchObject({ state: "released", inputTokens: 0, report: { leftOut: [] } });
  expect(last.report.leftOut).toEqual([expect.stringContaining("notes")]);
  expect(last.inputTokens).toBeLessThan(first.report.total);
  needsAnswer(skip, ran);
});

function expectResultWentBack({ instance, wire }) {
  expect(calls.of(instance)[0]).toMatchObject({ city: expect.any(String) });
  const { messages } = wire.at(-1).body;
  const ids = messages.flatMap(({ tool_calls = [] }) => tool_calls.map(({ id }) => id));
  const result = messages.find(({ role, content }) => role === "tool" && content.includes(FORECAST));
  expect(ids).toContain(result.tool_call_id);
}

test("the model calls a tool, and the result goes back", async ({ skip }) => {
  const ran = await run("tool");
  expect(ran.wire[0].body.tools).toMatchObject([{ function: { name: "weather" } }]);
  const hasCalled = ran.wire.some(({ chunks }) => JSON.stringify(chunks).includes('"tool_calls":[{'));
  skip(!hasCalled, "the model's limit: it called no tool");
  expectResultWentBack(ran);
});

test("the server takes a tool's result, after a call that the test wrote", async () => {
  const call = { id: "a1b2c3d4e", type: "function", function: { name: "weather", arguments: '{"city":"Paris"}' } };
  relay.planted = { choices: [{ message: { tool_calls: [call] }, finish_reason: "tool_calls" }] };
  const ran = await run("tool");
  expectResultWentBack(ran);
  expect(ran.wire.at(-1).usage.completion_tokens).toBeGreaterThan(0);
});

test("Chinese text goes there and comes back whole", async ({ skip }) => {
  const { wire, answered } = await run("chinese");
  expect(wire[0].body.messages.at(-1).content).toContain(CHINESE);
  const finished = answered.findIndex(
    ({ answer }) => answer.finishReason === "stop" && /\p{Script=Han}/u.test(answer.text),
  );
  skip(finished < 0, "the model's limit: it finished no answer in Chinese");
  expect(wire[finished].content).toContain(answered[finished].answer.text);
  expect(answered[finished].answer.text).not.toContain("\ufffd");
});

test("an attached text file reaches the model", async ({ skip }) => {
  const file = await engine.records.upload(Buffer.from("The door is purple."), { name: "door.txt" });
  const { wire, answered } = await run("attachment", { file });
  expect(wire[0].body.messages.at(-1).content).toContain("door.txt:\nThe door is purple.");
  skip(
    !answered.some(({ answer }) => /purple/i.test(answer.text)),
    "the model's limit: it got the file, and did not use it",
  );
});

test("stepwell doctor reaches the model, and tells what it can do", async () => {
  const config = join(tempDir(), "stepwell.config.mjs");
  const { address, namespace } = engine.configuration.temporal;
  const all = {
    temporal: { address, namespace },
    url: engine.records.url,
    models: { default: { ...settings, apiKey: undefined } },
  };
  await writeFile(config, `export default ${JSON.stringify(all)};`);
  const env = settings.apiKey ? { OPENAI_API_KEY: settings.apiKey } : {};
  const { code, stdout, stderr } = await stepwell(["doctor", "--json", "--config", config], env).ended;
  expect(code, stdout + stderr).toBe(0);
  const checks = JSON.parse(stdout).checks.filter(({ name }) => name.startsWith("model "));
  console.info(checks.map(({ name, status, detail }) => `${name}: ${status}, ${detail}`).join("\n"));
  expect(Object.fromEntries(checks.map(({ name, status }) => [name, status]))).toEqual({
    "model default: reachable": "ok",
    "model default: structured output": "ok",
    "model default: tools": expect.stringMatching(/^(ok|warning)$/),
    "model default: logprobs": expect.stringMatching(/^(ok|warning)$/),
  });
});
