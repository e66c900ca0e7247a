import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { expect, test, vi } from "vitest";
import { z } from "zod";
import { json, service, toolsOf } from "./service.ts";

const says = (text) => ({ content: [{ type: "text", text }] });
const tool = (name, inputSchema = { type: "object" }) => ({ name, inputSchema });

/** A server with sessions, of revision 2025-11-25. `onCall` gives a result, or answers by itself. */
async function crm(onCall, keys = {}) {
  const state = { session: 0, tools: [tool("add")], stream: undefined };
  const server = await service(async (request, response) => {
    if (request.method === "GET") {
      state.stream = response.writeHead(200, { "content-type": "text/event-stream" });
      return response.flushHeaders();
    }
    const { id, method, params } = JSON.parse(request.body);
    const reply = (result, headers) => json(response, { jsonrpc: "2.0", id, result }, 200, headers);
    if (method === "initialize") {
      const about = { capabilities: { tools: { listChanged: true } }, serverInfo: { name: "crm", version: "1" } };
      return reply({ protocolVersion: "2025-11-25", ...about }, { "mcp-session-id": String(++state.session) });
    }
    if (request.headers["mcp-session-id"] !== String(state.session)) return response.writeHead(404).end();
    if (id === undefined) return response.writeHead(202).end();
    const result =
      method === "tools/list" ? { tools: state.tools } : await onCall(params.arguments, response, request, id);
    if (result?.content || result?.tools) reply(result);
  });
  return { ...server, state, ...toolsOf({ mcp: { crm: { url: server.url, ...keys } } }) };
}

/** The call with `slow` stays open until it is released. */
function gate() {
  const gates = { arrived: false };
  const released = new Promise((resolve) => Object.assign(gates, { release: () => resolve(says("slow")) }));
  return Object.assign(gates, { hold: () => Object.assign(gates, { arrived: true }) && released });
}

test("one call's failure says what happened to it, and leaves the others alone", async () => {
  const slow = gate();
  const { call, state } = await crm(({ status, cut }, response) => {
    if (cut) return response.writeHead(200, { "content-type": "text/event-stream" }).end(": bye\n\n");
    if (status === 0) return response.destroy();
    return status ? json(response, "timed out", status, { "retry-after": "2" }) : slow.hold();
  });
  const open = call("crm_add");
  await vi.waitUntil(() => slow.arrived, 30_000);
  const failure = (args) => call("crm_add", args).catch((error) => error);
  expect(await failure({ status: 429 })).toMatchObject({
    code: "TOOL_FAILED",
    nonRetryable: false,
    retryAfterMs: 2000,
  });
  expect(await failure({ status: 401 })).toMatchObject({ code: "TOOL_FAILED", isMisconfigured: true });
  expect(await failure({ status: 400 })).toMatchObject({ code: "TOOL_FAILED", nonRetryable: true });
  for (const args of [{ status: 502 }, { status: 0 }, { cut: true }])
    expect(await failure(args)).toMatchObject({ code: "OUTCOME_UNKNOWN" });
  slow.release();
  expect([await open, state.session]).toEqual(["slow", 1]);
});

test("an expired session is renewed once, and a call that is under way finishes", async () => {
  const slow = gate();
  const ran = [];
  const { call, state } = await crm(({ n }) => (n ? ran.push(n) && says(`n${n}`) : slow.hold()));
  const open = call("crm_add");
  await vi.waitUntil(() => slow.arrived, 30_000);
  state.session++;
  expect(await Promise.all([1, 2, 3].map((n) => call("crm_add", { n })))).toEqual(["n1", "n2", "n3"]);
  slow.release();
  expect([await open, ran.sort(), state.session]).toEqual(["slow", [1, 2, 3], 3]);
});

test("a changed list of tools is noticed, and a renamed tool does not shed its policy", async () => {
  const { toolbox, state } = await crm(() => says(""), { tools: { add: { confirm: true } } });
  const names = async () => (await toolbox.named("crm")).map(({ name }) => name);
  expect(await names()).toEqual(["crm_add"]);
  await vi.waitUntil(() => state.stream, 30_000);
  const changeTo = (...tools) => {
    state.tools = tools.map((name) => tool(name));
    state.stream.write(`data: ${JSON.stringify({ jsonrpc: "2.0", method: "notifications/tools/list_changed" })}\n\n`);
  };
  changeTo("add", "find");
  await expect.poll(names, { timeout: 30_000 }).toEqual(["crm_add", "crm_find"]);
  changeTo("create", "find");
  await expect.poll(names, { timeout: 30_000 }).toEqual(["crm_find"]);
});

test("schemas are read as servers write them", async () => {
  const { call, state } = await crm(() => says("ok"));
  const properties = {
    slug: { type: "string", pattern: "^[\\w-.]+\\_$", required: true },
    python: { type: "string", pattern: "(?P<a>x)\\Z" },
    size: { type: "number", minimum: 0, exclusiveMinimum: true },
    pair: { type: "array", items: [{ type: "string" }, { type: "number" }], additionalItems: false },
  };
  state.tools = [
    tool("add", { id: "add", properties }),
    tool("lost", { properties: { a: { $ref: "#/no" } }, required: ["a"] }),
    { name: "bare" },
  ];
  expect(await call("crm_add", { slug: "a-b._", python: "x", size: 1, pair: ["a", 1] })).toBe("ok");
  expect([await call("crm_lost", { a: 1 }), await call("crm_bare")]).toEqual(["ok", "ok"]);
  for (const bad of [{ slug: "a b_" }, { size: 0 }, { pair: [1, 1] }, { pair: ["a", 1, 2] }])
    await expect(call("crm_add", bad)).rejects.toMatchObject({ code: "INVALID_INPUT" });
  await expect(call("crm_lost")).rejects.toThrow("a is required");
});

test("an image becomes a working file, also when the result comes in a stream", async () => {
  const content = [...says("A chart").content, { type: "image", data: btoa("PNG"), mimeType: "image/png" }];
  const { call, files } = await crm((_args, response, _request, id) =>
    response
      .writeHead(200, { "content-type": "text/event-stream" })
      .end(`data: ${JSON.stringify({ jsonrpc: "2.0", id, result: { content } })}\n\n`),
  );
  const result = await call("crm_add");
  expect(result).toMatchObject({ text: "A chart", files: [{ mediaType: "image/png" }] });
  expect(String(await files.read(result.files[0]))).toBe("PNG");
});

test("an OAuth token is asked for in the server's name, and replaced when it is refused", async () => {
  const provider = await service((_request, response) =>
    json(response, { access_token: `t${provider.requests.length}` }),
  );
  const { call, url } = await crm(
    (_args, response, { headers }) => (headers.authorization === "Bearer t2" ? says("ok") : json(response, {}, 401)),
    { auth: { oauth: { tokenURL: provider.url, clientId: "app", clientSecret: "secret" } } },
  );
  expect(await call("crm_add")).toBe("ok");
  expect(provider.requests.map(({ body }) => new URLSearchParams(body).get("resource"))).toEqual([url, url]);
});

test("a server that speaks only revision 2026-07-28 works", async () => {
  const handler = createMcpHandler(
    () => {
      const server = new McpServer({ name: "new", version: "1" });
      server.registerTool("twice", { inputSchema: z.object({ n: z.number() }) }, ({ n }) => says(String(2 * n)));
      return server;
    },
    { legacy: "reject" },
  );
  const { url, requests } = await service(async ({ method, headers, body }, response) => {
    const answer = await handler.fetch(new Request(url, { method, headers, body: body || undefined }));
    response.writeHead(answer.status, Object.fromEntries(answer.headers));
    for await (const chunk of answer.body ?? []) response.write(chunk);
    response.end();
  });
  expect(await toolsOf({ mcp: { next: { url } } }).call("next_twice", { n: 2 })).toBe("4");
  expect(requests.at(-1).headers["mcp-protocol-version"]).toBe("2026-07-28");
  await handler.close();
});
