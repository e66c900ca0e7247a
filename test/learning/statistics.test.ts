import { describe, expect, test } from "vitest";
import { atMost, interval, upperBound } from "../../activities/logic/learning/binomial.ts";
import { driftIn } from "../../activities/logic/learning/drift.ts";
import { earnedBy } from "../../activities/logic/learning/threshold.ts";

/** `count` reviews, of which every `every`th is wrong. */
const reviews = (count, score, { every = 0, weight = 1 } = {}) =>
  Array.from({ length: count }, (_, at) => ({
    case: at + 1,
    score,
    weight,
    isWrong: every > 0 && at % every === every - 1,
  }));

test("the binomial bounds have their published values", () => {
  expect(atMost(2, 10, 0.5)).toBeCloseTo(56 / 1024, 12);
  expect(upperBound(0, 59, 0.05)).toBeCloseTo(1 - 0.05 ** (1 / 59), 6);
  expect(interval(5, 20).map((end) => Number(end.toFixed(4)))).toEqual([0.0866, 0.491]);
  expect(interval(0, 0).map(Math.round)).toEqual([0, 1]);
  expect(atMost(2500, 50_000, 0.05)).toBeCloseTo(0.505, 2);
});

describe("the threshold", () => {
  test("needs 86 reviews at 5%, even if all agree", () => {
    expect(earnedBy(reviews(85, 0.9), 0.05).threshold).toBeNull();
    const { threshold, evidence } = earnedBy(reviews(86, 0.9), 0.05);
    expect(threshold).toBeGreaterThan(0.88);
    expect(threshold).toBeLessThanOrEqual(0.9);
    expect(evidence).toMatchObject({ reviews: 86, errors: 0, bound: expect.closeTo(0.0342, 3) });
  });

  test("is the lowest whose bound holds, and never below the scores that have been reviewed", () => {
    const { threshold } = earnedBy(
      [...reviews(400, 0.99), ...reviews(100, 0.8, { every: 20 }), ...reviews(100, 0.6, { every: 2 })],
      0.05,
    );
    expect(threshold).toBeCloseTo(0.79, 2);
  });

  test("is not earned by an error rate that is only just under maxError", () => {
    expect(earnedBy(reviews(300, 0.9, { every: 25 }), 0.05).threshold).toBeNull();
  });

  test("counts an audit for the unattended cases beside it", () => {
    const sample = (weight) => [...reviews(100, 0.99, { every: 10, weight }), ...reviews(900, 0.9)];
    expect(earnedBy(sample(1), 0.05).threshold).not.toBeNull();
    expect(earnedBy(sample(10), 0.05)).toMatchObject({
      threshold: null,
      evidence: { errorRate: expect.closeTo(100 / 1900) },
    });
  });

  test("is not lost for good to one error at the very top", () => {
    expect(earnedBy([...reviews(90, 0.999, { every: 30 }), ...reviews(900, 0.9)], 0.05).threshold).toBeLessThan(0.9);
  });

  test("does not let easy cases pay for those that resemble nothing", () => {
    expect(earnedBy([...reviews(2000, 0.95), ...reviews(20, 0.1, { every: 1 })], 0.05).threshold).toBeGreaterThan(0.9);
  });

  test("is not earned by a coin whose lucky half the precedents bear out", () => {
    expect(earnedBy([...reviews(1000, 0.99), ...reviews(1000, 0.01, { every: 1 })], 0.05).threshold).toBeNull();
  });
});

test("drift is errors where there were none, and not errors where there always were", () => {
  const numbered = (...parts) => parts.flat().map((one, at) => ({ ...one, case: at + 1 }));
  const after = (...parts) => driftIn(numbered(reviews(300, 0.99), ...parts), 0.05);
  expect(after(reviews(30, 0.99, { every: 5 }))).toEqual({ is: "proven", after: 304 });
  expect(after(reviews(2, 0.99, { every: 1 }))).toEqual({ is: "suspected" });
  expect(after(reviews(2, 0.99, { every: 1 }), reviews(20, 0.99))).toEqual({ is: "absent" });
  expect(after(reviews(3000, 0.3, { every: 3 }))).toEqual({ is: "absent" });
  expect(driftIn(numbered(reviews(3000, 0.99, { every: 40 })), 0.05)).toEqual({ is: "absent" });
});
