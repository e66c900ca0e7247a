import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { codeOfFailure, parseArguments } from "../../activities/logic/tools/policy.ts";
import { toolboxOf } from "../../activities/tools/sources/table.ts";
import { configure } from "../../infra/config/configuration.ts";

/** A loopback server that remembers its requests. */
export async function service(answer = (_request, response) => response.end()) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    const seen = { method, url, headers, body: await text(request) };
    requests.push(seen);
    await answer(seen, response);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const stop = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  onTestFinished(stop);
  return { url: `http://127.0.0.1:${server.address().port}`, requests, stop };
}

export function json(response, body, status = 200, headers = {}) {
  response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(typeof body === "string" ? body : JSON.stringify(body));
}

/** The tools of a configuration, called as a worker calls them. A failure gets the code that a step would have. */
export function toolsOf(config) {
  const toolbox = toolboxOf(configure(config, import.meta.dirname, undefined, {}));
  onTestFinished(() => toolbox.close());
  const stored = new Map();
  const refOf = (name) => ({ $file: `/files/${name}`, mediaType: stored.get(name).mediaType, size: 1, sha256: "" });
  const files = {
    list: async () => [...stored.keys()].map((name) => ({ name, file: refOf(name) })),
    read: async ({ $file }) => stored.get($file.slice("/files/".length)).bytes,
    write: async (name, bytes, mediaType) => stored.set(name, { bytes, mediaType }) && refOf(name),
  };
  const context = (idempotencyKey = "key") => ({ idempotencyKey, files, signal: new AbortController().signal });
  async function call(name, args = {}, key = undefined) {
    const tool = await toolbox.one(name);
    const parsed = await parseArguments(tool, args);
    return tool.run(parsed, context(key)).catch((error) => {
      throw Object.assign(error, { code: codeOfFailure(error, "TOOL_FAILED", tool.risk !== "read") });
    });
  }
  const undo = async (name, args, result) => (await toolbox.one(name)).compensate(args, result, context());
  return { toolbox, files, call, undo };
}
