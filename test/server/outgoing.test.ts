/** What the engine sends to others' systems: webhooks and traces. */
import dns from "node:dns";
import { once } from "node:events";
import { createServer as createHttp2Server } from "node:http2";
import { buffer } from "node:stream/consumers";
import { context, trace } from "@opentelemetry/api";
import { Webhook } from "standardwebhooks";
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { startTraces } from "../../activities/telemetry/traces.ts";
import { traceExporter } from "../../client/hosting/trace-exporter.ts";
import { readSignature } from "../../client/sdk/delivery-signature.ts";
import { signInBy } from "../../client/server/sign-in.ts";
import { configure } from "../../infra/config/configuration.ts";
import { Courier } from "../../workers/chores/courier.ts";
import { startReceiver } from "../setup/http.ts";

beforeEach(() => {
  for (const name of Object.keys(process.env).filter((key) => /_proxy$|^OTEL_/i.test(key))) vi.stubEnv(name, undefined);
  // Every name leads to this machine, so that no request leaves it.
  const { lookup } = dns;
  vi.spyOn(dns, "lookup").mockImplementation((_name, ...rest) => lookup("127.0.0.1", ...rest));
});
afterEach(() => vi.restoreAllMocks());

async function receiver(answer?) {
  const server = await startReceiver(answer);
  onTestFinished(server.stop);
  return server;
}

describe("a webhook", () => {
  /** Sends one event, and gives the warnings. */
  async function send(url, secret = "s".repeat(32)) {
    const due = [{ uid: "u", seq: 1, attempts: 1, type: "task.opened", time: new Date(), instance: "i" }];
    const warnings = [];
    const logger = { child: () => logger, warn: (_facts, line) => warnings.push(line) };
    await new Courier({ query: async () => due }, { url, secret, events: [] }, logger).round(
      new AbortController().signal,
    );
    return warnings;
  }

  test("with a plain secret is verified by the library, whether or not that is told that it is raw", async () => {
    const [{ url, requests }, secret] = [await receiver(), "0123456789abcdef".repeat(4)];
    await send(url, secret);
    const [{ body, headers }] = requests;
    for (const options of [undefined, { format: "raw" }])
      expect(new Webhook(secret, options).verify(body, headers)).toMatchObject({ type: "task.opened" });
    expect(() => new Webhook("f".repeat(64)).verify(body, headers)).toThrow("No matching signature");
  });

  test("that the library has signed with a plain secret is accepted by a trigger", () => {
    const [secret, now] = ["0123456789abcdef".repeat(4), new Date()];
    const signed = readSignature(
      "standard",
      new Headers({
        "webhook-id": "one",
        "webhook-timestamp": String(Math.floor(now.getTime() / 1000)),
        "webhook-signature": new Webhook(secret).sign("one", now, "{}"),
      }),
    );
    expect(() => signed.verify([secret], Buffer.from("{}"))).not.toThrow();
    expect(() => signed.verify(["f".repeat(64)], Buffer.from("{}"))).toThrow("does not fit");
  });

  test("goes through the proxy, as the look-up of a sign-in provider's keys does", async () => {
    const [proxy, target] = [await receiver((_request, response) => void response.writeHead(401)), await receiver()];
    vi.stubEnv("HTTP_PROXY", proxy.url);
    const url = target.url.replace("127.0.0.1", "erp.test");
    expect(await send(`${url}/hook`)).toEqual([expect.stringContaining("the secret in webhooks")]);
    const signIn = signInBy({ apiKeys: [], oidc: { issuer: url, jwksUrl: `${url}/keys` } });
    const token = `${Buffer.from('{"alg":"ES256"}').toString("base64url")}.e30.AAAA`;
    await expect(signIn(`Bearer ${token}`)).rejects.toThrow("auth.oidc.issuer");
    expect([proxy.requests.map(({ path }) => path), target.requests]).toEqual([[`${url}/hook`, `${url}/keys`], []]);
  });
});

describe("traces", () => {
  const settingsOf = (env, url = "http://127.0.0.1") => configure({ traces: { url } }, ".", undefined, env).traces;

  /** Traces one HTTP request for each `traceparent`, and gives the warnings. */
  async function traced(url, env, traceparents = [undefined]) {
    const [settings, warnings] = [settingsOf(env, url), []];
    const traces = startTraces(settings, await traceExporter(settings, (line) => warnings.push(line)));
    onTestFinished(() => void [trace.disable(), context.disable()]);
    for (const [at, traceparent] of traceparents.entries())
      await traces.request({ method: "GET", route: `/route${at}`, traceparent }, async () => 200);
    await traces.stop();
    return warnings;
  }

  test.each([
    [{}, "application/x-protobuf"],
    [{ OTEL_EXPORTER_OTLP_PROTOCOL: "http/json" }, "application/json"],
    [
      { OTEL_EXPORTER_OTLP_PROTOCOL: "grpc", OTEL_EXPORTER_OTLP_TRACES_PROTOCOL: "http/protobuf" },
      "application/x-protobuf",
    ],
  ])("under %j are sent as %s", async (env, type) => {
    const { url, requests } = await receiver();
    await traced(url, env);
    expect(requests).toMatchObject([
      { headers: { "content-type": type }, body: expect.stringContaining("GET /route0") },
    ]);
  });

  test("are sent over gRPC", async () => {
    const calls = [];
    const collector = createHttp2Server(async (request, response) => {
      calls.push(`${request.url} ${await buffer(request)}`);
      response.writeHead(200, { "content-type": "application/grpc" }).addTrailers({ "grpc-status": "0" });
      response.end(Buffer.alloc(5));
    });
    await once(collector.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void collector.close());
    expect(
      await traced(`http://127.0.0.1:${collector.address().port}`, { OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" }),
    ).toEqual([]);
    expect(calls).toEqual([expect.stringMatching(/TraceService\/Export .*GET \/route0/s)]);
  });

  test.each([
    [{}, ["0", "1", "2"]],
    [{ OTEL_TRACES_SAMPLER: "traceidratio", OTEL_TRACES_SAMPLER_ARG: "0" }, []],
    [{ OTEL_TRACES_SAMPLER: "parentbased_always_off" }, ["1"]],
    [{ OTEL_TRACES_SAMPLER: "parentbased_always_on" }, ["0", "1"]],
  ])("under %j keep the requests %j", async (env, kept) => {
    const { url, requests } = await receiver();
    const caller = `00-${"a".repeat(32)}-${"b".repeat(16)}`;
    await traced(url, env, [undefined, `${caller}-01`, `${caller}-00`]);
    expect(requests.flatMap(({ body }) => [...body.matchAll(/GET \/route(\d)/g)].map(([, at]) => at))).toEqual(kept);
  });

  test("that a collector refuses are reported, with the settings to check", async () => {
    const { url } = await receiver((_request, response) => void response.writeHead(415));
    expect(await traced(url, {})).toEqual([expect.stringMatching(/traces\.url.*OTEL_EXPORTER_OTLP_PROTOCOL/)]);
  });

  test.each([
    { OTEL_EXPORTER_OTLP_PROTOCOL: "thrift" },
    { OTEL_TRACES_SAMPLER: "xray" },
    { OTEL_TRACES_SAMPLER_ARG: "half", OTEL_TRACES_SAMPLER: "traceidratio" },
  ])("refuse %j", (env) => {
    expect(() => settingsOf(env)).toThrow(`${Object.keys(env)[0]} must`);
  });
});
