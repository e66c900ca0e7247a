import { setTimeout as delay } from "node:timers/promises";
import { EventSourceParserStream } from "eventsource-parser/stream";
import { type Failure, hasCode, StepwellError } from "../../workflows/contract/errors.ts";
import { type InstanceEvent, isFinalEvent } from "../../workflows/contract/events.ts";
import type { FileRef } from "../../workflows/contract/files.ts";
import type { Status } from "../../workflows/contract/instance.ts";
import type {
  Deployment,
  InstanceRow,
  ModelCallRow,
  Page,
  ProcessRow,
  TaskRow,
} from "../../workflows/contract/records.ts";
import type { Definition } from "../../workflows/definition/schema.ts";

export const DEFAULT_HTTP_PORT = 7280;

const RECONNECT_MS = 500;
const RECONNECTS = 20;

type Query = Record<string, string | number | boolean | undefined>;
type Paging = { after?: string; limit?: number };

/** What outlives Temporal's retention, read from the HTTP server. */
export class Records {
  readonly url: string;

  constructor(url: string = process.env.STEPWELL_URL || `http://127.0.0.1:${DEFAULT_HTTP_PORT}`) {
    this.url = url.replace(/\/+$/, "");
  }

  instances(query: { process?: string; status?: string; tenant?: string } & Paging = {}): Promise<Page<InstanceRow>> {
    return this.json("/instances", query);
  }

  /** Also of an instance that Temporal no longer keeps. */
  status(id: string): Promise<Status> {
    return this.json(`/instances/${encodeURIComponent(id)}`);
  }

  tasks(query: { actor?: string; instance?: string; tenant?: string } & Paging = {}): Promise<Page<TaskRow>> {
    return this.json("/tasks", query);
  }

  processes(): Promise<Page<ProcessRow>> {
    return this.json("/processes");
  }

  async deploy(definitions: Definition[]): Promise<Deployment[]> {
    const init = {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ definitions }),
    };
    return (await this.json<Page<Deployment>>("/processes", {}, init)).items;
  }

  /** Gives a reference to put in an input or a form. */
  upload(
    bytes: Uint8Array,
    file: { name: string; mediaType?: string | undefined; tenant?: string | undefined },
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

  /**
   * The events after `after`. With `follow` it goes on to the instance's end, and picks up a dropped stream where it
   * broke.
   */
  async *events(
    id: string,
    options: { after?: number; follow?: boolean; signal?: AbortSignal } = {},
  ): AsyncGenerator<InstanceEvent> {
    const { follow = false, signal } = options;
    let { after = 0 } = options;
    for (let failures = 0; ; failures++) {
      let connected = false;
      try {
        const init = { headers: { "last-event-id": String(after) }, signal };
        const { body } = await this.#fetch(`/instances/${encodeURIComponent(id)}/events`, { follow }, init);
        if (!body) return;
        connected = true;
        let hasEnded = false;
        for await (const { event: kind, data } of body
          .pipeThrough(new TextDecoderStream())
          .pipeThrough(new EventSourceParserStream())) {
          if (kind === "error") throw new StepwellError("UNAVAILABLE", data);
          const event: InstanceEvent = JSON.parse(data);
          [after, failures] = [event.seq, 0];
          yield event;
          // Only the end of the stream settles it: an operator's reset can bring an instance back after its final
          // event.
          hasEnded = isFinalEvent(event.type);
        }
        if (!follow || hasEnded) return;
      } catch (error) {
        const isPassing = connected || (failures > 0 && hasCode(error, "UNAVAILABLE"));
        if (!follow || !isPassing || failures >= RECONNECTS || signal?.aborted) throw error;
      }
      await delay(RECONNECT_MS, undefined, { signal });
    }
  }

  /** Any route under `/api`. */
  async json<T>(path: string, query?: Query, init?: RequestInit): Promise<T> {
    return (await (await this.#fetch(path, query, init)).json()) as T;
  }

  async #fetch(path: string, query: Query = {}, init: RequestInit = {}): Promise<Response> {
    const given = Object.entries(query).flatMap(([key, value]): [string, string][] =>
      value === undefined ? [] : [[key, String(value)]],
    );
    const hint = "Start it with `stepwell dev` or `stepwell serve`, or set STEPWELL_URL.";
    const response = await fetch(`${this.url}/api${path}?${new URLSearchParams(given)}`, init).catch((cause) => {
      throw init.signal?.aborted
        ? cause
        : new StepwellError("UNAVAILABLE", `The HTTP server at ${this.url} cannot be reached. ${hint}`, { cause });
    });
    if (response.ok) return response;
    const failure = (await response.json().catch(() => null)) as Failure | null;
    throw new StepwellError(
      failure?.code ?? "UNAVAILABLE",
      failure?.message ?? `${this.url} answered ${response.status}, and not as Stepwell does. ${hint}`,
    );
  }
}
