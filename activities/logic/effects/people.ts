/** The `admit` and `people` effects, over any directory. */

import { offload, resolve, type ValueStore } from "../../../workflows/context/values.ts";
import { StepwellError } from "../../../workflows/contract/errors.ts";
import { inexactNumbers } from "../../../workflows/contract/exact-numbers.ts";
import { isObject, type Json, type JsonObject } from "../../../workflows/contract/json.ts";
import type { Directory, Profile } from "../../../workflows/contract/people.ts";
import { problemsText } from "../../../workflows/contract/problems.ts";
import { seatsWith } from "../../../workflows/definition/access.ts";
import { fitted, problemsAgainst } from "../../../workflows/definition/json-schema.ts";
import type { Definition } from "../../../workflows/definition/schema.ts";
import { parseEnd } from "../../../workflows/definition/time/instant.ts";
import { isTimeZone } from "../../../workflows/definition/time/zone.ts";
import type { AuthorizeRequest, Caller, Person, ReplyTo, Request } from "../../../workflows/engine/core/effects.ts";
import { fills, isAdmin, isExcluded } from "../../../workflows/engine/core/rights.ts";
import { isUserId } from "../../../workflows/engine/core/tasks.ts";
import { withoutEmptied } from "./emptied.ts";
import { problemsAsAnswer } from "./review-corrections.ts";

async function personOf(directory: Directory, id: string): Promise<Person> {
  return { id, roles: (await directory.get(id))?.roles ?? [] };
}

/** Null if a role's members cannot be listed. */
async function idsBehind(directory: Directory, seats: string[]): Promise<string[] | null> {
  const lists = await Promise.all(
    seats.map((seat) => (seat.startsWith("role:") ? directory.members?.(seat.slice("role:".length)) : [seat])),
  );
  return lists.includes(undefined) ? null : [...new Set(lists.flatMap((ids) => ids ?? []))];
}

export async function listPeople(
  { seats, exclude }: Request<"people">,
  directory: Directory,
): Promise<ReplyTo<"people">> {
  const ids = await idsBehind(directory, seats);
  const named = seats.filter(isUserId);
  const known = await Promise.all(named.map((id) => isKnown(directory, id)));
  const unknown = named.filter((_, at) => !known[at]);
  if (!ids) return { ids, unknown };
  const all = await Promise.all(ids.map((id) => personOf(directory, id)));
  const people = all.filter((person) => !isExcluded({ exclude }, person));
  const members = await Promise.all(seats.map((seat) => idsBehind(directory, [seat])));
  const vacant = seats.filter((_, at) => !people.some(({ id }) => members[at]?.includes(id)));
  const isPartial = seats.some((seat) => seat.startsWith("role:") && directory.isPartial?.(seat.slice("role:".length)));
  return { ids: people.map(({ id }) => id), vacant, unknown, ...(isPartial && { isPartial }) };
}

async function isKnown(directory: Directory, id: string): Promise<boolean> {
  return directory.knows ? directory.knows(id) : Boolean(await directory.get(id));
}

async function representedBy(actor: Person, seats: string[], directory: Directory, now: number): Promise<Person[]> {
  const others = seats.filter((seat) => !fills(actor, seat));
  const ids = (await idsBehind(directory, others)) ?? others.filter((seat) => !seat.startsWith("role:"));
  return absentAmong(ids, actor.id, directory, now);
}

/** Who may act for this person at `now`, if they are away. */
export function substituteAt({ away, timeZone = "" }: Profile, now: number): string | undefined {
  const zone = isTimeZone(timeZone) ? timeZone : undefined;
  const until = typeof away?.until === "string" ? parseEnd(away.until, zone) : away?.until.getTime();
  return now < (until ?? 0) ? away?.substitute : undefined;
}

/** Those of `ids` who are away at `now`, and have named this substitute. */
export async function absentAmong(
  ids: string[],
  substitute: string,
  directory: Directory,
  now: number,
): Promise<Person[]> {
  const found = await Promise.all(
    ids.map(async (id): Promise<Person[]> => {
      const profile = (await directory.get(id)) ?? {};
      return substituteAt(profile, now) === substitute ? [{ id, roles: profile.roles ?? [] }] : [];
    }),
  );
  return found.flat();
}

export async function admitCaller(
  request: AuthorizeRequest,
  directory: Directory,
  store: ValueStore,
  now: number,
): Promise<Caller> {
  const { form, corrects, other, inlineBytes } = request;
  const profile = await directory.get(request.actor);
  const actor = { id: request.actor, roles: profile?.roles ?? [] };
  const timeZone = [request.timeZone, profile?.timeZone].find((zone) => zone !== undefined && isTimeZone(zone));
  const { comment = null, result = null, text = null } = request.values;
  const data = form
    ? filledIn(request.values.data, await resolve(request.defaults ?? null, store), form)
    : (request.values.data ?? null);
  const inexact = inexactNumbers([data, result]).map(({ path, message }) => ({ path: path.slice(1), message }));
  const problems = inexact.length === 0 && form ? problemsAgainst(form, data) : inexact;
  if (problems.length === 0 && form && corrects) problems.push(...problemsAsAnswer(data, form, corrects));
  const keep = (value: Json): Promise<Json> => offload(problems.length > 0 ? null : value, store, inlineBytes);
  return {
    ...actor,
    ...(timeZone && { timeZone }),
    standsInFor: await representedBy(actor, request.seats, directory, now),
    ...(other !== undefined && {
      other: { ...(await personOf(directory, other)), ...(!(await isKnown(directory, other)) && { isUnknown: true }) },
    }),
    ...(problems.length > 0 && { problem: problemsText(problems, "data") }),
    values: {
      comment: await keep(comment),
      data: await keep(data),
      result: await keep(result),
      text: await keep(text),
    },
  };
}

/**
 * Fields that the answer leaves out take the form's defaults, and a field that is null is empty. Defaults for another
 * decision's form are passed over.
 */
function filledIn(data: Json | undefined, defaults: Json, form: JsonObject): Json {
  const { properties } = form;
  if (!isObject(data ?? {}) || (form.type !== undefined && form.type !== "object"))
    return fitted(form, data ?? defaults ?? form.default ?? null).value;
  const fields = isObject(properties) ? Object.entries(properties) : [];
  const declared = fields.flatMap(([key, field]) =>
    isObject(field) && field.default !== undefined ? [[key, field.default]] : [],
  );
  const given = Object.entries(isObject(defaults) ? defaults : {}).filter(
    ([key]) => !isObject(properties) || Object.hasOwn(properties, key),
  );
  const filled: JsonObject = { ...Object.fromEntries([...declared, ...given]), ...(isObject(data) && data) };
  return withoutEmptied(fitted(form, filled));
}

/** A start without an actor is a system's that can reach Temporal itself, which no rule could hold back. */
export async function requireStarter(
  definition: Definition,
  actor: string | undefined,
  directory: Directory,
): Promise<void> {
  const seats = seatsWith(definition, "start");
  if (!seats || actor === undefined) return;
  const person = await personOf(directory, actor);
  if (isAdmin(person) || seats.some((seat) => fills(person, seat))) return;
  throw new StepwellError(
    "FORBIDDEN",
    `${actor} may not start "${definition.name}". Its access.start does not name them.`,
  );
}
