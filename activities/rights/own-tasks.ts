/** SQL for whose task is whose. It lets through nothing that the HTTP server's view of a single instance would not. */
import type { Person } from "../../workflows/engine/core/effects.ts";
import type { Conditions } from "../sql/conditions.ts";
import { type ReadScope, seatsOf } from "./read-scope.ts";

/** The row `task` of `tasks` was given to the first of these people, or answered by them, or is open for one they stand in for. */
export function isOwnTask(sql: Conditions, task: string, [self, ...absent]: [Person, ...Person[]]): string {
  const [id, own] = [sql.bind(self.id), `${sql.bind(seatsOf(self))}::text[]`];
  const isIncluded = `not ${task}.excluded && ${own}`;
  const ways = [
    `${task}.assignees && ${own} and ${isIncluded}`,
    ...absent.map((person) => {
      const theirs = `${sql.bind(seatsOf(person))}::text[]`;
      return `${task}.state = 'open' and ${task}.assignees && ${theirs} and not ${task}.excluded && (${own} || ${theirs})`;
    }),
    `strpos(${task}.details::text, '"cc":') > 0
       and (readable(${task}.details) -> 'cc' ? ${id} or readable(${task}.details) -> 'cc' ?| ${own} and ${isIncluded})`,
    `readable(${task}.reply) ->> 'by' = ${id}`,
    `${task}.kind = 'human' and (
       select true from events where events.uid = ${task}.uid and events.visit = ${task}.visit and events.actor = ${id}
       and events.type in ('task.closed', 'task.voted', 'task.advised') limit 1)`,
  ];
  return `(${ways.join(" or ")})`;
}

/** Whether the reader sees the `index` of a row of `instances`. */
export function seesIndex(sql: Conditions, scope: ReadScope | undefined): string {
  return scope?.people ? `instances.process = any(${sql.bind(scope.processes ?? [])}::text[])` : "true";
}

/** Whether they started that very instance, or have had a task in it. A part in another of its tree is not enough. */
export function isParty(sql: Conditions, people: [Person, ...Person[]]): string {
  return `(instances.ancestors = '{}' and instances.started_by = ${sql.bind(people[0].id)}
    or (select true from tasks own where own.uid = instances.uid and ${isOwnTask(sql, "own", people)} limit 1))`;
}

/** Whether they see its input, its key and its title. */
export function seesRequest(sql: Conditions, scope: ReadScope | undefined): string {
  return scope?.people ? `(${seesIndex(sql, scope)} or ${isParty(sql, scope.people)})` : "true";
}
