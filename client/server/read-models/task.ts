/** One task, open or not, with all that its assignee needs to decide. */

import { storable } from "../../../activities/sql/columns.ts";
import type { Database } from "../../../infra/database/database.ts";
import { StepwellError } from "../../../workflows/contract/errors.ts";
import type { EventData, EventType } from "../../../workflows/contract/events.ts";
import type { JsonObject } from "../../../workflows/contract/json.ts";
import type { InstanceRow } from "../../../workflows/contract/records.ts";
import { areSiblings } from "../../../workflows/definition/graph.ts";
import type { Definition } from "../../../workflows/definition/schema.ts";
import { labelsShownAt } from "./labels.ts";
import type { TaskView } from "./shapes.ts";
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

export async function viewTask(
  database: Database,
  instance: InstanceRow,
  definition: Definition,
  id: string,
): Promise<TaskView & { earlierTask?: string }> {
  const { uid, process, version, startedBy } = instance;
  const [stored] = await database.query<StoredTask>(
    `select id, number, kind, node, visit, state, assignees, decisions, details, reply, opened_at, closed_at
     from tasks where uid = $1 and id = $2`,
    [uid, storable(id)],
  );
  if (!stored) throw new StepwellError("NOT_FOUND", `Instance "${instance.id}" has no task "${id}".`);
  const { number, opened_at, closed_at, ...task } = stored;
  const [input, backTargets, rounds, handovers] = await Promise.all([
    inputOf(database, uid),
    targetsFrom(database, uid, definition, stored),
    roundsBefore(database, uid, stored),
    database.query<Act<"task.reassigned">>(
      "select actor, data from events where uid = $1 and visit = $2 and type = 'task.reassigned' order by seq desc limit $3",
      [uid, task.visit, MOST_HANDOVERS],
    ),
  ]);
  return {
    ...task,
    ...{ openedAt: opened_at.toISOString(), closedAt: closed_at?.toISOString() ?? null },
    ...{ instance: instance.id, process, version, startedBy, input, backTargets, ...rounds },
    labels: labelsShownAt(definition, task.node),
    handovers: handovers
      .filter(({ data }) => data.task === task.id)
      .map(withActor)
      .reverse(),
  };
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
