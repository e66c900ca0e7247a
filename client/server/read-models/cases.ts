/** A reviewed node's cases, and its figures over time. */
import { IS_AUDIT, keyOf, OF_NODE, WAS_WITHDRAWN } from "../../../activities/learning/case-store.ts";
import type { Reviewed } from "../../../activities/logic/learning/cases.ts";
import { pageOf } from "../../../activities/sql/paging.ts";
import type { Queryable } from "../../../infra/database/database.ts";
import { StepwellError } from "../../../workflows/contract/errors.ts";
import type { Json } from "../../../workflows/contract/json.ts";
import type { Assessment, CaseOutcome, Precedent } from "../../../workflows/contract/learning.ts";
import type { CaseDetail, CaseRow, ReviewedNode } from "../../../workflows/contract/learning-shapes.ts";
import type { Page } from "../../../workflows/contract/records.ts";

/** The figures cover so many of the latest cases. */
const LATEST = 20_000;
const PERIODS = { most: 24, leastCases: 20 };

type Stored = Omit<CaseRow, "time" | "review"> & {
  uid: string;
  time: Date;
  precedents: Precedent[];
  decision: string | null;
  by: string;
  reviewedAt: Date | null;
  isRight: boolean;
  label: Json;
};

const CASE = `number, uid, (select id from instances where uid = cases.uid) as instance, visit, answered_at as time, text, answer,
  score, assessment, precedents, decision, decided_by as by, reviewed_at as "reviewedAt", is_right as "isRight", label`;
/** An instance's row is written a moment after its first step. */
const HAS_INSTANCE = "exists (select from instances where uid = cases.uid)";

function rowOf(stored: Stored): CaseRow {
  const { number, instance, visit, time, text, answer, score, assessment, decision, by, reviewedAt, isRight, label } =
    stored;
  const review = reviewedAt && { decision: decision ?? "", by, time: reviewedAt.toISOString(), isRight, label };
  return { number, instance, visit, time: time.toISOString(), text, answer, score, assessment, review };
}

export interface CaseFilter {
  outcome?: CaseOutcome | undefined;
  reviewed?: boolean | undefined;
  after?: number | undefined;
  limit: number;
}

/** Newest first. */
export async function listCases(database: Queryable, of: Reviewed, filter: CaseFilter): Promise<Page<CaseRow>> {
  const { outcome = null, reviewed = null, after = null, limit } = filter;
  const rows = await database.query<Stored>(
    `select ${CASE} from cases where ${OF_NODE} and ${HAS_INSTANCE} and ($4::text is null or outcome = $4)
       and ($5::boolean is null or (reviewed_at is not null) = $5) and ($6::bigint is null or number < $6)
     order by number desc limit $7`,
    [...keyOf(of), outcome, reviewed, after, limit + 1],
  );
  return pageOf(rows, limit, "number", rowOf);
}

export async function findCase(database: Queryable, of: Reviewed, number: number): Promise<Stored> {
  const [stored] = await numbered(database, of, [number]);
  if (stored) return stored;
  throw new StepwellError("NOT_FOUND", `${of.process}.${of.node} has no case ${number}.`);
}

export async function viewCase(database: Queryable, of: Reviewed, number: number): Promise<CaseDetail> {
  const stored = await findCase(database, of, number);
  const others = await numbered(
    database,
    of,
    stored.precedents.map((one) => one.case),
  );
  const precedents = stored.precedents.map(({ similarity, agrees, case: wanted }) => {
    const other = others.find((one) => one.number === wanted);
    return { similarity, agrees, case: other ? rowOf(other) : null };
  });
  return { ...rowOf(stored), precedents };
}

function numbered(database: Queryable, of: Reviewed, numbers: number[]): Promise<Stored[]> {
  return database.query(
    `select ${CASE} from cases where ${OF_NODE} and number = any($4::bigint[]) and ${HAS_INSTANCE}`,
    [...keyOf(of), numbers],
  );
}

type Period = ReviewedNode["periods"][number];
type Counts = Omit<Period, "from" | "to" | "bound">;

export async function figuresOf(
  database: Queryable,
  of: Reviewed,
): Promise<Omit<ReviewedNode, "node" | "review" | "autonomy">> {
  const stored = await database.query<Counts & { from: Date; to: Date; bound: number | null }>(
    `with latest as (
       select number, uid, answered_at, outcome, assessment, is_right, review_visit from cases where ${OF_NODE} order by number desc limit $4
     )
     select min(answered_at) as "from", max(answered_at) as "to", count(*) as cases, count(is_right) as reviewed,
       count(*) filter (where is_right) as agreed, count(*) filter (where outcome = 'unattended') as unattended,
       count(is_right) filter (where ${IS_AUDIT}) as audits, count(*) filter (where ${IS_AUDIT} and not is_right) as "auditsWrong",
       count(*) filter (where ${IS_AUDIT} and is_right is null and not ${WAS_WITHDRAWN}) as "auditsOpen",
       max((assessment -> 'evidence' ->> 'bound')::float8) filter (where outcome = 'unattended') as bound
     from (
       select *, ntile((select greatest(1, least($5::integer, count(*) / $6::integer))::integer from latest)) over (order by number) as part from latest
     ) as cases group by part order by part`,
    [...keyOf(of), LATEST, PERIODS.most, PERIODS.leastCases],
  );
  const [state] = await database.query<{ isStopped: boolean; by: string | null; time: Date; driftAt: Date | null }>(
    `select is_stopped as "isStopped", switched_by as by, switched_at as time, drift_at as "driftAt" from reviewed_nodes where ${OF_NODE}`,
    keyOf(of),
  );
  const [latest] = await database.query<{ assessment: Assessment }>(
    `select assessment from (select assessment, number from cases where ${OF_NODE} order by number desc limit 1000) as cases
     where json_typeof(assessment -> 'evidence') = 'object' order by number desc limit 1`,
    keyOf(of),
  );
  const periods = stored.map((one) => ({ ...one, from: one.from.toISOString(), to: one.to.toISOString() }));
  const sum = (key: keyof Counts): number => periods.reduce((all, period) => all + period[key], 0);
  return {
    ...{ cases: sum("cases"), reviewed: sum("reviewed"), agreed: sum("agreed"), unattended: sum("unattended") },
    ...{ audits: sum("audits"), auditsWrong: sum("auditsWrong"), auditsOpen: sum("auditsOpen") },
    latest: latest?.assessment ?? null,
    stopped: state?.isStopped ? { by: state.by, time: state.time.toISOString() } : null,
    driftAt: state?.driftAt?.toISOString() ?? null,
    periods,
  };
}
