import { afterAll, expect, test } from "vitest";
import { startScriptedModel } from "../../client/testing/index.ts";
import { eventually, useEngine } from "../setup/engine.ts";

const KEY = "a-key-from-the-vault";
const bodies = [];
const limited = await startScriptedModel(({ body, headers }) => {
  if (bodies.push(body) > 2) return "Through";
  throw Object.assign(new Error(`Too many requests for ${headers.authorization}`), { status: 429 });
});
afterAll(limited.stop);

const asking = (name, keys) => ({
  name,
  nodes: { ask: { type: "agent", reads: [], prompt: "Hello", next: "done", ...keys }, done: { type: "end" } },
});
const engine = useEngine({
  models: {
    default: { baseURL: limited.baseURL, apiKey: async () => KEY, params: { temperature: 1, seed: 7 } },
    fake: { preset: "anthropic", api: "anthropic", script: () => "Scripted" },
  },
  processes: [
    asking("limited", { params: { temperature: 0 }, retry: { attempts: 1 } }),
    asking("scripted", { model: "fake" }),
  ],
});

test("a rate limit is waited out within one attempt, and each call is recorded with its params and no key", async () => {
  const instance = await engine.start("limited");
  expect((await instance.result()).status).toBe("completed");
  const params = { temperature: 0, seed: 7 };
  expect(bodies).toMatchObject([params, params, params]);
  const calls = async () => (await engine.records.prompts(instance.id, 1)).items;
  const refused = { request: { params }, error: expect.stringContaining("Bearer [secret]") };
  await eventually(calls).toMatchObject([refused, refused, { request: { params }, answer: { text: "Through" } }]);
  expect(JSON.stringify([await calls(), await engine.events(instance)])).not.toContain(KEY);
});

test("a scripted model answers whatever its api says", async () => {
  expect((await (await engine.start("scripted")).result()).status).toBe("completed");
});
