import dns from "node:dns";
import { once } from "node:events";
import { createServer } from "node:http";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { Gateway } from "../../activities/model/gateway/gateway.ts";
import { patientFetch } from "../../activities/patient-fetch.ts";
import { chat, errorOf, provider, raw, says } from "./provider.ts";

beforeEach(() => {
  for (const name of Object.keys(process.env).filter((key) => /_proxy$/i.test(key))) vi.stubEnv(name, undefined);
  // Every name leads to this machine, so that no request leaves it.
  const { lookup } = dns;
  vi.spyOn(dns, "lookup").mockImplementation((_name, ...rest) => lookup("127.0.0.1", ...rest));
});
afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

/** It answers plain requests itself, and refuses tunnels. */
async function proxy() {
  const seen = [];
  const server = createServer((request, response) => {
    seen.push(`${request.method} ${request.url}`);
    says("From the proxy")(response);
  }).listen(0, "127.0.0.1");
  server.on("connect", (request, socket) => {
    seen.push(`CONNECT ${request.url} ${request.headers["proxy-authorization"]}`);
    socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
  });
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { host: `127.0.0.1:${server.address().port}`, seen };
}

const textAt = async (url) => (await patientFetch(url)).text();

test.each([
  ["HTTP_PROXY", "http://"],
  ["http_proxy", ""],
])("%s carries plain HTTP", async (variable, scheme) => {
  const { host, seen } = await proxy();
  vi.stubEnv(variable, scheme + host);
  const url = (await provider(raw("Direct"))).baseURL.replace("127.0.0.1", "models.test");
  expect(await textAt(url)).toContain("From the proxy");
  expect(seen).toEqual([`GET ${url}`]);
});

test("HTTPS_PROXY is asked for a tunnel, with its password", async () => {
  const { host, seen } = await proxy();
  vi.stubEnv("HTTPS_PROXY", `http://me:word@${host}`);
  const target = `models.test:${new URL((await provider()).baseURL).port}`;
  const failure = await errorOf(chat(new Gateway({ main: { baseURL: `https://${target}/v1` } })));
  expect([failure.message, failure.unbilled]).toEqual([expect.stringMatching(/403.*HTTPS_PROXY/), true]);
  expect(seen).toEqual([`CONNECT ${target} Basic ${btoa("me:word")}`]);
});

test.each(["127.0.0.1", "localhost", "inside.models.test"])("%s is reached without the proxy", async (name) => {
  const { host, seen } = await proxy();
  vi.stubEnv("HTTP_PROXY", `http://${host}`);
  vi.stubEnv("NO_PROXY", "other.test, .models.test");
  const { baseURL } = await provider(raw("Direct"));
  expect([await textAt(baseURL.replace("127.0.0.1", name)), seen]).toEqual(["Direct", []]);
});
