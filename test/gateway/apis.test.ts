import { describe, expect, test } from "vitest";
import { endpointOf } from "../../activities/model/endpoints/endpoint.ts";
import { Gateway } from "../../activities/model/gateway/gateway.ts";
import { probeModel } from "../../activities/model/gateway/probe.ts";
import { CITY, chat, classOf, errorOf, event, model, provider, raw, refuses, SSE, TOOLS, user } from "./provider.ts";
import { ANSWER, ARGUMENTS, claude, gemini, openAi, REASONING, SIGNATURE, THINKING } from "./strict-providers.ts";

const PROVIDERS = {
  chat: [{ preset: "openai", api: "chat", params: { reasoningEffort: "none" } }, openAi],
  responses: [{ preset: "openai", api: "responses" }, openAi],
  anthropic: [{ preset: "anthropic" }, claude],
  gemini: [{ preset: "gemini" }, gemini],
};
const NAMES = Object.keys(PROVIDERS);
const strict = (name, settings = {}) => model({ ...PROVIDERS[name][0], ...settings }, PROVIDERS[name][1]);
const START = [{ role: "system", content: "Be brief." }, user("Weather?")];
const attachments = [
  { name: "a.png", mediaType: "image/png", base64: "AA==" },
  { name: "b.pdf", mediaType: "application/pdf", base64: "AQ==" },
];

/** The conversation after a reply's calls have run, as it comes back from storage. */
function after({ text: content, reasoning, toolCalls, providerState }, messages = START) {
  const results = toolCalls.map(({ id }) => ({ role: "tool", toolCallId: id, content: "Sunny" }));
  const turn = { role: "assistant", content, reasoning, toolCalls, providerState };
  return JSON.parse(JSON.stringify([...messages, turn, ...results]));
}

async function twoTurns({ ask }, request = {}) {
  const first = await ask({ messages: START, tools: TOOLS, ...request });
  return [first, await ask({ tools: TOOLS, ...request, messages: after(first) })];
}

describe.each(NAMES)("%s", (name) => {
  test.each([true, false])("calls tools and answers from their results, with stream: %s", async (stream) => {
    const server = await strict(name, { stream });
    const [first, second] = await twoTurns(server, {
      output: { type: "object", properties: CITY.properties },
      maxTokens: 9,
    });
    expect(first.toolCalls).toMatchObject(ARGUMENTS.map((written) => ({ name: "weather", arguments: written })));
    expect([first.finishReason, second.finishReason, second.text]).toEqual(["tool_calls", "stop", ANSWER]);
    expect(server.bodies, "no request was refused").toHaveLength(2);
  });

  test.each(["oneOf", "anyOf", "allOf"])("takes a tool whose parameters are a %s", async (keyword) => {
    const server = await strict(name);
    const parameters = { [keyword]: [CITY, { type: "object", properties: { zip: { type: "string" } } }] };
    await server.ask({ tools: [{ ...TOOLS[0], parameters }] });
    expect(JSON.stringify(server.bodies[0].tools)).toContain('"properties":{"city":{"type":"string"},"zip":');
  });

  test.each(NAMES.filter((other) => other !== name))("takes over from %s in mid-conversation", async (other) => {
    const [main, spare] = [
      await provider(PROVIDERS[other][1], refuses(503, "Down")),
      await provider(PROVIDERS[name][1]),
    ];
    const gateway = new Gateway({
      main: { ...PROVIDERS[other][0], model: "one", baseURL: main.baseURL, failover: "spare" },
      spare: { ...PROVIDERS[name][0], model: "two", baseURL: spare.baseURL },
    });
    const [, second] = await twoTurns({ ask: (request) => chat(gateway, request) });
    expect([second.text, spare.bodies.length]).toEqual([ANSWER, 1]);
    expect(JSON.stringify(spare.bodies)).not.toMatch(/signed-by|sealed/);
  });

  test("does not get the state of another model at the same server", async () => {
    const { baseURL, bodies, ask } = await strict(name);
    const messages = after(await ask({ messages: START, tools: TOOLS }));
    await chat(new Gateway({ main: { ...PROVIDERS[name][0], baseURL, model: "newer" } }), { messages, tools: TOOLS });
    expect(JSON.stringify(bodies[1])).not.toMatch(/signed-by|sealed/);
  });
});

test.each(["responses", "anthropic", "gemini"])(
  "%s is asked again without state that it refuses, that once",
  async (name) => {
    const { ask, bodies } = await strict(name);
    const messages = after(await ask({ messages: START, tools: TOOLS }));
    const altered = JSON.parse(JSON.stringify(messages).replace(/signed-by|sealed/g, "altered"));
    for (const one of [altered, messages]) expect((await ask({ messages: one, tools: TOOLS })).text).toBe(ANSWER);
    const states = bodies.slice(1).map((body) => /altered|signed-by|sealed/.exec(JSON.stringify(body))?.[0]);
    expect(states).toEqual(["altered", undefined, expect.stringMatching(/signed-by|sealed/)]);
  },
);

describe("tools with a model that reasons", () => {
  const paths = async (settings, answer = openAi) => {
    const seen = [];
    const server = await model(settings, (response, body) => {
      seen.push(`${response.req.url.split("/").at(-1)} ${body.reasoning_effort ?? ""}`.trim());
      return answer(response, body);
    });
    await twoTurns(server);
    return seen;
  };

  test("OpenAI itself is asked on the Responses API", () => {
    expect(endpointOf("m", { apiKey: "k" }).apis).toEqual(["responses", "chat"]);
    expect(endpointOf("m", { baseURL: "https://eu.api.openai.com/v1" }).apis[0]).toBe("responses");
  });

  test.each(["openai", "azure", "generic"])("%s at another address moves there when it is told to", async (preset) => {
    expect(await paths({ preset })).toEqual(["completions", "responses", "responses"]);
  });

  test.each([{ api: "chat" }, { params: { seed: 1 } }])("with %j they go without reasoning", async (settings) => {
    expect(await paths({ preset: "openai", ...settings })).toEqual([
      "completions",
      "completions none",
      "completions none",
    ]);
  });

  test("so they do at a server that lacks the Responses API", async () => {
    const old = (response, body) => (body.input ? refuses(404, "Resource not found") : openAi)(response, body);
    expect((await paths({ preset: "azure" }, old)).slice(-2)).toEqual(["completions none", "completions none"]);
  });

  test("an effort that was asked for is not overruled", async () => {
    const { ask } = await strict("chat");
    const failure = await errorOf(ask({ tools: TOOLS, params: { reasoningEffort: "high" } }));
    expect([classOf(failure), failure.message]).toEqual(["final", expect.stringContaining("models.main.api")]);
  });
});

describe("the Responses API", () => {
  test("stores nothing, and gets its reasoning back before the calls", async () => {
    const server = await strict("responses", { price: { input: 10, output: 20, cachedInput: 1 } });
    const [first] = await twoTurns(server, { params: { reasoningEffort: "low" } });
    expect(server.bodies[1]).toMatchObject({ store: false, reasoning: { effort: "low" } });
    expect(server.bodies[1].input.slice(2, 5)).toMatchObject([REASONING, { id: "fc_0" }, { id: "fc_1" }]);
    expect(first).toMatchObject({ reasoning: "Two cities.", usage: { cachedTokens: 600, cost: 0.0066 } });
  });

  test("takes files and a schema, and gives a confidence", async () => {
    const { ask, bodies } = await strict("responses");
    const reply = await ask({ messages: [{ ...user("Look"), attachments }], output: CITY, logprobs: true });
    expect(bodies[0].input[0].content.map(({ type }) => type)).toEqual(["input_text", "input_image", "input_file"]);
    expect(bodies[0].text.format).toEqual({ type: "json_schema", name: "output", schema: CITY, strict: true });
    expect(reply.confidence).toBeCloseTo(Math.exp(-1));
  });

  test("an answer that took its whole cap is cut off, whatever its status says", async () => {
    const { ask } = await strict("responses");
    const replies = [await ask({ maxTokens: 100 }), await ask({ maxTokens: 101 })];
    expect(replies.map(({ finishReason }) => finishReason)).toEqual(["length", "stop"]);
  });

  const said = (part, more = {}) => ({ type: "message", content: [part], ...more });
  test.each([
    [{ status: "incomplete", incomplete_details: { reason: "max_output_tokens" } }, { finishReason: "length" }],
    [{ output: [said({ type: "refusal", refusal: "No." })] }, { mistake: expect.stringContaining("No.") }],
    [{ output: [said({ text: "Let me see." }, { phase: "commentary" }), said({ text: "7" })] }, { text: "7" }],
  ])("reads %j as %j", async (result, reply) => {
    const { ask } = await model(
      { api: "responses" },
      raw(JSON.stringify({ status: "completed", output: [], ...result })),
    );
    expect(await ask()).toMatchObject(reply);
  });

  test.each([
    [{ type: "response.output_text.delta", delta: "Hal" }, "passing", "ended before"],
    [{ type: "error", code: "server_error", message: "Broke" }, "passing", "Broke"],
    [
      { type: "response.failed", response: { error: { code: "context_length_exceeded", message: "Long" } } },
      "overflow",
      "Long",
    ],
  ])("a stream that ends with %j is %s", async (last, kind, words) => {
    const failure = await errorOf((await model({ api: "responses" }, raw(event(last), 200, SSE))).ask());
    expect([classOf(failure), failure.message]).toEqual([kind, expect.stringContaining(words)]);
  });
});

describe("Anthropic", () => {
  test.each([true, false])("gets its thinking back in place, with stream: %s", async (stream) => {
    const server = await strict("anthropic", { stream, params: { reasoningEffort: "high" } });
    const [first] = await twoTurns(server);
    expect([first.text, first.reasoning]).toEqual(["I will look.", "Two cities."]);
    expect(server.bodies[1]).toMatchObject({ thinking: { type: "adaptive" }, output_config: { effort: "high" } });
    expect(server.bodies[1].messages[1].content).toMatchObject([
      THINKING[0],
      { text: "I will look." },
      { input: { city: "Paris" } },
      THINKING[1],
      { input: { city: "Rome" } },
    ]);
  });

  test("caches the system prompt and a conversation, but not a single question", async () => {
    const server = await strict("anthropic");
    await twoTurns(server);
    await server.ask({ messages: START });
    const marks = ({ system, messages }) =>
      [system, ...messages.map(({ content }) => content)].map((blocks) => "cache_control" in blocks.at(-1));
    expect(server.bodies.slice(1).map(marks)).toEqual([
      [true, true, false, true],
      [true, false],
    ]);
  });

  test.each([
    [{}, 12.5],
    [{ cacheWrite: 20 }, 20],
  ])("with %j, a cache write costs %d, and that much is reserved", async (more, write) => {
    const { ask, gateway } = await strict("anthropic", { price: { input: 10, output: 50, cachedInput: 1, ...more } });
    const { usage } = await ask();
    expect(usage).toMatchObject({ inputTokens: 1000, cachedTokens: 600, outputTokens: 100 });
    expect(usage.cost * 1e6).toBeCloseTo(100 * 10 + 600 * 1 + 300 * write + 100 * 50);
    expect(gateway.priceOf("main").input).toBe(write);
  });

  test("takes files, and a conversation in any shape", async () => {
    const { ask, bodies } = await strict("anthropic");
    const [blank, said] = [" ", "Hi"].map((content) => ({ role: "assistant", content }));
    await ask({ messages: [said, user("One"), blank, { ...user("Two"), attachments }, said] });
    expect(bodies[0].messages[2].content).toMatchObject([
      { text: "One" },
      { type: "image", source: { type: "base64", media_type: "image/png", data: "AA==" } },
      { type: "document", source: { type: "base64", media_type: "application/pdf", data: "AQ==" } },
      { text: "Two" },
    ]);
  });

  test.each([
    [{ type: "object", properties: { total: { type: "number", minimum: 0 } } }, "json_schema"],
    [{ type: "object", properties: { byName: { type: "object" } } }, undefined],
    [{ type: "object", properties: { anything: {} } }, undefined],
  ])("for the schema %j the format is %s", async (output, type) => {
    const { ask, bodies } = await strict("anthropic");
    await ask({ output });
    expect(bodies.map((body) => body.output_config?.format.type)).toEqual([type]);
  });

  test.each([
    ["max_tokens", { finishReason: "length" }],
    ["refusal", { mistake: expect.any(String) }],
  ])("the stop reason %s gives %j", async (stop_reason, reply) => {
    const { ask } = await model(
      { api: "anthropic" },
      raw(JSON.stringify({ type: "message", content: [], stop_reason })),
    );
    expect(await ask()).toMatchObject(reply);
  });

  test("a stream that is cut is no answer", async () => {
    const start = { type: "content_block_start", index: 0, content_block: { type: "text", text: "Hal" } };
    const { ask } = await model({ api: "anthropic" }, raw(`event: ${start.type}\n${event(start)}`, 200, SSE));
    expect((await errorOf(ask())).message).toContain("ended before");
  });

  test("its compatible endpoint gets only strict schemas, and no PDF that it would drop", async () => {
    const { ask, bodies } = await model({ preset: "anthropic", api: "chat" }, openAi);
    for (const output of [CITY, { type: "object" }]) await ask({ output });
    const failure = await errorOf(ask({ messages: [{ ...user("Look"), attachments }] }));
    expect(bodies.map((body) => body.response_format?.type)).toEqual(["json_schema", undefined]);
    expect(failure.message).toContain('"main" takes no PDFs');
  });
});

describe("Gemini", () => {
  test.each(["gemini", "generic"])("as %s, it gets each signature back on its own call", async (preset) => {
    const server = await strict("gemini", { preset });
    await twoTurns(server);
    expect(server.bodies[1].messages[2].tool_calls.map((call) => call.extra_content)).toEqual([SIGNATURE, undefined]);
  });

  test("behind a relay, it gets a stand-in for a missing signature once it has asked for one", async () => {
    const { ask } = await strict("gemini", { preset: "generic" });
    const messages = after({ text: "", toolCalls: [{ id: "a", name: "weather", arguments: "{}" }] });
    expect((await ask({ messages, tools: TOOLS })).text).toBe(ANSWER);
  });

  test("takes a PDF as an image", async () => {
    const { ask, bodies } = await strict("gemini");
    await ask({ messages: [{ ...user("Look"), attachments }] });
    expect(bodies[0].messages[0].content[2].image_url.url).toBe("data:application/pdf;base64,AQ==");
  });
});

test.each(NAMES)("doctor's two tool turns pass on %s", async (name) => {
  const [settings, answer] = PROVIDERS[name];
  // The mocks call the tool by the name that the other tests give it.
  const { baseURL, bodies } = await provider((response, body) => {
    const end = response.end.bind(response);
    response.end = (text) => end(text.replaceAll('"name":"weather"', '"name":"get_weather"'));
    return answer(response, body);
  });
  const abilities = await probeModel("m", { ...settings, baseURL, model: "m" });
  expect(abilities.slice(0, 3).map(({ works }) => works)).toEqual([true, true, true]);
  expect(JSON.stringify(bodies[3])).toContain("23 degrees");
  expect(/signed-by|sealed/.test(JSON.stringify(bodies[3]))).toBe(name !== "chat");
});
