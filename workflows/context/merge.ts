import { StepwellError } from "../contract/errors.ts";
import { isEqual, type Json } from "../contract/json.ts";
import type { MergeRule } from "../definition/schema.ts";

/** A variable at a join: its value at the split, and what each branch that wrote it left, in declared order. */
export type Writes = { rule: MergeRule | null; before: Json; branches: Record<string, Json> };

/** The merged value, or undefined for a conflict. */
export function mergeWrites(name: string, { rule, before, branches }: Writes): Json | undefined {
  const changed = Object.values(branches).filter((value) => !isEqual(value, before));
  const [first = before] = changed;
  if (changed.length <= 1) return first;
  // These two combine changes, not values: two branches that each add 1 have added 2, although they agree.
  if (rule === "append") {
    const base = asList(name, before);
    const lists = changed.map((value) => asList(name, value));
    const removed = lists.flatMap((list) => difference(base, list));
    return [...difference(base, removed), ...lists.flatMap((list) => difference(list, base))];
  }
  if (rule === "sum") {
    const base = asNumber(name, before);
    return changed.reduce<number>((sum, value) => sum + (asNumber(name, value) - base), base);
  }
  if (rule === "first" || changed.every((value) => isEqual(value, first))) return first;
  return rule === null ? undefined : changed.reduce((a, b) => extreme(name, rule, a, b));
}

/** A variable whose writer has run again alone: `old` and `fresh` are its two writes, both made on top of `before`. */
export type Rewrite = { rule: MergeRule | null; before: Json; old: Json; fresh: Json; current: Json };

/** Swaps the writer's contribution, and keeps whatever later steps made of the variable. */
export function rebase(name: string, { rule, before, old, fresh, current }: Rewrite): Json {
  if (isEqual(fresh, old)) return current;
  if (isEqual(current, old)) return fresh;
  if (rule === "sum") return asNumber(name, current) + asNumber(name, fresh) - asNumber(name, old);
  if (rule === "max" || rule === "min") return extreme(name, rule, current, fresh);
  if (rule !== "append") return current;
  const [base, list] = [asList(name, before), asList(name, current)];
  const withdrawn = difference(asList(name, old), base);
  const found = list.findIndex((item, at) => at >= base.length && isEqual(item, withdrawn[0]));
  const at = found < 0 ? list.length : found;
  return [...list.slice(0, at), ...difference(asList(name, fresh), base), ...difference(list.slice(at), withdrawn)];
}

/** `items` less one occurrence of each of `others`. */
function difference(items: Json[], others: Json[]): Json[] {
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
