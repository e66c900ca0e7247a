/** Which instances a list holds. Nobody finds one by a word or a value that they may not see. */
import { seesIndex, seesRequest } from "../../../activities/rights/own-tasks.ts";
import { type ReadScope, waysToSee } from "../../../activities/rights/read-scope.ts";
import { type Comparison, matchOf } from "../../../activities/search/where.ts";
import { queryOf, WEIGHTS } from "../../../activities/search/words.ts";
import { Conditions } from "../../../activities/sql/conditions.ts";
import type { Paging } from "../../../activities/sql/paging.ts";
import type { Database } from "../../../infra/database/database.ts";

/** So many of the newest instances are tried one by one before a search turns to the indexes. */
const NEWEST = 1500;

const HAS_INCIDENT = `select unnest(stuck.ancestors || stuck.uid) from tasks join instances stuck using (uid)
  where state = 'open' and kind = 'incident'`;

export interface InstanceFilter
  extends Partial<Record<"tenant" | "process" | "status" | "startedBy" | "q" | "key" | "from" | "to", string>> {
  idPrefixes?: string[];
  version?: number;
  where?: Comparison[];
  open?: boolean;
  incident?: boolean;
  children?: boolean;
  readScope?: ReadScope;
}

/** SQL for: the instance has a row in `table` for which `match` holds. */
type Having = (table: string, match: string) => string;

/** PostgreSQL cannot turn this form into a join, so it costs one look-up for each instance that is tried. */
const oneByOne: Having = (table, match) =>
  `(select true from ${table} found where found.uid = instances.uid and ${match}) is not null`;
const byIndex: Having = (table, match) =>
  `exists (select from ${table} found where found.uid = instances.uid and ${match})`;

/**
 * The uids of a page and of one more, newest first. A common word fills its page from the newest instances, and a rare
 * one has few matches to sort. PostgreSQL cannot tell which kind it has been given, so a search tries both in turn.
 */
export async function findInstances(database: Database, filter: InstanceFilter, paging: Paging): Promise<string[]> {
  const run = async (plan: Plan): Promise<string[]> => {
    const sql = new Conditions();
    const rows = await database.query<{ uid: string }>(statementOf(sql, filter, paging, plan), sql.values);
    return rows.map(({ uid }) => uid);
  };
  if (filter.key !== undefined) return run("matches");
  if (filter.q === undefined && !filter.where?.length) return run("list");
  const newest = await run("newest");
  return newest.length > paging.limit ? newest : run("matches");
}

type Plan = "list" | "newest" | "matches";

function statementOf(sql: Conditions, filter: InstanceFilter, { after, limit }: Paging, plan: Plan): string {
  sql
    .given(filter.tenant ?? filter.readScope?.tenant, (tenant) => `tenant = ${tenant}`)
    .given(filter.process, (process) => `process = ${process}`)
    .given(filter.from, (from) => `started_at >= ${from}::timestamptz`)
    .given(filter.to, (to) => `started_at < ${to}::timestamptz`)
    .given(after, (number) => `number < ${number}`);
  const newest = `with newest as materialized (
    select uid, number, tenant, id, process, version, status, started_by, started_at, closed_at, ancestors
    from instances where ${sql} order by number desc limit ${NEWEST + limit})`;
  sql
    .given(filter.status, (status) => `status = ${status}`)
    .given(filter.version, (version) => `version = ${version}`)
    .given(filter.startedBy, (actor) => `started_by = ${actor}`)
    .given(filter.idPrefixes, (starts) => `id ^@ any(${starts}::text[])`)
    .given(filter.open, (open) => `(closed_at is null) = ${open}`);
  if (!filter.children) sql.add("ancestors = '{}'");
  if (filter.incident !== undefined) sql.add(`uid ${filter.incident ? "in" : "not in"} (${HAS_INCIDENT})`);
  addSearch(sql, filter, plan === "newest" ? oneByOne : byIndex);

  const first = `order by number desc limit ${sql.bind(limit + 1)}`;
  // No index has the order of `number + 0`, so the matches are found first and sorted afterwards.
  const firstOfWay = plan === "matches" ? first.replace("number", "number + 0") : first;
  const source = plan === "newest" ? "newest instances" : "instances";
  // Each way has an index of its own, and none of them serves the ways together.
  const ways = filter.readScope ? waysToSee(sql, filter.readScope) : ["true"];
  const chosen = ways.map((way) => `(select uid, number from ${source} where ${sql} and ${way} ${firstOfWay})`);
  return `${plan === "newest" ? newest : ""} select uid from (${chosen.join(" union ")}) as chosen ${first}`;
}

function addSearch(sql: Conditions, { q, key, where = [], readScope }: InstanceFilter, having: Having): void {
  if (key !== undefined) sql.add(`key = ${sql.bind(key)} and ${seesRequest(sql, readScope)}`);
  if (where.length > 0) sql.add(seesIndex(sql, readScope));
  for (const comparison of where) {
    const { match, isNegated } = matchOf(sql, comparison);
    sql.add(`${isNegated ? "not " : ""}(${having("index_values", match)})`);
  }
  if (q === undefined) return;
  // An empty query matches nothing.
  const matching = (query: string = ""): string => `words @@ ${sql.bind(query)}::tsquery`;
  sql.add(having("instance_words", matching(queryOf(q))));
  if (!readScope?.people) return;
  const inRequest = oneByOne("instance_words", matching(queryOf(q, [WEIGHTS.input, WEIGHTS.name])));
  sql.add(`(${seesIndex(sql, readScope)} or ${inRequest} and ${seesRequest(sql, readScope)})`);
}
