/** One task, open or not, with all that its assignee needs to decide. */

import { storable } from "../../../activities/sql/columns.ts";
import type { Database } from "../../../infra/database/database.ts";
import { StepwellError } from "../../../workflows/contract/errors.ts";
import type { EventData, EventType } from "../../../workflows/contract/events.ts";
import { isObject, type Json, type JsonObject } from "../../../workflows/contract/json.ts";
import type { InstanceRow } from "../../../workflows/contract/records.ts";
import { areSiblings } from "../../../workflows/definition/graph.ts";
import type { Definition } from "../../../workflows/definition/schema.ts";
import type { Person } from "../../../workflows/engine/core/effects.ts";
import { labelsShownAt } from "./labels.ts";
import type { TaskView } from "./shapes.ts";
import { skipFormOf } from "./skip-form.ts";
import { delegationsAfter, type PastAct, rightsTo } from "./task-rights.ts";
import { inputOf } from "./visits.ts";

const MOST_HANDOVERS = 50;

type StoredTask = Pick<
  TaskView,
  "id" | "kind" | "node" | "visit" | "state" | "assignees" | "decisions" | "details" | "reply"
> & { number: number; opened_at: Date; closed_at: Date | null };
type Act<Type extends EventType> = { actor: string | null; data: EventData<Type> };

function withActor({ actor, data }: Act<"task.reassigned" | "routed.back">): JsonObject {
  return { ...data, by: actor };
}

/** `people` has the caller, and then those whom they stand in for. */
export async function viewTask(
  database: Database,
  instance: InstanceRow,
  definition: Definition,
  id: string,
  people: [Person, ...Person[]] | undefined,
): Promise<TaskView & { earlierTask?: string }> {
  const { uid, process, version, startedBy } = instance;
  const [stored] = await database.query<StoredTask & { excluded: string[]; summary: string | null }>(
    `select id, number, kind, node, visit, state, assignees, excluded, decisions, details, reply, opened_at, closed_at, summary
     from tasks left join instance_words using (uid) where uid = $1 and id = $2`,
    [uid, storable(id)],
  );
  if (!stored) throw new StepwellError("NOT_FOUND", `Instance "${instance.id}" has no task "${id}".`);
  const { number, opened_at, closed_at, excluded, summary, ...task } = stored;
  const [input, backTargets, rounds, details, acts] = await Promise.all([
    inputOf(database, uid),
    targetsFrom(database, uid, definition, stored),
    roundsBefore(database, uid, stored),
    withFormsOfVotes(database, uid, stored),
    database.query<PastAct>(
      `select type, actor, data from events where uid = $1 and type in ('task.reassigned', 'task.advised')
       and readable(data) ->> 'task' = $2 order by seq`,
      [uid, task.id],
    ),
  ]);
  const delegations = task.state === "open" ? delegationsAfter(acts) : [];
  return {
    ...task,
    ...{ openedAt: opened_at.toISOString(), closedAt: closed_at?.toISOString() ?? null },
    ...{ instance: instance.id, process, version, startedBy, input, backTargets, details, delegations, ...rounds },
    title: instance.title || (summary ?? undefined),
    may: await rightsTo({ ...task, excluded, acts, delegations }, { database, instance, definition }, people),
    skipForm: task.state === "open" ? skipFormOf(definition, task) : undefined,
    labels: labelsShownAt(definition, task.node),
    handovers: acts
      .flatMap(({ type, actor = null, data }) => (type === "task.reassigned" ? [withActor({ actor, data })] : []))
      .slice(-MOST_HANDOVERS),
  };
}

/** The votes that have been cast in an instance, oldest first. */
export async function votesIn(
  database: Database,
  uid: string,
): Promise<(EventData<"task.voted"> & { node: string; visit: number })[]> {
  const events = await database.query<{ node: string; visit: number; data: EventData<"task.voted"> }>(
    "select node, visit, data from events where uid = $1 and type = 'task.voted' order by seq",
    [uid],
  );
  return events.map(({ data, ...place }) => ({ ...data, ...place }));
}

/** A task keeps its votes without their forms, to stay small. A vote may still stand from an earlier round. */
async function withFormsOfVotes(database: Database, uid: string, task: StoredTask): Promise<JsonObject> {
  const { votes } = task.details;
  if (!Array.isArray(votes) || votes.length === 0) return task.details;
  const cast = (await votesIn(database, uid)).filter(
    ({ node, visit }) => node === task.node && visit <= (task.visit ?? 0),
  );
  const dataOf = (vote: JsonObject): Json => cast.findLast(({ seat }) => seat === vote.seat)?.data ?? null;
  return { ...task.details, votes: votes.filter(isObject).map((vote) => ({ ...vote, data: dataOf(vote) })) };
}

/** As the engine finds them: each node's latest visit on the live path, but for branches beside the task's own. */
async function targetsFrom(
  database: Database,
  uid: string,
  definition: Definition,
  { node, visit, state }: StoredTask,
): Promise<TaskView["backTargets"]> {
  if (state !== "open" || node === null || visit === null) return [];
  const latest = await database.query<{ node: string; visit: number }>(
    "select node, max(visit) as visit from visits join live_visits using (uid, visit) where uid = $1 group by node order by 2",
    [uid],
  );
  return latest.filter((target) => !areSiblings(definition, node, target.node));
}

async function roundsBefore(
  database: Database,
  uid: string,
  { kind, node, visit, number }: StoredTask,
): Promise<Pick<TaskView, "round" | "earlier"> & { earlierTask?: string }> {
  const [before] = await database.query<{ id: string; visit: number; details: JsonObject; rounds: number }>(
    `select id, visit, details, count(*) over () as rounds from tasks
     where uid = $1 and node = $2 and kind = $3 and number < $4 and kind = 'human' order by number desc limit 1`,
    [uid, node, kind, number],
  );
  if (!before) return { round: 1, earlier: null };
  const [sendBack] = await database.query<Act<"routed.back">>(
    `select actor, data from events where uid = $1 and type = 'routed.back'
       and core_seq > (select entered_at from visits where uid = $1 and visit = $2)
       and core_seq < (select entered_at from visits where uid = $1 and visit = $3)
     order by seq desc limit 1`,
    [uid, before.visit, visit],
  );
  return {
    round: before.rounds + 1,
    earlierTask: before.id,
    earlier: { details: before.details, sendBack: sendBack ? withActor(sendBack) : null },
  };
}
