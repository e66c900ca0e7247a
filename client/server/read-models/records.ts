import { seesIndex, seesRequest } from "../../../activities/rights/own-tasks.ts";
import { isVisible, type ReadScope, seatsOf } from "../../../activities/rights/read-scope.ts";
import { summaryOf } from "../../../activities/search/summary.ts";
import { storable } from "../../../activities/sql/columns.ts";
import { Conditions } from "../../../activities/sql/conditions.ts";
import { type Paging, pageOf } from "../../../activities/sql/paging.ts";
import type { Database } from "../../../infra/database/database.ts";
import type { Answer } from "../../../workflows/contract/commands.ts";
import type { InstanceEvent } from "../../../workflows/contract/events.ts";
import { NO_USAGE } from "../../../workflows/contract/instance.ts";
import { withoutNulls } from "../../../workflows/contract/json.ts";
import type { Listing } from "../../../workflows/contract/listing.ts";
import type { InstanceRow, Page } from "../../../workflows/contract/records.ts";
import { usedCommandId } from "../../../workflows/contract/signing.ts";
import { chargesOf } from "./charges.ts";
import { findInstances, HAS_INCIDENT, type InstanceFilter } from "./instance-search.ts";
import {
  type ListedTask,
  listedTask,
  type StoredTask,
  SUMMARY,
  TASK_COLUMNS,
  type TaskFilter,
  taskConditions,
} from "./task-search.ts";

export interface Head {
  /** The number of its latest event. */
  events: number;
  hasEnded: boolean;
}

type StoredInstance = Omit<InstanceRow, "startedAt" | "closedAt" | "usage" | keyof Listing> & {
  [Field in keyof Listing]-?: Listing[Field] | null;
} & {
  number: number;
  startedAt: Date;
  closedAt: Date | null;
  usage: InstanceRow["usage"] | null;
  outcome: Pick<InstanceRow, "result" | "error"> | null;
};

const INSTANCE = `select number, id, uid, tenant, process, version, status, nodes, usage, warnings,
  started_by as "startedBy", started_at as "startedAt", closed_at as "closedAt"`;

type ListColumns = {
  isNamed: boolean | null;
  isStuck: boolean;
  summary: string | null;
  end: string | null;
  shortOutcome: StoredInstance["outcome"];
};

/** A list does not read a longer result just to give its first words. */
const SUMMARIZED_CHARS = 4000;

/** Nothing is entered after an `end`, so only the latest visit can be one. */
const END = `case when closed_at is not null then (
  select case when readable(data) ->> 'type' = 'end' then node end from events
  where events.uid = instances.uid and type = 'node.started' order by seq desc limit 1) end`;

function instanceRow({ number, outcome, key, title, index, ...row }: StoredInstance): InstanceRow {
  return {
    ...row,
    ...(withoutNulls({ key, title }) as Listing),
    ...(index && { index }),
    usage: row.usage ?? NO_USAGE,
    startedAt: row.startedAt.toISOString(),
    closedAt: row.closedAt?.toISOString() ?? null,
    ...outcome,
  };
}

/** Reads what `sync` has stored. */
export class RecordReader {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  /** The latest instance with this id, of those with this uid and in this tenant. */
  async instance(id: string, uid?: string, tenant?: string): Promise<InstanceRow | undefined> {
    const [row] = await this.#database.query<StoredInstance>(
      `${INSTANCE}, key, title, index, outcome from instances where id = $1 and uid = coalesce($2, uid) and tenant = coalesce($3, tenant)
       order by number desc limit 1`,
      [storable(id), uid ?? null, tenant ?? null],
    );
    return row && instanceRow(row);
  }

  /** Newest first. */
  async instances(filter: InstanceFilter, paging: Paging): Promise<Page<InstanceRow>> {
    const rows = await this.#listed(await findInstances(this.#database, filter, paging), filter.readScope);
    return pageOf(rows, paging.limit, "number", instanceRow);
  }

  /** One instance, as a list would give it. */
  async listed(uid: string, readScope: ReadScope | undefined): Promise<InstanceRow | undefined> {
    return (await this.#listed([uid], readScope)).map(instanceRow)[0];
  }

  /** A key, a title, a summary or an index that the reader may not see is left out. */
  async #listed(uids: string[], readScope: ReadScope | undefined): Promise<StoredInstance[]> {
    const sql = new Conditions().given(uids, (all) => `uid = any(${all})`);
    const statement = `${INSTANCE}, key, title, case when ${seesIndex(sql, readScope)} then index end as index,
         ${seesRequest(sql, readScope)} as "isNamed", ${SUMMARY}, ${END} as "end",
         case when length(outcome::text) < ${SUMMARIZED_CHARS} then outcome end as "shortOutcome",
         closed_at is null and uid in (${HAS_INCIDENT}) as "isStuck"
       from instances where ${sql} order by number desc`;
    const [rows, charges] = await Promise.all([
      this.#database.query<StoredInstance & ListColumns>(statement, sql.values),
      chargesOf(this.#database, uids),
    ]);
    return rows.map(({ isNamed, isStuck, summary, end, shortOutcome, ...row }) => {
      const words = isNamed ? { summary, resultSummary: summaryOf(shortOutcome?.result ?? null) } : {};
      return {
        ...row,
        ...(!isNamed && { key: null, title: null }),
        ...(withoutNulls({ ...words, end, incident: isStuck || null }) as Partial<StoredInstance>),
        charges: charges.get(row.uid),
      };
    });
  }

  /** Those of these instances that may be seen. Without a `readScope`, all that exist. */
  async visible(readScope: ReadScope | undefined, uids: readonly string[]): Promise<string[]> {
    const sql = new Conditions().given(uids, (all) => `uid = any(${all})`);
    if (readScope) sql.add(isVisible(sql, readScope));
    const rows = await this.#database.query<{ uid: string }>(`select uid from instances where ${sql}`, sql.values);
    return rows.map(({ uid }) => uid);
  }

  async heads(uids: readonly string[]): Promise<Map<string, Head>> {
    const rows = await this.#database.query<Head & { uid: string }>(
      'select uid, events, closed_at is not null as "hasEnded" from instances where uid = any($1)',
      [uids],
    );
    return new Map(rows.map(({ uid, ...head }) => [uid, head]));
  }

  async events(uid: string, { after = 0, limit }: Paging): Promise<InstanceEvent[]> {
    const rows = await this.#database.query<Omit<InstanceEvent, "time"> & { time: Date }>(
      "select seq, type, time, node, visit, actor, data from events where uid = $1 and seq > $2 order by seq limit $3",
      [uid, after, limit],
    );
    return rows.map((row) => withoutNulls({ ...row, time: row.time.toISOString() }) as InstanceEvent);
  }

  /** Open tasks. With `people`, only those that one of them is asked to answer. */
  async tasks(filter: TaskFilter, paging: Paging): Promise<Page<ListedTask>> {
    const { people } = filter;
    const { sql, first, direction } = taskConditions(filter, paging);
    // Each seat's tasks are one range of an index, so the cost is that of the page, however many tasks there are.
    const chosen = people
      ?.map((person) => {
        const excluding = sql.bind([...seatsOf(people[0]), ...seatsOf(person)]);
        return `select uid, id, number from unnest(${sql.bind(seatsOf(person))}::text[]) as held (seat), lateral (
          select uid, id, number from inbox found where ${sql} and found.seat = held.seat and not excluded && ${excluding}::text[] ${first}
        ) as firsts group by 1, 2, 3`;
      })
      .join(" union ");
    const rows = await this.#database.query<StoredTask>(
      `select page.number, ${TASK_COLUMNS}
       from (${chosen ?? `select uid, id, number from tasks found where ${sql} and state = 'open'`} ${first}) as page
       join tasks using (uid, id) join instances using (uid) order by page.number ${direction}`,
      sql.values,
    );
    return pageOf(rows, paging.limit, "number", listedTask);
  }

  async answer(uid: string, commandId: string, digest: string): Promise<Answer | undefined> {
    const [event] = await this.#database.query<InstanceEvent<"command.accepted" | "command.refused">>(
      "select type, data from events where uid = $1 and command_id = $2 order by type, seq desc limit 1",
      [uid, storable(commandId)],
    );
    if (!event) return undefined;
    if (event.type === "command.refused") return { ok: false, code: event.data.code, message: event.data.message };
    return (event.data.digest ?? digest) === digest ? { ok: true } : usedCommandId(commandId);
  }
}
