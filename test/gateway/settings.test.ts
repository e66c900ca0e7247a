import { describe, expect, onTestFinished, test, vi } from "vitest";
import { endpointOf } from "../../activities/model/endpoints/endpoint.ts";
import { Gateway } from "../../activities/model/gateway/gateway.ts";
import { withPlainParameters } from "../../activities/model/gateway/tool-parameters.ts";
import { startScriptedModel } from "../../client/testing/scripted/scripted-model.ts";
import { configure } from "../../infra/config/configuration.ts";
import { servedAt } from "../../infra/config/model.ts";
import { chat, classOf, errorOf, model, provider, raw, refuses, says, user } from "./provider.ts";
import { ANSWER, claude, openAi } from "./strict-providers.ts";

const configured = (models, env = {}) => configure({ models }, ".", undefined, env);

describe.each([
  ["chat", openAi],
  ["responses", openAi],
  ["anthropic", claude],
])("on the API %s", (api, answer) => {
  test("body and headers are sent, and a query in the URL is kept", async () => {
    const { baseURL, bodies, headers } = await provider((response) => refuses(400, response.req.url)(response));
    const main = { api, model: "m", baseURL: `${baseURL}/?v=2`, body: { top_k: 5 }, headers: { "X-Team": "claims" } };
    expect((await errorOf(chat(new Gateway({ main })))).message).toMatch(/ \/v1\/[a-z/]+\?v=2/);
    expect([bodies[0].top_k, headers[0]["x-team"], headers[0].authorization]).toEqual([5, "claims", undefined]);
  });

  test("a key function is called for each request, and no secret shows in an error", async () => {
    let count = 0;
    const settings = { api, apiKey: async () => `fresh-key-${++count}`, headers: { "api-key": "header-secret" } };
    const { ask, headers } = await model(settings, answer, (response) => {
      const { authorization, "api-key": key } = response.req.headers;
      refuses(401, JSON.stringify({ authorization, key }))(response);
    });
    await ask();
    const { message } = await errorOf(ask());
    expect(headers.map(({ authorization }) => authorization)).toEqual(["Bearer fresh-key-1", "Bearer fresh-key-2"]);
    expect(message).toContain('{"authorization":"Bearer [secret]","key":"[secret]"}');
  });

  test("another server that a redirect names sees neither key nor headers", async () => {
    const other = await provider(answer);
    const moved = (response) => raw("", 307, { location: new URL(response.req.url, other.baseURL).href })(response);
    const { ask } = await model({ api, apiKey: "private", headers: { "x-api-key": "private" } }, moved);
    expect((await ask()).text).toBe(ANSWER);
    expect(JSON.stringify(other.headers)).not.toContain("private");
  });

  test.each(["its-own", undefined])("with the key %s, the SDK takes nothing from the environment", async (apiKey) => {
    const elsewhere = await provider(answer);
    const logs = ["debug", "info", "warn", "error"].map((level) => vi.spyOn(console, level));
    onTestFinished(() => void vi.unstubAllEnvs().restoreAllMocks());
    for (const maker of ["OPENAI", "ANTHROPIC"]) {
      for (const name of ["API_KEY", "ADMIN_KEY", "AUTH_TOKEN", "ORG_ID", "PROJECT_ID"])
        vi.stubEnv(`${maker}_${name}`, "private");
      vi.stubEnv(`${maker}_CUSTOM_HEADERS`, "x-token: private\nauthorization: private");
      vi.stubEnv(`${maker}_BASE_URL`, elsewhere.baseURL);
      vi.stubEnv(`${maker}_LOG`, "debug");
    }
    const { ask, headers } = await model({ api, apiKey }, answer);
    await ask();
    expect(headers[0].authorization).toBe(apiKey && `Bearer ${apiKey}`);
    expect(JSON.stringify(headers)).not.toContain("private");
    expect([elsewhere.bodies, logs.flatMap((log) => log.mock.calls)]).toEqual([[], []]);
  });

  test("the SDK does not retry, and the idle timeout holds", async () => {
    const { ask, bodies } = await model({ api }, refuses(500, "Broke"));
    expect([classOf(await errorOf(ask())), bodies.length]).toEqual(["passing", 1]);
    const silent = await model({ api, idleTimeout: "50ms" }, (response) => response.write(": hello\n\n"));
    expect((await errorOf(silent.ask())).message).toContain("idleTimeout");
  });

  test("a scripted model answers all the same", async () => {
    const { baseURL, stop } = await startScriptedModel(() => "Hi");
    onTestFinished(stop);
    const main = servedAt(baseURL, { api, preset: "anthropic", apiKey: () => Promise.reject(new Error("No vault")) });
    const attachments = [{ name: "b.pdf", mediaType: "application/pdf", base64: "AQ==" }];
    expect((await chat(new Gateway({ main }), { messages: [{ ...user("Read"), attachments }] })).text).toBe("Hi");
  });
});

describe("params", () => {
  test("a node's are laid over the model's, both over its body, and the meter is told", async () => {
    const params = { temperature: 1, topP: 0.5, seed: 7 };
    const { ask, bodies } = await model({ params, body: { temperature: 2, stream_options: null } }, says("Hi"));
    const meter = vi.fn((_, send) => send());
    await ask({ params: { temperature: 0, reasoningEffort: "low", seed: undefined } }, { meter });
    expect(bodies[0]).toMatchObject({ temperature: 0, top_p: 0.5, seed: 7, reasoning_effort: "low" });
    expect(bodies[0]).not.toHaveProperty("stream_options");
    expect(meter.mock.calls[0][2]).toEqual({ temperature: 0, topP: 0.5, seed: 7, reasoningEffort: "low" });
  });

  test.each([
    [{ api: "responses" }, { seed: 1 }],
    [{ api: "anthropic" }, { seed: 1 }],
    [{ api: "anthropic" }, { temperature: 0 }],
    [{ api: "anthropic" }, { reasoningEffort: "minimal" }],
    [{ preset: "deepseek" }, { temperature: 0 }],
  ])("%j refuses %j, and sends nothing", async (settings, params) => {
    const { ask, bodies } = await model(settings, says("Hi"));
    const failure = await errorOf(ask({ params }));
    expect([classOf(failure), bodies]).toEqual(["final", []]);
    expect(failure.message).toContain(`cannot take params.${Object.keys(params)[0]}`);
  });

  test("Anthropic takes a temperature under the older version of its API", async () => {
    const { ask, bodies } = await model({ api: "anthropic", headers: { "Anthropic-Version": "2023-06-01" } }, claude);
    await ask({ params: { temperature: 0 } });
    expect(bodies[0].temperature).toBe(0);
  });

  test.each([
    ["deepseek", { thinking: { type: "disabled" } }],
    ["qwen", { enable_thinking: false }],
    ["llama.cpp", { chat_template_kwargs: { enable_thinking: false } }],
  ])("%s is told not to think with %j", async (preset, fields) => {
    const { ask, bodies } = await model({ preset, params: { reasoningEffort: "none", temperature: 0 } }, says("Hi"));
    await ask();
    expect(bodies[0]).toMatchObject({ ...fields, temperature: 0 });
  });
});

test("body may lower a request's cap on output, but not raise it", async () => {
  const { ask, bodies } = await model({ body: { max_tokens: 100 } }, says("Hi"));
  for (const maxTokens of [undefined, 50, 200]) await ask({ maxTokens });
  expect(bodies.map((body) => body.max_tokens)).toEqual([100, 50, 100]);
});

test.each([
  [{ body: { messages: [] } }, "body.messages"],
  [{ body: { max_tokens: null } }, "body.max_tokens"],
  [{ headers: { host: "other" } }, "headers.host"],
  [{ headers: { key: "two\nlines" } }, "headers.key"],
  [{ params: { top_p: 1 } }, "top_p"],
  [{ apiKey: 7 }, "apiKey"],
])("the settings %j are refused", (settings, place) => {
  expect(() => configured({ m: settings })).toThrow(place);
});

describe("keys", () => {
  test.each([
    [() => Promise.reject(new Error("No vault")), "No vault"],
    [async () => undefined, "must give a string"],
    [() => new Promise(() => {}), "models.main.timeout"],
  ])("a key function that fails is a passing fault, and nothing is sent", async (apiKey, words) => {
    const { ask, bodies } = await model({ apiKey, timeout: "100ms" }, says("Hi"));
    const failure = await errorOf(ask());
    expect([classOf(failure), failure.message, bodies]).toEqual(["passing", expect.stringContaining(words), []]);
  });

  test("a key that a server repeats does not become part of the answer", async () => {
    const repeats = (response) => says(response.req.headers.authorization)(response);
    const { ask } = await model({ apiKey: async () => "a-key-from-the-vault" }, repeats);
    expect((await ask()).text).toBe("Bearer [secret]");
  });

  test("secret headers are kept out of logs, and others are not", () => {
    const { redact } = configured({ m: { headers: { "api-key": "a-long-secret", "x-team": "claims-team" } } });
    expect(redact("a-long-secret claims-team")).toBe("[secret] claims-team");
  });

  test("OPENAI_API_KEY does not go to Anthropic", () => {
    expect(
      configured({ default: { api: "anthropic" } }, { OPENAI_API_KEY: "k" }).models.default.apiKey,
    ).toBeUndefined();
  });
});

describe("a model that is not named", () => {
  const nameOf = (models, env) => endpointOf("m", Object.values(configured(models, env).models).at(-1)).model;
  const OPENAI = { OPENAI_API_KEY: "k", STEPWELL_MODEL: "gpt-5.4" };

  test.each([
    [{}, { OPENAI_API_KEY: "k" }, "gpt-4.1-mini"],
    [{}, OPENAI, "gpt-5.4"],
    [{ m: { preset: "openai", apiKey: "k" } }, OPENAI, "gpt-5.4"],
    [{}, { OPENAI_BASE_URL: "https://api.deepseek.com" }, "deepseek-flash"],
    [{ m: { preset: "deepseek", apiKey: "k" } }, OPENAI, "deepseek-flash"],
    [{ default: { preset: "qwen", apiKey: "k" } }, { STEPWELL_MODEL: "qwen-plus" }, "qwen-plus"],
  ])("in %j with %j is %s", (models, env, name) => expect(nameOf(models, env)).toBe(name));

  test.each(["anthropic", "gemini", "qwen", "vllm", "ollama"])("is refused for %s", (preset) => {
    const m = { preset, apiKey: "k", baseURL: "http://models.invalid/v1" };
    expect(() => nameOf({ m }, OPENAI)).toThrow("Set models.m.model");
  });

  test("or that DeepSeek has retired gets its present names as advice", async () => {
    const { ask } = await model({ preset: "deepseek", model: "deepseek-chat" }, refuses(400, "Model Not Exist"));
    expect((await errorOf(ask())).message).toContain("deepseek-v4-pro");
  });
});

test("Ollama's window is the one that it reports, once the model is loaded", async () => {
  const loaded = raw(JSON.stringify({ models: [{ name: "main:latest", context_length: 32_768 }] }));
  const server = (response) => (response.req.url === "/api/ps" ? loaded : says("Hi"))(response);
  const { ask, gateway } = await model({ preset: "ollama" }, server);
  await ask();
  expect(gateway.windowOf("main")).toBe(32_768);
  expect((await ask({ messages: [user("word ".repeat(5000))] })).text).toBe("Hi");
});

test("a union of parameters becomes one object, which says what belongs together", () => {
  const [to, kind] = [{ type: "string" }, (name) => ({ const: name })];
  const mail = {
    properties: { kind: kind("mail"), to, cc: { $ref: "#/oneOf/1/properties/to" } },
    required: ["kind", "to"],
  };
  const call = { properties: { kind: kind("call"), to }, required: ["kind"] };
  const { description, parameters } = withPlainParameters({
    name: "reach",
    description: "Reaches somebody.",
    parameters: { oneOf: [{ $ref: "#/$defs/mail" }, call], $defs: { mail } },
  });
  expect(description).toContain('{ kind: "mail", to, cc? } or { kind: "call", to? }');
  expect(parameters).toMatchObject({
    type: "object",
    properties: { kind: { anyOf: [kind("mail"), kind("call")] }, to, cc: { $ref: "#/$defs/oneOf1/properties/to" } },
    required: ["kind"],
    $defs: { oneOf1: call },
  });
});
