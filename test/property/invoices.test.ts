/** Expressions against exact arithmetic, which here counts cents and thousandths in bigints. */
import fc from "fast-check";
import { expect, test } from "vitest";
import { expression } from "../../workflows/definition/expressions/expression.ts";
import { problemsAgainst } from "../../workflows/definition/json-schema.ts";
import { PARAMETERS } from "./settings.ts";

/** As JSON would bring it. */
const asNumber = (units, places) => Number(`${units}e-${places}`);
/** Half away from zero. */
const divided = (a, b) => (a < 0n ? -divided(-a, b) : (2n * a + b) / (2n * b));

const line = fc.record({
  cents: fc.bigInt({ min: -1_000_000n, max: 100_000_000n }),
  // Halves and quarters make the ties that rounding has to settle.
  thousandths: fc.oneof(fc.bigInt({ min: 1n, max: 999_000n }), fc.constantFrom(250n, 500n, 1500n)),
  discount: fc.bigInt({ min: 0n, max: 50n }),
});
const invoice = fc.record({
  lines: fc.array(line, { minLength: 1, maxLength: 30 }),
  taxPerMille: fc.constantFrom(0n, 55n, 77n, 190n, 255n),
  parts: fc.bigInt({ min: 1n, max: 12n }),
});

const INVOICE = expression(`cel.bind(
  net, sum(input.lines.map(line, round(line.price * line.quantity * (1 - line.discount / 100), 2))),
  cel.bind(total, net + round(net * input.tax / 100, 2), {
    "total": total, "cents": int(total * 100), "text": "%.2f".format([total]), "part": round(total / input.parts, 2),
    "agrees": total == input.stated, "over": total > input.stated, "rest": total - net - (input.stated - net)
  }))`);

test("an invoice adds up to the cent", () => {
  fc.assert(
    fc.property(invoice, ({ lines, taxPerMille, parts }) => {
      const net = lines.reduce(
        (sum, one) => sum + divided(one.cents * one.thousandths * (100n - one.discount), 100_000n),
        0n,
      );
      const total = net + divided(net * taxPerMille, 1000n);
      const input = {
        lines: lines.map((one) => ({
          price: asNumber(one.cents, 2),
          quantity: asNumber(one.thousandths, 3),
          discount: Number(one.discount),
        })),
        tax: asNumber(taxPerMille, 1),
        parts: Number(parts),
        stated: asNumber(total, 2),
      };
      expect(INVOICE.evaluate({ input })).toEqual({
        total: input.stated,
        cents: Number(total),
        text: input.stated.toFixed(2),
        part: asNumber(divided(total, parts), 2),
        agrees: true,
        over: false,
        rest: 0,
      });
      expect(problemsAgainst({ multipleOf: 0.01 }, input.stated)).toEqual([]);
      expect(problemsAgainst({ multipleOf: 0.01 }, asNumber(total * 10n + 1n, 3))).toHaveLength(1);
    }),
    { ...PARAMETERS, numRuns: 1000 },
  );
});
