/** A caller's part in one instance. `shown.ts` says what each part is shown. */

import type { Definitions } from "../../../activities/records/definitions.ts";
import { seatsOf } from "../../../activities/rights/read-scope.ts";
import { treeOf } from "../../../activities/sql/trees.ts";
import type { Database } from "../../../infra/database/database.ts";
import type { JsonObject } from "../../../workflows/contract/json.ts";
import type { InstanceRow } from "../../../workflows/contract/records.ts";
import type { Definition } from "../../../workflows/definition/schema.ts";
import type { Person } from "../../../workflows/engine/core/effects.ts";
import type { Policies } from "./processes.ts";
import type { Viewer } from "./viewer.ts";

/** Of one instance's tasks, so many of the latest are searched for the caller's. */
const MOST_TASKS = 500;

export interface OwnTask {
  id: string;
  details: JsonObject;
  reply: JsonObject | null;
}

/** The view of somebody who may not inspect the instance. */
export interface Part {
  actor: string;
  /** They started its tree. */
  isStarter: boolean;
  /** They started this very instance, or have had a task in it. */
  isParty: boolean;
  /** Whether they see its input, its key, its title and its result. */
  seesRequest: boolean;
  seesIndex: boolean;
  seesConversation: boolean;
  definition: Definition | undefined;
  /** With `ids`, those among them in the whole tree. Without, those of the instance itself. */
  ownTasks(ids?: string[]): Promise<OwnTask[]>;
}

export type View = Part | "all";

type Candidate = OwnTask & { state: string; assignees: string[]; excluded: string[]; hasActed: boolean };

/** A substitute has a task only while it is open, or once they have acted on it. */
function isOwn(task: Candidate, [self, ...absent]: [Person, ...Person[]]): boolean {
  const { state, assignees, excluded, details, reply, hasActed } = task;
  const among = (seats: unknown, person: Person): boolean =>
    Array.isArray(seats) && seatsOf(person).some((seat) => seats.includes(seat));
  if (hasActed || reply?.by === self.id) return true;
  if (among(excluded, self)) return Array.isArray(details.cc) && details.cc.includes(self.id);
  if ([assignees, details.cc, details.voters].some((seats) => among(seats, self))) return true;
  return state === "open" && absent.some((person) => among(assignees, person) && !among(excluded, person));
}

async function tasksOf(
  database: Database,
  uid: string,
  people: [Person, ...Person[]],
  ids?: string[],
): Promise<OwnTask[]> {
  if (ids?.length === 0) return [];
  const candidates = await database.query<Candidate>(
    `select * from (
       select id, number, state, assignees, excluded, details, reply, kind = 'human' and (uid, visit) in (
         select uid, visit from events where uid = any(scope.uids) and actor = $3 and starts_with(type, 'task.')
       ) as "hasActed"
       from (select array(${ids ? treeOf("$1") : "select $1::text"}) as uids) as scope
       join tasks on uid = any(scope.uids) and ($2::text[] is null or id = any($2))
     ) as found
     where "hasActed" or assignees && $4 or reply is not null or details::text ~ '"(cc|voters)":'
     order by "hasActed" or assignees && $4 desc, number desc limit $5`,
    [uid, ids ?? null, people[0].id, people.flatMap(seatsOf), ids?.length ?? MOST_TASKS],
  );
  return candidates.filter((task) => isOwn(task, people));
}

/** For an instance that the caller is known to be allowed to see. */
export async function viewOf(
  services: { stores: { database: Database }; definitions: Definitions; policies: Policies },
  caller: Viewer,
  record: () => Promise<InstanceRow>,
): Promise<View> {
  const people = caller.readScope?.people;
  if (!people) return "all";
  const { stores, definitions, policies } = services;
  const [{ uid, process, version, startedBy }, policy] = await Promise.all([record(), policies.current()]);
  const actor = people[0].id;
  const [found] = await stores.database.query<{ root: string; isRoot: boolean; hasSpoken: boolean }>(
    `select process as root, uid = $1 as "isRoot",
       exists (select from events where uid = $1 and type = 'message.received' and actor = $2) as "hasSpoken"
     from instances where uid = root_of($1)`,
    [uid, actor],
  );
  if (policy.mayInspect(caller, process, found?.root)) return "all";
  const ownTasks = (ids?: string[]): Promise<OwnTask[]> => tasksOf(stores.database, uid, people, ids);
  const isStarter = startedBy === actor;
  const isRootStarter = isStarter && found?.isRoot === true;
  const tasks = isRootStarter ? [] : await ownTasks();
  const isParty = isRootStarter || tasks.length > 0;
  return {
    ...{ actor, isStarter, isParty, ownTasks },
    seesRequest: isParty || policy.mayView(caller, process),
    seesIndex: policy.mayView(caller, process),
    seesConversation: isStarter || found?.hasSpoken === true || tasks.some(({ details }) => "conversation" in details),
    definition:
      version === null ? undefined : await definitions.load((await definitions.find(`${process}@${version}`)).hash),
  };
}
