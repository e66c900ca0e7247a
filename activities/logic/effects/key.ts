import { hasCode, StepwellError } from "../../../workflows/contract/errors.ts";
import { type Json, toJson } from "../../../workflows/contract/json.ts";
import { LISTING_CHARS } from "../../../workflows/contract/listing.ts";
import { TIME_SETTINGS } from "../../../workflows/definition/expressions/runtime/hidden-names.ts";
import { render } from "../../../workflows/definition/expressions/template.ts";
import type { Definition } from "../../../workflows/definition/schema.ts";

/**
 * The key that an instance gets, from its input with the defaults filled in. It has none if the definition has none, or
 * if that gives null. Throws `INVALID_INPUT`.
 */
export function keyOf(definition: Definition, input: Json, startedBy: string | null): string | undefined {
  const { name, key: template, timeZone } = definition;
  if (template === undefined) return undefined;
  const refusal = (why: string): StepwellError =>
    new StepwellError("INVALID_INPUT", `The input gives "${name}" no key: ${why}`);
  let value: Json;
  try {
    value = render(template, { input, instance: { startedBy }, [TIME_SETTINGS]: toJson({ timeZone }) });
  } catch (error) {
    throw hasCode(error, "EXPRESSION_FAILED") ? refusal(error.message) : error;
  }
  if (value === null) return undefined;
  if (typeof value !== "string" && typeof value !== "number") throw refusal(`${template} must be text or a number.`);
  const key = normalKey(value);
  if (key === "") throw refusal(`${template} is empty.`);
  if (key.length > LISTING_CHARS) throw refusal(`${template} has more than ${LISTING_CHARS} characters.`);
  if (/[\p{Cc}\p{Cs}]/u.test(key)) throw refusal(`${template} holds a control character.`);
  return key;
}

/** A stray space, or another way to encode an accent, must not make a second case. */
export function normalKey(given: string | number): string {
  return String(given).normalize("NFC").trim();
}
