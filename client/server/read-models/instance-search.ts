/** Which instances a list holds. Nobody finds one by a word or a value that they may not see. */
import { isParty } from "../../../activities/rights/own-tasks.ts";
import { type ReadScope, waysToSee } from "../../../activities/rights/read-scope.ts";
import { type Comparison, matchOf } from "../../../activities/search/where.ts";
import { queryOf, WEIGHTS } from "../../../activities/search/words.ts";
import { Conditions } from "../../../activities/sql/conditions.ts";
import type { Paging } from "../../../activities/sql/paging.ts";
import type { Database } from "../../../infra/database/database.ts";

/** So many of the newest instances are tried one by one before a search turns to the indexes. */
const NEWEST = 2500;
/** Words with at most so many matches are rare. */
const RARE = 1000;

/** SQL for the uids of the instances that have an open incident, or a descendant with one. */
export const HAS_INCIDENT = `select unnest(stuck.ancestors || stuck.uid) from tasks join instances stuck using (uid)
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
 * The uids of a page and of one more, newest first. Rare words have few matches to sort, and common ones fill their
 * page from the newest instances. PostgreSQL cannot tell which kind it has been given, so a search tries them in turn.
 */
export async function findInstances(database: Database, filter: InstanceFilter, paging: Paging): Promise<string[]> {
  const run = async (plan: Plan, among?: string[]): Promise<string[]> => {
    const sql = new Conditions().given(among, (uids) => `uid = any(${uids})`);
    return uidsOf(await database.query(statementOf(sql, filter, paging, plan), sql.values));
  };
  if (filter.key !== undefined) return run("few");
  if (filter.q === undefined && !filter.where?.length) return run("list");
  const rare = filter.q === undefined ? undefined : await rareMatches(database, filter.q, filter.readScope?.tenant);
  if (rare) return run("few", rare);
  const newest = await run("newest");
  return newest.length > paging.limit ? newest : run("matches");
}

type Plan = "list" | "few" | "newest" | "matches";

const uidsOf = (rows: { uid: string }[]): string[] => rows.map(({ uid }) => uid);

/** Undefined if the words are not rare. */
async function rareMatches(database: Database, q: string, tenant: string | undefined): Promise<string[] | undefined> {
  const sql = new Conditions().given(tenant, (given) => `tenant = ${given}`);
  sql.add(matching(sql, queryOf(q)));
  // Planned together with the limit, it would scan the table in the hope of early matches.
  const rows = await database.query<{ uid: string }>(
    `with found as materialized (select uid from instance_words where ${sql}) select uid from found limit ${RARE + 1}`,
    sql.values,
  );
  return rows.length > RARE ? undefined : uidsOf(rows);
}

function statementOf(sql: Conditions, filter: InstanceFilter, { after, limit }: Paging, plan: Plan): string {
  sql
    .given(filter.tenant ?? filter.readScope?.tenant, (tenant) => `tenant = ${tenant}`)
    .given(filter.process, (process) => `process = ${process}`)
    .given(filter.from, (from) => `started_at >= ${from}::timestamptz`)
    .given(filter.to, (to) => `started_at < ${to}::timestamptz`)
    .given(after, (number) => `number < ${number}`);
  const newest = `(select * from instances where ${sql} order by number desc limit ${NEWEST + limit}) as instances`;
  sql
    .given(filter.status, (status) => `status = ${status}`)
    .given(filter.version, (version) => `version = ${version}`)
    .given(filter.startedBy, (actor) => `started_by = ${actor}`)
    .given(filter.idPrefixes, (starts) => `id ^@ any(${starts}::text[])`)
    .given(filter.open, (open) => `(closed_at is null) = ${open}`);
  if (!filter.children) sql.add("ancestors = '{}'");
  if (filter.incident !== undefined) sql.add(`uid ${filter.incident ? "in" : "not in"} (${HAS_INCIDENT})`);
  addSearch(sql, filter, plan === "matches" ? byIndex : oneByOne);

  const first = `order by number desc limit ${sql.bind(limit + 1)}`;
  // No index has the order of `number + 0`, so the matches are found first and sorted afterwards.
  const firstOfWay = plan === "few" || plan === "matches" ? first.replace("number", "number + 0") : first;
  const source = plan === "newest" ? newest : "instances";
  // Each way has an index of its own, and none of them serves the ways together.
  const ways = waysToFind(sql, filter);
  const chosen = ways.map((way) => `(select uid, number from ${source} where ${sql} and ${way} ${firstOfWay})`);
  return `select uid from (${chosen.join(" union ")}) as chosen ${first}`;
}

function matching(sql: Conditions, query: string | undefined): string {
  // An empty query matches nothing.
  return `words @@ ${sql.bind(query ?? "")}::tsquery`;
}

function addSearch(sql: Conditions, { q, key, where = [] }: InstanceFilter, having: Having): void {
  sql.given(key, (given) => `key = ${given}`);
  for (const comparison of where) {
    const { match, isNegated } = matchOf(sql, comparison);
    sql.add(`${isNegated ? "not " : ""}(${having("index_values", match)})`);
  }
  if (q !== undefined) sql.add(having("instance_words", matching(sql, queryOf(q))));
}

/** The ways to see an instance, each narrowed to the instances in which it shows what is being searched. */
function waysToFind(sql: Conditions, { q, key, where = [], children, readScope }: InstanceFilter): string[] {
  if (!readScope) return ["true"];
  const [byPart = "", byProcess, byRoot] = waysToSee(sql, readScope);
  if (!readScope.people) return [byPart];
  // Only a process's own `access` shows the index. A part in an instance shows its input, its key and its title.
  // What `access` shows need not be tried in the costlier ways.
  const shown = byProcess ? [`not (${byProcess})`] : [];
  if (where.length > 0) shown.push("false");
  if (q !== undefined) shown.push(oneByOne("instance_words", matching(sql, queryOf(q, [WEIGHTS.input, WEIGHTS.name]))));
  if (q !== undefined || key !== undefined) shown.push(isParty(sql, readScope.people));
  const narrowed = [byPart, ...(children && byRoot ? [byRoot] : [])].map((way) => [way, ...shown].join(" and "));
  return byProcess ? [...narrowed, byProcess] : narrowed;
}
