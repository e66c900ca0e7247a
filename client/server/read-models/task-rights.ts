/** What somebody can do with a task, so that the console offers nothing that the engine would refuse. The engine has the last word. */
import type { Queryable } from "../../../infra/database/database.ts";
import type { InstanceEvent } from "../../../workflows/contract/events.ts";
import { isObject, type Json, type JsonObject, own } from "../../../workflows/contract/json.ts";
import type { InstanceRow } from "../../../workflows/contract/records.ts";
import { areSiblings } from "../../../workflows/definition/graph.ts";
import type { Definition } from "../../../workflows/definition/schema.ts";
import type { Person } from "../../../workflows/engine/core/effects.ts";
import { isAdmin, isExcluded, standingOf } from "../../../workflows/engine/core/rights.ts";
import type { TaskRights, TaskView } from "./shapes.ts";

export type PastAct = InstanceEvent<"task.reassigned" | "task.advised">;
type Task = Pick<
  TaskView,
  "kind" | "node" | "visit" | "state" | "assignees" | "decisions" | "details" | "reply" | "delegations"
> & { excluded: string[]; acts: PastAct[] };
type Setting = { database: Queryable; instance: InstanceRow; definition: Definition };

const NONE: TaskRights = { decisions: [], sendBack: false, reassign: [], retract: false };

/** The requests for advice that are still open. `acts` are the task's, oldest first. */
export function delegationsAfter(acts: PastAct[]): TaskView["delegations"] {
  let open: TaskView["delegations"] = [];
  for (const { type, actor = "", data } of acts) {
    if (type === "task.advised") open = open.filter(({ to }) => to !== actor);
    else if (data.mode === "delegate") open.push({ from: actor, to: data.to });
    else if (data.mode !== "add") {
      const leaving = data.mode === "remove" ? data.to : data.from;
      open = open.filter(({ from, to }) => from !== leaving && to !== data.to);
    }
  }
  return open;
}

/** `people` has the caller, and then those whom they stand in for. */
export async function rightsTo(task: Task, setting: Setting, people?: [Person, ...Person[]]): Promise<TaskRights> {
  if (!people || setting.instance.closedAt !== null) return NONE;
  const [self, ...standsInFor] = people;
  if (task.state !== "open") return { ...NONE, retract: await mayTakeBack(task, setting, self) };

  const { assignees, delegations, details, excluded: exclude } = task;
  const advisers = delegations.map(({ to }) => to);
  const seats = [...assignees.filter((seat) => !advisers.includes(seat)), ...delegations.map(({ from }) => from)];
  const standing = standingOf({ seats, delegations, exclude }, { ...self, standsInFor });
  const votes = listIn(details.votes).filter(isObject);
  const isVote = details.voters !== undefined;
  const hasVoted = votes.some(({ by }) => by === self.id);
  const retract = hasVoted && (details.rule !== "sequence" || votes.at(-1)?.by === self.id);
  if (!standing) return { ...NONE, retract };
  if (standing.as === "delegate") return { ...NONE, decisions: task.decisions };

  const hasOwn = (mode: string): boolean =>
    task.acts.some(({ type, actor, data }) => type === "task.reassigned" && actor === self.id && data.mode === mode);
  const oversees = standing.as !== "admin" && listIn(details.escalatedTo).includes(standing.seat);
  const mayAnswer = !isVote || (standing.as !== "admin" && (!hasVoted || oversees));
  const modes = {
    transfer: true,
    delegate: standing.as === "assignee",
    add: isAdmin(self) || !isObject(details.rule),
    remove: mayRemove(details, seats, self, hasOwn("add")),
  };
  return {
    decisions: mayAnswer ? task.decisions.filter((one) => one !== "skip" || maySkip(task, setting, self)) : [],
    sendBack: true,
    reassign: (["transfer", "delegate", "add", "remove"] as const).filter((mode) => modes[mode]),
    retract,
  };
}

function listIn(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : [];
}

function mayRemove({ voters }: JsonObject, seats: string[], self: Person, hasAdded: boolean): boolean {
  if (!Array.isArray(voters)) return seats.length > 1;
  return hasAdded || (isAdmin(self) && !voters.includes(self.id) && voters.length > 1);
}

/** Nobody skips a person's step that they could not have settled. What an expression would give is left to the engine. */
function maySkip(task: Task, { instance, definition }: Setting, self: Person): boolean {
  const node = own(definition.nodes, task.node ?? "");
  if (node?.type !== "human") return true;
  const mayBeNamed = [node.assignees].flat().some((seat) => seat === self.id || seat.includes("{{"));
  const isBarred =
    instance.startedBy === self.id && !mayBeNamed && (node.selfApproval ?? definition.selfApproval) !== "allow";
  return !isBarred && !isExcluded({ exclude: [node.exclude ?? []].flat() }, self);
}

/** A decision can be taken back while it is on the live path, until somebody has acted on it or a write cannot be undone. */
async function mayTakeBack(
  { kind, node, visit, reply }: Task,
  { database, instance, definition }: Setting,
  self: Person,
): Promise<boolean> {
  if (kind !== "human" || node === null || reply?.by !== self.id) return false;
  const obstacles = await database.query<{ node: string | null }>(
    `select null as node where not exists (select from live_visits where uid = $1 and visit = $2)
     union select node from tasks join live_visits using (uid, visit)
       where uid = $1 and visit > $2 and kind = 'human' and state = 'decided'
     union select node from calls where uid = $1 and visit > $2 and irreversible and left_as is null`,
    [instance.uid, visit],
  );
  return obstacles.every((other) => other.node !== null && areSiblings(definition, node, other.node));
}
