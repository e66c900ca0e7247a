import { Optional } from "@marcbachmann/cel-js";
import { Duration, UnsignedInt } from "@marcbachmann/cel-js/evaluator";
import { messageOf, StepwellError } from "../../contract/errors.ts";
import { isObject, type Json, type JsonObject, mapValues } from "../../contract/json.ts";
import { excerpt } from "../../contract/text.ts";
import type { Calendars, TimeSettings } from "../time/calendar.ts";
import { compileTree, parseTree } from "./cel.ts";
import type { Around } from "./functions/function.ts";
import { nameOf } from "./names.ts";
import { burnWhole, refuelFor, sharingFuel } from "./runtime/fuel.ts";
import { CALENDARS, TIME_SETTINGS } from "./runtime/hidden-names.ts";
import { durationText, JsonMap } from "./runtime/values.ts";
import { citations, pathOf } from "./tree.ts";

export interface Expression {
  /** What it reads, each as far as the keys are spelled out: `nodes.a.b[i]` cites `nodes`, `a`, `b`. */
  cites: string[][];
  /** Set when the whole expression is one such path. */
  path: string[] | undefined;
  /** Throws `EXPRESSION_FAILED`. */
  evaluate(scope: JsonObject): Json;
}

/** The library quotes the value that it objects to, however long. */
const CAUSE_CHARS = 500;
/** All of a worker's instances share the cache. An entry's size is that of its text, and this much more. */
const CACHE_CHARS = { all: 1_000_000, each: 100 };
const cache = new Map<string, Expression>();
let cachedChars = 0;

/** Throws `EXPRESSION_FAILED` for text that is not CEL. */
export function expression(source: string): Expression {
  const known = cache.get(source);
  if (known) return known;
  const { tree, program } = naming(source, () => {
    const parsed = parseTree(source);
    return { tree: parsed, program: compileTree(parsed) };
  });
  const compiled: Expression = {
    cites: citations(tree, []),
    path: pathOf(tree),
    evaluate: (scope) =>
      naming(source, () =>
        sharingFuel(() => {
          const value = program(celScope(scope), aroundIn(scope));
          // This also fails an expression that has run out of fuel and caught that, as `||` and `exists` do.
          burnWhole(value);
          return fromCel(value);
        }),
      ),
  };
  if (cachedChars >= CACHE_CHARS.all) {
    cache.clear();
    cachedChars = 0;
  }
  cache.set(source, compiled);
  cachedChars += source.length + CACHE_CHARS.each;
  return compiled;
}

export function holds(source: string, scope: JsonObject): boolean {
  const value = expression(source).evaluate(scope);
  if (typeof value === "boolean") return value;
  throw failed(source, `gave ${excerpt(JSON.stringify(value), 60)}, and a condition must be true or false`);
}

function failed(source: string, cause: string): StepwellError {
  return new StepwellError("EXPRESSION_FAILED", `\`${excerpt(source.trim(), 200)}\`: ${cause}`);
}

function naming<T>(source: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw failed(source, nameOf(excerpt(messageOf(error), CAUSE_CHARS).split("\n")[0] ?? ""));
  }
}

function aroundIn(scope: JsonObject): Around {
  return {
    time: (scope[TIME_SETTINGS] ?? {}) as TimeSettings,
    calendars: (scope[CALENDARS] ?? undefined) as Calendars | undefined,
  };
}

/** `now` and `instance.startedAt` are timestamps in CEL, and text in JSON. */
function celScope(scope: JsonObject): Record<string, unknown> {
  const converted = mapValues(scope, (value) => refuelFor(value, toCel));
  const { now, instance } = converted;
  if (typeof now === "string") converted.now = new Date(now);
  if (instance instanceof Map && instance.has("startedAt"))
    converted.instance = new Map(instance).set("startedAt", new Date(instance.get("startedAt")));
  return converted;
}

/** Maps rather than objects, since the library takes a key named `constructor` for the value's class. */
function toCel(value: Json): unknown {
  if (Array.isArray(value)) return value.map(toCel);
  return isObject(value) ? new JsonMap(Object.entries(value).map(([key, field]) => [key, toCel(field)])) : value;
}

function fromCel(value: unknown): Json {
  if (value === null || typeof value === "string" || typeof value === "boolean") return value;
  if (typeof value === "number") {
    if (!Number.isFinite(value)) throw new Error(`the result is ${value}, which JSON cannot carry`);
    return value + 0;
  }
  if (typeof value === "bigint" || value instanceof UnsignedInt) {
    const whole = Number(value.valueOf());
    if (!Number.isSafeInteger(whole)) throw new Error(`${value} is too large for JSON to carry exactly`);
    return whole;
  }
  if (Array.isArray(value)) return value.map(fromCel);
  if (value instanceof Date) return value.toISOString();
  if (value instanceof Duration) return durationText(value);
  if (value instanceof Optional) return value.hasValue() ? fromCel(value.value()) : null;
  if (value instanceof Map) return Object.fromEntries([...value].map(([key, field]) => [String(key), fromCel(field)]));
  if (isObject(value) && Object.getPrototypeOf(value) === Object.prototype) return mapValues(value, fromCel);
  throw new Error("the result is of a type that JSON cannot carry");
}
