import { createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { Gateway } from "../../activities/model/gateway/gateway.ts";
import { chat, classOf, errorOf, model, provider, raw, says, stoppedProvider } from "./provider.ts";

const moves = (status, location) => raw("", status, { location });
const echoesPath = (response) => says(response.req.url)(response);

test.each([
  ["", "/v1/chat/completions"],
  ["/", "/v1/chat/completions"],
  ["?api-version=2", "/v1/chat/completions?api-version=2"],
])("a baseURL that ends in /v1%s is asked at %s", async (ending, path) => {
  const { baseURL } = await provider(echoesPath);
  expect((await chat(new Gateway({ main: { baseURL: baseURL + ending } }))).text).toBe(path);
});

test.each([307, 308])("a %i is followed with the same body and key", async (status) => {
  const { ask, bodies, headers } = await model({ apiKey: "main-key" }, moves(status, "/v2/chat"), echoesPath);
  expect((await ask()).text).toBe("/v2/chat");
  expect([bodies[1], headers[1].authorization]).toEqual([bodies[0], "Bearer main-key"]);
});

test("after a 303 the answer is fetched, and the model is not asked again", async () => {
  const { ask, bodies } = await model({}, moves(303, "/result"), (response) => says(response.req.method)(response));
  expect([(await ask()).text, bodies[1]]).toEqual(["GET", undefined]);
});

test("another server that a redirect names never sees the key", async () => {
  const other = await provider(says("Hi"));
  const { ask } = await model({ apiKey: "main-key" }, moves(307, other.baseURL));
  expect((await ask()).text).toBe("Hi");
  expect(other.headers[0].authorization).toBeUndefined();
});

test.each([
  ["would drop the body", 301, "/v2/chat", 1],
  ["never ends", 307, "/v2/chat", 6],
  ["names no URL", 307, "http://[", 1],
  ["is not to HTTP", 307, "elsewhere:v1", 1],
])("a redirect that %s is final, and names the setting", async (_, status, location, requests) => {
  const { ask, bodies } = await model({}, moves(status, location));
  const failure = await errorOf(ask());
  expect([classOf(failure), failure.unbilled, bodies.length]).toEqual(["final", true, requests]);
  expect(failure.message).toContain(`${status} it redirects to ${location}. Check models.main.baseURL.`);
});

test("a name none of whose addresses answers is unbilled", async () => {
  const baseURL = (await stoppedProvider()).replace("127.0.0.1", "localhost");
  const failure = await errorOf(chat(new Gateway({ main: { baseURL } })));
  expect([failure.message, failure.unbilled]).toEqual([expect.stringContaining("cannot be reached"), true]);
});

test("the timeout holds while the connection is still being made", async () => {
  const sockets = [];
  const mute = createServer((socket) => sockets.push(socket));
  await new Promise((resolve) => mute.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    mute.close();
  });
  const baseURL = `https://127.0.0.1:${mute.address().port}/v1`;
  const failure = await errorOf(chat(new Gateway({ main: { baseURL, timeout: "100ms" } })));
  expect(failure.message).toContain("models.main.timeout");
  expect(
    sockets.map((socket) => socket.resume().readableEnded),
    "the attempt to connect had run out",
  ).toEqual([false]);
});

test("an error whose body is cut short keeps its status", async () => {
  const cut = (response) => response.writeHead(401).write("Who", () => response.destroy());
  const failure = await errorOf((await model({}, cut)).ask());
  expect([classOf(failure), failure.message]).toEqual(["final", expect.stringContaining("401 Who")]);
});
