import { describe, expect, test } from "vitest";
import { expression } from "../../workflows/definition/expressions/expression.ts";

const input = {
  price: 19.99,
  fee: 1.1,
  none: 0,
  owners: { 4100: "ann" },
  total: "NaN",
  lines: [
    { sku: "b", amount: 3100.03 },
    { sku: "a", amount: 1000 },
    { sku: "c", amount: 899.97 },
  ],
};
const evaluated = (source, more = {}) =>
  expression(source).evaluate({ input, now: "2030-01-31T23:30:00.000Z", ...more });

describe("an expression gives", () => {
  test.each([
    ["0.1 + 0.2 == 0.3", true],
    ["1000 + 3100.03 + 899.97 > 5000", false],
    ["sum(input.lines.map(line, line.amount))", 5000],
    ["sum([]) + [1, 2].sum() / 2", 1.5],
    ["int(input.price * 100)", 1999],
    ["input.fee * 3", 3.3],
    ["100.0 / 3 * 3", 100],
    ["input.price % 0.01", 0],
    ["7 / 2", 3],
    ["[input.?missing.orValue(5) / 2, math.greatest(input.none, 5) / 2]", [2.5, 2.5]],
    [
      '[input.?fee == 1.1, input.?missing == null, input.lines.first().value().sku, ["a"].first() in ["a"]]',
      [true, true, "b", true],
    ],
    ["[input.owners[?4100.0].orValue(null), 4100 in input.owners]", ["ann", true]],
    ['string(int("1234567890123456789") + input.none + 3.0)', "1234567890123456792"],
    ['formatMoney(1234.56, "en", "HUF").endsWith("1,234.56")', true],
    ["[round(1.005, 2), round(-2.5), round(1250, -2), math.round(0.5)]", [1.01, -3, 1300, 1]],
    ["[math.greatest(1, 2.5), math.least([3, 2]), math.abs(-2), math.ceil(1.2)]", [2.5, 2, 2, 2]],
    ['"a😀b".indexOf("b")', 2],
    ['"a😀b".substring(1, 2) + "a😀b".charAt(2) + "ab😀".reverse()', "😀b😀ba"],
    ['["a-b-c".replace("-", "$&"), "a-b-c".replace("-", "", 1)]', ["a$&b$&c", "ab-c"]],
    ['"%s owes %.2f, %d%%".format(["Ada", 1.005, 7])', "Ada owes 1.01, 7%"],
    ['input.lines.sortBy(line, -line.amount).map(line, line.sku).join("")', "bac"],
    ["[3, 1.0, 1, 2].distinct().sort().slice(1, 3)", [2, 3]],
    ["[[1, [2]], 3].flatten(2) + lists.range(2).reverse()", [1, 2, 3, 1, 0]],
    ["[[].first(), [1, 2].last()]", [null, 2]],
    ["sets.contains([1, 2], [2.0]) && !sets.intersects([1], [3])", true],
    ["input.lines.transformList(at, line, at > 0, line.sku)", ["a", "c"]],
    ['{"a": 1}.transformMap(key, value, value * 2)', { a: 2 }],
    ["[[1, 2]].map(lists, lists.size())", [2]],
    ['duration("5d")', "432000s"],
    ['duration("P1DT2H") == duration("26h")', true],
    ['[string(-duration("1.5s")), duration("1s") - duration("2.5s")]', ["-1.5s", "-1.5s"]],
    ['duration("1d") * input.fee / duration("1h")', 26.4],
    ['int(timestamp("1970-01-02"))', 86400],
    ['[now.getDate(), now.getDate("Asia/Tokyo"), now.getDayOfYear("+01:00")]', [31, 1, 31]],
    ['timestamp("2030-07-01 09:00", "Europe/Berlin")', "2030-07-01T07:00:00.000Z"],
    ['[formatNumber(1234.565, "de", 2), formatNumber(0.12345, "en")]', ["1.234,57", "0.12345"]],
    ['[formatMoney(1.005, "en-US", "USD"), formatMoney(1234.5, "en", "jpy")]', ["$1.01", "¥1,235"]],
    ['formatDate(now, "de", "long")', "31. Januar 2030"],
    ['formatDate(now, "zh-CN", "long", "Asia/Shanghai")', "2030年2月1日"],
    ['formatDate("2030-01-31", "en", "dd/MM/yyyy", "America/Lima")', "31/01/2030"],
  ])("%s", (source, expected) => expect(evaluated(source)).toEqual(expected));

  test("times in the definition's zone", () => {
    const scope = { __time: { timeZone: "Asia/Shanghai" } };
    expect(evaluated('[timestamp("2030-02-01"), now.getHours(), formatDate(now, "en")]', scope)).toEqual([
      "2030-01-31T16:00:00.000Z",
      7,
      "Feb 1, 2030",
    ]);
  });
});

test.each([
  ["input.price / input.none > 5000", "division by zero"],
  ['"1" + input.price', "Convert one of them"],
  ['sum([1, "2"])', 'sum() needs a number, and got the text "2"'],
  ["double(input.total) > 5000", "double() needs"],
  ['now.getHours("BST")', "not a time zone"],
  ['formatDate(now, "en", "yyyy-mm-dd")', "yyyy-MM-dd"],
  ['int("")', "int() needs"],
  ['double("1," + "200")', "double() needs"],
  ['[1, "a"].sort()', "cannot compare"],
  ['timestamp("03.04.2030")', "timestamp() needs a date"],
  ['duration("5bd")', "addTime"],
  ['now.getHours("local")', "not a time zone"],
  ['formatNumber(1, "xx")', "needs a locale"],
  ['formatMoney(1, "en", "EURO")', "needs a currency"],
  ['formatDate(now, "en", "YYYY-MM-DD")', "yyyy-MM-dd"],
  ["rond(1.5)", "Did you mean round()?"],
  ["max(1, 2)", "Did you mean math.greatest()?"],
  ["round(1, 2, 3)", "takes 1 to 2 arguments"],
  ['range(30).map(a, range(99999).map(b, "x").join("").replace("x", "yyyyyyyy")).size()', "too many steps"],
  ['cel.bind(s, range(99999).map(b, "x").join(""), s.replace("", s).size())', "too many steps"],
])("%s fails: %s", (source, cause) => expect(() => evaluated(source)).toThrow(cause));
