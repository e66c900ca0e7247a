const { STEPWELL_CASES, STEPWELL_SEED } = process.env;

export const CASES = Number(STEPWELL_CASES ?? 2000);
export const PARAMETERS = { numRuns: CASES, seed: Number(STEPWELL_SEED ?? 1), includeErrorInReport: true };
export const TIMEOUT_MS = 120_000 + 1000 * CASES;

/** Counts the kinds of case that a run reached, so that a generator cannot go blind unnoticed. */
export class Tally {
  counts = {};

  add(kind) {
    this.counts[kind] = (this.counts[kind] ?? 0) + 1;
  }

  missing(kinds) {
    return kinds.filter((kind) => !this.counts[kind]);
  }
}
