/**
 * V8's defaults suit a program that runs for hours with cores to spare: its helper threads optimise early and collect
 * garbage often. The tests' programs run for seconds on cores that are all busy, so they do less of both.
 */
export const SHORT_LIVED = [
  "--interrupt-budget=500000",
  "--wasm-tiering-budget=200000000",
  "--single-threaded-gc",
  "--min-semi-space-size=32",
  "--max-semi-space-size=32",
  "--initial-old-space-size=512",
];
