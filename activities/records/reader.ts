import type { Database } from "../../infra/database/database.ts";
import type { Answer } from "../../workflows/contract/commands.ts";
import type { InstanceEvent } from "../../workflows/contract/events.ts";
import { NO_USAGE } from "../../workflows/contract/instance.ts";
import { withoutNulls } from "../../workflows/contract/json.ts";
import type { InstanceRow, Page, TaskRow } from "../../workflows/contract/records.ts";
import type { Person } from "../../workflows/engine/effects.ts";
import { storable } from "./columns.ts";

export interface Paging {
  after?: number | undefined;
  limit: number;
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

function pageOf<Row extends { number: number }, Item>(
  rows: Row[],
  limit: number,
  item: (row: Row) => Item,
): Page<Item> {
  return { items: rows.slice(0, limit).map(item), next: rows.length > limit ? String(rows[limit - 1]?.number) : null };
}

function filter(text: string | undefined): string | null {
  return text === undefined ? null : storable(text);
}

/** Reads what `sync` has stored. */
export class RecordReader {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  /** The latest instance with this id, or the one with this uid. */
  async instance(id: string, uid?: string): Promise<InstanceRow | undefined> {
    const [row] = await this.#database.query<StoredInstance>(
      `${INSTANCE}, outcome from instances where id = $1 and uid = coalesce($2, uid) order by number desc limit 1`,
      [storable(id), filter(uid)],
    );
    return row && instanceRow(row);
  }

  /** Newest first. */
  async instances(
    where: { tenant?: string; process?: string; status?: string },
    { after, limit }: Paging,
  ): Promise<Page<InstanceRow>> {
    const rows = await this.#database.query<StoredInstance>(
      `${INSTANCE} from instances where ($1::text is null or tenant = $1) and ($2::text is null or process = $2)
       and ($3::text is null or status = $3) and ($4::bigint is null or number < $4) order by number desc limit $5`,
      [filter(where.tenant), filter(where.process), filter(where.status), after ?? null, limit + 1],
    );
    return pageOf(rows, limit, instanceRow);
  }

  async events(uid: string, { after = 0, limit }: Paging): Promise<InstanceEvent[]> {
    const rows = await this.#database.query<Omit<InstanceEvent, "time"> & { time: Date }>(
      "select seq, type, time, node, visit, actor, data from events where uid = $1 and seq > $2 order by seq limit $3",
      [uid, after, limit],
    );
    return rows.map((row) => withoutNulls({ ...row, time: row.time.toISOString() }) as InstanceEvent);
  }

  /** Open tasks, oldest first. With `person`, only those that they are asked to answer. */
  async tasks(
    where: { tenant?: string; instance?: string; person?: Person },
    { after = 0, limit }: Paging,
  ): Promise<Page<TaskRow>> {
    const { person } = where;
    const seats = person ? [storable(person.id), "anyone", ...person.roles.map((role) => `role:${role}`)] : null;
    const rows = await this.#database.query<Omit<TaskRow, "openedAt"> & { number: number; openedAt: Date }>(
      `select tasks.number, tasks.id, kind, node, assignees, decisions, details, instances.id as instance, process, opened_at as "openedAt"
       from tasks join instances using (uid)
       where state = 'open' and ($1::text is null or tasks.tenant = $1) and ($2::text is null or instances.id = $2)
         and ($3::text[] is null or (assignees && $3 and not excluded && $3)) and tasks.number > $4
       order by tasks.number limit $5`,
      [filter(where.tenant), filter(where.instance), seats, after, limit + 1],
    );
    return pageOf(rows, limit, ({ number, openedAt, ...task }) => ({ ...task, openedAt: openedAt.toISOString() }));
  }

  async answer(uid: string, commandId: string): Promise<Answer | undefined> {
    const [event] = await this.#database.query<InstanceEvent>(
      "select type, data from events where uid = $1 and command_id = $2 order by seq desc limit 1",
      [uid, storable(commandId)],
    );
    if (!event) return undefined;
    return event.type === "command.accepted"
      ? { ok: true }
      : { ok: false, code: String(event.data.code), message: String(event.data.message) };
  }
}
