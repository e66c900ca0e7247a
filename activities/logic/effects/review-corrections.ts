/** When the data of a reviewer's decision takes the place of an agent's answer. */
import { isEqual, isObject, type Json, type JsonObject } from "../../../workflows/contract/json.ts";
import type { Problem } from "../../../workflows/contract/problems.ts";
import { problemsAgainst } from "../../../workflows/definition/json-schema.ts";
import { fieldsOf, requiredOf } from "../../../workflows/definition/reviews.ts";

type Schema = JsonObject | undefined;

function only(fields: string[], value: Json): Json {
  if (!isObject(value) || fields.length === 0) return value;
  return Object.fromEntries(Object.entries(value).filter(([name]) => fields.includes(name)));
}

/**
 * The answer that a decision's data gives, without the form's other fields. Undefined if it does not fit the agent's
 * `output`. A loose schema would let any form fit, so the data must also have one of its fields.
 */
function answerIn(data: Json, output: Schema): Json | undefined {
  if (!output) return typeof data === "string" && data.trim() !== "" ? data : undefined;
  const given = only(fieldsOf(output), data);
  if (given === null || (fieldsOf(output).length > 0 && isEqual(given, {}))) return undefined;
  return problemsAgainst(output, given).length === 0 ? given : undefined;
}

/** Undefined if the data gives no other answer. A field that the form does not ask for cannot have been disputed. */
export function correctionIn(data: Json, answer: Json, form: Schema, output: Schema): Json | undefined {
  const given = answerIn(data, output);
  if (given === undefined) return undefined;
  const asked = fieldsOf(form).length > 0 && isObject(given) ? [...fieldsOf(form), ...Object.keys(given)] : [];
  return isEqual(given, only(asked, answer)) ? undefined : given;
}

/**
 * What is wrong with data that is meant as an answer. A form may allow more than the agent's `output` does, and the
 * work must not go on with the old answer once somebody has typed another.
 */
export function problemsAsAnswer(data: Json, form: JsonObject, output: JsonObject): Problem[] {
  const needed = requiredOf(output);
  const isMeant = isObject(data)
    ? needed.every((field) => fieldsOf(form).includes(field)) &&
      (needed.length > 0 ? needed : fieldsOf(output)).some((field) => Object.hasOwn(data, field))
    : data !== null && output.type !== "object" && fieldsOf(output).length === 0;
  return isMeant ? problemsAgainst(output, only(fieldsOf(output), data)) : [];
}
