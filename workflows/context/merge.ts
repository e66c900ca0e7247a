import { exactSum } from "../contract/decimal.ts";
import { StepwellError } from "../contract/errors.ts";
import { isEqual, type Json } from "../contract/json.ts";
import type { MergeRule } from "../definition/schema.ts";

/** A variable at a join: its value at the split, and what each branch that wrote it left, in declared order. */
export type Writes = { rule: MergeRule | null; before: Json; branches: Record<string, Json> };

/** The merged value, or undefined for a conflict. A write counts even if it repeats the old value, which may be a "no". */
export function mergeWrites(name: string, { rule, before, branches }: Writes): Json | undefined {
  const written = Object.values(branches);
  const [first = before] = written;
  if (written.length <= 1) return first;
  // These two combine changes, not values: two branches that each add 1 have added 2, although they agree.
  if (rule === "append") {
    const base = asList(name, before);
    const lists = written.map((value) => asList(name, value));
    const removed = lists.flatMap((list) => difference(base, list));
    return [...difference(base, removed), ...lists.flatMap((list) => difference(list, base))];
  }
  if (rule === "sum") {
    const base = asNumber(name, before);
    return exactSum([base, ...written.flatMap((value) => [asNumber(name, value), -base])]);
  }
  if (rule === "first" || written.every((value) => isEqual(value, first))) return first;
  return rule === null
    ? undefined
    : written.reduce((a, b) => (a === null || b === null ? (a ?? b) : extreme(name, rule, a, b)));
}

/** `items` less one occurrence of each of `others`. */
export function difference(items: Json[], others: Json[]): Json[] {
  const counts = new Map<string, number>();
  for (const key of others.map((other) => JSON.stringify(other))) counts.set(key, (counts.get(key) ?? 0) + 1);
  return items.filter((item) => {
    const key = JSON.stringify(item);
    const left = counts.get(key) ?? 0;
    counts.set(key, left - 1);
    return left <= 0;
  });
}

function extreme(name: string, rule: "max" | "min", a: Json, b: Json): Json {
  const isLess = typeof a === "string" && typeof b === "string" ? a < b : asNumber(name, a) < asNumber(name, b);
  return isLess === (rule === "min") ? a : b;
}

function asList(name: string, value: Json): Json[] {
  if (value === null || Array.isArray(value)) return value ?? [];
  throw new StepwellError("MERGE_CONFLICT", `vars.${name} is merged as a list, but a branch left a ${typeof value}`);
}

function asNumber(name: string, value: Json): number {
  if (value === null || typeof value === "number") return value ?? 0;
  throw new StepwellError("MERGE_CONFLICT", `vars.${name} is merged as a number, but a branch left a ${typeof value}`);
}
