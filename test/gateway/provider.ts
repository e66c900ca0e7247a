import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { Gateway } from "../../activities/model/gateway/gateway.ts";
import { PassingFault } from "../../activities/runtime.ts";

/** A loopback server that gives these answers in turn, and the last one from then on. */
export async function provider(...answers) {
  const [bodies, headers] = [[], []];
  const server = createServer(async (request, response) => {
    const body = await json(request).catch(() => undefined);
    bodies.push(body);
    headers.push(request.headers);
    await answers[Math.min(bodies.length, answers.length) - 1](response, body);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const stop = () => {
    server.closeAllConnections();
    return new Promise((resolve) => server.close(resolve));
  };
  onTestFinished(stop);
  return { baseURL: `http://127.0.0.1:${server.address().port}/v1`, bodies, headers, stop };
}

/** Where a server of ours listened a moment ago. */
export async function stoppedProvider() {
  const { baseURL, stop } = await provider();
  await stop();
  return baseURL;
}

export const raw =
  (text, status = 200, headers = {}) =>
  (response) =>
    response.writeHead(status, { "content-type": "application/json", ...headers }).end(text);
export const whole = (message, choice = {}, rest = {}) =>
  raw(JSON.stringify({ choices: [{ message, finish_reason: "stop", ...choice }], ...rest }));
export const says = (content) => whole({ content });
export const refuses = (status, error, headers = {}) =>
  raw(JSON.stringify({ error: typeof error === "string" ? { message: error } : error }), status, headers);

export const SSE = { "content-type": "text/event-stream" };
export const event = (chunk) => `data: ${JSON.stringify(chunk)}\n\n`;
export const delta = (piece, finish_reason = null) => ({ choices: [{ delta: piece, finish_reason }] });
export const streams = (...chunks) => raw(`${chunks.map(event).join("")}data: [DONE]\n\n`, 200, SSE);

export const user = (content) => ({ role: "user", content });
export const TOOLS = [{ name: "weather", description: "The weather.", parameters: { type: "object" } }];
export const CITY = {
  type: "object",
  properties: { city: { type: "string" } },
  required: ["city"],
  additionalProperties: false,
};

export function chat(gateway, request = {}, options = {}) {
  return gateway.chat(
    { model: "main", messages: [user("Hello")], ...request },
    { signal: new AbortController().signal, attempt: 1, ...options },
  );
}

/** A gateway whose model "main" is a mock with these answers. */
export async function model(settings, ...answers) {
  const server = await provider(...answers);
  const gateway = new Gateway({ main: { baseURL: server.baseURL, model: "main", ...settings } });
  return { ...server, gateway, ask: (request, options) => chat(gateway, request, options) };
}

export function errorOf(promise) {
  return promise.then(
    (reply) => Promise.reject(new Error(`It answered: ${JSON.stringify(reply)}`)),
    (error) => error,
  );
}

export function classOf(error) {
  if (error.code === "CONTEXT_OVERFLOW") return "overflow";
  if (error.code !== "MODEL_FAILED") throw error;
  return error instanceof PassingFault ? "passing" : "final";
}
