import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readEntries, writeEntries } from "../../activities/knowledge/files/formats.ts";

const pairs = (text, format) => readEntries(text, format).entries.map(({ key, value }) => [key, value]);

describe("CSV", () => {
  test.each([
    ["commas", 'key,value,confidence\nrefund,"30 days, at most",0.9\n'],
    ["semicolons and a decimal comma", "sep=;\nKey;Value;Confidence\nrefund;30 days, at most;9,0E-01"],
    ["tabs and other columns", "owner\tconfidence\tvalue\tkey\n\t90%\t30 days, at most\trefund\t\t\n"],
    [
      "a title and empty rows",
      'Our "rules,,\n,,\n Question , Answer ,confidence\n\nrefund, "30 days, at most" ,.9\n,,',
    ],
    ["a repeated header", 'key,value,confidence\nkey,value,confidence\nrefund,"30 days, at most",0.9'],
  ])("with %s", (_, text) => {
    expect(readEntries(text, "csv").entries).toEqual([{ key: "refund", value: "30 days, at most", confidence: 0.9 }]);
  });

  test("a cell is JSON only where that loses nothing", () => {
    const text = 'key,value\n1,5000\n2,007\n3,12345678901234567890\n4,TRUE\n5,"{""a"":1}"\n6,[Draft] a 27" screen';
    const values = [5000, "007", "12345678901234567890", true, { a: 1 }, '[Draft] a 27" screen'];
    expect(pairs(text, "csv")).toEqual(values.map((value, at) => [String(at + 1), value]));
  });

  test("every bad row is named by its line", () => {
    const text = 'Rules\nkey,value,confidence\na,"two\nlines"\nb,\nc,1,high\nd,1,0.9,x\na,other\ne,"{""a"":1"\n';
    expect(() => readEntries(text, "csv")).toThrow(
      /^line 5: value is required\nline 6: confidence must .*\nline 7: there are more cells.*\nline 8: "a" has another value at line 3\nline 9: .*not JSON$/,
    );
  });

  test.each([
    ["a,b\n1,2", /no row names the columns/],
    ["key,value,proces\na,1,desk", /line 1: "proces" is unknown. Did you mean "process"/],
    ['key,value\na,1\nb,"open\nc,"x"\n', /line 3: a quoted cell/],
    ["key,value,scope\na,1,process", /line 2: process is needed in the scope "process"/],
  ])("refuses %j", (text, message) => {
    expect(() => readEntries(text, "csv")).toThrow(message);
  });

  test("flags fill in what a row leaves out", () => {
    const text = "key,value,scope,process,node\na,1,,,\nb,1,Global,,\nc,1,,other,\nd,1,,,reply";
    expect(readEntries(text, "csv", { process: "desk" }).entries.map((e) => [e.process, e.node])).toEqual([
      ["desk", undefined],
      [undefined, undefined],
      ["other", undefined],
      ["desk", "reply"],
    ]);
  });
});

describe("JSON Lines", () => {
  test("takes lines or one list", () => {
    const items = ['{"key":"a","value":null,"process":null}', '{"Key":7,"value":"7","source":"wiki"}'];
    for (const text of [`\n${items.join("\n\n")}`, `[\n${items.join(",\n")}\n]`]) {
      expect(readEntries(text, "jsonl")).toEqual({
        entries: [
          { key: "a", value: null },
          { key: "7", value: "7" },
        ],
        skipped: ['the column "source"'],
        leftOut: [],
        notes: [],
      });
    }
  });

  test("names the bad lines", () => {
    const text = `{"key":"a","value":1}\n{"key":"b",\n3\n{"key":"c","value":"${"x".repeat(5000)}"}`;
    expect(() => readEntries(text, "jsonl")).toThrow(/^line 2: it is not JSON.*\nline 3: it must be.*\nline 4: .*4096/);
  });
});

describe("Markdown", () => {
  test("sections are entries, under the headings above them", () => {
    const text =
      '---\nprocess: desk\n---\n# Rules\nIntro.\n\n## Refunds\n\n30 days.\n\n- no: cash\n\n### Abroad\n```json\n{"days":60}\n```\n\n---\n退款\n---\n```\n# three days\n```';
    const { entries, skipped } = readEntries(text, "md");
    expect(entries).toEqual([
      { key: "Refunds", value: "30 days.\n\n- no: cash", process: "desk" },
      { key: "Refunds / Abroad", value: { days: 60 }, process: "desk" },
      { key: "退款", value: "```\n# three days\n```", process: "desk" },
    ]);
    expect(skipped).toEqual(["the text at line 5"]);
  });

  test("so are the items of a list, and the rows of a table", () => {
    const expected = Object.entries({ "route:a": "x | y", b: 2, c: "3: 4", 退款: "三天" });
    expect(pairs("# Rules\n- route:a: x | y\n- **b**: 2\n- **c:** 3: 4\n- 退款：三天", "md")).toEqual(expected);
    const rows = "| `route:a` | x \\| y |\n| b | 2 |\nc | 3: 4\n| 退款 | 三天 |";
    expect(pairs(`# Rules\n\n| **Key** | Value |\n|:--|--|\n${rows}`, "md")).toEqual(expected);
  });

  test.each([
    ["key | value\n--|--\na | 1\nb | x | y", /^line 4: there are more cells/],
    ["| key | value |\n|--|--|\n| a | 1 |\n\n| b | 2 |", /^line 5: this row is in no table/],
    ["- a: 1\n- just words", /^line 2: an item must/],
    ["## a\n1\n\n## b\n\n## c\n2", /^line 4: "b" has no text/],
  ])("refuses %j", (text, message) => {
    expect(() => readEntries(text, "md")).toThrow(message);
  });
});

describe.each(["csv", "jsonl", "md"])("an export as %s", (format) => {
  const pieces = [
    ...'"\\|,;*`=-#<>[]{}\n\r\t \u00a0\u2028\ufeff\u001b退a1😀',
    "TRUE",
    "True",
    "1,5",
    "19.90",
    "007",
    "1/2/2024",
    "null",
    "key",
    "**",
    '{"',
  ];
  const text = fc.string({ unit: fc.constantFrom(...pieces), maxLength: 6 });
  const name = text.filter(Boolean);
  const entry = fc.record({
    key: name,
    // A number that may be a rounded id is imported as text.
    value: fc.oneof(
      text,
      fc.dictionary(text, text),
      fc.jsonValue({ maxDepth: 2 }).filter((value) => !/\d{14}/.test(JSON.stringify(value).replace(/\.\d+/g, ""))),
    ),
    scope: fc.constant("activity"),
    process: name,
    node: name,
    confidence: fc.integer({ min: 50, max: 100 }).map((hundredths) => hundredths / 100),
    visibility: fc.constantFrom("public", "private"),
    keyed: fc.constant(true),
  });

  test("is imported as the same entries", () => {
    const same = (entries) => {
      expect(readEntries(writeEntries(entries, format), format).entries).toEqual(JSON.parse(JSON.stringify(entries)));
    };
    fc.assert(fc.property(fc.uniqueArray(entry, { selector: ({ key }) => key }), same), { seed: 1, numRuns: 200 });
  });
});

test("an export holds no formula for a spreadsheet to run", () => {
  const entry = { key: "@a", value: "=1+1", scope: "global", process: null, node: null, confidence: 0.7 };
  const [, row] = writeEntries([{ ...entry, visibility: "public" }], "csv").split("\n");
  expect(row).toBe('"""@a""","""=1+1""",global,,,0.7,public');
});
