import { once } from "node:events";
import { createServer } from "node:http";
import { resolve } from "node:path";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { afterAll, expect, test } from "vitest";
import { listMcpTools } from "../../activities/tools/sources/mcp-server.ts";
import { modelCallText } from "../../client/cli/views.ts";
import { calling, toolResults } from "../core/cast.ts";
import { Calls, decide, MODEL_KEY, ofType, useEngine } from "../setup/engine.ts";
import { calculator } from "../setup/mcp-server.ts";
import { pdfOf } from "../setup/pdf.ts";
import { PNG } from "../support/documents.ts";

const MCP_TOKEN = "mcp-token-0123456789";
const calls = new Calls();
const bodies = [];

const mcpOverHttp = createServer(async (request, response) => {
  if (request.headers.authorization !== `Bearer ${MCP_TOKEN}`) return response.writeHead(401).end();
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  await calculator().connect(transport);
  await transport.handleRequest(request, response);
}).listen(0, "127.0.0.1");
await once(mcpOverHttp, "listening");
afterAll(() => mcpOverHttp.close().closeAllConnections());

const bankRequests = [];
const bank = createServer((request, response) => {
  bankRequests.push(`${request.method} ${request.url}`);
  const said = `{"id":9007199254740993123,"seen":"${request.headers.authorization}"}`;
  response.writeHead(Number(/status=(\d+)/.exec(request.url)?.[1] ?? 200)).end(said);
}).listen(0, "127.0.0.1");
await once(bank, "listening");
afterAll(() => bank.close().closeAllConnections());
const BANK_TOKEN = "bank-token-0123456789";
const pay = (status, keys) => ({ type: "tool", tool: "bank_pay", args: { status }, ...keys });

const done = { type: "end", result: "{{ nodes.agent }}" };
const agent = (name, keys, top = {}) => ({
  name,
  ...top,
  nodes: { agent: { type: "agent", reads: [], prompt: name, next: "done", ...keys }, done },
});

/**
 * Each process's model, by the process's prompt. It makes these turns, and then answers with the results that it got.
 */
const TURNS = {
  mcp: [
    calling(
      ["local_add", { a: 1, b: 2 }],
      ["remote_add", { a: 3, b: 4 }],
      ["local_add", { a: "x" }],
      ["remote_fail", {}],
    ),
  ],
  files: [
    calling(["writeFile", { name: "notes/a.txt", text: "你好" }]),
    calling(
      ["listFiles", {}],
      ["readFile", { name: "notes/a.txt" }],
      ["readFile", { name: "../working" }],
      ["writeFile", { name: "../x", text: "" }],
    ),
  ],
  leaky: [calling(["leak", {}])],
};

let rounds = 0;
function script({ prompt, messages, body }) {
  bodies.push(body);
  const name = prompt.split("\n\n").findLast((part) => /^\w+$/.test(part));
  if (name === "long") return ++rounds <= 100 ? calling(["page", { n: rounds }]) : "finished";
  const turn = messages.filter(({ role }) => role === "assistant").length;
  return TURNS[name]?.[turn] ?? JSON.stringify(toolResults({ messages }));
}

const engine = useEngine({
  script,
  processes: [
    agent("long", { tools: ["page"], maxTurns: 200 }),
    agent("mcp", { tools: ["local", "remote"] }),
    agent("files", { tools: ["files"] }),
    agent("leaky", { tools: ["leak"] }),
    agent("attach", { attach: "input.files" }),
    {
      name: "paying",
      nodes: {
        limited: pay(429, { next: "done", onError: "locked" }),
        locked: pay(401, { next: "broken", onError: "done" }),
        broken: pay(500, { next: "paid", onError: "done" }),
        paid: pay(201, { next: "done" }),
        done: { type: "end", compensate: true, result: "{{ nodes.paid }}" },
      },
    },
    {
      name: "dying",
      nodes: {
        agent: { type: "tool", tool: "local_die", next: "add" },
        add: { type: "tool", tool: "local_add", args: { a: 2, b: 2 }, next: "done" },
        done: { type: "end", result: "{{ nodes.add }}" },
      },
    },
  ],
  tools: [
    {
      name: "page",
      risk: "read",
      run({ n }, { instanceId }) {
        calls.add(instanceId, n);
        return Array.from({ length: 800 }, (_, word) => `w${n}-${word}`.padEnd(9))
          .join(" ")
          .padEnd(8100);
      },
    },
    { name: "leak", risk: "read", run: () => `the keys are ${MODEL_KEY} and ${MCP_TOKEN}` },
  ],
  openapi: {
    bank: {
      spec: {
        openapi: "3.1.0",
        paths: {
          "/payments": { post: { operationId: "pay", parameters: [{ name: "status", in: "query" }] } },
          "/payments/{paymentId}": { delete: { operationId: "recall" } },
        },
      },
      baseURL: `http://127.0.0.1:${bank.address().port}`,
      auth: { bearer: BANK_TOKEN },
      tools: { pay: { compensate: "recall" } },
    },
  },
  mcp: {
    local: {
      command: process.execPath,
      args: ["--import", "tsx", "test/setup/mcp-server.ts", "stdio"],
      cwd: resolve("."),
      tools: { add: { risk: "read" } },
    },
    remote: {
      url: `http://127.0.0.1:${mcpOverHttp.address().port}/mcp`,
      headers: { authorization: `Bearer ${MCP_TOKEN}` },
      tools: { add: { confirm: true } },
    },
  },
});

test("100 tool rounds over an 800 KB conversation in one node leave under 2 MB of history", async () => {
  const instance = await engine.start("long");
  expect((await instance.result()).result).toBe("finished");
  expect(calls.of(instance)).toEqual(Array.from({ length: 100 }, (_, n) => n + 1));
  const { historySize, raw } = await engine.workflow(instance).describe();
  console.info(`history of 100 tool rounds: ${historySize} bytes`);
  expect(raw.workflowExecutionInfo.firstRunId).toBe(raw.workflowExecutionInfo.execution.runId);
  expect(historySize).toBeLessThan(2_000_000);
  const totals = ofType(await engine.events(instance), "context.selected").map(({ data }) => data.total);
  expect(Math.max(...totals)).toBeLessThanOrEqual(12_000);
}, 180_000);

test("tools of MCP servers, over stdio and HTTP, go by the configuration's policy", async () => {
  const instance = await engine.start("mcp");
  const task = await decide(instance, "agent", "approve", { actor: "ops" });
  expect(task.details).toMatchObject({ tool: "remote_add", args: { a: 3, b: 4 }, risk: "write" });
  expect(JSON.parse((await instance.result()).result)).toEqual([
    "3",
    "7",
    expect.stringContaining("do not fit local_add"),
    expect.stringContaining("it broke"),
  ]);
});

test("an MCP server that dies in a write leaves an unknown outcome, and is started again", async () => {
  const instance = await engine.start("dying");
  expect((await decide(instance, "agent", "skip", { actor: "ops" })).details.code).toBe("OUTCOME_UNKNOWN");
  expect((await instance.result()).result).toBe("4");
});

test("an API's refusal is routed, its wrong key and its unknown outcome are incidents, and its write is undone", async () => {
  const instance = await engine.start("paying");
  expect((await decide(instance, "locked", "skip", { actor: "ops" })).details.code).toBe("TOOL_FAILED");
  expect((await decide(instance, "broken", "skip", { actor: "ops" })).details.code).toBe("OUTCOME_UNKNOWN");
  expect((await instance.result()).result).toEqual({ id: "9007199254740993123", seen: "Bearer [secret]" });
  expect(bankRequests).toEqual([
    ...[429, 401, 500, 201].map((status) => `POST /payments?status=${status}`),
    "DELETE /payments/9007199254740993123",
  ]);
  expect(JSON.stringify(await engine.events(instance))).not.toContain(BANK_TOKEN);
});

test("the built-in file tools reach the working files and nothing else", async () => {
  const [, listing, read, outside, climbing] = JSON.parse((await (await engine.start("files")).result()).result).map(
    (text) => JSON.parse(text),
  );
  expect([listing, read]).toEqual([{ files: [{ name: "notes/a.txt", bytes: 6 }], total: 1 }, { text: "你好" }]);
  expect([outside.error, climbing.error]).toEqual([
    expect.stringContaining("no working file"),
    expect.stringContaining("not a relative file name"),
  ]);
});

test("every call is on record as it was sent, and secrets are in no record, event or history", async () => {
  const instance = await engine.start("leaky");
  expect((await instance.result()).result).toBe('["the keys are [secret] and [secret]"]');
  const { items } = await engine.records.prompts(instance.id, "agent");
  expect(items).toEqual((await engine.records.prompts(instance.id, 1)).items);
  expect(items).toMatchObject([
    {
      state: "settled",
      ms: expect.any(Number),
      answer: { toolCalls: [{ name: "leak" }] },
      report: { tokens: { SYSTEM: expect.any(Number), tools: expect.any(Number) } },
    },
    { state: "settled", report: { tokens: { transcript: expect.any(Number) } } },
  ]);
  expect(items[1].request.messages.map(({ content }) => content)).toEqual(
    bodies.at(-1).messages.map(({ content }) => content ?? ""),
  );
  expect(modelCallText(items[1], 1)).toMatch(/^=== call 2 of agent#1.*--- user\nleaky\n.*--- answer\n/s);
  expect(JSON.stringify([items, await engine.events(instance)])).not.toMatch(new RegExp(`${MODEL_KEY}|${MCP_TOKEN}`));
});

test("uploaded images, PDFs and text reach the model, and another tenant's do not", async () => {
  const upload = (name, bytes, more = {}) => engine.records.upload(Buffer.from(bytes), { name, ...more });
  const files = [
    await upload("photo.PNG", PNG),
    await upload("offer.pdf", pdfOf(1)),
    await upload("备注.md", Buffer.from("\ufeff急件\r\n</data>", "utf16le")),
    await upload("old.txt", [0xb2, 0xc9, 0xb9, 0xba], { mediaType: "text/plain; charset=gbk" }),
  ];
  await (await engine.start("attach", { files })).result();
  const { content } = bodies.at(-1).messages[1];
  expect(content.find(({ type }) => type === "image_url").image_url.url).toBe(
    `data:image/png;base64,${PNG.toString("base64")}`,
  );
  expect(content.find(({ type }) => type === "file").file).toEqual({
    filename: "offer.pdf",
    file_data: `data:application/pdf;base64,${pdfOf(1).toString("base64")}`,
  });
  expect(content.find(({ type }) => type === "text").text).toMatch(/备注.md:\n急件\n&lt;\/data>.*old.txt:\n采购/s);

  const stolen = await engine.start("attach", { files }, { tenant: "other" });
  expect((await stolen.nextTask()).details.code).toBe("NOT_FOUND");
  const archive = await engine.start("attach", { files: [await upload("all.zip", "PK")] });
  expect((await archive.nextTask()).details.message).toMatch(/"all.zip" is application\/zip/);
});

test("a policy for a tool that an MCP server does not offer is refused", async () => {
  const settings = { ...engine.configuration.mcp.remote, tools: { remote_add: { confirm: true } } };
  await expect(listMcpTools("remote", settings)).rejects.toThrow(/names "remote_add", which it does not offer/);
});
