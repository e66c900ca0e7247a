/** From a node's `assignees`, `exclude` or `from` to the people behind them. */
import { idSchema } from "../../contract/commands.ts";
import { hasCode, isStepwellError, misconfigured, StepwellError } from "../../contract/errors.ts";
import { type Json, type JsonObject, toJson } from "../../contract/json.ts";
import { excerpt } from "../../contract/text.ts";
import { evaluateAt } from "./compute.ts";
import type { ReplyTo } from "./effects.ts";
import type { Viewpoint } from "./layers.ts";
import { type StepContext, warn } from "./step-context.ts";
import { isUserId } from "./tasks.ts";
import { ask, once } from "./work.ts";
import type { Visit, Work } from "./work-state.ts";

/** Room for the most people that a task can have, with the longest ids. */
const PEOPLE_BYTES = 128 * 1024;

/** Renders templates that give people. The results are whole, however large the values that they come from. */
export function renderPeople(
  ctx: StepContext,
  work: Work,
  viewpoint: Viewpoint,
  tag: string,
  templates: Record<string, Json | undefined>,
): JsonObject {
  const operation = { kind: "inline", templates: toJson(templates) } as const;
  return evaluateAt(ctx, work, viewpoint, tag, operation, { inlineBytes: PEOPLE_BYTES });
}

/** An expression may give one person, a list, or null for nobody. */
export function peopleIn(key: string, value: Json | undefined): string[] {
  const people = [value ?? null]
    .flat(2)
    .filter((one) => one !== null && one !== "")
    .map((one) => (Number.isSafeInteger(one) ? String(one) : one));
  if (people.every((one): one is string => idSchema.safeParse(one).success)) return [...new Set(people)];
  throw new StepwellError(
    "EXPRESSION_FAILED",
    `${key} must give user ids or role:NAME, and gave ${excerpt(JSON.stringify(value), 100)}`,
  );
}

/** The people that a node names, as far as that can be told before it is entered. */
export function peopleAhead(ctx: StepContext, work: Work, at: Viewpoint, key: string, template: Json = []): string[] {
  return [template].flat().flatMap((people, index) => {
    try {
      return peopleIn(key, renderPeople(ctx, work, at, `${key} ${index} of ${at.node}`, { people }).people);
    } catch (error) {
      if (hasCode(error, "EXPRESSION_FAILED")) return [];
      throw error;
    }
  });
}

const UNKNOWN_PERSON = "UNKNOWN_PERSON";

function unknownText(id: string): string {
  return `"${id}" is awaited, but is not in the directory and has never signed in. Reassign the task if that is a mistake.`;
}

/** Asks the directory who can fill the seats, and warns of anybody whom it does not know. */
export function lookUpPeople(
  ctx: StepContext,
  visit: Visit,
  tag: string,
  seats: string[],
  exclude: string[],
): ReplyTo<"people"> {
  let found: ReplyTo<"people">;
  try {
    const summary = `${visit.node}: find who can decide`;
    found = ask(ctx, visit, tag, () => ({ type: "people", request: { seats, exclude }, summary }));
  } catch (error) {
    if (!isStepwellError(error)) throw error;
    // People who are named by their ids can be given their task while the directory is down.
    if (![...seats, ...exclude].every(isUserId)) throw misconfigured("NO_ASSIGNEE", error.message);
    return { ids: seats.filter((id) => !exclude.includes(id)), vacant: seats.filter((id) => exclude.includes(id)) };
  }
  once(visit, `warned of ${tag}`, () => {
    for (const id of (found.unknown ?? []).filter((one) => isUserId(one) && one !== ctx.state.startedBy))
      warn(ctx, { code: UNKNOWN_PERSON, message: unknownText(id), node: visit.node });
  });
  return found;
}

/** Somebody has turned up after all, or their task has gone to another. */
export function dropUnknownWarning({ state: { status } }: StepContext, id: string): void {
  status.warnings = status.warnings.filter(
    ({ code, message }) => code !== UNKNOWN_PERSON || message !== unknownText(id),
  );
}
