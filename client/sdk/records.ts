import { setTimeout as delay } from "node:timers/promises";
import { EventSourceParserStream } from "eventsource-parser/stream";
import type { Answer, Command, CommandName } from "../../workflows/contract/commands.ts";
import { type Failure, failureOf, hasCode, isStepwellError, StepwellError } from "../../workflows/contract/errors.ts";
import { isFinalEvent, type PublicEvent } from "../../workflows/contract/events.ts";
import type { FileRef } from "../../workflows/contract/files.ts";
import type { Status } from "../../workflows/contract/instance.ts";
import type { Json } from "../../workflows/contract/json.ts";
import type {
  Deployment,
  Erased,
  InstanceRow,
  ModelCallRow,
  Page,
  ProcessRow,
  TaskRow,
} from "../../workflows/contract/records.ts";
import type { TreeRow } from "../../workflows/contract/tree.ts";
import type { Definition } from "../../workflows/definition/schema.ts";
import type { LiveText } from "./live-text.ts";
import { nameOf, type ProcessRef, type StartArguments } from "./process/define.ts";
import { jsonRequest } from "./requests.ts";
import type { StartOptions } from "./stepwell.ts";

export const DEFAULT_HTTP_PORT = 7280;

const RECONNECT_MS = 500;
const RECONNECTS = 20;
const NO_ANSWER = ["UNAUTHENTICATED", "NOT_FOUND", "UNAVAILABLE", "INTERNAL"];

type Query = Record<string, string | number | boolean | undefined>;
type Paging = { after?: string; limit?: number };

type InstanceFilter = Partial<
  Record<"process" | "status" | "tenant" | "startedBy" | "id" | "q" | "where" | "from" | "to", string>
> &
  Partial<Record<"open" | "children" | "incident", boolean>> & { key?: string | number; version?: number };
type TaskFilter = Partial<Record<"actor" | "instance" | "tenant" | "process" | "kind" | "q" | "decidedBy", string>> & {
  state?: "open" | "closed";
  order?: "oldest" | "newest";
};

type KeyedMessage = Partial<Omit<Command<"message">, "onlyIfNamed">> & {
  process: string | ProcessRef<unknown, unknown>;
  key: string | number;
  tenant?: string | undefined;
};

function refusalIn(error: unknown): Answer {
  if (!isStepwellError(error) || NO_ANSWER.includes(error.code)) throw error;
  return { ok: false, ...failureOf(error) };
}

/** An API key or an access token, or a function that gives the current one. */
export type Token = string | (() => string | Promise<string>);

/** What outlives Temporal's retention, read from the HTTP server. */
export class Records {
  readonly url: string;
  readonly #token: Token | undefined;

  constructor(
    url: string = process.env.STEPWELL_URL || `http://127.0.0.1:${DEFAULT_HTTP_PORT}`,
    options: { token?: Token | undefined } = {},
  ) {
    this.#token = options.token ?? (process.env.STEPWELL_API_KEY || undefined);
    this.url = url.replace(/\/+$/, "");
  }

  instances(query: InstanceFilter & Paging = {}): Promise<Page<InstanceRow>> {
    return this.json("/instances", query);
  }

  /** As whoever has signed in. The id that comes back is the one to use: a tenant's ids get a prefix. */
  start(process: string, input?: Json, options?: StartOptions): Promise<{ id: string }>;
  start<Input>(
    process: ProcessRef<Input, unknown>,
    ...rest: StartArguments<NoInfer<Input>, StartOptions>
  ): Promise<{ id: string }>;
  start(
    process: string | ProcessRef<unknown, unknown>,
    input: unknown = {},
    options: StartOptions = {},
  ): Promise<{ id: string }> {
    return this.#post("/instances", { process: nameOf(process), input, ...options });
  }

  /** As whoever has signed in. A refused command is an answer. */
  send<Name extends CommandName>(
    id: string,
    name: Name | "cancel",
    command: Partial<Command<Name>> = {},
  ): Promise<Answer> {
    return this.#post<Answer>(`/instances/${encodeURIComponent(id)}/${name}`, command).catch(refusalIn);
  }

  /** Sends a message to the instance of `process` that has this `key`. Throws `NOT_FOUND` if there is none. */
  message(message: KeyedMessage): Promise<Answer & { instance?: string }> {
    return this.#post<Answer>("/messages", { ...message, process: nameOf(message.process) }).catch(refusalIn);
  }

  /** Also of an instance that Temporal no longer keeps. */
  status(id: string): Promise<Status> {
    return this.json(`/instances/${encodeURIComponent(id)}`);
  }

  /** The instance and its descendants, each after its parent. */
  async tree(id: string): Promise<TreeRow[]> {
    return (await this.json<Page<TreeRow>>(`/instances/${encodeURIComponent(id)}/tree`)).items;
  }

  tasks(query: TaskFilter & Paging = {}): Promise<Page<TaskRow>> {
    return this.json("/tasks", query);
  }

  /** The bytes of a CSV file with the whole list, or with `limit` its first rows. */
  csv(list: "instances", query?: InstanceFilter & Paging): Promise<Uint8Array>;
  csv(list: "tasks", query?: TaskFilter & Paging): Promise<Uint8Array>;
  async csv(list: string, query: Query = {}): Promise<Uint8Array> {
    return new Uint8Array(await (await this.#fetch(`/${list}`, { ...query, format: "csv" })).arrayBuffer());
  }

  processes(): Promise<Page<ProcessRow>> {
    return this.json("/processes");
  }

  async deploy(definitions: Definition[]): Promise<Deployment[]> {
    return (await this.#post<Page<Deployment>>("/processes", { definitions })).items;
  }

  /** Removes an ended instance and its descendants everywhere, for good. With `deleting`, Temporal is still at it. */
  erase(id: string): Promise<Erased> {
    return this.json(`/instances/${encodeURIComponent(id)}`, {}, { method: "DELETE" });
  }

  /** Gives a reference to put in an input or a form. A file that cannot be read is refused, unless `check` is false. */
  upload(
    bytes: Uint8Array,
    file: { name: string; mediaType?: string | undefined; tenant?: string | undefined; check?: boolean | undefined },
  ): Promise<FileRef> {
    const { mediaType = "application/octet-stream", ...query } = file;
    return this.json("/files", query, { method: "POST", headers: { "content-type": mediaType }, body: bytes });
  }

  /** The model calls of a visit, or of a node's latest visit. */
  prompts(id: string, visit: number | string): Promise<Page<ModelCallRow>> {
    return this.json(`/instances/${encodeURIComponent(id)}/prompts`, { visit });
  }

  files(id: string, query: { prefix?: string } & Paging = {}): Promise<Page<FileRef>> {
    return this.json(`/instances/${encodeURIComponent(id)}/files`, query);
  }

  async file(id: string, path: string): Promise<Uint8Array> {
    return new Uint8Array(
      await (await this.#fetch(`/instances/${encodeURIComponent(id)}/file`, { path })).arrayBuffer(),
    );
  }

  /** The audit bundle, as the bytes of a ZIP file. If the export breaks off, reading them throws. */
  async export(id: string): Promise<ReadableStream<Uint8Array>> {
    return (await this.#fetch(`/instances/${encodeURIComponent(id)}/export`)).body as ReadableStream<Uint8Array>;
  }

  /**
   * The events after `after`. With `follow` it goes on to the instance's end, and picks up a dropped stream where it
   * broke. `onText` is given what models write, as they write it.
   */
  async *events(
    id: string,
    options: { after?: number; follow?: boolean; signal?: AbortSignal; onText?: (text: LiveText) => void } = {},
  ): AsyncGenerator<PublicEvent> {
    const { follow = false, signal, onText } = options;
    let { after = 0 } = options;
    for (let failures = 0; ; failures++) {
      let connected = false;
      try {
        const init = { headers: { "last-event-id": String(after) }, signal };
        const { body } = await this.#fetch(
          `/instances/${encodeURIComponent(id)}/events`,
          { follow, text: onText !== undefined },
          init,
        );
        if (!body) return;
        connected = true;
        let hasEnded = false;
        for await (const { event: kind, data } of body
          .pipeThrough(new TextDecoderStream())
          .pipeThrough(new EventSourceParserStream())) {
          if (kind === "error") throw new StepwellError("UNAVAILABLE", data);
          if (kind === "text") onText?.(JSON.parse(data));
          if (kind !== undefined) continue;
          const event: PublicEvent = JSON.parse(data);
          [after, failures] = [event.seq, 0];
          yield event;
          // Only the end of the stream settles it: an operator's reset can bring an instance back after its final
          // event.
          hasEnded = isFinalEvent(event.type);
        }
        if (!follow || hasEnded) return;
      } catch (error) {
        const isPassing = connected || (failures > 0 && hasCode(error, "UNAVAILABLE", "BUSY"));
        if (!follow || !isPassing || failures >= RECONNECTS || signal?.aborted) throw error;
      }
      await delay(RECONNECT_MS, undefined, { signal });
    }
  }

  /** Any route under `/api`. */
  async json<T>(path: string, query?: Query, init?: RequestInit): Promise<T> {
    return (await (await this.#fetch(path, query, init)).json()) as T;
  }

  #post<T>(path: string, body: object): Promise<T> {
    return this.json(path, {}, jsonRequest("POST", body));
  }

  async #fetch(path: string, query: Query = {}, init: RequestInit = {}): Promise<Response> {
    const given = Object.entries(query).flatMap(([key, value]): [string, string][] =>
      value === undefined ? [] : [[key, String(value)]],
    );
    const hint = "Start it with `stepwell dev` or `stepwell serve`, or set STEPWELL_URL.";
    const headers = new Headers(init.headers);
    const token = (typeof this.#token === "function" ? await this.#token() : this.#token)?.trim();
    // The error that a header would give quotes its value.
    if (token && !/^[!-~]+$/.test(token))
      throw new StepwellError("UNAUTHENTICATED", "The API key or token must be ASCII without spaces.");
    if (token) headers.set("authorization", `Bearer ${token}`);
    const response = await fetch(`${this.url}/api${path}?${new URLSearchParams(given)}`, { ...init, headers }).catch(
      (cause) => {
        throw init.signal?.aborted
          ? cause
          : new StepwellError("UNAVAILABLE", `The HTTP server at ${this.url} cannot be reached. ${hint}`, { cause });
      },
    );
    if (response.ok) return response;
    const failure = (await response.json().catch(() => null)) as Failure | null;
    throw new StepwellError(
      failure?.code ?? "UNAVAILABLE",
      failure?.message ?? `${this.url} answered ${response.status}, and not as Stepwell does. ${hint}`,
    );
  }
}
