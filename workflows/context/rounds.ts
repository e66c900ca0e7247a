/** What a person gets from the round before: their form filled in again, and what has changed since. */
import { isEqual, isObject, type Json, type JsonObject, own, toJson } from "../contract/json.ts";

export type Refill = {
  /** The form's data as it was submitted, with the defaults filled in. */
  answer: Json;
  /** The defaults that it had then, and those that it has now. */
  before: Json;
  after: Json;
  /** The fields of the form that was answered, if its schema lists them. Any other cannot have been emptied. */
  fields: string[] | null;
};

/** Today's defaults, with what the person typed or emptied wherever the default under it is the same as then. */
export function refilled({ answer, before, after, fields }: Refill): Json {
  if (answer === null) return after;
  const [old, now] = [before ?? {}, after ?? {}];
  if (!isObject(answer) || !isObject(old) || !isObject(now)) return isEqual(before, after) ? answer : after;
  const field = (key: string): Json | undefined => {
    const [typed, was = null, is] = [own(answer, key), own(old, key), own(now, key)];
    if (typed === undefined && fields?.includes(key) === false) return is;
    if (isEqual(was, is ?? null)) return typed;
    return isObject(typed) && isObject(is) ? refilled({ answer: typed, before: was, after: is, fields: null }) : is;
  };
  return toJson(Object.fromEntries(Object.keys({ ...now, ...answer }).map((key) => [key, field(key)])));
}

/** Between two rounds of what a task shows, each of which has its values by path. */
export function changesBetween(before: Json | undefined, after: Json | undefined): JsonObject[] {
  const old = isObject(before) ? before : {};
  return Object.entries(isObject(after) ? after : {}).flatMap(([path, value]) =>
    isEqual(own(old, path) ?? null, value) ? [] : { path, before: own(old, path) ?? null, after: value },
  );
}
