import type { Configuration } from "../../../infra/config/configuration.ts";
import type { Tool } from "../../../infra/config/tool.ts";
import { own } from "../../../workflows/contract/json.ts";
import { findTool } from "./policy.ts";
import type { McpServer } from "../../tools/sources/mcp-server.ts";

/** Every tool that a worker knows: configured, built in, or from an MCP server. */
export class Toolbox {
  readonly #configuration: Configuration;
  readonly #servers = new Map<string, Promise<McpServer>>();

  constructor(configuration: Configuration) {
    this.#configuration = configuration;
  }

  /**
   * The tool with this name, or the tools of the pack or the server with it. Throws `UNKNOWN_TOOL` or `UNAVAILABLE`.
   */
  async named(name: string): Promise<Tool<unknown>[]> {
    const { packs, mcp } = this.#configuration;
    const members = own(packs, name);
    if (members)
      return (
        await Promise.all(members.map((member) => (own(mcp, member) ? this.#toolsOf(member) : this.one(member))))
      ).flat();
    return own(mcp, name) ? this.#toolsOf(name) : [await this.one(name)];
  }

  /** Without asking a server, so any name with a server's prefix counts. */
  has(name: string): boolean {
    const { tools, packs, mcp } = this.#configuration;
    const isOfServer = Object.keys(mcp).some((key) => name === key || name.startsWith(`${key}_`));
    return isOfServer || own(packs, name) !== undefined || tools.some((tool) => tool.name === name);
  }

  async one(name: string): Promise<Tool<unknown>> {
    const { tools, mcp } = this.#configuration;
    const server = tools.some((tool) => tool.name === name)
      ? undefined
      : Object.keys(mcp).find((key) => name.startsWith(`${key}_`));
    return findTool(server === undefined ? tools : await this.#toolsOf(server), name);
  }

  async close(): Promise<void> {
    for (const server of this.#servers.values()) await (await server).close();
  }

  async #toolsOf(name: string): Promise<Tool<unknown>[]> {
    const settings = this.#configuration.mcp[name] ?? {};
    // The MCP library takes a while to load, and most workers never need it.
    const server = this.#servers.get(name) ?? import("../../tools/sources/mcp-server.ts").then(({ McpServer }) => new McpServer(name, settings));
    this.#servers.set(name, server);
    return (await server).tools();
  }
}
