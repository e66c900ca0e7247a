/** The one account of what instances have cost. Every figure of the console and the command line comes from the ledger, through here. */
import type { Queryable } from "../../../infra/database/database.ts";
import type { Charges, Spent } from "../../../workflows/contract/tree.ts";

const NOTHING: Spent = { calls: 0, inputTokens: 0, outputTokens: 0, cost: 0 };

/** SQL for the sums over rows of `model_calls` or `spending`. */
export const AMOUNTS = `coalesce(sum(input_tokens), 0)::bigint as "inputTokens",
  coalesce(sum(output_tokens), 0)::bigint as "outputTokens", coalesce(sum(cost), 0)::float8 as cost`;

function sumOf(all: Spent[]): Spent {
  const sum = (key: keyof Spent): number => Math.round(all.reduce((total, one) => total + one[key], 0) * 1e9) / 1e9;
  return { calls: sum("calls"), inputTokens: sum("inputTokens"), outputTokens: sum("outputTokens"), cost: sum("cost") };
}

export function totalOf(all: Charges[]): Charges {
  const estimates = all.flatMap(({ estimated }) => estimated ?? []);
  return { ...sumOf(all), ...(estimates.length > 0 && { estimated: sumOf(estimates) }) };
}

/** By uid, with an entry for each. An instance's charges include its descendants'. */
export async function chargesOf(database: Queryable, uids: string[]): Promise<Map<string, Charges>> {
  const rows = await database.query<Spent & { uid: string; isEstimate: boolean }>(
    `select uid, false as "isEstimate", sum(calls)::bigint as calls, ${AMOUNTS}
     from instances join spending on spending.tenant = instances.tenant and scope = uid where uid = any($1) group by uid
     union all
     select scope, true, count(*), ${AMOUNTS} from model_calls, unnest(scopes) as scope
     where state = 'estimated' and scopes && $1 and scope = any($1) group by scope`,
    [uids],
  );
  const charges = new Map(uids.map((uid): [string, Charges] => [uid, { ...NOTHING }]));
  for (const { uid, isEstimate, ...spent } of rows)
    Object.assign(charges.get(uid) ?? {}, isEstimate ? { estimated: spent } : spent);
  return charges;
}

/** By node: the model calls of these instances, and all that their children have cost. With `visits`, only of those. */
export async function chargesByNode(
  database: Queryable,
  uids: string[],
  visits?: number[],
): Promise<Map<string, Charges>> {
  const [calls, children] = await Promise.all([
    database.query<Spent & { node: string; state: string }>(
      `select node, state, count(*) as calls, ${AMOUNTS} from model_calls
       where uid = any($1) and ($2::integer[] is null or visit = any($2)) and state in ('settled', 'estimated')
       group by node, state`,
      [uids, visits ?? null],
    ),
    database.query<{ node: string; uid: string }>(
      `select node, child_uid as uid from children
       where uid = any($1) and ($2::integer[] is null or coalesce(caller, visit) = any($2)) and child_uid is not null`,
      [uids, visits ?? null],
    ),
  ]);
  const ofChildren = await chargesOf(
    database,
    children.map(({ uid }) => uid),
  );
  const byNode = new Map<string, Charges>();
  const add = (node: string, more: Charges = NOTHING): unknown =>
    byNode.set(node, totalOf([byNode.get(node) ?? NOTHING, more]));
  for (const { node, state, ...spent } of calls)
    add(node, state === "estimated" ? { ...spent, estimated: spent } : spent);
  for (const { node, uid } of children) add(node, ofChildren.get(uid));
  return byNode;
}

/** With those of its items. */
export async function chargesOfVisit(database: Queryable, uid: string, visit: number): Promise<Charges> {
  const items = await database.query<{ visit: number }>(
    "select visit from events where uid = $1 and type = 'item.started' and readable(data) ->> 'of' = $2",
    [uid, String(visit)],
  );
  const byNode = await chargesByNode(database, [uid], [visit, ...items.map((item) => item.visit)]);
  return totalOf([...byNode.values()]);
}
