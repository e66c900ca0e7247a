import { expect, test } from "vitest";
import { Gateway } from "../../activities/model/gateway/gateway.ts";
import { waitOutRateLimits } from "../../activities/model/gateway/rate-limits.ts";
import { DEFAULT_ATTEMPTS } from "../../workflows/engine/core/defaults.ts";
import { chat, classOf, delta, errorOf, model, provider, raw, refuses, SSE, says, streams } from "./provider.ts";
import { claudeError } from "./strict-providers.ts";

const MINUTE = 60_000;
const LIMITED = refuses(429, "Slow down");
const OVERLOADED =
  'event: error\ndata: {"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}\n\n';

/** Plays Temporal's attempts at a step, and notes each wait without making it. */
async function step(ask) {
  const waits = [];
  for (let attempt = 1; ; attempt++) {
    const call = () => ask({}, { attempt });
    const outcome = await waitOutRateLimits(
      call,
      new AbortController().signal,
      async (ms) => void waits.push(ms),
    ).catch((error) => error);
    if (outcome.text || attempt === DEFAULT_ATTEMPTS || classOf(outcome) !== "passing")
      return { outcome, waits, waited: waits.reduce((sum, ms) => sum + ms, 0) };
    waits.push(outcome.retryAfterMs ?? 1000);
  }
}

test.each([
  ["a bare 429", {}, LIMITED],
  ["a 429 that asks for a second", {}, refuses(429, "Slow down", { "retry-after": "1" })],
  ["a 503 that says overloaded", {}, refuses(503, "The model is overloaded.")],
  ["a 529", { api: "anthropic" }, claudeError(529, "overloaded_error", "Overloaded")],
  ["an overload inside a stream", { api: "anthropic" }, raw(OVERLOADED, 200, SSE)],
])("%s is waited out for minutes", async (_, settings, answer) => {
  const { outcome, waited } = await step((await model(settings, answer)).ask);
  expect(outcome.message).toMatch(/Slow down|overloaded/i);
  expect(waited).toBeGreaterThan(3 * MINUTE);
  expect(waited).toBeLessThan(7 * MINUTE);
});

test("Qwen's quota, which may be a limit per minute, gets two minutes", async () => {
  const { outcome, waited } = await step(
    (await model({ preset: "qwen" }, refuses(429, { code: "insufficient_quota" }))).ask,
  );
  expect([classOf(outcome), waited >= 2 * MINUTE]).toEqual(["final", true]);
});

test("a short limit costs a short wait, which differs from call to call", async () => {
  const waits = new Set();
  for (let call = 0; call < 8; call++) {
    const { outcome, waited } = await step((await model({}, LIMITED, says("Hi"))).ask);
    expect([outcome.text, waited <= 1250]).toEqual(["Hi", true]);
    waits.add(waited);
  }
  expect(waits.size).toBeGreaterThan(1);
});

test("no request comes before Retry-After", async () => {
  const { waits } = await step((await model({}, refuses(429, "Slow down", { "retry-after": "40" }))).ask);
  expect(Math.min(...waits)).toBeGreaterThanOrEqual(40_000);
});

test("an answer that was begun, and so is billed, is asked for only once in each attempt", async () => {
  const { ask, bodies } = await model({}, streams(delta({ content: "Hal" }), { error: { message: "Overloaded" } }));
  expect([(await step(ask)).waited >= 3 * MINUTE, bodies.length]).toEqual([true, DEFAULT_ATTEMPTS]);
});

test("any other fault is left to Temporal", async () => {
  const { ask, bodies } = await model({}, refuses(500, "Broke"));
  expect([(await step(ask)).waited, bodies.length]).toEqual([3000, DEFAULT_ATTEMPTS]);
});

test.each([
  [says("Hi"), false],
  [refuses(401, "Wrong key"), true],
])("the failover is asked at once, and waiting starts only if it fails too", async (answer, waits) => {
  const [main, spare] = [await provider(LIMITED), await provider(answer)];
  const gateway = new Gateway({
    main: { baseURL: main.baseURL, failover: "spare" },
    spare: { baseURL: spare.baseURL },
  });
  const { waited } = await step((request, options) => chat(gateway, request, options));
  expect(waits ? waited > 3 * MINUTE : waited === 0).toBe(true);
});

test("a cancellation ends the wait", async () => {
  const controller = new AbortController();
  const { ask, bodies } = await model({}, refuses(429, "Slow down", { "retry-after": "45" }));
  const call = () => ask().finally(() => setImmediate(() => controller.abort()));
  expect([classOf(await errorOf(waitOutRateLimits(call, controller.signal))), bodies.length]).toEqual(["passing", 1]);
});
