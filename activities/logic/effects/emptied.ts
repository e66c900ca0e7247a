/** A field that is left out takes its default. So null is how a form or an input says that the field is empty. */
import { isObject, type Json, type JsonObject, valueAt } from "../../../workflows/contract/json.ts";
import { type Fitted, fitted, problemsAgainst } from "../../../workflows/definition/json-schema.ts";

/** Each takes another pass over the whole input. */
const MOST_TRIED = 50;

/** It goes through lists, but takes no item out of one. */
function withoutField(value: Json, [key = "", ...rest]: string[]): Json {
  if (Array.isArray(value)) return value.map((item, at) => (String(at) === key ? withoutField(item, rest) : item));
  if (!isObject(value) || !Object.hasOwn(value, key)) return value;
  const { [key]: field = null, ...others } = value;
  return rest.length === 0 ? others : { ...value, [key]: withoutField(field, rest) };
}

function refusedNulls({ value, problems }: Fitted): string[][] {
  return problems
    .map(({ path }) => path.map(String))
    .filter((path) => path.length > 0 && valueAt(value, path) === null);
}

/** For a form: leaves out each field that is null, at any depth, unless its schema takes null for a value. */
export function withoutEmptied(answer: Fitted): Json {
  return refusedNulls(answer).reduce(withoutField, answer.value);
}

/** For an input: the same, but only where the field has a default. Any other can simply be left out. */
export function withoutEmptiedDefaults(schema: JsonObject, input: Fitted): Fitted {
  const nulls = refusedNulls(input);
  const hasDefault = (path: string[]): boolean =>
    (valueAt(fitted(schema, withoutField(input.value, path)).value, path) ?? null) !== null;
  const emptied = nulls.length > MOST_TRIED ? [] : nulls.filter(hasDefault);
  if (emptied.length === 0) return input;
  const value = emptied.reduce(withoutField, input.value);
  return { value, problems: problemsAgainst(schema, value) };
}
