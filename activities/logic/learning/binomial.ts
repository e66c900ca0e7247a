/** The exact binomial test, and the bounds that follow from it (Clopper and Pearson). */

/** The chance of at most `hits` in `trials`, if each has the chance `rate`. Terms are summed as logarithms, which cannot underflow. */
export function atMost(hits: number, trials: number, rate: number): number {
  if (hits >= trials || rate <= 0) return 1;
  if (rate >= 1) return 0;
  const odds = Math.log(rate) - Math.log1p(-rate);
  let term = trials * Math.log1p(-rate);
  let sum = Math.exp(term);
  for (let hit = 1; hit <= hits; hit++) {
    term += Math.log((trials - hit + 1) / hit) + odds;
    sum += Math.exp(term);
  }
  return Math.min(1, sum);
}

/** The highest rate that so few `hits` do not rule out, where being wrong about that has the chance `risk`. */
export function upperBound(hits: number, trials: number, risk: number): number {
  let [low, high] = [0, 1];
  for (let halvings = 0; halvings < 30; halvings++) {
    const middle = (low + high) / 2;
    if (atMost(hits, trials, middle) > risk) low = middle;
    else high = middle;
  }
  return high;
}

/** The interval that holds the true rate 95 times in 100. */
export function interval(hits: number, trials: number): [low: number, high: number] {
  return [1 - upperBound(trials - hits, trials, 0.025), upperBound(hits, trials, 0.025)];
}
