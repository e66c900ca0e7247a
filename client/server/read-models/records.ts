import { isVisible, type ReadScope, seatsOf, waysToSee } from "../../../activities/rights/read-scope.ts";
import { storable } from "../../../activities/sql/columns.ts";
import { Conditions } from "../../../activities/sql/conditions.ts";
import { type Paging, pageOf } from "../../../activities/sql/paging.ts";
import { treeOf } from "../../../activities/sql/trees.ts";
import type { Database } from "../../../infra/database/database.ts";
import type { Answer } from "../../../workflows/contract/commands.ts";
import type { InstanceEvent } from "../../../workflows/contract/events.ts";
import { NO_USAGE } from "../../../workflows/contract/instance.ts";
import { withoutNulls } from "../../../workflows/contract/json.ts";
import type { InstanceRow, Page, TaskRow } from "../../../workflows/contract/records.ts";
import { usedCommandId } from "../../../workflows/contract/signing.ts";
import type { Person } from "../../../workflows/engine/core/effects.ts";

export interface Head {
  /** The number of its latest event. */
  events: number;
  hasEnded: boolean;
}

type StoredInstance = Omit<InstanceRow, "startedAt" | "closedAt" | "usage"> & {
  number: number;
  startedAt: Date;
  closedAt: Date | null;
  usage: InstanceRow["usage"] | null;
  outcome: Pick<InstanceRow, "result" | "error"> | null;
};

const INSTANCE = `select number, id, uid, tenant, process, version, status, nodes, usage, warnings,
  started_by as "startedBy", started_at as "startedAt", closed_at as "closedAt"`;

function instanceRow({ number, outcome, ...row }: StoredInstance): InstanceRow {
  return {
    ...row,
    usage: row.usage ?? NO_USAGE,
    startedAt: row.startedAt.toISOString(),
    closedAt: row.closedAt?.toISOString() ?? null,
    ...outcome,
  };
}

export interface InstanceFilter extends Partial<Record<"tenant" | "process" | "status" | "startedBy", string>> {
  idPrefixes?: string[];
  open?: boolean;
  children?: boolean;
  readScope?: ReadScope;
}

export interface TaskFilter extends Partial<Record<"tenant" | "process" | "kind", string>> {
  /** The uid of an instance, for its tasks and its descendants'. */
  tree?: string;
  /** Somebody, and then those whom they stand in for. */
  people?: Person[];
  order?: "oldest" | "newest";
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
      `${INSTANCE}, outcome from instances where id = $1 and uid = coalesce($2, uid) and tenant = coalesce($3, tenant)
       order by number desc limit 1`,
      [storable(id), uid ?? null, tenant ?? null],
    );
    return row && instanceRow(row);
  }

  /** Newest first. */
  async instances(where: InstanceFilter, { after, limit }: Paging): Promise<Page<InstanceRow>> {
    const sql = new Conditions()
      .given(where.tenant, (tenant) => `tenant = ${tenant}`)
      .given(where.process, (process) => `process = ${process}`)
      .given(where.status, (status) => `status = ${status}`)
      .given(where.startedBy, (actor) => `started_by = ${actor}`)
      .given(where.idPrefixes, (starts) => `id ^@ any(${starts}::text[])`)
      .given(where.open, (open) => `(closed_at is null) = ${open}`)
      .given(after, (number) => `number < ${number}`);
    if (!where.children) sql.add("ancestors = '{}'");
    const first = `order by number desc limit ${sql.bind(limit + 1)}`;
    // Each way has an index of its own, and none of them serves the ways together.
    const ways = where.readScope ? waysToSee(sql, where.readScope) : ["true"];
    const chosen = ways.map((way) => `(select uid from instances where ${sql} and ${way} ${first})`).join(" union ");
    const rows = await this.#database.query<StoredInstance>(
      `${INSTANCE} from instances where uid = any(array(${chosen})) ${first}`,
      sql.values,
    );
    return pageOf(rows, limit, "number", instanceRow);
  }

  /** Those of these instances that may be seen. Without a sight, all that exist. */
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
  async tasks(where: TaskFilter, { after, limit }: Paging): Promise<Page<TaskRow & { startedBy: string | null }>> {
    const { people, order = "oldest" } = where;
    const [direction, beyond] = order === "oldest" ? ["asc", ">"] : ["desc", "<"];
    const sql = new Conditions()
      .given(where.tenant, (tenant) => `found.tenant = ${tenant}`)
      .given(where.kind, (kind) => `found.kind = ${kind}`)
      .given(where.process, (process) => `found.uid in (select uid from instances where process = ${process})`)
      .given(where.tree, (uid) => `found.uid = any(array(${treeOf(uid)}))`)
      .given(after, (number) => `found.number ${beyond} ${number}`);
    const first = `order by number ${direction} limit ${sql.bind(limit + 1)}`;
    // Each seat's tasks are one range of an index, so the cost is that of the page, however many tasks there are.
    const chosen = people
      ?.map((person) => {
        const excluding = sql.bind([...seatsOf(people[0] as Person), ...seatsOf(person)]);
        return `select uid, id, number from unnest(${sql.bind(seatsOf(person))}::text[]) as held (seat), lateral (
          select uid, id, number from inbox found where ${sql} and found.seat = held.seat and not excluded && ${excluding}::text[] ${first}
        ) as firsts group by 1, 2, 3`;
      })
      .join(" union ");
    const rows = await this.#database.query<
      Omit<TaskRow, "openedAt"> & { number: number; openedAt: Date; startedBy: string | null }
    >(
      `select page.number, tasks.id, kind, node, assignees, decisions, details, instances.id as instance, process, opened_at as "openedAt",
         started_by as "startedBy"
       from (${chosen ?? `select uid, id, number from tasks found where ${sql} and state = 'open'`} ${first}) as page
       join tasks using (uid, id) join instances using (uid) order by page.number ${direction}`,
      sql.values,
    );
    return pageOf(rows, limit, "number", ({ number, openedAt, ...task }) => ({
      ...task,
      openedAt: openedAt.toISOString(),
    }));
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
