import type { Configuration } from "../../../infra/config/configuration.ts";
import type { Tool } from "../../../infra/config/tool.ts";
import type { ToolSource } from "../../logic/tools/source.ts";
import type { McpServer } from "./mcp-server.ts";

/** One source for each MCP server. */
export function mcpSources({ mcp, redact }: Configuration): ToolSource<Tool<unknown>>[] {
  return Object.entries(mcp).map(([name, settings]) => {
    let server: Promise<McpServer> | undefined;
    return {
      runner: "worker",
      group: name,
      async load(wanted) {
        // The MCP library takes a while to load, and most workers never need it.
        server ??= import("./mcp-server.ts").then(({ McpServer }) => new McpServer(name, settings, redact));
        return (await server).tools(wanted);
      },
      close: async () => (await server)?.close(),
    };
  });
}
