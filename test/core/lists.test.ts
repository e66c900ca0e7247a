/** Reading `where`, and writing CSV. */
import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { parseWhere } from "../../activities/search/where.ts";
import { csvOf } from "../../client/server/csv.ts";

test.for([
  ["amount>=5000,region=north", ["amount >= 5000", "region = north"]],
  [" a == 'it''s, so' AND 地区 != 华 东 ", ["a = it's, so", "地区 != 华 东"]],
  ['a = "x and y" && b = O\'Neil', ["a = x and y", "b = O'Neil"]],
  ["", []],
])("where %s is read", ([text, expected]) => {
  expect(parseWhere(text).map(({ name, operator, value }) => `${name} ${operator} ${value}`)).toEqual(expected);
});

test.for(["a", "a =", "a => 1", "a = 1 or b = 2", "a = 'open", "a < null"])("where %s is refused", (text) => {
  expect(() => parseWhere(text)).toThrow(/^where /);
});

const cellOf = (value) => parse(csvOf([[value, "end"]]), { bom: true })[0][0];

test.for([
  "=1+1",
  "+49 30 1",
  "-A1",
  "@SUM(A1)",
  " =1",
  "＝1",
  "007",
  "1E5",
  "3/4",
  "2030-01",
  "MAR-1",
  "4111111111111111",
])("%j is marked as text in a CSV file", (text) => {
  expect(cellOf(text)).toBe(`'${text}`);
});

test.for([-12.5, "-12.50", "4711", "CL-2030-7", "2030-01-31T09:00:00Z", 'say "yes",\nplease', "追尾"])(
  "%j is left as it is",
  (value) => {
    expect(cellOf(value)).toBe(String(value));
  },
);

test("no formula begins after a semicolon or a line break, where some spreadsheets begin a cell", () => {
  expect(cellOf("a;=1+1\n@b")).toBe("a;'=1+1\n'@b");
});
