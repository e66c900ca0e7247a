import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadDefinitionFile } from "../../infra/config/processes.ts";
import { DEFAULT_LIMITS } from "../../workflows/contract/limits.ts";
import { rulesFromCsv } from "../../workflows/definition/table/from-file.ts";
import { workbookOf } from "../support/workbook.ts";

const read = (...lines) => rulesFromCsv(lines.join("\r\n"), ["amount", "validFrom"]);
const CLEAN = [
  { amount: "<= 5000", validFrom: ">= 2030-01-31", approver: "lead", feeRate: 0.015, urgent: false, account: "0042" },
  { amount: "> 5000", validFrom: "-", approver: "cfo, ceo", feeRate: 0.2, urgent: true, account: "17" },
];

test.each([
  [
    "clean",
    "amount,validFrom,approver,feeRate,urgent,account",
    "<= 5000,>= 2030-01-31,lead,1.50E-02,false,0042",
    '> 5000,-,"cfo, ceo",0.2,true,17',
  ],
  [
    "German",
    "sep=;",
    "Amount (EUR);Valid from;Approver;Fee rate;Urgent;Account;",
    "<= 5.000,00 €;>= 31.01.2030;lead;1,5 %;FALSE;0042;",
    "> 5.000;;cfo, ceo;20%;TRUE;17;",
  ],
  [
    "American",
    "Authority 2030,,",
    "",
    "AMOUNT,VALID_FROM,APPROVER,FEE RATE,URGENT,ACCOUNT",
    '"<= $5,000",>= 1/31/2030, lead ,1.5%,False,0042',
    ",,,,,",
    '"> 5,000",-,"cfo, ceo",20%,True,17',
    "",
  ],
  [
    "tabbed",
    "account\tamount\tvalid from\tapprover\tfee rate\turgent",
    "0042\t<= 5 000\t>= 31 Jan 2030\tlead\t0.015\tfalse",
    "17\t＞ ５０００\t\tcfo, ceo\t0.20\ttrue",
  ],
])("a %s file gives the same rules", (_name, ...lines) => expect(read(...lines)).toEqual(CLEAN));

test("a list or a code among the outputs stays as written, and settles no other cell", () => {
  const rules = read(
    "amount,validFrom,levels,ids,limit",
    '"<= 1,00,000",-,"1,2","101,102",(500.00)',
    '"> 100,000",-,3,"1042,1043","1,200.00"',
  );
  expect(rules.map(Object.values)).toEqual([
    ["<= 100000", "-", "1,2", "101,102", "(500.00)"],
    ["> 100000", "-", "3", "1042,1043", "1,200.00"],
  ]);
});

const HEADER = "amount;validFrom;approver";
test.each([
  [[HEADER, "<= 5.000;-;lead"], 'in row 2, "<= 5.000" under amount could mean 5 or 5000'],
  [[HEADER, "-;>= 03/04/2030;lead"], "could mean 2030-04-03 or 2030-03-04"],
  [[HEADER, "-;>= 30.02.2030;lead"], "2030-02-30, which does not exist"],
  [[HEADER, "-;>= 31.01.30;lead"], "Write its year in full"],
  [[HEADER, "<= 5;-;lead;cfo"], 'row 2 has "cfo" under no header'],
  [[HEADER, "<= 5;-;lead", "", "Approved by the board"], 'row 4, "Approved by the board", is not a whole rule'],
  [
    ["sum;validFrom;approver", "1;-;lead"],
    "no header row has the column amount. The nearest has sum, validFrom, approver",
  ],
  [["amount;Amount (max);validFrom;approver", "1;2;-;lead"], "two columns are headed amount"],
  [["amount,validFrom,approver", "<= 5.000,-,lead"], "could mean 5 or 5000"],
  [[HEADER, "100,200;-;lead"], "could be a number or a list"],
  [[HEADER, "<= 5 EUR;-;lead", "> 5 USD;-;cfo"], "mixes EUR, USD"],
  [[`${HEADER};clause`, "<= 5.000 €;-;lead;4.1"], "could mean 5 or 5000"],
  [[`${HEADER};note`, "<= 5;-;lead;", ";;;From 2030"], "row 3 has no conditions and no approver"],
  [[HEADER, "<= 5;-;19", "> 5;-;7%"], "some numbers with % and some without"],
  [[HEADER, "<= 5;-;#DIV/0!"], "row 2 has #DIV/0!"],
  [[HEADER, "<= 5;-;1.87654E+18"], "row 2 has 1.87654E+18"],
  [[HEADER], "no rules below its header"],
])("%j is refused", (lines, cause) => expect(() => read(...lines)).toThrow(cause));

test("a workbook beside the definition gives its rules, with merged cells filled in", () => {
  const folder = mkdtempSync(join(tmpdir(), "stepwell-table-"));
  const rows = [
    ["Limits 2030"],
    ["Region", "Amount", "Approver", "Fee", "Review on"],
    ["north", "<= 5000", "lead", { value: 0.015, format: "0.0%" }, { value: 47514, format: "dd.mm.yyyy" }],
    [null, "> 5000", "cfo", 0.2, null],
  ];
  const sheets = [
    { name: "Notes", rows: [["Kept by finance"]] },
    { name: "Limits", rows, merged: ["A1:E1", "A3:A4"] },
  ];
  writeFileSync(join(folder, "limits.xlsx"), workbookOf(sheets));
  const who = { type: "table", inputs: { region: "a", amount: 1 }, rules: { file: "limits.xlsx" }, next: "done" };
  writeFileSync(join(folder, "p.json"), JSON.stringify({ name: "p", nodes: { who, done: { type: "end" } } }));
  const { findings, definition } = loadDefinitionFile(join(folder, "p.json"), { limits: DEFAULT_LIMITS });
  expect(findings).toEqual([]);
  expect(definition.nodes.who.rules).toEqual([
    { region: "north", amount: "<= 5000", approver: "lead", fee: 0.015, reviewOn: "2030-01-31" },
    { region: "north", amount: "> 5000", approver: "cfo", fee: 0.2, reviewOn: null },
  ]);
});
