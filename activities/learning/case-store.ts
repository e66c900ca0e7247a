/** Cases and their reviews in PostgreSQL. */
import type { Database, Queryable } from "../../infra/database/database.ts";
import type { Assessment } from "../../workflows/contract/learning.ts";
import type { CaseStore, FoundCase, NodeState, Reviewed } from "../logic/learning/cases.ts";
import { json, storable } from "../sql/columns.ts";
import { sqlCollection } from "./sql-collection.ts";

/** Audits that nobody answers must not look like audits that found nothing. */
const AUDIT_OVERDUE = "7 days";

export const OF_NODE = "tenant = $1 and process = $2 and node = $3";
export const IS_AUDIT = "outcome in ('audit', 'auditOwed')";
/** The task of the row's review was closed with no decision, as by a cancellation or a timeout. */
export const WAS_WITHDRAWN =
  "exists (select from tasks where tasks.uid = cases.uid and tasks.visit = review_visit and kind = 'human' and state = 'withdrawn')";

export function keyOf({ tenant, process, node }: Reviewed): string[] {
  return [tenant, process, node];
}

/** Locks the node, and gives the first of `count` new revisions. */
async function revise(tx: Queryable, of: Reviewed, count: number): Promise<number> {
  const [row] = await tx.query<{ revision: number }>(
    `insert into reviewed_nodes (tenant, process, node, revision) values ($1, $2, $3, $4)
     on conflict (tenant, process, node) do update set revision = reviewed_nodes.revision + $4 returning revision`,
    [...keyOf(of), count],
  );
  return (row?.revision ?? count) - count + 1;
}

export function sqlCases(database: Database): CaseStore {
  return {
    reviewed: (of) =>
      sqlCollection(database, {
        ...{ name: "cases", where: OF_NODE, values: keyOf(of) },
        ...{ columns: "uid, text, label", group: "within", embedded: "text" },
        revise: (tx, count) => revise(tx, of, count),
      }),

    async stateOf(of) {
      const [state] = await database.query<NodeState>(
        `select revision, is_stopped as "isStopped", drift_after as "driftAfter", evidence_after as "evidenceAfter"
         from reviewed_nodes where ${OF_NODE}`,
        keyOf(of),
      );
      return state ?? { revision: 0, isStopped: false, driftAfter: 0, evidenceAfter: 0 };
    },

    async add(of, { uid, visit, setup, answer, digest, score, precedents, text, words, group, embedded }) {
      await database.query(
        `with replaced as (delete from cases where uid = $4 and node = $3 and visit = $5 and outcome is null and revision is null)
         insert into cases (tenant, process, node, uid, visit, setup, answer, digest, score, precedents, text, words, within, embedder, vector, signs)
         values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16)`,
        [
          ...keyOf(of),
          ...[uid, visit, setup, json(answer), digest, score, json(precedents), storable(text), words, group],
          ...[embedded?.embedder ?? null, embedded?.vector ?? null, embedded?.signs ?? null],
        ],
      );
    },

    async find({ node }, { uid, visit, digest }) {
      const [found] = await database.query<FoundCase>(
        `select number, visit, setup, text, score, review_visit as "reviewVisit", assessment from cases
         where uid = $1 and node = $2 and visit <= $3 and digest = $4 order by visit desc, number desc limit 1`,
        [uid, node, visit, digest],
      );
      return found;
    },

    async assess(number, assessment, { reviewVisit, weight, startedBy }) {
      await database.query(
        `update cases set outcome = $2, assessment = $3, review_visit = $4, weight = $5, started_by = $6, assessed_at = now()
         where number = $1 and outcome is null`,
        [number, assessment.outcome, json(assessment), reviewVisit, weight, startedBy && storable(startedBy)],
      );
      const [row] = await database.query<{ assessment: Assessment }>("select assessment from cases where number = $1", [
        number,
      ]);
      return row?.assessment ?? assessment;
    },

    review: (of, number, { decision, by, label, isRight }) =>
      database.transaction(async (tx) => {
        await tx.query(
          "update cases set decision = $2, decided_by = $3, label = $4, is_right = $5, revision = $6, reviewed_at = now() where number = $1",
          [number, decision, storable(by), json(label), isRight, await revise(tx, of, 1)],
        );
      }),

    observations: (of, { setup, after, latest }) =>
      database.query(
        `select number as "case", score, weight, is_right is not true as "isWrong" from (
           select number, uid, setup, score, weight, is_right, outcome, assessed_at, review_visit
           from cases where ${OF_NODE} and number > $5 order by number desc limit $6
         ) as cases
         where setup = $4 and weight > 0 and score is not null
           and (is_right is not null or ${IS_AUDIT} and assessed_at < now() - interval '${AUDIT_OVERDUE}' and not ${WAS_WITHDRAWN})
         order by number`,
        [...keyOf(of), setup, after, latest],
      ),

    async owesAudit(of, startedBy, text) {
      const owed = await database.query(
        `select from (
           select * from cases where ${OF_NODE} and ${IS_AUDIT} and coalesce(started_by, '') = $4 order by number desc limit 1
         ) as cases where is_right is null and (text = $5 or ${WAS_WITHDRAWN})`,
        [...keyOf(of), storable(startedBy ?? ""), text],
      );
      return owed.length > 0;
    },

    async noteDrift(of, after) {
      await database.query(
        `update reviewed_nodes set drift_after = greatest(drift_after, $4), drift_at = now(),
           evidence_after = (select coalesce(max(number), 0) from cases where ${OF_NODE})
         where ${OF_NODE}`,
        [...keyOf(of), after],
      );
    },

    async noteShown({ tenant }, uid, sources) {
      await database.query(
        "insert into knowledge_shown (uid, tenant, source) select $1::text, $2::text, unnest($3::text[]) on conflict do nothing",
        [uid, tenant, sources],
      );
    },
  };
}

/** It holds from the next case on, on every worker. */
export async function switchAutonomy(
  database: Queryable,
  of: Reviewed,
  isStopped: boolean,
  by: string | undefined,
): Promise<void> {
  await database.query(
    `insert into reviewed_nodes (tenant, process, node, is_stopped, switched_by, switched_at) values ($1, $2, $3, $4, $5, now())
     on conflict (tenant, process, node) do update set is_stopped = $4, switched_by = $5, switched_at = now()`,
    [...keyOf(of), isStopped, by === undefined ? null : storable(by)],
  );
}
