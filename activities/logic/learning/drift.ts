/**
 * Notices that reviewers have begun to disagree more than they did, long before that shows in the error over all the
 * evidence. It is a risk-adjusted CUSUM (Steiner and others, 2000): each review is weighed against how often answers with
 * such a score had been wrong until then. So an error at a high score counts for much, and one at a low score for little.
 */
import { logOdds, type Observation } from "./threshold.ts";

/**
 * How many times as likely the latest reviews are with drift as without, as a power of e. While drift is suspected, people
 * see every case, so the matter is soon settled and a false suspicion costs little. Only a proven one discards evidence.
 */
const SUSPECTED = 4.5;
const PROVEN = 12;
/** The drift that is looked for makes this many times `maxError` of the right answers wrong. */
const SHIFT = 2;

/** `after` is the last case from before the drift. */
export type Drift = { is: "absent" | "suspected" } | { is: "proven"; after: number };

/** `observations` are in the order of their cases. */
export function driftIn(observations: readonly Observation[], maxError: number): Drift {
  const shift = Math.min(0.5, SHIFT * maxError);
  const bands = new Map<number, { reviews: number; errors: number }>();
  let sum = 0;
  let lastCalm = 0;
  for (const { case: number, score, isWrong } of observations) {
    const key = Math.max(-1, Math.min(6, Math.floor(logOdds(score))));
    const band = bands.get(key) ?? { reviews: 0, errors: 0 };
    const expected = (band.errors + 1) / (band.reviews + 2);
    sum = Math.max(0, sum + Math.log(isWrong ? (expected + shift * (1 - expected)) / expected : 1 - shift));
    if (sum === 0) lastCalm = number;
    if (sum >= PROVEN) return { is: "proven", after: lastCalm };
    bands.set(key, { reviews: band.reviews + 1, errors: band.errors + Number(isWrong) });
  }
  return { is: sum >= SUSPECTED ? "suspected" : "absent" };
}
