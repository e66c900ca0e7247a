import { isValueRef } from "../contract/files.ts";
import { isObject, type Json, type JsonObject, own } from "../contract/json.ts";
import { expression } from "../definition/expressions/expression.ts";

export function citesOf(sources: readonly string[]): string[][] {
  return sources.flatMap((source) => expression(source).cites);
}

/**
 * The part of a scope that the cited paths can see. Expressions get the same answer from it as from the whole,
 * and only a reference that is left in it has to be resolved.
 */
export function narrow(scope: JsonObject, cites: readonly string[][]): JsonObject {
  const keys = new Set(cites.map(([key = ""]) => key));
  return Object.fromEntries(
    [...keys].flatMap((key): [string, Json][] => {
      const value = own(scope, key);
      if (value === undefined) return [];
      const inner = cites.filter(([first]) => first === key).map((path) => path.slice(1));
      const isWhole = !isObject(value) || isValueRef(value) || inner.some((path) => path.length === 0);
      return [[key, isWhole ? value : narrow(value, inner)]];
    }),
  );
}
