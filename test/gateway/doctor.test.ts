import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { doctor } from "../../client/cli/doctor.ts";
import { provider, raw, refuses, says, stoppedProvider, whole } from "./provider.ts";

vi.setConfig({ testTimeout: 60_000 });

/** Every address is one of the test's own, whatever the environment says. */
async function examine(settings, { json = true, more = "" } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "stepwell-doctor-"));
  onTestFinished(() => {
    rmSync(folder, { recursive: true });
    vi.unstubAllEnvs();
    process.exitCode = undefined;
  });
  for (const name of Object.keys(process.env).filter((key) => /^(OPENAI|S3|DATABASE|TEMPORAL)_/.test(key)))
    vi.stubEnv(name, undefined);
  const gone = new URL(await stoppedProvider());
  const config = join(folder, "stepwell.config.mjs");
  const all = { temporal: { address: gone.host }, url: gone.origin, ...settings };
  writeFileSync(config, `export default { ...${JSON.stringify(all)}, ${more} };`);
  const write = vi.spyOn(process.stdout, "write").mockReturnValue(true);
  const output = await doctor({ config, json })
    .then(() => write.mock.calls.map(([text]) => text).join(""))
    .finally(() => write.mockRestore());
  if (!json) return output;
  const { ok, checks } = JSON.parse(output);
  return { ok, ...Object.fromEntries(checks.map(({ name, status, detail }) => [name, `${status}: ${detail}`])) };
}

const like = (patterns) =>
  Object.fromEntries(Object.entries(patterns).map(([name, pattern]) => [name, expect.stringMatching(pattern)]));

test("a configuration that is not valid is the only finding, and the exit code is 1", async () => {
  expect(await examine({ modles: {} }, { json: false })).toMatch(/^failed +configuration .*not valid.*modles/s);
  expect(process.exitCode).toBe(1);
});

test("each service that is down says how to mend it, and no password is shown", async () => {
  const { host, origin } = new URL(await stoppedProvider());
  const report = await examine({
    processes: [{ name: "broken" }],
    database: { url: `postgres://me:a-long-password@${host}/stepwell` },
    s3: { endpoint: origin, accessKey: "access", secretKey: "a-long-secret" },
  });
  expect(report).toMatchObject({
    ok: false,
    ...like({
      definitions: /^failed: processes\[0\]/,
      Temporal: /^failed.*TEMPORAL_ADDRESS/,
      database: /^failed.*DATABASE_URL/,
      "object store": /^failed.*S3_ENDPOINT/,
      "HTTP server": /^failed.*stepwell serve/,
      models: /^warning.*OPENAI_API_KEY/,
    }),
  });
  expect(JSON.stringify(report)).not.toContain("a-long-");
});

test("each model is tried by itself, and a missing ability is only a warning", async () => {
  const able = await provider(
    says("OK"),
    refuses(400, "json_schema is not supported"),
    says('{"city":"Paris"}'),
    whole({ tool_calls: [{ function: { name: "get_weather", arguments: '{"city":"Paris"}' } }] }),
    says("It is sunny."),
    whole({ content: "OK" }, { logprobs: { content: [{ token: "OK", logprob: 0 }] } }),
  );
  const [plain, locked] = [await provider(says("OK")), await provider(refuses(401, "Wrong key"))];
  const models = {
    able: { baseURL: able.baseURL },
    plain: { baseURL: plain.baseURL },
    locked: { baseURL: locked.baseURL, failover: "plain" },
  };
  const more = `models: { ...${JSON.stringify(models)}, fake: { script: () => "Hi" } }`;
  const url = new URL((await provider(raw('{"items":[]}'))).baseURL).origin;
  expect(await examine({ url }, { more })).toMatchObject(
    like({
      database: /^skipped.*embedded/,
      "HTTP server": /^ok/,
      "model able: reachable": /^ok/,
      "model able: structured output": /^ok: by JSON mode/,
      "model able: tools": /^ok/,
      "model able: logprobs": /^ok/,
      "model plain: structured output": /^warning.*models\.plain\.structuredOutput/,
      "model plain: tools": /^warning.*--jinja/,
      "model plain: logprobs": /^warning/,
      "model locked: reachable": /^failed.*models\.locked\.apiKey/,
      "model fake": /^skipped: scripted/,
    }),
  );
});

test("a tool's result is tried too, and a hosted provider gets no advice on starting a server", async () => {
  const calls = whole({ tool_calls: [{ function: { name: "get_weather", arguments: '{"city":"Paris"}' } }] });
  const picky = await provider(says("OK"), says("{}"), calls, refuses(400, "Tool messages are malformed"));
  const markup = says('<tool_call>{"name":"get_weather","arguments":{"city":"Paris"}}</tool_call>');
  const writing = await provider(says("OK"), says("{}"), markup, says("It is sunny."));
  const [looping, hosted] = [await provider(calls), await provider(says("OK"))];
  const report = await examine({
    models: {
      picky: { baseURL: picky.baseURL },
      writing: { baseURL: writing.baseURL },
      looping: { baseURL: looping.baseURL, preset: "vllm", model: "small" },
      hosted: { baseURL: hosted.baseURL, preset: "deepseek" },
    },
  });
  expect(report).toMatchObject(
    like({
      "model picky: tools": /^warning.*with the result failed.*malformed/,
      "model writing: tools": /^ok/,
      "model looping: tools": /^warning(?!.*--jinja).*again.*--tool-call-parser/,
      "model hosted: tools": /^warning: No tool was called(?!.*--)/,
    }),
  );
});

test("each MCP server is asked for its tools", async () => {
  const server = await provider((response, message) => {
    if (message?.id === undefined) return raw("", message ? 202 : 405)(response);
    const greeting = { ...message.params, serverInfo: { name: "crm", version: "1" }, capabilities: { tools: {} } };
    const tools = ["find", "add"].map((name) => ({ name, inputSchema: { type: "object" } }));
    const result = message.method === "initialize" ? greeting : { tools };
    return raw(JSON.stringify({ jsonrpc: "2.0", id: message.id, result }))(response);
  });
  expect(
    await examine({ mcp: { crm: { url: server.baseURL }, gone: { url: await stoppedProvider() } } }),
  ).toMatchObject(like({ "MCP crm": /^ok: 2 tools/, "MCP gone": /^failed.*mcp\.gone/ }));
});
