/** Numbers are doubles at rest, as in JSON, and decimals while they are computed with: `0.1 + 0.2` is `0.3`. */
import { Decimal } from "decimal.js";

/** More than twice the digits of a double, so that a product of two is exact. A half rounds away from zero. */
export const Exact: typeof Decimal = Decimal.clone({ precision: 40, rounding: Decimal.ROUND_HALF_UP });

export function exactSum(numbers: readonly number[]): number {
  return numbers.reduce((sum, number) => sum.plus(number), new Exact(0)).toNumber();
}
