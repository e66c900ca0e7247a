import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readWorkbookFile } from "../../infra/config/workbook.ts";
import { workbookOf } from "../support/workbook.ts";

function read(bytes: Uint8Array) {
  const path = join(mkdtempSync(join(tmpdir(), "workbook-")), "rules.xlsx");
  writeFileSync(path, bytes);
  return readWorkbookFile(path);
}

test("a cell is its value, whatever its format", () => {
  const cells = [
    [{ value: 1234567.5, format: '#,##0.00 "€"' }, "1234567.5"],
    [{ value: 0.15, format: 9 }, "0.15"],
    [{ value: 0.1 + 0.2, formula: "0.1+0.2" }, "0.3"],
    [1e-7, "0.0000001"],
    [4111111111111111, "4111111111111111"],
    [{ value: 46082, format: 14 }, "2026-03-01"],
    [{ value: 46082, format: 31 }, "2026-03-01"],
    [{ value: 46082 + 9.5 / 24, format: "dd.mm.yyyy hh:mm" }, "2026-03-01T09:30:00"],
    [{ value: 9.5 / 24, format: "h:mm" }, "09:30:00"],
    [{ value: 1.5, format: "[h]:mm" }, "36:00:00"],
    [true, "true"],
    [null, ""],
    ["007 <&>", "007 <&>"],
  ] as const;
  const [sheet] = read(workbookOf([{ name: "Rules", rows: [cells.map(([cell]) => cell)] }]));
  expect(sheet?.rows).toEqual([cells.map(([, text]) => text)]);
});

test("merged cells are filled in, rows keep their places, and hidden sheets are left out", () => {
  const rows = [[], ["EU", 1], [null, 2, null], [null, null]];
  const sheets = [
    { name: "Old", rows: [["x"]], hidden: true },
    { name: "Rules", rows, merged: ["A2:A3"] },
  ];
  expect(read(workbookOf(sheets))).toEqual([
    {
      name: "Rules",
      rows: [
        ["", ""],
        ["EU", "1"],
        ["EU", "2"],
      ],
    },
  ]);
});

test("a workbook that counts from 1904 has the same dates", () => {
  const rows = [[{ value: 46082 - 1462, format: 14 }]];
  expect(read(workbookOf([{ name: "Mac", rows }], { is1904: true }))[0]?.rows).toEqual([["2026-03-01"]]);
});

test.each([
  [/is not an Excel workbook/, Buffer.from("amount,approver\n")],
  [/cell B1 of the sheet "A" has a formula with no result/, [1, { value: null, formula: "A1*2" }]],
  [/cell A1 of the sheet "A" has more digits/, [2 ** 61]],
])("it refuses with %s", (message, given) => {
  expect(() => read(Array.isArray(given) ? workbookOf([{ name: "A", rows: [given] }]) : given)).toThrow(message);
});

test("a missing file is named as that", () => {
  expect(() => readWorkbookFile(join(tmpdir(), "absent.xlsx"))).toThrow("there is no such file");
});
