/** The connection to one MCP server. It is opened on first use, and again after it has gone or expired. */
import { Client, ProtocolError, SdkHttpError, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import type { McpSettings } from "../../../infra/config/mcp.ts";
import { Refusal } from "../../logic/tools/refusal.ts";
import { shortTextOf } from "../http/body.ts";
import { causeOf, refusalOf } from "../http/failures.ts";
import type { SignedIn } from "../http/signed-in.ts";

export const CONNECT_MS = 30_000;
/** The code of the error that stands in for an answer which never came. */
export const ANSWER_LOST = -31_999;

/** The server no longer knows the session, and so has not run the request. */
class SessionExpired extends Refusal {}

interface Session {
  client: Promise<Client>;
  /** Its requests that are under way. */
  users: number;
}

/** The library would go on waiting for an answer whose stream has ended. */
class HttpTransport extends StreamableHTTPClientTransport {
  override send(...[message, options]: Parameters<StreamableHTTPClientTransport["send"]>): Promise<void> {
    if (!("method" in message && "id" in message) || message.method !== "tools/call")
      return super.send(message, options);
    const error = { code: ANSWER_LOST, message: "its answer ended before the result" };
    // After the result has come, the client ignores this.
    const onRequestStreamEnd = (): void => this.onmessage?.({ jsonrpc: "2.0", id: message.id, error });
    return super.send(message, { ...options, onRequestStreamEnd });
  }
}

export class McpConnection {
  readonly #name: string;
  readonly #settings: McpSettings;
  readonly #http: SignedIn;
  readonly #onToolsChanged: () => void;
  readonly #open = new Set<Session>();
  #current: Session | undefined;

  constructor(name: string, settings: McpSettings, http: SignedIn, onToolsChanged: () => void) {
    this.#name = name;
    this.#settings = settings;
    this.#http = http;
    this.#onToolsChanged = onToolsChanged;
  }

  /** Throws a `Refusal` if there is no connection. One request's failure never ends the others. */
  async use<T>(request: (client: Client) => Promise<T>, mayRenew = true): Promise<T> {
    const session = this.#session();
    session.users++;
    try {
      return await request(await session.client);
    } catch (error) {
      if (!(error instanceof SessionExpired)) throw error;
      this.#retire(session);
      if (!mayRenew) throw error;
    } finally {
      if (--session.users === 0 && session !== this.#current) await this.#end(session);
    }
    return this.use(request, false);
  }

  async close(): Promise<void> {
    this.#current = undefined;
    await Promise.all([...this.#open].map((session) => this.#end(session)));
  }

  #session(): Session {
    if (this.#current) return this.#current;
    const client = this.#connect("legacy")
      // A server that speaks only revision 2026-07-28 or later refuses the handshake. Asking first would start every
      // local server twice, and some older ones fail on the question.
      .catch((error) => (isHandshakeRefused(error) ? this.#connect("auto") : Promise.reject(error)))
      .then(
        (connected) => Object.assign(connected, { onclose: () => this.#retire(session) }),
        (error) => {
          this.#retire(session);
          throw error instanceof Refusal ? error : new Refusal(this.#http.quote(causeOf(error)), "passing");
        },
      );
    const session: Session = { client, users: 0 };
    this.#current = session;
    this.#open.add(session);
    return session;
  }

  /** New requests get a new session. Those under way may finish on this one. */
  #retire(session: Session): void {
    if (this.#current !== session) return;
    this.#current = undefined;
    if (session.users === 0) this.#open.delete(session);
    this.#onToolsChanged();
  }

  async #end(session: Session): Promise<void> {
    this.#open.delete(session);
    await session.client.then((client) => client.close()).catch(() => undefined);
  }

  async #connect(mode: "legacy" | "auto"): Promise<Client> {
    const { command = "", args, env, cwd, url } = this.#settings;
    const listChanged = { tools: { autoRefresh: false, debounceMs: 0, onChanged: this.#onToolsChanged } };
    const client = new Client({ name: "stepwell", version: "1" }, { versionNegotiation: { mode }, listChanged });
    // A started server gets `env` and a few harmless variables such as PATH, and so none of our own secrets.
    const transport = url
      ? new HttpTransport(new URL(url), { fetch: (address, init) => this.#fetch(address, init) })
      : new StdioClientTransport({ command, args, env, cwd });
    try {
      await client.connect(transport, { timeout: CONNECT_MS });
      return client;
    } catch (error) {
      await client.close();
      throw error;
    }
  }

  /** Refusals are thrown from here, because the library's errors leave out headers such as `Retry-After`. */
  async #fetch(url: string | URL, init: RequestInit = {}): Promise<Response> {
    const response = await this.#http.fetch(url, init);
    const { status, statusText, headers } = response;
    if (status < 400 || init.method !== "POST") return response;
    const text = await shortTextOf(response);
    const advice = status === 401 ? ` (see mcp.${this.#name} in the configuration)` : "";
    const message = `The MCP server "${this.#name}" answered ${status}${advice}: ${this.#http.quote(text) || statusText}`;
    // The protocol says 404, and many servers say 400.
    const isForgotten = status === 404 || (status === 400 && /session|not initialized/i.test(text));
    if (isForgotten && new Headers(init.headers).has("mcp-session-id")) throw new SessionExpired(message, "passing");
    // With a 400, the library looks for the protocol's own errors in the body.
    if (status === 400) return new Response(text, { status, statusText, headers });
    throw refusalOf(response, message) ?? new Error(message);
  }
}

function isHandshakeRefused(error: unknown): boolean {
  if (error instanceof Refusal) return error.nonRetryable && !error.isMisconfigured;
  return error instanceof ProtocolError || (error instanceof SdkHttpError && error.status === 400);
}
