/** What stays in the prompt of a JSON result that the model has dealt with. */
import { isObject, type Json } from "../../contract/json.ts";
import { scalarText } from "./compact.ts";

const WORD = /[\p{L}\p{N}_]+(?:[.:@/+-][\p{L}\p{N}_]+)*/gu;
/** These take many tokens, and are seldom an argument of a later call. */
const CLOCK_TIME = /^(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d[\d:.+Z-]*$/;
/** A whole number up to this, in an object within an object, is taken for a count. Records are full of them. */
const SMALL_COUNT = 20;
/** A key such as `card_17` is data, and no name of a field. */
const IDENTIFIER = /^(?=\S*\d)\S{1,80}$/;
/** Identifiers, dates and names say what they are. `open` or `12` needs the name of its field. */
const SPEAKS_FOR_ITSELF = /\d|^\p{Lu}/u;

export function wordsOf(text: string): string[] {
  return text.match(WORD) ?? [];
}

/**
 * The values that have a word outside `known`, by field: `A17 A18; status=open; total.net=12 30 …`. The dots say that
 * a field has further values. Which item had which value is lost, and is what `recall` is for.
 */
export function digest(value: Json, known: ReadonlySet<string>): string {
  const fields = new Map<string, { kept: Set<string>; isPart: boolean }>();
  for (const { path, scalar } of scalarsOf(value, [])) {
    const label = labelOf(path, scalar);
    const field = fields.get(label) ?? { kept: new Set<string>(), isPart: false };
    fields.set(label, field);
    if (isNews(path, scalar, known)) field.kept.add(label ? scalarText(scalar) : String(scalar));
    else field.isPart = label !== "";
  }
  return [...fields]
    .filter(([, { kept }]) => kept.size > 0)
    .map(([label, { kept, isPart }]) => `${label && `${label}=`}${[...kept].join(" ")}${isPart ? " …" : ""}`)
    .join("; ");
}

function isNews(path: string[], scalar: Json, known: ReadonlySet<string>): boolean {
  if (typeof scalar === "boolean") return true;
  if (scalar === null || CLOCK_TIME.test(String(scalar))) return false;
  const isCount = Number.isInteger(scalar) && Math.abs(Number(scalar)) <= SMALL_COUNT && path.length > 1;
  return !isCount && wordsOf(String(scalar)).some((word) => !known.has(word));
}

/** A number often means nothing without the field around its own, as in `price.net` and `weight.net`. */
function labelOf(path: string[], scalar: Json): string {
  if (typeof scalar !== "string") return path.slice(-2).map(scalarText).join(".");
  return SPEAKS_FOR_ITSELF.test(scalar) ? "" : path.slice(-1).map(scalarText).join();
}

/** An object in a list starts a path of its own. */
function* scalarsOf(value: Json, path: string[]): Generator<{ path: string[]; scalar: Json }> {
  if (Array.isArray(value)) for (const item of value) yield* scalarsOf(item, isObject(item) ? [] : path);
  else if (!isObject(value)) yield { path, scalar: value };
  else {
    for (const [key, field] of Object.entries(value)) {
      const isData = IDENTIFIER.test(key) && isObject(field);
      if (isData) yield { path, scalar: key };
      yield* scalarsOf(field, isData ? [] : [...path, key]);
    }
  }
}
