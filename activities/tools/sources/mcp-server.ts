/**
 * The tools of an MCP server, as tools like any other. Their policy comes from the configuration, never from the
 * server's own hints.
 */

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { CallToolResultSchema, ErrorCode, McpError } from "@modelcontextprotocol/sdk/types.js";
import type { McpSettings } from "../../../infra/config/mcp.ts";
import type { Tool } from "../../../infra/config/tool.ts";
import { messageOf, StepwellError } from "../../../workflows/contract/errors.ts";
import { inexactNumbers } from "../../../workflows/contract/exact-numbers.ts";
import type { Json } from "../../../workflows/contract/json.ts";
import { type JsonObject, own } from "../../../workflows/contract/json.ts";
import { suggest } from "../../../workflows/contract/text.ts";
import { unquoted } from "../../logic/answers/read-json.ts";
import { patientFetch } from "../../patient-fetch.ts";

const CONNECT_MS = 30_000;
const MOST_PAGES = 100;
/** The caller's signal sets the real deadline. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;

/** One server. It is started or connected to on first use, and again after it has gone. */
export class McpServer {
  readonly #name: string;
  readonly #settings: McpSettings;
  #session: Promise<{ client: Client; tools: Tool<unknown>[] }> | undefined;

  constructor(name: string, settings: McpSettings) {
    this.#name = name;
    this.#settings = settings;
  }

  /** Each is named `SERVER_TOOL`. Throws `UNAVAILABLE`. */
  async tools(): Promise<Tool<unknown>[]> {
    return (await this.#connected()).tools;
  }

  async close(): Promise<void> {
    const session = this.#session;
    this.#session = undefined;
    await session?.then(({ client }) => client.close()).catch(() => undefined);
  }

  #connected(): Promise<{ client: Client; tools: Tool<unknown>[] }> {
    if (this.#session) return this.#session;
    const client = new Client({ name: "stepwell", version: "1" });
    const forget = (): void => {
      if (this.#session === session) this.#session = undefined;
    };
    client.onclose = forget;
    const session = this.#open(client).catch(async (error) => {
      forget();
      await client.close();
      throw new StepwellError(
        "UNAVAILABLE",
        `The MCP server "${this.#name}" cannot be used (see mcp.${this.#name} in the configuration): ${messageOf(error)}`,
      );
    });
    this.#session = session;
    return session;
  }

  async #open(client: Client): Promise<{ client: Client; tools: Tool<unknown>[] }> {
    const { command = "", args, env, cwd, url, headers, tools: overrides, ...policy } = this.#settings;
    // A started server gets `env` and a few harmless variables such as PATH, and so none of our own secrets.
    const transport = url
      ? new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers }, fetch: patientFetch })
      : new StdioClientTransport({ command, args, env, cwd });
    await client.connect(transport, { timeout: CONNECT_MS });
    const tools: Tool<unknown>[] = [];
    let cursor: string | undefined;
    for (let page = 0; page === 0 || (cursor && page < MOST_PAGES); page++) {
      const listed = await client.listTools({ cursor }, { timeout: CONNECT_MS });
      cursor = listed.nextCursor;
      for (const { name, description, inputSchema } of listed.tools) {
        const run: Tool<unknown>["run"] = (given, { signal, idempotencyKey }) =>
          this.#call(name, given as JsonObject, idempotencyKey, signal);
        tools.push({
          ...policy,
          ...own(overrides, name),
          name: `${this.#name}_${name}`,
          description,
          input: inputSchema as JsonObject,
          run,
        });
      }
    }
    // A misspelt name would leave a tool without the confirmation or the scopes that were meant for it.
    const offered = tools.map(({ name }) => name.slice(this.#name.length + 1));
    const stray = Object.keys(overrides ?? {}).find((name) => !offered.includes(name));
    if (stray !== undefined)
      throw new Error(`its policy names "${stray}", which it does not offer.${suggest(stray, offered)}`);
    return { client, tools };
  }

  async #call(name: string, args: JsonObject, idempotencyKey: string, signal: AbortSignal): Promise<unknown> {
    const { client } = await this.#connected();
    const request = { name, arguments: args, _meta: { "stepwell/idempotencyKey": idempotencyKey } };
    // `callTool` would also throw for a result that misses its schema, as if the call had not been made.
    const reply = await client
      .request({ method: "tools/call", params: request }, CallToolResultSchema, { signal, timeout: NO_TIMEOUT_MS })
      .catch(async (error) => {
        if (signal.aborted || (error instanceof McpError && error.code !== ErrorCode.ConnectionClosed)) throw error;
        // The request may have arrived before the connection broke.
        await this.close();
        throw new StepwellError(
          "OUTCOME_UNKNOWN",
          `The connection to the MCP server "${this.#name}" broke: ${messageOf(error)}`,
        );
      });
    const { content = [], structuredContent, isError } = reply;
    const text = content.map((part) => (part.type === "text" ? part.text : JSON.stringify(part))).join("\n");
    if (isError) throw Object.assign(new Error(text), { nonRetryable: true });
    if (!structuredContent) return text;
    // The SDK has rounded any long id. By the protocol, the text should hold the same JSON.
    const exact = inexactNumbers(structuredContent as Json).length > 0 ? unquoted(text) : undefined;
    return exact ?? structuredContent;
  }
}

export async function listMcpTools(name: string, settings: McpSettings): Promise<Tool<unknown>[]> {
  const server = new McpServer(name, settings);
  return server.tools().finally(() => server.close());
}
