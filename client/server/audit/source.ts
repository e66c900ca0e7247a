/** One instance's records, read a page at a time, and only as far as they went when it was opened. */
import { FileSystem } from "../../../activities/files/file-system.ts";
import { valueStoreOf } from "../../../activities/files/value-store.ts";
import type { Definitions } from "../../../activities/records/definitions.ts";
import type { Configuration } from "../../../infra/config/configuration.ts";
import type { Stores } from "../../../infra/stores.ts";
import { resolve } from "../../../workflows/context/values.ts";
import { hasCode, StepwellError } from "../../../workflows/contract/errors.ts";
import type { EventType, InstanceEvent } from "../../../workflows/contract/events.ts";
import type { Json, JsonObject } from "../../../workflows/contract/json.ts";
import type { InstanceRow, ModelCallRow } from "../../../workflows/contract/records.ts";
import type { Policies } from "../access/processes.ts";
import type { RecordReader } from "../read-models/records.ts";

/** What an export reads from. */
export interface Services {
  configuration: Configuration;
  stores: Stores;
  definitions: Definitions;
  policies: Policies;
  reader: RecordReader;
}

const AT_ONCE = { events: 500, modelCalls: 20 };

/** The events in which a person, a table, earned autonomy or a handler of `on` has settled something. */
const DECISIONS: EventType[] = [
  "task.closed",
  "task.voted",
  "task.advised",
  "task.retracted",
  "task.reassigned",
  "routed.to",
  "routed.back",
  "table.decided",
  "review.assessed",
  "handler.fired",
];

/** An event with its large values filled in. `shown` is what its task showed to those who were asked. */
export type Decision = Omit<InstanceEvent, "data"> & { data: JsonObject; shown?: Json };

export class Source {
  readonly row: InstanceRow;
  readonly eventCount: number;
  readonly callIds: string[];
  readonly files: FileSystem;
  readonly #services: Services;

  private constructor(services: Services, row: InstanceRow, eventCount: number, callIds: string[]) {
    this.#services = services;
    this.row = row;
    this.eventCount = eventCount;
    this.callIds = callIds;
    this.files = new FileSystem(services.stores, row);
  }

  static async open(services: Services, row: InstanceRow): Promise<Source> {
    const head = (await services.reader.heads([row.uid])).get(row.uid);
    if (!head) throw erased(row);
    const calls = await services.stores.database.query<{ id: string }>(
      "select id from model_calls where uid = $1 order by started_at, id",
      [row.uid],
    );
    const callIds = calls.map(({ id }) => id);
    return new Source(services, row, head.events, callIds);
  }

  async *events(): AsyncGenerator<InstanceEvent> {
    for (let after = 0; after < this.eventCount; ) {
      const limit = Math.min(AT_ONCE.events, this.eventCount - after);
      const page = await this.#services.reader.events(this.row.uid, { after, limit });
      if (page.length < limit) throw erased(this.row);
      yield* page;
      after += limit;
    }
  }

  async *decisions(): AsyncGenerator<Decision> {
    const shown = new Map<string, JsonObject>();
    for await (const event of this.events()) {
      if (event.type === "task.opened") shown.set(event.data.task, event.data.details);
      if (!DECISIONS.includes(event.type) || "withdrawn" in event.data) continue;
      const details = "task" in event.data ? shown.get(String(event.data.task)) : undefined;
      yield { ...event, data: await this.whole(event.data), ...(details && { shown: await this.whole(details) }) };
    }
  }

  async *modelCalls(): AsyncGenerator<ModelCallRow> {
    type Row = Omit<ModelCallRow, "startedAt"> & { startedAt: Date; record: JsonObject | null };
    for (let at = 0; at < this.callIds.length; at += AT_ONCE.modelCalls) {
      const ids = this.callIds.slice(at, at + AT_ONCE.modelCalls);
      const rows = await this.#services.stores.database.query<Row>(
        `select node, visit, model, state, input_tokens as "inputTokens", output_tokens as "outputTokens", cost::float8,
           started_at as "startedAt", record
         from model_calls where id = any($1) order by started_at, id`,
        [ids],
      );
      if (rows.length < ids.length) throw erased(this.row);
      for (const { record, startedAt, ...row } of rows) yield { ...row, startedAt: startedAt.toISOString(), ...record };
    }
  }

  /** With each large value in the place of its reference. One that cannot be read stays a reference. */
  async whole(data: object): Promise<JsonObject> {
    const store = valueStoreOf(this.files, this.#services.configuration.limits.fileBytes);
    const get: typeof store.get = (ref) =>
      store.get(ref).catch((error) => (hasCode(error, "NOT_FOUND", "DAMAGED") ? ref : Promise.reject(error)));
    return (await resolve(data as JsonObject, { ...store, get })) as JsonObject;
  }
}

export function erased({ id }: { id: string }): StepwellError {
  return new StepwellError("NOT_FOUND", `"${id}" was erased while it was being exported.`);
}
