import { setTimeout as delay } from "node:timers/promises";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { Agent, getGlobalDispatcher, setGlobalDispatcher } from "undici";
import { expect, onTestFinished, test } from "vitest";
import { listMcpTools } from "../../activities/tools/sources/mcp-server.ts";
import { calculator } from "../setup/mcp-server.ts";
import { delta, event, model, provider, SSE, says } from "./provider.ts";

// Undici looks at its timeouts twice a second.
const SILENCE_MS = 1600;

test("a model or an MCP server may be silent for longer than fetch would wait", async () => {
  const usual = getGlobalDispatcher();
  const hasty = new Agent({ headersTimeout: 1, bodyTimeout: 1 });
  setGlobalDispatcher(hasty);
  onTestFinished(() => {
    setGlobalDispatcher(usual);
    return hasty.destroy();
  });
  const late = (response) => delay(SILENCE_MS).then(() => says("Late")(response));
  const halting = async (response) => {
    response.writeHead(200, SSE).write(event(delta({ content: "Hal" })));
    await delay(SILENCE_MS);
    response.end(event(delta({ content: "ting" }, "stop")));
  };
  const mcp = await provider(async (response, body) => {
    if (body?.method === "tools/list") await delay(SILENCE_MS);
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await calculator().connect(transport);
    await transport.handleRequest(response.req, response, body);
  });
  const [whole, streamed] = [await model({ stream: false }, late), await model({}, halting)];
  const connected = new Set();
  hasty.on("connect", (origin) => connected.add(`${origin.origin}/v1`));

  const [plain, first, second, tools] = await Promise.all([
    fetch(whole.baseURL).catch((error) => error.cause.code),
    whole.ask(),
    streamed.ask(),
    listMcpTools("far", { url: mcp.baseURL }),
  ]);
  expect(plain).toBe("UND_ERR_HEADERS_TIMEOUT");
  expect([first.text, second.text]).toEqual(["Late", "Halting"]);
  expect(tools.map(({ name }) => name)).toContain("far_add");
  // An operator's proxy would be the global dispatcher.
  expect(connected).toEqual(new Set([whole.baseURL, streamed.baseURL, mcp.baseURL]));
});
