/**
 * The tools of an MCP server, as tools like any other. Their policy comes from the configuration, never from the
 * server's own hints.
 */

import { type Client, ProtocolError, SdkError, SdkErrorCode, SdkHttpError } from "@modelcontextprotocol/client";
import { z } from "zod";
import type { McpSettings } from "../../../infra/config/mcp.ts";
import type { Tool, ToolContext } from "../../../infra/config/tool.ts";
import { messageOf, StepwellError } from "../../../workflows/contract/errors.ts";
import { type JsonObject, jsonObjectSchema, own } from "../../../workflows/contract/json.ts";
import { suggest } from "../../../workflows/contract/text.ts";
import { standardSchema } from "../../../workflows/definition/foreign-schema.ts";
import { Refusal } from "../../logic/tools/refusal.ts";
import { LONGEST_TIMER_MS } from "../../runtime.ts";
import { causeOf, connectionFailure, inDoubt } from "../http/failures.ts";
import { SignedIn } from "../http/signed-in.ts";
import { checkableArguments } from "./checkable.ts";
import { ANSWER_LOST, CONNECT_MS, McpConnection } from "./mcp-connection.ts";
import { resultOf, textOf } from "./mcp-result.ts";

const MOST_PAGES = 100;
/** Not every server says when its tools change. A tool that is missing from the list is asked for sooner. */
const LIST_AGE_MS = { usual: 60_000, missing: 1000 };

/** Laxer than the library's, by which one odd tool would make all of them unusable. */
const pageSchema = z.object({
  tools: z.array(
    z.object({ name: z.string(), description: z.string().nullish(), inputSchema: jsonObjectSchema.catch({}) }),
  ),
  nextCursor: z.string().nullish(),
});
type Offered = z.infer<typeof pageSchema>["tools"][number];

export class McpServer {
  readonly #name: string;
  readonly #settings: McpSettings;
  readonly #http: SignedIn;
  readonly #connection: McpConnection;
  #tools: Tool<unknown>[] | undefined;
  #listedAt = 0;
  #listing: Promise<Tool<unknown>[]> | undefined;

  constructor(name: string, settings: McpSettings, redact: (text: string) => string = (text) => text) {
    const { url, headers, auth } = settings;
    const oauth = auth?.oauth && { ...auth.oauth, resource: auth.oauth.resource ?? url };
    this.#name = name;
    this.#settings = settings;
    this.#http = new SignedIn({ headers, auth: { ...auth, oauth } }, `mcp.${name}`, redact);
    this.#connection = new McpConnection(name, settings, this.#http, () => {
      this.#listedAt = 0;
    });
  }

  /** Each is named `SERVER_TOOL`. `wanted` is the one that is needed, if it is only one. Throws `UNAVAILABLE`. */
  async tools(wanted = this.#name): Promise<Tool<unknown>[]> {
    const isMissing = wanted !== this.#name && !this.#tools?.some(({ name }) => name === wanted);
    const isFresh = Date.now() - this.#listedAt < LIST_AGE_MS[isMissing ? "missing" : "usual"];
    if (!this.#listing && this.#tools && isFresh) return this.#tools;
    this.#listing ??= this.#list().finally(() => {
      this.#listing = undefined;
    });
    try {
      return await this.#listing;
    } catch (error) {
      // The call itself will show whether the server can be used.
      if (this.#tools && !isMissing) return this.#tools;
      this.#listedAt = 0;
      throw new StepwellError(
        "UNAVAILABLE",
        `The MCP server "${this.#name}" cannot be used (see mcp.${this.#name} in the configuration): ${this.#http.quote(causeOf(error))}`,
      );
    }
  }

  close(): Promise<void> {
    return this.#connection.close();
  }

  async #list(): Promise<Tool<unknown>[]> {
    // Before the request, so that a change which is announced meanwhile is not lost.
    this.#listedAt = Date.now();
    const offered = await this.#connection.use(offeredBy);
    const tools = offered.map((one) => this.#toolOf(one));
    // A misspelt or renamed tool would be left without the confirmation or the scopes that were meant for it.
    const names = offered.map(({ name }) => name);
    const stray = Object.keys(this.#settings.tools ?? {}).find((name) => !names.includes(name));
    const known = this.#tools?.map(({ name }) => name);
    if (stray !== undefined && !known)
      throw new Error(`its policy names "${stray}", which it does not offer.${suggest(stray, names)}`);
    this.#tools = tools.filter(({ name }) => stray === undefined || known?.includes(name));
    return this.#tools;
  }

  #toolOf(offered: Offered): Tool<unknown> {
    const { command, args, env, cwd, url, headers, auth, tools, ...shared } = this.#settings;
    const policy = { ...shared, ...own(tools, offered.name) };
    return {
      ...policy,
      name: `${this.#name}_${offered.name}`,
      description: offered.description ?? undefined,
      input: checkableArguments({ ...standardSchema(offered.inputSchema), type: "object" }),
      run: (given, context) => this.#call(offered, given as JsonObject, policy.risk !== "read", context),
    };
  }

  async #call(
    { name, inputSchema }: Offered,
    args: JsonObject,
    isWrite: boolean,
    context: ToolContext,
  ): Promise<unknown> {
    const { idempotencyKey, signal, files } = context;
    const request = { name, arguments: args, _meta: { "stepwell/idempotencyKey": idempotencyKey } };
    // Without its output schema: the library would throw for a result that misses it, as if no call had been made.
    const toolDefinition = { name, inputSchema: { ...inputSchema, type: "object" as const } };
    // The caller's signal sets the real deadline.
    const reply = await this.#connection
      .use((client) => client.callTool(request, { signal, timeout: LONGEST_TIMER_MS, toolDefinition }))
      .catch((error) => Promise.reject(signal.aborted ? error : this.#failureOf(error, isWrite)));
    if (reply.isError) throw new Refusal(this.#http.quote(textOf(reply)), "final");
    const result = await resultOf(reply, `${this.#name}_${name}`, files).catch((error) => {
      throw inDoubt(isWrite, `It ran, but its result cannot be kept. ${messageOf(error)}`);
    });
    return this.#http.cleaned(result);
  }

  #failureOf(error: unknown, isWrite: boolean): Error {
    const server = `the MCP server "${this.#name}"`;
    const said = this.#http.quote(messageOf(error));
    if (error instanceof Refusal || error instanceof TypeError) return connectionFailure(error, server, isWrite);
    if (error instanceof ProtocolError && error.code !== ANSWER_LOST) {
      // The tool may have gone, or have other arguments now.
      this.#listedAt = 0;
      return new Error(said);
    }
    if (error instanceof SdkHttpError && error.status !== 302 && error.status !== 303)
      return new Refusal(said, "final");
    if (error instanceof SdkError && error.code === SdkErrorCode.NotConnected) return new Refusal(said, "passing");
    return inDoubt(isWrite, `No result came from ${server}: ${said}`);
  }
}

async function offeredBy(client: Client): Promise<Offered[]> {
  const offered: Offered[] = [];
  let cursor: string | undefined;
  for (let page = 0; page === 0 || (cursor && page < MOST_PAGES); page++) {
    const request = { method: "tools/list", params: cursor ? { cursor } : {} };
    const listed = await client.request(request, pageSchema, { timeout: CONNECT_MS });
    offered.push(...listed.tools);
    cursor = listed.nextCursor ?? undefined;
  }
  return offered;
}

export async function listMcpTools(name: string, settings: McpSettings): Promise<Tool<unknown>[]> {
  const server = new McpServer(name, settings);
  return server.tools().finally(() => server.close());
}
