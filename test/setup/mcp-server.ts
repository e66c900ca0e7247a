/** A small MCP server. Run as a program, it serves on standard input and output. */
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";

export function calculator() {
  const server = new McpServer({ name: "calculator", version: "1" });
  const text = (value) => ({ content: [{ type: "text", text: String(value) }] });
  server.registerTool("add", { description: "Adds.", inputSchema: { a: z.number(), b: z.number() } }, ({ a, b }) =>
    text(a + b),
  );
  server.registerTool("fail", { annotations: { readOnlyHint: true } }, () => ({ ...text("it broke"), isError: true }));
  server.registerTool("die", {}, () => process.exit(1));
  return server;
}

if (process.argv[2] === "stdio") await calculator().connect(new StdioServerTransport());
