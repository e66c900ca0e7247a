/**
 * Finds a table's overlaps and gaps. Between two neighbouring bounds of a column all values behave alike, so it is enough
 * to try each bound and one value in between.
 */

import { Exact } from "../../contract/decimal.ts";
import type { Json, JsonObject } from "../../contract/json.ts";
import { DAY_MS } from "../time/zone.ts";
import { contains } from "./cells.ts";
import { type Column, holdsFor, type Probe, probeOf } from "./columns.ts";

/** How many times a cell may be tried. Past that, overlaps and gaps are left to be found at run time. */
const MOST_TRIES = 3_000_000;

interface Sample {
  probe: Probe;
  shown: string;
  /** The table does not speak of such values, so having no rule for them is no gap. */
  isForeign?: boolean;
}

/** Each finding has an example, such as `amount is 5000 and region is north`. */
export interface Coverage {
  overlaps: { rules: [number, number]; example: string }[];
  gaps: string[];
  /** The rules that are never the first to hold. */
  shadowed: number[];
}

export function coverageOf(columns: Column[], schemas: (JsonObject | undefined)[], ruleCount: number): Coverage {
  const samples = columns.map((column, at) => samplesOf(column, schemas[at] ?? {}));
  const overlaps = new Map<string, Coverage["overlaps"][number]>();
  const gaps: string[] = [];
  const winners = new Set<number>();
  const seen = new Set<string>();
  let tries = 0;

  function walk(depth: number, rules: number[], said: string[], isForeign: boolean): void {
    const [column, [first, second]] = [columns[depth], rules];
    const example = (): string => said.join(" and ") || "any input is given";
    if (first === undefined) {
      if (!isForeign) gaps.push(example());
      return;
    }
    if (!column) {
      winners.add(first);
      if (second !== undefined && !overlaps.has(`${first} ${second}`))
        overlaps.set(`${first} ${second}`, { rules: [first, second], example: example() });
      return;
    }
    const key = `${depth} ${isForeign} ${rules}`;
    if (seen.has(key)) return;
    seen.add(key);
    if (rules.every((rule) => !column.cells[rule])) {
      walk(depth + 1, rules, said, isForeign);
      return;
    }
    let wasGap = false;
    for (const sample of samples[depth] ?? []) {
      tries += rules.length;
      if (tries > MOST_TRIES) return;
      const left = rules.filter((rule) => holdsFor(column, rule, sample.probe));
      // Neighbouring values without a rule are one gap.
      if (!(wasGap && left.length === 0))
        walk(depth + 1, left, [...said, `${column.name} is ${sample.shown}`], isForeign || sample.isForeign === true);
      wasGap = left.length === 0 && !sample.isForeign && sample.probe.rank !== undefined;
    }
  }

  const all = Array.from({ length: ruleCount }, (_, rule) => rule);
  walk(0, all, [], false);
  return {
    overlaps: [...overlaps.values()],
    gaps,
    shadowed: tries > MOST_TRIES ? [] : all.filter((rule) => !winners.has(rule)),
  };
}

function samplesOf(column: Column, schema: JsonObject): Sample[] {
  const { kind, items } = column;
  const listed = (values: Json[]): Sample[] =>
    values.flatMap((value) => {
      const probe = probeOf(column, value);
      return probe ? [{ probe, shown: String(value) }] : [];
    });
  const nulls = listed([null]);
  if (Array.isArray(schema.enum)) return [...listed(schema.enum.filter((value) => value !== null)), ...nulls];
  if (kind === "boolean") return [...listed([true, false]), ...nulls];
  if (kind === "number" || kind === "date") return [...orderedSamples(column, schema), ...nulls];
  const texts = [...new Set(items.flatMap(({ text }) => text ?? []))];
  // No folded text has capitals.
  return [...listed(texts), { probe: { text: "OTHER" }, shown: "anything else", isForeign: true }, ...nulls];
}

function orderedSamples(
  { kind, items }: Column,
  { type, multipleOf, minimum, maximum, exclusiveMinimum, exclusiveMaximum }: JsonObject,
): Sample[] {
  const intervals = items.flatMap(({ interval }) => interval ?? []);
  const limitOf = (...limits: (Json | undefined)[]): number | undefined =>
    kind === "number" ? limits.find((limit) => typeof limit === "number") : undefined;
  const [least, most] = [limitOf(minimum, exclusiveMinimum), limitOf(maximum, exclusiveMaximum)];
  const allowed = {
    of: "number",
    low: least ?? Number.NEGATIVE_INFINITY,
    high: most ?? Number.POSITIVE_INFINITY,
    hasLow: least === minimum,
    hasHigh: most === maximum,
  } as const;
  const written = intervals.flatMap(({ low, high }) => [low, high]);
  const bounds = [...new Set([...written, allowed.low, allowed.high].filter(Number.isFinite))].sort((a, b) => a - b);
  const step = kind === "date" || [type].flat().includes("integer") ? 1 : limitOf(multipleOf);
  const after = (bound: number, next = bound + 2): number =>
    (step === undefined
      ? new Exact(bound).plus(Math.min(1, (next - bound) / 2))
      : new Exact(bound).toNearest(step, Exact.ROUND_FLOOR).plus(step)
    )
      .toSignificantDigits(15)
      .toNumber();
  const ranks = [(bounds[0] ?? 0) - 1, ...bounds.flatMap((bound, at) => [bound, after(bound, bounds[at + 1])])];
  const lowest = least ?? written.reduce((a, b) => Math.min(a, b));
  const listsOnly = intervals.every(({ low, high }) => low === high);
  return [...new Set(ranks)]
    .filter((rank) => contains(allowed, rank) && (step === undefined || new Exact(rank).mod(step).isZero()))
    .map((rank) => ({
      probe: { rank },
      shown: kind === "date" ? new Date(rank * DAY_MS).toISOString().slice(0, 10) : String(rank),
      isForeign: listsOnly ? !written.includes(rank) : rank < lowest || (rank === lowest && least === undefined),
    }));
}
