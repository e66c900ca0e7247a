/**
 * Computations over an instance's values. The same code runs in the workflow, or on a worker when files are involved.
 */

import { mergeWrites, type Writes } from "../../context/merge.ts";
import { changesBetween, type Refill, refilled } from "../../context/rounds.ts";
import { hasCode, StepwellError } from "../../contract/errors.ts";
import { fingerprint, hashOf } from "../../contract/hash.ts";
import { isDeeperThan, isObject, type JsonObject, mapValues, valueAt } from "../../contract/json.ts";
import { asText, excerpt } from "../../contract/text.ts";
import { expression, holds } from "../../definition/expressions/expression.ts";
import { sharingFuel } from "../../definition/expressions/runtime/fuel.ts";
import {
  CALENDARS,
  isHiddenName,
  MACHINE_DATA,
  PROFILES,
  TIME_SETTINGS,
} from "../../definition/expressions/runtime/hidden-names.ts";
import { render } from "../../definition/expressions/template.ts";
import type { Calendars, TimeSettings } from "../../definition/time/calendar.ts";
import { type Deadline, instantOf } from "../../definition/time/deadline.ts";
import { type ListOperation, operateOnList } from "./lists.ts";

export type Operation =
  /** Each template's value, under its name. */
  | { kind: "render"; templates: JsonObject }
  /** The same, with no reference passed along unread, and any string cut to `mostChars`. */
  | { kind: "inline"; templates: JsonObject; mostChars?: number }
  /** `hash`: of the rendered templates, as a model would read them. */
  | { kind: "digest"; templates: JsonObject }
  /** `hash`: their `fingerprint`. */
  | { kind: "fingerprint"; templates: JsonObject }
  /** Whether a message `holds` the condition. If that cannot be told, the `problem`, and whether it `isOurs`. */
  | { kind: "match"; condition: string }
  /** `index`: of the first condition that holds, or -1. `why`: the conditions tried, with their values. */
  | { kind: "first"; conditions: string[] }
  /** Whether each condition holds, under its name. */
  | { kind: "each"; conditions: Record<string, string> }
  /** The data is `Writes` by variable. A variable in conflict is left out of the result. */
  | { kind: "merge" }
  /** `defaults`: a form as it comes back. The data is a `Refill`. */
  | { kind: "refill" }
  /** `changes`: the keys whose values differ between the data's `before` and `after`. */
  | { kind: "compare" }
  | ListOperation
  /** The profiles and the calendars that the expressions read, under their hidden names. */
  | { kind: "lookUp"; sources: string[] }
  /** `at`: when it is up. */
  | { kind: "deadline"; deadline: Deadline }
  /** The data itself: a way to move values into files, or out of them. */
  | { kind: "copy" };

export interface Job {
  operation: Operation;
  data: JsonObject;
  /** How much of each resulting value may stay inline. */
  inlineBytes: number;
  nestingLevels: number;
}

/** `data` must have its references resolved, except those that are only passed along. */
export function runJob({ operation, data, nestingLevels }: Job): JsonObject {
  const result = sharingFuel(() => operate(operation, data));
  // A loop can wrap a variable in itself, one level a visit, until nothing can read it any more.
  if (isDeeperThan(result, 2 * nestingLevels)) {
    throw new StepwellError("TOO_LARGE", `a computed value is nested deeper than ${2 * nestingLevels} levels`);
  }
  return result;
}

function operate(operation: Operation, data: JsonObject): JsonObject {
  switch (operation.kind) {
    case "render":
      return mapValues(operation.templates, (template) => render(template, data));
    case "inline":
      return mapValues(operation.templates, (template) => {
        const value = render(template, data);
        return typeof value === "string" ? excerpt(value, operation.mostChars ?? value.length) : value;
      });
    case "digest":
      return { hash: hashOf(render(operation.templates, data)) };
    case "fingerprint":
      return { hash: fingerprint(render(operation.templates, data)) };
    case "match":
      return matchOf(operation.condition, data);
    case "first": {
      const index = operation.conditions.findIndex((condition) => holds(condition, data));
      const tried = index < 0 ? operation.conditions.slice(0, 3) : operation.conditions.slice(index, index + 1);
      return {
        index,
        why: tried.map((condition) => `${index < 0 ? "not " : ""}${explain(condition, data)}`).join(", "),
      };
    }
    case "each":
      return mapValues(operation.conditions, (condition) => holds(condition, data));
    case "merge":
      return Object.fromEntries(
        Object.entries(data).flatMap(([name, writes]) => {
          const merged = mergeWrites(name, writes as Writes);
          return merged === undefined ? [] : [[name, merged]];
        }),
      );
    case "refill":
      return { defaults: refilled(data as Refill) };
    case "compare":
      return { changes: changesBetween(data.before, data.after) };
    case "lookUp":
      for (const source of operation.sources) attemptOf(() => expression(source).evaluate(data));
      return { [PROFILES]: data[PROFILES] ?? null, [CALENDARS]: data[CALENDARS] ?? null };
    case "deadline": {
      const settings = (data[TIME_SETTINGS] ?? {}) as TimeSettings;
      return { at: instantOf(operation.deadline, settings, (data[CALENDARS] ?? {}) as Calendars) };
    }
    case "copy":
      return data;
    default:
      return operateOnList(operation, data);
  }
}

/** One that reads a model's answer or a call's arguments cannot be evaluated yet. */
function attemptOf(evaluate: () => unknown): void {
  try {
    evaluate();
  } catch (error) {
    if (!hasCode(error, "EXPRESSION_FAILED")) throw error;
  }
}

/** The scope of a job's expressions. It is empty for a job whose data are only values. */
export function scopeIn({ operation, data }: Job): JsonObject {
  if (["copy", "merge"].includes(operation.kind)) return {};
  return ["page", "pair"].includes(operation.kind) && isObject(data.scope) ? data.scope : data;
}

/** Whether it reads the directory, a calendar, or zone or locale data. A replay could find any of those changed. */
export function needsWorker(job: Job): boolean {
  const scope = scopeIn(job);
  const hasZone = valueAt(scope, [TIME_SETTINGS, "timeZone"]) !== undefined;
  return hasZone || [PROFILES, CALENDARS, MACHINE_DATA].some((name) => name in scope);
}

/** A condition that fails is the sender's fault if the message lacks what it reads, and ours if the instance does. */
function matchOf(condition: string, scope: JsonObject): JsonObject {
  try {
    return { holds: holds(condition, scope) };
  } catch (error) {
    if (!hasCode(error, "EXPRESSION_FAILED")) throw error;
    const lacking = expression(condition).cites.filter(
      (path) => !isHiddenName(path[0]) && (valueAt(scope, path) ?? null) === null,
    );
    const isOurs = lacking.some(([root]) => root !== "message" && root !== "output");
    return { holds: false, problem: excerpt(error.message, 500), isOurs };
  }
}

function explain(condition: string, scope: JsonObject): string {
  const values = expression(condition)
    .cites.filter(([root]) => !isHiddenName(root))
    .map((path) => `${path.join(".")} = ${excerpt(asText(valueAt(scope, path) ?? null), 60)}`);
  const shown = [...new Set(values)].slice(0, 4);
  return `${excerpt(condition, 160)}${shown.length > 0 ? ` (${shown.join(", ")})` : ""}`;
}
