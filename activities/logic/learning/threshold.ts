/**
 * The lowest score from which cases may go unattended.
 *
 * Trying many thresholds, and keeping the lowest that happens to pass, would pass a bad one far more often than 5 times
 * in 100. So they are tested in a fixed order, from the highest down, and the search ends at a failure. One unlucky
 * review among the few at the top must not end it for good, so it has up to four starts, which share the 5%. A start's
 * share is carried down for as long as tests pass. This is the fallback procedure of Wiens (2003).
 */
import type { Evidence } from "../../../workflows/contract/learning.ts";
import { atMost, upperBound } from "./binomial.ts";

/** A reviewed case. `weight` makes up for some cases being likelier than others to come before a person. */
export interface Observation {
  case: number;
  score: number;
  weight: number;
  isWrong: boolean;
}

export interface Earned {
  threshold: number | null;
  evidence: Evidence;
}

const RISK = 0.05;
const GUESSING_RISK = 0.0001;
const STARTS = 4;
/** Scores crowd towards 1, so thresholds are spaced evenly in log odds. The lowest is a score of 0.5. */
const STEP = 0.1;
const THRESHOLDS = 140;

/** Sums over the reviews from some threshold up. */
type Tally = { reviews: number; errors: number; weight: number; squaredWeight: number; wrongWeight: number };

export function logOdds(score: number): number {
  return Math.log(score / (1 - score));
}

/**
 * Returns no threshold below 0.5, whatever the evidence. Otherwise many easy cases could pay for the errors among those
 * that resemble nothing or contradict their precedents, and anybody could write such a case.
 */
export function earnedBy(observations: readonly Observation[], maxError: number): Earned {
  const { levels, all } = talliesOf(observations);
  const overall = effective(all);
  // Lucky guesses agree with precedents too. An agent that is not clearly right more often than wrong earns nothing.
  if (atMost(overall.hits, overall.trials, 0.5) > GUESSING_RISK) return { threshold: null, evidence: evidenceOf(all) };
  const fewest = Math.log(RISK / STARTS) / Math.log1p(-maxError);
  // The starts depend on how many reviews there are, and not on how they came out.
  const starts = Array.from({ length: STARTS }, (_, at) =>
    levels.find(({ tally }) => effective(tally).trials >= fewest * 2 ** at),
  ).filter((level) => level !== undefined);

  let risk = 0;
  let lowest: (typeof levels)[number] | undefined;
  for (const level of levels) {
    risk += (RISK * starts.filter((start) => start === level).length) / Math.max(1, starts.length);
    const { hits, trials } = effective(level.tally);
    if (risk > 0 && atMost(hits, trials, maxError) <= risk) lowest = level;
    else risk = 0;
  }
  return { threshold: lowest?.threshold ?? null, evidence: evidenceOf(lowest?.tally ?? all) };
}

/** For each threshold that some review just reaches, the highest first. */
function talliesOf(observations: readonly Observation[]): {
  levels: { threshold: number; tally: Tally }[];
  all: Tally;
} {
  const steps = new Map<number, Observation[]>();
  for (const one of observations) {
    const step = Math.max(-1, Math.min(THRESHOLDS - 1, Math.floor(logOdds(one.score) / STEP)));
    const others = steps.get(step);
    if (others) others.push(one);
    else steps.set(step, [one]);
  }
  const all: Tally = { reviews: 0, errors: 0, weight: 0, squaredWeight: 0, wrongWeight: 0 };
  const levels = [...steps]
    .sort(([a], [b]) => b - a)
    .flatMap(([step, members]) => {
      for (const { weight, isWrong } of members) {
        all.reviews++;
        all.weight += weight;
        all.squaredWeight += weight ** 2;
        all.errors += Number(isWrong);
        all.wrongWeight += isWrong ? weight : 0;
      }
      return step < 0 ? [] : { threshold: 1 / (1 + Math.exp(-step * STEP)), tally: { ...all } };
    });
  return { levels, all };
}

/** An unweighted sample that is worth as much (Kish), with the weighted error rate. Both are rounded to the safe side. */
function effective({ weight, squaredWeight, wrongWeight }: Tally): { hits: number; trials: number } {
  if (weight === 0) return { hits: 0, trials: 0 };
  const trials = Math.floor(weight ** 2 / squaredWeight + 1e-9);
  return { hits: Math.max(0, Math.ceil((trials * wrongWeight) / weight - 1e-9)), trials };
}

function evidenceOf(tally: Tally): Evidence {
  const { reviews, errors, weight, wrongWeight } = tally;
  const { hits, trials } = effective(tally);
  const errorRate = weight > 0 ? wrongWeight / weight : 0;
  return { reviews, errors, effectiveReviews: trials, errorRate, bound: upperBound(hits, trials, RISK) };
}
