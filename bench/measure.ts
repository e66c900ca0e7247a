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
