/** Searching tasks, and listing those that have closed. */
import { isOwnTask } from "../../../activities/rights/own-tasks.ts";
import { isVisible } from "../../../activities/rights/read-scope.ts";
import { queryOf, WEIGHTS } from "../../../activities/search/words.ts";
import { Conditions } from "../../../activities/sql/conditions.ts";
import { type Paging, pageOf } from "../../../activities/sql/paging.ts";
import { treeOf } from "../../../activities/sql/trees.ts";
import type { Database } from "../../../infra/database/database.ts";
import type { Page, TaskRow } from "../../../workflows/contract/records.ts";
import type { Person } from "../../../workflows/engine/core/effects.ts";

export interface TaskFilter extends Partial<Record<"tenant" | "process" | "kind" | "q", string>> {
  /** The uid of an instance, for its tasks and its descendants'. */
  tree?: string;
  /** Somebody, and then those whom they stand in for. */
  people?: [Person, ...Person[]];
  order?: "oldest" | "newest";
}

export type ListedTask = TaskRow & { startedBy: string | null };

export type StoredTask = Omit<ListedTask, "openedAt" | "closedAt" | "key" | "title" | "summary"> & {
  number: number;
  openedAt: Date;
  closedAt?: Date;
  key: string | null;
  title: string | null;
  summary: string | null;
};

/** Of a row of `instances`. */
export const SUMMARY = "(select summary from instance_words where instance_words.uid = instances.uid) as summary";

/** Of `tasks` joined with `instances`. */
export const TASK_COLUMNS = `tasks.id, kind, node, assignees, decisions, details, instances.id as instance, process,
  opened_at as "openedAt", started_by as "startedBy", key, title, ${SUMMARY}`;

export function listedTask({ number, openedAt, closedAt, key, title, summary, ...task }: StoredTask): ListedTask {
  return {
    ...task,
    openedAt: openedAt.toISOString(),
    ...(closedAt && { closedAt: closedAt.toISOString() }),
    ...(key !== null && { key }),
    ...(title !== null && { title }),
    ...(summary !== null && { summary }),
  };
}

/** The conditions on a row `found` of `tasks` or `inbox`, and the end of a statement that takes a page of them. */
export function taskConditions(
  filter: TaskFilter,
  { after, limit }: Paging,
): { sql: Conditions; first: string; direction: string } {
  const [direction, beyond] = filter.order === "newest" ? ["desc", "<"] : ["asc", ">"];
  const sql = new Conditions()
    .given(filter.tenant, (tenant) => `found.tenant = ${tenant}`)
    .given(filter.kind, (kind) => `found.kind = ${kind}`)
    .given(filter.process, (process) => `found.uid in (select uid from instances where process = ${process})`)
    .given(filter.tree, (uid) => `found.uid = any(array(${treeOf(uid)}))`)
    .given(after, (number) => `found.number ${beyond} ${number}`);
  if (filter.q !== undefined) {
    // Whoever has a task sees the input, the key and the title of its instance, but perhaps not its index.
    const query = `${sql.bind(queryOf(filter.q, [WEIGHTS.input, WEIGHTS.name]) ?? "")}::tsquery`;
    sql.add(`found.number in (
      select number from tasks where words @@ ${query}
      union all select number from instance_words join tasks using (uid) where instance_words.words @@ ${query})`);
  }
  return { sql, direction, first: `order by number ${direction} limit ${sql.bind(limit + 1)}` };
}

/** SQL for: this person has decided the task `found`, voted on it, or advised on it. */
function isAnsweredBy(actor: string): string {
  const own = `jsonb_build_array(jsonb_build_object('by', ${actor}::text))`;
  const among = (list: string): string =>
    `strpos(found.details::text, '"${list}":') > 0 and readable(found.details) -> '${list}' @> ${own}`;
  return `(readable(found.reply) ->> 'by' = ${actor} or ${among("votes")} or ${among("advice")})`;
}

/**
 * Closed tasks in the order in which they closed, or open ones that `decidedBy` has already answered. With `people`, only
 * those that the first of them was given or has answered.
 */
export async function answeredTasks(
  database: Database,
  filter: TaskFilter & { state: "open" | "closed"; decidedBy?: string },
  { after, limit }: Paging,
): Promise<Page<ListedTask>> {
  const { tenant, people } = filter;
  const isOpen = filter.state === "open";
  const { sql, first, direction } = taskConditions(filter, { after: isOpen ? after : undefined, limit });
  sql.add(isOpen ? "found.state = 'open'" : "found.state <> 'open'").given(filter.decidedBy, isAnsweredBy);
  if (!isOpen && after !== undefined) {
    const last = new Conditions().add("state <> 'open'").add(`number = ${sql.bind(after)}`);
    if (tenant !== undefined) last.add(`tenant = ${sql.bind(tenant)}`);
    const beyond = direction === "desc" ? "<" : ">";
    sql.add(`(found.closed_at, found.number) ${beyond} (select closed_at, number from tasks where ${last})`);
  }
  if (people) sql.add(isOwnTask(sql, "found", [people[0]]));
  // This adds nothing to who sees what, but has an index, for somebody with few tasks among many.
  if (people && tenant !== undefined)
    sql.add(`found.uid in (select uid from instances where ${isVisible(sql, { tenant, people: [people[0]] })})`);
  const firstClosed = first.replace("order by", `order by closed_at ${direction},`);
  const rows = await database.query<StoredTask>(
    `select page.number, ${TASK_COLUMNS} ${isOpen ? "" : ', state, reply, tasks.closed_at as "closedAt"'}
     from (select uid, id, number from tasks found where ${sql} ${isOpen ? first : firstClosed}) as page
     join tasks using (uid, id) join instances using (uid) order by tasks.closed_at ${direction}, page.number ${direction}`,
    sql.values,
  );
  return pageOf(rows, limit, "number", listedTask);
}
