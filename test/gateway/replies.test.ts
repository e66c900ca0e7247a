import { setTimeout as delay } from "node:timers/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { Gateway } from "../../activities/model/gateway/gateway.ts";
import { startScriptedModel } from "../../client/testing/scripted/scripted-model.ts";
import {
  chat,
  classOf,
  delta,
  errorOf,
  event,
  model,
  provider,
  raw,
  SSE,
  says,
  streams,
  user,
  whole,
} from "./provider.ts";

const replyTo = async (answer, request, settings = {}) => (await model(settings, answer)).ask(request);
const piece = (index, id, name, written) =>
  delta({ tool_calls: [{ index, id, function: { name, arguments: written } }] });
const _ = undefined;

describe("tool calls in a stream", () => {
  const [A, B] = ['{"n":1}', '{"n":2}'];
  test.each([
    [
      "interleaved",
      [piece(0, "x", "f", '{"n"'), piece(1, "y", "f", '{"n"'), piece(0, _, _, ":1}"), piece(1, _, _, ":2}")],
    ],
    ["with no index", [piece(_, "x", "f", '{"n"'), piece(_, _, _, ":1}"), piece(_, "y", "f", B)]],
    ["with no id", [piece(0, _, "f", A), piece(1, _, "f", B)]],
    ["with neither", [piece(_, _, "f", A), piece(_, _, "f", ""), piece(_, _, _, B)]],
    ["counted from 1", [piece(1, "x", "f", A), piece(2, "y", "f", B)]],
    ["all at index 0", [piece(0, "0", "f", ""), piece(0, "", "", A), piece(0, "1", "f", ""), piece(0, "", "", B)]],
    ["with one id for both", [piece(0, "x", "f", A), piece(1, "x", "f", B)]],
    ["with objects for arguments", [piece(0, "x", "f", { n: 1 }), piece(1, "y", "f", { n: 2 })]],
    ["with the name on each piece", [piece(0, "x", "f", '{"n"'), piece(0, "x", "f", ":1}"), piece(1, "y", "f", B)]],
    ["opened with {}", [piece(0, "x", "f", "{}"), piece(0, _, _, A), piece(1, "y", "f", B)]],
    ["sent again at the end", [piece(0, "x", "f", A), piece(1, "y", "f", B), piece(1, "y", "f", B)]],
  ])("two calls %s come out as two, with ids of their own", async (_quirk, pieces) => {
    const { toolCalls } = await replyTo(streams(...pieces, delta({}, "tool_calls")));
    expect(toolCalls).toMatchObject([A, B].map((written) => ({ name: "f", arguments: written })));
    expect(new Set(toolCalls.map(({ id }) => id).filter(Boolean)).size).toBe(2);
  });

  test("empty arguments are an empty object, and cut ones stay as they were written", async () => {
    const { toolCalls } = await replyTo(
      streams(piece(0, "x", "f", ""), piece(1, "y", "f", '{"n'), delta({}, "tool_calls")),
    );
    expect(toolCalls.map((call) => call.arguments)).toEqual(["{}", '{"n']);
  });

  test("an id from an earlier turn is not used again", async () => {
    const earlier = { role: "assistant", content: "", toolCalls: [{ id: "0", name: "f", arguments: "{}" }] };
    const { toolCalls } = await replyTo(streams(piece(0, "0", "f", A), delta({}, "tool_calls")), {
      messages: [earlier],
    });
    expect(toolCalls[0].id).toMatch(/^\w{9}$/);
  });

  test.each([
    ["a call with no name", streams(piece(0, "x", _, A), delta({}, "tool_calls"))],
    ["a promised call that is missing", streams(delta({}, "tool_calls"))],
    ["a refusal", whole({ content: null, refusal: "No." })],
  ])("%s is the model's mistake", async (_what, answer) => {
    expect(await replyTo(answer)).toMatchObject({ mistake: expect.any(String), toolCalls: [] });
  });
});

describe("text", () => {
  test.each([
    ["<think>Hm.</think>\nYes", "Yes", "Hm."],
    ["Hm.\n</think>\n\nYes", "Yes", "Hm."],
    ["<reasoning>Hm.</reasoning>Yes", "Yes", "Hm."],
    ["<think>Hm, and", "", "Hm, and"],
    ['{"tag":"</think>"}', '{"tag":"</think>"}', _],
    ["Use the </think> tag.", "Use the </think> tag.", _],
    ["Write <think> and </think>.", "Write <think> and </think>.", _],
    ["   ", "   ", _],
  ])("%j is the answer %j with the reasoning %j", async (content, text, reasoning) => {
    const reply = await replyTo(says(content));
    expect([reply.text, reply.reasoning]).toEqual([text, reasoning]);
  });

  test("keep-alives, and bytes that arrive one by one, change nothing", async () => {
    const bytes = Buffer.from(`\n: keep-alive\n\n${event(delta({ content: "你好" }, "stop"))}`);
    const reply = await replyTo(async (response) => {
      response.writeHead(200, SSE);
      for (const byte of bytes) await new Promise((done) => response.write(Buffer.of(byte), () => setImmediate(done)));
      response.end();
    });
    expect(reply.text).toBe("你好");
  });

  test.each([2, 200_000])("a connection is used again, though %i characters end after [DONE]", async (length) => {
    const content = "a".repeat(length);
    const responses = [];
    const ports = new Set();
    const { baseURL } = await provider((response) => {
      responses.push(response);
      ports.add(response.socket.remotePort);
      response.writeHead(200, SSE).write(`${event(delta({ content }, "stop"))}data: [DONE]\n\n`);
    });
    for (let call = 0; call < 6; call++) {
      await chat(new Gateway({ main: { baseURL } }));
      await delay(20);
      responses.at(-1).end();
      await delay(20);
    }
    // The pool may open a second one while it takes the first back.
    expect(ports.size).toBeLessThanOrEqual(2);
  });

  test("the answer is complete at [DONE], though the connection stays open", async () => {
    const open = (response) => response.write(`${event(delta({ content: "Hi" }, "stop"))}data: [DONE]\n\n`);
    expect((await replyTo(open)).text).toBe("Hi");
  });

  test("plain JSON is read after blank lines and under any content type", async () => {
    const body = JSON.stringify({ choices: [{ message: { content: "Hi" }, finish_reason: "odd" }] });
    expect(await replyTo(raw(`\n\n${body}`, 200, SSE))).toMatchObject({ text: "Hi", finishReason: "odd" });
  });

  test("confidence is the geometric mean over the answer, without the thinking", async () => {
    const tokens = Object.entries({ "<think>": 0.1, Hm: 0.1, "</think>": 0.1, Y: 0.9, es: 0.4 });
    const logprobs = { content: tokens.map(([token, chance]) => ({ token, logprob: Math.log(chance) })) };
    const reply = await replyTo(whole({ content: "<think>Hm</think>Yes" }, { logprobs }), { logprobs: true });
    expect(reply.confidence).toBeCloseTo(0.6);
  });

  test("confidence counts a part of a character, and not the empty token that ends the answer", async () => {
    const content = [
      { token: "", bytes: [228, 189], logprob: Math.log(0.9) },
      { token: "", bytes: [160], logprob: Math.log(0.4) },
      { token: "", bytes: [], logprob: Math.log(0.01) },
    ];
    const reply = await replyTo(whole({ content: "你" }, { logprobs: { content } }), { logprobs: true });
    expect(reply.confidence).toBeCloseTo(0.6);
  });
});

describe("usage", () => {
  test.each([{ prompt_tokens_details: { cached_tokens: 600 } }, { prompt_cache_hit_tokens: 600 }])(
    "cached tokens in %j have their own price",
    async (cached) => {
      const usage = { prompt_tokens: 1000, completion_tokens: 100, ...cached };
      const price = { input: 10, output: 20, cachedInput: 1 };
      const { ask, gateway } = await model({ price }, whole({ content: "Hi" }, {}, { usage }));
      expect((await ask()).usage).toEqual({
        calls: 1,
        inputTokens: 1000,
        cachedTokens: 600,
        outputTokens: 100,
        cost: 0.0066,
      });
      expect(gateway.priceOf("main")).toEqual(price);
    },
  );

  test("tokens are counted when the provider gives none", async () => {
    expect((await replyTo(says("one two three"))).usage).toMatchObject({ inputTokens: 5, outputTokens: 3 });
  });
});

describe.each([true, false])("a scripted model, with stream: %s", (stream) => {
  async function scripted(script, request) {
    const { baseURL, stop } = await startScriptedModel(script);
    onTestFinished(stop);
    return chat(new Gateway({ main: { baseURL, stream } }), request);
  }

  test("is given the text of the last user message", async () => {
    const attachments = [{ name: "a.png", mediaType: "image/png", base64: "AA==" }];
    const messages = [
      { ...user("Look"), attachments },
      { role: "tool", toolCallId: "a", content: "Sunny" },
    ];
    expect((await scripted(({ prompt }) => ({ prompt }), { messages })).text).toBe('{"prompt":"Look"}');
  });

  test("reasons, calls tools and gives logprobs", async () => {
    const content = "😀\n".repeat(300);
    const toolCalls = [
      { name: "f", arguments: { n: 1 }, id: "x" },
      { name: "g", arguments: "{oops" },
    ];
    const $reply = { content, reasoning: "Hm.", toolCalls, logprobs: [0] };
    expect(await scripted(() => ({ $reply }), { logprobs: true })).toMatchObject({
      text: content,
      reasoning: "Hm.",
      finishReason: "tool_calls",
      confidence: 1,
      toolCalls: [
        { id: "x", name: "f", arguments: '{"n":1}' },
        { name: "g", arguments: "{oops" },
      ],
    });
  });

  test("fails with the status, code and headers that its script throws", async () => {
    const throwing = (fields) => errorOf(scripted(() => Promise.reject(Object.assign(new Error("No"), fields))));
    expect((await throwing({ status: 429, headers: { "retry-after": "2" } })).retryAfterMs).toBe(2000);
    expect(classOf(await throwing({ status: 400, code: "context_length_exceeded" }))).toBe("overflow");
  });
});
