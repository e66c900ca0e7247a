/**
 * Bounds the work of expressions. It is counted and not timed, so that a replay gives the same answer. A step is about
 * one operation, one item of a list, or a few characters of text.
 */
import { Optional } from "@marcbachmann/cel-js";

const STEPS = 4_000_000;
/** More for each step that it takes to read the data, so that a few passes over any amount of it fit. */
const STEPS_PER_STEP_READ = 10;
const CHARS_PER_STEP = 8;

interface Tank {
  left: number;
  /** The data that has added to it, with its converted form. */
  read: Map<unknown, unknown>;
}

/** One for all: a comprehension may catch it once for each item, and making an error is slow. */
let exhausted: Error | undefined;
let tank: Tank | undefined;

/** All expressions that `work` evaluates share one allowance. It must not change the data that they read. */
export function sharingFuel<T>(work: () => T): T {
  if (tank) return work();
  tank = { left: STEPS, read: new Map() };
  try {
    return work();
  } finally {
    tank = undefined;
  }
}

/** Temporal ends a workflow task that hangs without running any `finally`, and the next instance must not inherit its tank. */
export function dropFuel(): void {
  tank = undefined;
}

/** Throws once the allowance is spent, and ever after. */
export function burn(steps: number): void {
  if (!tank) return;
  tank.left -= steps;
  if (tank.left >= 0) return;
  tank.left = Number.NEGATIVE_INFINITY;
  exhausted ??= new Error("it takes too many steps, or makes too large a value. Use forEach or a tool for such work");
  throw exhausted;
}

/** Converts a piece of data once, and adds to the allowance for it. */
export function refuelFor<From, To>(data: From, convert: (data: From) => To): To {
  const own = tank;
  if (!own) return convert(data);
  if (!own.read.has(data)) {
    walk(data, (steps) => (own.left += STEPS_PER_STEP_READ * steps));
    own.read.set(data, convert(data));
  }
  return own.read.get(data) as To;
}

export function stepsOfText(value: unknown): number {
  return typeof value === "string" || value instanceof Uint8Array ? value.length / CHARS_PER_STEP : 0;
}

/** For going through all of a value. A part that it holds many times counts each time. */
export function burnWhole(value: unknown): void {
  walk(value, burn);
}

function walk(value: unknown, count: (steps: number) => void): void {
  count(1 + stepsOfText(value));
  if (typeof value !== "object" || value === null || value instanceof Uint8Array) return;
  if (value instanceof Optional) walk(value.orValue(null), count);
  else if (Array.isArray(value)) for (const item of value) walk(item, count);
  else for (const entry of value instanceof Map ? value : Object.entries(value)) walk(entry, count);
}
