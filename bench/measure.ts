export interface Row {
  what: string;
  measured: string;
  baseline: string;
  ratio: number;
  /** The ratio must lie in this range. */
  goal: [number, number];
}

export async function timed(work: () => unknown): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? Number.NaN;
}

/** By nearest rank. `share` is between 0 and 1. */
export function percentile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1] ?? Number.NaN;
}

export const RUNS = 5;
/** The goal of a row that is only for information. */
export const ANY: Row["goal"] = [0, Number.POSITIVE_INFINITY];

interface Race {
  /** In the place of the rounds that warm up. */
  warmUp?: () => Promise<unknown>;
  warmUpRounds?: number;
  rounds?: number;
}

/**
 * The median time of each contender. They take turns, so that whatever else the machine does falls on all, and the
 * first rounds only warm up.
 */
export async function race<Name extends string>(
  contenders: Record<Name, () => Promise<unknown>>,
  { warmUp, warmUpRounds = 1, rounds = RUNS }: Race = {},
): Promise<Record<Name, number>> {
  const entries = Object.entries<() => Promise<unknown>>(contenders).map(([name, run]) => ({
    name,
    run,
    times: [] as number[],
  }));
  if (warmUp) await warmUp();
  else for (let round = 0; round < warmUpRounds; round++) for (const { run } of entries) await run();
  for (let round = 0; round < rounds; round++) for (const { run, times } of entries) times.push(await timed(run));
  return Object.fromEntries(entries.map(({ name, times }) => [name, median(times)])) as Record<Name, number>;
}

export function compared(
  what: string,
  unit: string,
  ours: number,
  [name, theirs]: [string, number],
  goal: Row["goal"],
): Row {
  const shown = (value: number): string => `${Number(value.toPrecision(3))} ${unit}`;
  return { what, measured: shown(ours), baseline: `${shown(theirs)}, ${name}`, ratio: ours / theirs, goal };
}
