import { describe, expect, test } from "vitest";
import { MAX_REPLY_BYTES } from "../../activities/model/gateway/exchange.ts";
import { Gateway } from "../../activities/model/gateway/gateway.ts";
import { PassingFault } from "../../activities/runtime.ts";
import {
  CITY,
  chat,
  classOf,
  delta,
  errorOf,
  event,
  model,
  provider,
  raw,
  refuses,
  SSE,
  says,
  stoppedProvider,
  streams,
} from "./provider.ts";

const failureOf = async (answer, settings = {}) => errorOf((await model(settings, answer)).ask());
const START = event(delta({ content: "Hal" }));
const stalls = (response) => response.writeHead(200, SSE).write(START);

describe("a refused request", () => {
  test.each([
    [401, "Wrong key", "final", "models.main.apiKey"],
    [402, "Insufficient Balance", "final", "Top up"],
    [400, { code: "Arrearage", message: "Access denied" }, "final", "Top up"],
    [404, { code: "model_not_found", message: "No" }, "final", "models.main.model"],
    [400, "Model Not Exist", "final", "models.main.model"],
    [404, "Not Found", "final", "models.main.baseURL"],
    [422, "Bad parameter", "final", "models.main.preset"],
    [400, "Range of max_tokens should be [1, 8192]", "final", "max_tokens"],
    [500, "tools param requires --jinja flag", "final", "--jinja"],
    [400, { code: "context_length_exceeded", message: "Long" }, "overflow", "Long"],
    [400, "This model's maximum context length is 65536 tokens", "overflow", "65536"],
    [400, "Range of input length should be [1, 30720]", "overflow", "30720"],
    [500, { type: "exceed_context_size_error", message: "Long" }, "overflow", "Long"],
    [408, "Slow", "passing", "408"],
    [429, "Rate limit", "passing", "429"],
    [503, "Loading model", "passing", "503"],
  ])("with %i %j is %s, and unbilled", async (status, error, kind, words) => {
    const { ask, bodies } = await model({}, refuses(status, error));
    const failure = await errorOf(ask());
    expect([classOf(failure), failure.unbilled, bodies.length]).toEqual([kind, true, 1]);
    expect(failure.message).toContain(words);
  });

  test("is understood when its message is not under `error`", async () => {
    const body = JSON.stringify({ object: "error", message: "This model's maximum context length is 4096 tokens." });
    expect(classOf(await failureOf(raw(body, 400)))).toBe("overflow");
    expect((await failureOf(raw("Bad Gateway", 502))).message).toContain("502 Bad Gateway");
  });

  test.each(["sk-a-long-secret", "k3y"])("does not show the key %s", async (apiKey) => {
    const failure = await failureOf(refuses(401, `Incorrect key: ${apiKey}.`), { apiKey });
    expect(failure.message).toContain("Incorrect key: [secret]");
    expect(failure.cause).toBeUndefined();
  });

  test.each([
    [{ "retry-after": "90" }, 90_000],
    [{ "retry-after-ms": "250", "retry-after": "1" }, 250],
    [{ "retry-after": "Fri, 01 Jan 2100 00:00:00 GMT" }, 600_000],
    [{ "retry-after": "soon" }, undefined],
  ])("with %j asks for a wait of %s ms", async (headers, ms) => {
    expect((await failureOf(refuses(429, "Busy", headers))).retryAfterMs).toBe(ms);
  });
});

describe("insufficient_quota", () => {
  const quota = refuses(429, { code: "insufficient_quota", message: "You exceeded your current quota" });
  async function retried(ask, attempt = 1) {
    return ask({}, { attempt }).catch((error) =>
      error instanceof PassingFault && attempt < 10 ? retried(ask, attempt + 1) : error,
    );
  }

  test.each([
    ["openai", 1],
    ["qwen", 3],
    ["generic", 3],
  ])("for ever stops %s after %i requests", async (preset, count) => {
    const { ask, bodies } = await model({ preset }, quota);
    const failure = await retried(ask);
    expect([classOf(failure), bodies.length]).toEqual(["final", count]);
    expect(failure.message).toMatch(/quota is used up.*models\.main\.apiKey/);
  });

  test.each(["qwen", "generic"])("only once lets %s recover", async (preset) => {
    expect((await retried((await model({ preset }, quota, says("Hi"))).ask)).text).toBe("Hi");
  });
});

describe("a broken answer", () => {
  test.each([
    ["a stream that ends early", raw(START, 200, SSE)],
    ["[DONE] with no finish reason", streams(delta({ content: "Hal" }))],
    ["a reset in mid-stream", (response) => response.write(START, () => response.destroy())],
    ["a reset before any answer", (response) => response.destroy()],
    ["a chunk that is not JSON", raw(`${START}data: {"cho\n\n`, 200, SSE)],
    ["an error in a stream", streams(delta({ content: "Hal" }), { error: { message: "Overloaded" } })],
    ["an error in a 200 body", refuses(200, { code: 502, message: "Upstream" })],
    ["a provider out of resources", streams(delta({ content: "Hal" }, "insufficient_system_resource"))],
    ["an empty body", raw("")],
    ["only blank lines", raw("\n\n")],
    ["a web page", raw("<html></html>")],
    ["no choices", raw('{"choices":[]}')],
  ])("%s is a passing fault that may be billed", async (_, answer) => {
    const failure = await failureOf(answer);
    expect([classOf(failure), failure.unbilled]).toEqual(["passing", undefined]);
  });

  test("a reply has a greatest size", { timeout: 30_000 }, async () => {
    expect((await failureOf(raw(Buffer.alloc(MAX_REPLY_BYTES + 1, "{")))).message).toContain("over 64 MiB");
  });

  test("a server that is not there is unbilled, and names the setting", async () => {
    const failure = await errorOf(chat(new Gateway({ main: { baseURL: await stoppedProvider() } })));
    expect([classOf(failure), failure.unbilled]).toEqual(["passing", true]);
    expect(failure.message).toContain("models.main.baseURL");
  });

  test.each([
    ["in mid-stream", stalls],
    ["before the headers", () => {}],
  ])("a stall %s meets the idle timeout", async (_, answer) => {
    const failure = await failureOf(answer, { idleTimeout: "100ms" });
    expect([classOf(failure), failure.unbilled]).toEqual(["passing", undefined]);
    expect(failure.message).toContain("models.main.idleTimeout");
  });

  test("endless keep-alives meet the total timeout", async () => {
    const busy = (response) => {
      const timer = setInterval(() => response.write(": keep-alive\n\n"), 10);
      response.on("close", () => clearInterval(timer));
    };
    expect((await failureOf(busy, { timeout: "200ms" })).message).toContain("models.main.timeout");
  });

  test("a request that does not stream has no idle timeout", async () => {
    const failure = await failureOf(() => {}, { stream: false, idleTimeout: "1ms", timeout: "100ms" });
    expect(failure.message).toContain("models.main.timeout");
  });
});

describe("failover and the meter", () => {
  async function pair(first, second) {
    const [main, spare] = [await provider(...first), await provider(...second)];
    const gateway = new Gateway({
      main: { baseURL: main.baseURL, apiKey: "main-key", failover: "spare" },
      spare: { baseURL: spare.baseURL, model: "spare", failover: "main" },
    });
    return { main, spare, ask: (request, options) => chat(gateway, request, options) };
  }

  test.each([503, 401])("after a %i the failover answers, and never sees the other's key", async (status) => {
    const { ask, spare } = await pair([refuses(status, "No")], [says("Hi")]);
    expect(await ask()).toMatchObject({ text: "Hi", model: "spare" });
    expect(spare.headers[0].authorization).toBeUndefined();
  });

  test.each([
    [401, 402, "final"],
    [429, 401, "passing"],
    [401, 429, "passing"],
  ])("%i and then %i is %s, names both, and asks each once", async (first, second, kind) => {
    const { ask, main, spare } = await pair([refuses(first, "No")], [refuses(second, "No")]);
    const failure = await errorOf(ask());
    expect([classOf(failure), main.bodies.length, spare.bodies.length]).toEqual([kind, 1, 1]);
    expect(failure.message).toMatch(/"main".*"spare"/);
  });

  test("neither an overflow nor a mistake fails over", async () => {
    const answers = [refuses(400, "maximum context length"), refuses(500, "error parsing tool call: raw='{'")];
    const { ask, spare } = await pair(answers, [says("Hi")]);
    expect(classOf(await errorOf(ask()))).toBe("overflow");
    expect((await ask()).mistake).toContain("parsing tool call");
    expect(spare.bodies).toEqual([]);
  });

  test("the caller's abort in mid-stream closes the connection and throws its reason, with no failover", async () => {
    let closed: Promise<boolean> | undefined;
    const [controller, reason] = [new AbortController(), new PassingFault("MODEL_FAILED", "Stop")];
    const { ask, spare } = await pair(
      [
        (response) => {
          closed = new Promise((resolve) => response.on("close", () => resolve(response.writableEnded)));
          response.write(START, () => controller.abort(reason));
        },
      ],
      [says("Hi")],
    );
    expect(await errorOf(ask({}, { signal: controller.signal }))).toBe(reason);
    expect(await closed, "the server had ended it itself").toBe(false);
    expect(spare.bodies).toEqual([]);
  });

  test("every request goes through the meter, under its model's name", async () => {
    const { ask } = await pair([refuses(400, "No json_schema"), raw(START)], [says("{}")]);
    const seen = [];
    const meter = async (name, send) => {
      const sending = send();
      seen.push([
        name,
        await sending.then(
          () => "answered",
          ({ unbilled }) => (unbilled ? "unbilled" : "unknown"),
        ),
      ]);
      return sending;
    };
    await ask({ output: CITY }, { meter });
    expect(seen).toEqual([
      ["main", "unbilled"],
      ["main", "unknown"],
      ["spare", "answered"],
    ]);
  });

  test.each([0, 1])("the meter's own error after %i requests passes through, with no failover", async (requests) => {
    const { ask, main, spare } = await pair([refuses(503, "No")], [says("Hi")]);
    const own = new PassingFault("MODEL_FAILED", "From the meter");
    const meter = async (_, send) => {
      if (requests) await send().catch(() => {});
      throw own;
    };
    expect(await errorOf(ask({}, { meter }))).toBe(own);
    expect([main.bodies.length, spare.bodies.length]).toEqual([requests, 0]);
  });
});
