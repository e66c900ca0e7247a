/** CEL's list and set extensions. */
import { Optional } from "@marcbachmann/cel-js";
import { Duration } from "@marcbachmann/cel-js/evaluator";
import { burn, burnWhole } from "../runtime/fuel.ts";
import { asList, asWhole, described, durationText, entriesOf, isNumeric, wrongType } from "../runtime/values.ts";
import type { CelFunction, Functions } from "./function.ts";

const LONGEST_RANGE = 100_000;
const STEPS_PER_NUMBER = 4;
const DEEPEST = 100;

/** The same for equal values: `1` and `1.0`, or two maps with their keys in another order. */
function identityOf(value: unknown): string {
  if (isNumeric(value)) return String(value);
  if (value instanceof Duration) return durationText(value);
  if (value instanceof Optional) return `?${value.hasValue() ? identityOf(value.value()) : ""}`;
  if (value instanceof Date) return value.toISOString();
  if (Array.isArray(value)) return `[${value.map(identityOf).join()}]`;
  const entries = entriesOf(value);
  return entries ? `{${entries.map(identityOf).sort().join()}}` : JSON.stringify(value);
}

function identitiesOf(list: unknown): string[] {
  burnWhole(list);
  return asList(list).map(identityOf);
}

function containsAll(list: unknown, items: unknown): boolean {
  const held = new Set(identitiesOf(list));
  return identitiesOf(items).every((item) => held.has(item));
}

function orderOf(value: unknown): { kind: string; rank: number | bigint | string } {
  if (isNumeric(value)) return { kind: "number", rank: value.valueOf() };
  if (typeof value === "string") return { kind: "text", rank: value };
  if (typeof value === "boolean") return { kind: "boolean", rank: Number(value) };
  if (value instanceof Date) return { kind: "timestamp", rank: value.getTime() };
  if (value instanceof Duration) return { kind: "duration", rank: Number(value) };
  throw wrongType("numbers, texts, booleans, timestamps or durations", value);
}

/** Items with equal keys keep their order. */
export function sortedBy(items: unknown[], keys: unknown[]): unknown[] {
  burnWhole(keys);
  burn((keys.length * Math.log2(keys.length + 1)) / 4);
  const ranked = keys.map((key, at) => ({ ...orderOf(key), at }));
  const odd = ranked.find(({ kind }) => kind !== ranked[0]?.kind);
  if (odd) throw new Error(`cannot compare ${described(keys[0])} with ${described(keys[odd.at])}`);
  return ranked.sort((a, b) => (a.rank < b.rank ? -1 : Number(a.rank > b.rank))).map(({ at }) => items[at]);
}

function flattened(list: unknown[], depth: number): unknown[] {
  if (depth === 0 || !list.some(Array.isArray)) return list;
  burn(list.reduce((steps: number, item) => steps + 1 + (Array.isArray(item) ? item.length : 0), 0));
  return flattened(list.flat(), depth - 1);
}

function paidFor(list: unknown): unknown[] {
  burn(asList(list).length);
  return asList(list);
}

function itemAt(list: unknown, at: number): Optional {
  return asList(list).length === 0 ? Optional.none() : Optional.of(asList(list).at(at));
}

const range: CelFunction = {
  takes: [1, 1],
  gives: "list",
  run([count]) {
    const length = asWhole(count, 0, LONGEST_RANGE);
    burn(STEPS_PER_NUMBER * length);
    return Array.from({ length }, (_, at) => BigInt(at));
  },
};

export const LISTS: Functions = {
  range,
  "lists.range": range,
  ".slice": {
    takes: [3, 3],
    gives: "list",
    run([list, from, to]) {
      const { length } = asList(list);
      const start = asWhole(from, 0, length);
      return paidFor(asList(list).slice(start, asWhole(to, start, length)));
    },
  },
  ".flatten": {
    takes: [1, 2],
    gives: "list",
    run: ([list, depth = 1]) => flattened(paidFor(list), asWhole(depth, 0, DEEPEST)),
  },
  ".distinct": {
    takes: [1, 1],
    gives: "list",
    run([list]) {
      const seen = new Set<string>();
      const identities = identitiesOf(list);
      return asList(list).filter((_, at) => seen.size < seen.add(identities[at] ?? "").size);
    },
  },
  ".reverse": {
    takes: [1, 1],
    run: ([value]) =>
      typeof value === "string"
        ? paidFor([...value])
            .reverse()
            .join("")
        : paidFor(value).toReversed(),
  },
  ".sort": { takes: [1, 1], gives: "list", run: ([list]) => sortedBy(asList(list), asList(list)) },
  ".first": { takes: [1, 1], run: ([list]) => itemAt(list, 0) },
  ".last": { takes: [1, 1], run: ([list]) => itemAt(list, -1) },
  "sets.contains": { takes: [2, 2], gives: "boolean", run: ([list, items]) => containsAll(list, items) },
  "sets.equivalent": { takes: [2, 2], gives: "boolean", run: ([a, b]) => containsAll(a, b) && containsAll(b, a) },
  "sets.intersects": {
    takes: [2, 2],
    gives: "boolean",
    run([a, b]) {
      const held = new Set(identitiesOf(a));
      return identitiesOf(b).some((item) => held.has(item));
    },
  },
};
