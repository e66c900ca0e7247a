/** What can be told of a task from its own details. */
import type { Task } from "../../../workflows/contract/instance.ts";
import { isObject, type JsonObject, own } from "../../../workflows/contract/json.ts";
import { asksNothing, listIn, objectIn, simplified } from "../parts/json-schema.ts";
import { pathTo, type Query } from "../shell/address.tsx";

export const NEGATIVE = /^(reject|refuse|deny|decline|fail|cancel|拒绝|驳回)$/;

export function taskPath({ instance, id }: { instance: string; id: string }, query?: Query): string {
  return pathTo(["tasks", instance, id], query);
}

/**
 * What an incident leaves in doubt: a write, or the undoing of one. Somebody has to look in the other system, since a
 * retry might pay, or refund, a second time.
 */
export function doubtOf({ kind, details }: Pick<Task, "kind" | "details">): "write" | "undoing" | undefined {
  if (kind !== "incident" || details.code === "IRREVERSIBLE") return undefined;
  if ("result" in details) return "undoing";
  return details.code === "OUTCOME_UNKNOWN" ? "write" : undefined;
}

export function isSafeToRetry(task: Pick<Task, "kind" | "details">): boolean {
  return task.kind === "incident" && !doubtOf(task);
}

function withFields(schema: JsonObject[string] | undefined): JsonObject | undefined {
  return isObject(schema) && !asksNothing(simplified(schema)) ? schema : undefined;
}

/** The form that all decisions share, unless it has nothing to fill in. */
export function sharedFormOf({ details }: Pick<Task, "details">): JsonObject | undefined {
  return withFields(details.form);
}

/** Null if the decision says that it has no form, and undefined if it takes the shared one. */
export function ownFormOf({ details }: Pick<Task, "details">, decision: string): JsonObject | null | undefined {
  const form = own(objectIn(details.forms), decision);
  return form === undefined ? undefined : (withFields(form) ?? null);
}

/** The decisions that need the votes, and how many they have together. */
export function tallyOf({ details, decisions }: Pick<Task, "details" | "decisions">): {
  passing: string[];
  inFavour: number;
} {
  const passing = details.passes ? listIn(details.passes).map(String) : decisions.slice(0, 1);
  const cast = listIn(details.votes).map((vote) => String(objectIn(vote).decision));
  return { passing, inFavour: cast.filter((decision) => passing.includes(decision)).length };
}

/** The decisions that need no form and no second look, and so can be made for several tasks at once. */
export function plainDecisionsOf(task: Task): string[] {
  if (task.kind === "incident") return isSafeToRetry(task) ? ["retry"] : [];
  if (task.kind === "tool") return task.details.why ? [] : task.decisions;
  if (task.kind !== "human" || task.details.conversation) return [];
  return task.decisions.filter((decision) => {
    const form = ownFormOf(task, decision);
    return form === null || (form === undefined && !sharedFormOf(task));
  });
}
