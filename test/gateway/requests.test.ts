import { describe, expect, test } from "vitest";
import { endpointOf } from "../../activities/model/endpoints/endpoint.ts";
import { PRESETS, presetOf } from "../../activities/model/endpoints/presets.ts";
import { Gateway } from "../../activities/model/gateway/gateway.ts";
import { configure } from "../../infra/config/configuration.ts";
import { modelsSchema } from "../../infra/config/model.ts";
import { CITY, classOf, errorOf, model, refuses, says, TOOLS, user } from "./provider.ts";

async function sent(settings, request) {
  const { ask, bodies } = await model(settings, says("{}"));
  await ask(request);
  return bodies[0];
}
const formats = (bodies) => bodies.map((body) => body.response_format?.type);
const called = (more = {}, written = "{}") => [
  user("Hello"),
  { role: "assistant", content: "", toolCalls: [{ id: "a", name: "weather", arguments: written }], ...more },
  { role: "tool", toolCallId: "a", content: "Sunny" },
];

describe("presets", () => {
  test.each([
    ["openai", "max_completion_tokens", "json_schema", undefined],
    ["deepseek", "max_tokens", "json_object", "reasoning_content"],
    ["qwen", "max_tokens", "json_object", "reasoning_content"],
    ["vllm", "max_tokens", "json_schema", "reasoning"],
    ["llama.cpp", "max_tokens", "json_schema", "reasoning_content"],
    ["ollama", "max_tokens", "json_schema", "reasoning"],
    ["generic", "max_tokens", "json_schema", "reasoning_content"],
  ])("%s gets %s, %s, and its reasoning back in %s", async (preset, cap, format, field) => {
    const body = await sent({ preset }, { maxTokens: 9, output: CITY, messages: called({ reasoning: "Hm." }) });
    expect(Object.keys(body).filter((key) => key.startsWith("max_"))).toEqual([cap]);
    expect(body).toMatchObject({ stream_options: { include_usage: true }, response_format: { type: format } });
    expect(Object.keys(body.messages.at(-2)).find((key) => key.startsWith("reasoning"))).toBe(field);
  });

  test.each([
    ["https://api.openai.com/v1", "openai"],
    ["https://api.deepseek.com", "deepseek"],
    ["https://dashscope.aliyuncs.com/compatible-mode/v1", "qwen"],
    ["https://ws-1.ap-southeast-1.maas.aliyuncs.com/compatible-mode/v1", "qwen"],
    ["https://claims.openai.azure.com/openai/v1", "azure"],
    ["https://api.anthropic.com/v1/", "anthropic"],
    ["https://generativelanguage.googleapis.com/v1beta/openai/", "gemini"],
    ["http://localhost:11434/v1", "ollama"],
    ["https://api.openai.com.example/v1", "generic"],
  ])("%s implies %s", (baseURL, preset) => expect(presetOf({ baseURL })).toBe(PRESETS[preset]));

  test("a hosted preset supplies its URL and needs a key, and a local one needs a URL", () => {
    expect(endpointOf("m", { preset: "deepseek", apiKey: "k" }).baseURL).toBe(PRESETS.deepseek.baseURL);
    expect(() => endpointOf("m", { preset: "deepseek" })).toThrow("models.m.apiKey");
    expect(() => endpointOf("m", { preset: "vllm" })).toThrow("models.m.baseURL");
    expect(() => endpointOf("m", undefined)).toThrow('No model "m"');
  });

  test("a hosted preset gets neither the environment's URL nor its key", () => {
    const env = { OPENAI_BASE_URL: "http://models.invalid/v1", OPENAI_API_KEY: "from-the-environment" };
    const { models } = configure({ models: { default: { preset: "deepseek" }, other: {} } }, ".", undefined, env);
    expect([models.default.baseURL, models.default.apiKey]).toEqual([undefined, undefined]);
    expect(models.other).toMatchObject({ baseURL: env.OPENAI_BASE_URL, apiKey: env.OPENAI_API_KEY });
  });

  test("Qwen does not think when it may not stream", async () => {
    expect(await sent({ preset: "qwen", stream: false })).toMatchObject({ enable_thinking: false });
    expect(await sent({ preset: "qwen" })).not.toHaveProperty("enable_thinking");
  });

  test("llama.cpp gets no stream with logprobs and tools, and no assistant message last", async () => {
    const messages = [user("Hello"), { role: "assistant", content: "Hi" }];
    const body = await sent({ preset: "llama.cpp" }, { messages, tools: TOOLS, logprobs: true });
    expect([body.stream, body.logprobs, body.messages.at(-1).role]).toEqual([undefined, true, "user"]);
  });

  test("a prompt that Ollama would cut in silence overflows before it is sent", async () => {
    const { ask, bodies, gateway } = await model({ preset: "ollama" }, says("Hi"));
    expect(classOf(await errorOf(ask({ messages: [user("word ".repeat(5000))] })))).toBe("overflow");
    expect([gateway.windowOf("main"), bodies]).toEqual([4096, []]);
    expect(new Gateway({ m: { preset: "ollama", contextTokens: 9 } }).windowOf("m")).toBe(9);
  });

  test("a failover that names no model or goes in a circle is refused", () => {
    const messages = (models) => modelsSchema.safeParse(models).error?.issues.map(({ message }) => message);
    expect(messages({ a: { failover: "spar" }, spare: {} })[0]).toContain('Did you mean "spare"');
    expect(messages({ a: { failover: "b" }, b: { failover: "a" } })[0]).toContain("a, b, a");
    expect(messages({ a: { failover: "default" } })).toBeUndefined();
  });
});

describe("structured output", () => {
  test.each([
    ["is closed", CITY, true],
    ["has an optional field", { ...CITY, required: [] }, undefined],
    ["has an open object inside", { ...CITY, properties: { city: { type: "object" } } }, undefined],
    ["uses oneOf", { ...CITY, properties: { city: { oneOf: [{ type: "string" }] } } }, undefined],
  ])("a schema that %s is sent unchanged, and strict only if it qualifies", async (_, output, strict) => {
    expect((await sent({}, { output })).response_format.json_schema).toEqual({
      name: "output",
      schema: output,
      strict,
    });
  });

  test("the setting overrides the preset", async () => {
    expect(await sent({ structuredOutput: "prompt" }, { output: CITY })).not.toHaveProperty("response_format");
  });

  test("JSON mode gets the word that it needs, and is not used for a list", async () => {
    expect((await sent({ preset: "deepseek" }, { output: CITY })).messages[0].content).toContain("JSON");
    expect(await sent({ preset: "deepseek" }, { output: { type: "array" } })).not.toHaveProperty("response_format");
  });

  test("with tools, only a provider that can still call them gets a format", async () => {
    expect(await sent({}, { output: CITY, tools: TOOLS })).not.toHaveProperty("response_format");
    expect(await sent({ preset: "openai" }, { output: CITY, tools: TOOLS })).toHaveProperty("response_format");
  });

  test("a refused format steps down, and the next call starts there", async () => {
    const refusal = refuses(400, "This response_format type is unavailable now");
    const { ask, bodies } = await model({}, refusal, refusal, says("{}"));
    await ask({ output: CITY });
    await ask({ output: CITY });
    expect(formats(bodies)).toEqual(["json_schema", "json_object", undefined, undefined]);
  });

  test.each([
    "Invalid schema for response_format 'output'",
    "response_format: 'uniqueItems' is not permitted",
    "Request contains an invalid argument.",
  ])("one schema that is refused with %j does not cost the others theirs", async (words) => {
    const { ask, bodies } = await model({}, refuses(400, words), says("{}"));
    for (const output of [CITY, CITY, { type: "object" }]) await ask({ output });
    expect(formats(bodies)).toEqual(["json_schema", "json_object", "json_object", "json_schema"]);
  });

  test("a step down that did not help is forgotten", async () => {
    const refusal = refuses(400, "Bad schema in tools[0]");
    const { ask, bodies } = await model({}, refusal, refusal, refusal, says("{}"));
    expect(classOf(await errorOf(ask({ output: CITY })))).toBe("final");
    await ask({ output: CITY });
    expect(formats(bodies)).toEqual(["json_schema", "json_object", undefined, "json_schema"]);
  });
});

describe("conversations", () => {
  test.each([
    ["logprobs", "logprobs is not supported with tools + stream"],
    ["stream_options", "Extra inputs are not permitted: stream_options"],
    ["max_tokens", "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."],
    ["reasoning_content", "property 'reasoning_content' is unsupported"],
  ])("a server that refuses %s is asked without it", async (field, complaint) => {
    const { ask, bodies } = await model({}, refuses(400, complaint), says("Hi"));
    await ask({ logprobs: true, maxTokens: 9, messages: called({ reasoning: "Hm." }) });
    expect(bodies.map((body) => JSON.stringify(body).includes(`"${field}"`))).toEqual([true, false]);
  });

  test.each([
    ["deepseek", 1],
    ["generic", 2],
  ])("as %s, a server that demands reasoning on every turn gets it", async (preset, requests) => {
    const demanding = (response, { messages }) =>
      messages.some((one) => one.role === "assistant" && one.reasoning_content === undefined)
        ? refuses(400, "The `reasoning_content` in the thinking mode must be passed back to the API.")(response)
        : says("Hi")(response);
    const { ask, bodies } = await model({ preset }, demanding);
    await ask({ tools: TOOLS, messages: [...called({ reasoning: "Hm." }), ...called()] });
    expect(bodies).toHaveLength(requests);
    expect(bodies.at(-1).messages.flatMap((one) => one.reasoning_content ?? [])).toEqual(["Hm.", ""]);
  });

  test.each(['{"city": "Par', "[1]"])("the arguments %s go back as a JSON object", async (written) => {
    const { messages } = await sent({}, { messages: called({}, written) });
    expect(JSON.parse(messages[1].tool_calls[0].function.arguments)).toEqual({ malformed_arguments: written });
    expect(messages[2].tool_call_id).toBe("a");
  });

  test("a name that the model has made up goes back in a form that providers take", async () => {
    const turn = { role: "assistant", content: "", toolCalls: [{ id: "a", name: "functions.天气", arguments: "{}" }] };
    const { messages } = await sent({}, { messages: [user("Go"), turn] });
    expect(messages[1].tool_calls[0].function.name).toMatch(/^[\w-]{1,64}$/);
  });

  test("images and PDFs go as parts of their message", async () => {
    const attachments = [
      { name: "a.png", mediaType: "image/png", base64: "AA==" },
      { name: "b.pdf", mediaType: "application/pdf", base64: "AQ==" },
    ];
    expect((await sent({}, { messages: [{ ...user("Look"), attachments }] })).messages[0].content).toEqual([
      { type: "text", text: "Look" },
      { type: "image_url", image_url: { url: "data:image/png;base64,AA==" } },
      { type: "file", file: { filename: "b.pdf", file_data: "data:application/pdf;base64,AQ==" } },
    ]);
  });
});
