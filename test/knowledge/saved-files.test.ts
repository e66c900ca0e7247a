/** Knowledge files as people have them: with their own headers, spellings and ways of writing a question. */
import { describe, expect, test } from "vitest";
import { readEntries } from "../../activities/knowledge/files/formats.ts";

const read = (text, format, options = {}) => readEntries(text, format, {}, options);
const pairs = (text, format, options = {}) =>
  Object.fromEntries(read(text, format, options).entries.map(({ key, value }) => [key, value]));

describe("other headers", () => {
  const columns = { keyColumn: "vraag", valueColumn: "Antwoord" };
  test.each([
    ["csv", "Vragen, 2024\n\nvraag;antwoord\nWanneer?;Nu, of morgen\nWaar?;Hier", 3],
    ["csv", '"vraag","antwoord"\nWanneer?,"Nu, of morgen"\nWaar?,Hier', 1],
    ["jsonl", '{"vraag":"Wanneer?","antwoord":"Nu, of morgen"}\n{"vraag":"Waar?","antwoord":"Hier"}', 1],
    ["md", "# Vragen\n\n| vraag | antwoord |\n|-|-|\n| Wanneer? | Nu, of morgen |\n| Waar? | Hier |", 3],
  ])("in %s are refused with the flags that import them: %j", (format, text, line) => {
    expect(() => read(text, format)).toThrow(
      `line ${line} has "vraag", "antwoord". Say which they are, as in --key-column "vraag" --value-column "antwoord"`,
    );
    expect(pairs(text, format, columns)).toEqual({ "Wanneer?": "Nu, of morgen", "Waar?": "Hier" });
    expect(() => read(text, format, { ...columns, valueColumn: "reply" })).toThrow('there is no column "reply"');
  });

  test("a named column takes the place of the usual one", () => {
    const text = 'key,question,"Answer, short",answer\n1,Why?,So,Because';
    expect(read(text, "csv", { keyColumn: "question", valueColumn: "answer, short" })).toMatchObject({
      entries: [{ key: "Why?", value: "So" }],
      skipped: ['the column "key"', 'the column "answer"'],
    });
    expect(() => read("question,response\na,b", "csv")).toThrow('as in --value-column "response",');
  });

  test("a column that only looks like a field can be ignored", () => {
    const text = "key,value,role,scope\na,b,clerk,Europe";
    expect(() => read(text, "csv")).toThrow('give --ignore-column "role"');
    expect(read(text, "csv", { ignoreColumn: ["role", "Scope"] }).entries).toEqual([{ key: "a", value: "b" }]);
  });
});

describe("bad rows", () => {
  test("are all named and left out, and no other is", () => {
    const isLong = (row) => row % 8 === 0;
    const rows = Array.from({ length: 213 }, (_, row) => row);
    const text = ["key,value", ...rows.map((row) => `q${row},${"x".repeat(isLong(row) ? 5000 : 50)}`)].join("\n");
    expect(() => read(text, "csv")).toThrow(expect.objectContaining({ bad: 27, good: 186 }));
    const { entries, leftOut } = read(text, "csv", { skipBadRows: true });
    expect(entries.map(({ key }) => key)).toEqual(rows.filter((row) => !isLong(row)).map((row) => `q${row}`));
    expect(leftOut).toEqual(rows.filter(isLong).map((row) => `line ${row + 2}: value may have 4096 bytes at most`));
  });

  test.each([
    ["csv", "key,value,proces\na,1,desk", /Did you mean "process"/],
    ["csv", 'key,value\na,1\nb,"open\nc,2', /a quoted cell/],
    ["csv", "key,value\na,\n", /value is required/],
    ["md", "---\nprocess: [desk\n---\n- a: 1", /the front matter/],
  ])("do not include a fault of the whole file: %s %j", (format, text, message) => {
    expect(() => read(text, format, { skipBadRows: true })).toThrow(message);
  });
});

describe("a column", () => {
  const column = (cells, options = {}) => {
    const { entries, notes } = read(
      ["key;value", ...cells.map((cell, at) => `k${at};${cell}`)].join("\n"),
      "csv",
      options,
    );
    return { values: entries.map(({ value }) => value), notes: notes.join("\n") };
  };

  test.each([
    { cells: ["19.99", "19.90", "20.00", "-0.50"], values: [19.99, 19.9, 20, -0.5] },
    { cells: ["19.99", "on request", "19.90"], values: [19.99, "on request", 19.9] },
    { cells: ["19,99", "1.234", "5", "1 234,50"], values: [19.99, 1234, 5, 1234.5] },
    { cells: ["19.99", "1,234", "1,23,456.50"], values: [19.99, 1234, 123456.5] },
    { cells: ["1.999E+01", "１９．９０", "5E-02"], values: [19.99, 19.9, 0.05] },
    { cells: ["17", "1.87654E+18", "12E4"], values: ["17", "1.87654E+18", "12E4"] },
    { cells: ["12345", "01234"], values: ["12345", "01234"] },
    { cells: ["17", "1876543210987654321"], values: ["17", "1876543210987654321"] },
    { cells: ["1.9", "1.10", "1.10.2"], values: ["1.9", "1.10", "1.10.2"] },
    { cells: ["True", "false", "FALSE"], values: [true, false, false] },
    { cells: ["03/04/2024", "25.12.2024"], values: ["2024-04-03", "2024-12-25"] },
    { cells: ["3/4/2024", "12/25/2024"], values: ["2024-03-04", "2024-12-25"] },
    { cells: ["4 Mar 2024", "March 4, 2024", "2024/3/4", "2024年3月4日"], values: Array(4).fill("2024-03-04") },
  ])("has one type: $cells", ({ cells, values }) => {
    expect(column(cells).values).toEqual(values);
  });

  test.each([
    { cells: ["1,234", "5"], kept: ["1,234", "5"], flag: { decimal: "point" }, values: [1234, 5] },
    { cells: ["1.234", "5"], kept: [1.234, 5], flag: { decimal: "comma" }, values: [1234, 5] },
    { cells: ["19,99", "free"], kept: ["19,99", "free"], flag: { decimal: "comma" }, values: [19.99, "free"] },
    { cells: ["03/04/2024"], kept: ["03/04/2024"], flag: { dates: "mdy" }, values: ["2024-03-04"] },
    { cells: ["15/03/24"], kept: ["15/03/24"], flag: { dates: "dmy" }, values: ["2024-03-15"] },
    { cells: ["3.10", "3.9"], kept: [3.1, 3.9], flag: { text: true }, values: ["3.10", "3.9"] },
  ])(
    "that can be read in two ways is named, with the flag that settles it: $cells",
    ({ cells, kept, flag, values }) => {
      const note = new RegExp(`^line 2: ${cells[0]} .* --${Object.keys(flag)[0]}`);
      expect(column(cells)).toEqual({ values: kept, notes: expect.stringMatching(note) });
      expect(column(cells, flag)).toEqual({ values, notes: "" });
    },
  );

  test("of numbers has its stray text named", () => {
    expect(column(["1", "#DIV/0!", "3"]).notes).toBe("line 3: #DIV/0! is no number, unlike most of its column");
  });

  test("is also the items or the sections of Markdown", () => {
    for (const text of ["- a: 19.99\n- b: 19.90", "## a\n19,99\n## b\n19,90"])
      expect(pairs(text, "md")).toEqual({ a: 19.99, b: 19.9 });
  });
});

describe("a FAQ", () => {
  const answers = { "How do I pay?": "In two ways:\n\n- Card: at once\n- Invoice: in 30 days", "Tea & milk?": "Yes." };
  const faq = (section) =>
    `# FAQ\n\n${Object.entries(answers)
      .map(([question, answer]) => section(question, answer))
      .join("\n\n")}\n`;
  const escaped = (text) => text.replace("&", "&amp;");

  test.each([
    ["<h3>", (q, a) => `<h3>${escaped(q)}</h3>\n\n${a}`],
    ["<h3> right above the answer", (q, a) => `<H3 id="q">\n  <b>${q}</b>\n</H3>\n${a}`],
    ["<h3> after an anchor", (q, a) => `<a name="q"></a><h3>${q}</h3>\n\n${a}`],
    ["<details>", (q, a) => `<details>\n<summary>${q}</summary>\n\n${a}\n\n</details>`],
    ["<dt>", (q, a) => `<dl><dt>${q}</dt>\n<dd>${a}\n\n</dd></dl>`],
    ["bold lines", (q, a) => `**${q}**\n${a}`],
    ["Q: and A:", (q, a) => `Q: ${q}\n\nA: ${a}`],
    ["bold Q: and A:", (q, a) => `**Q: ${q}**\n**A:** ${a}`],
  ])("gives its questions when they are %s", (_, section) => {
    expect(pairs(faq(section), "md")).toEqual(answers);
  });

  test("may mix both kinds of heading, and a heading in code or a comment is none", () => {
    const code = "```html\n<h3>No</h3>\n```\n\n<!-- <h3>Old</h3> -->";
    const text = `<h1>FAQ</h1>\n\n## Pay\n<h3>How?</h3><p>So.</p>\n<h3>When?</h3>\n\n${code}\n\n<h3>Why?</h3>`;
    expect(read(text, "md", { skipBadRows: true })).toMatchObject({
      entries: [
        { key: "Pay / How?", value: "So." },
        { key: "Pay / When?", value: code },
      ],
      leftOut: ['line 13: "Pay / Why?" has no text under it'],
    });
  });

  test("with one question is not taken for the bullets of its answer", () => {
    expect(pairs("<h3>How?</h3>\n\n- Card: now\n- Cash: later", "md")).toEqual({
      "How?": "- Card: now\n- Cash: later",
    });
  });

  test.each([
    ["plain lines", (q, a) => `${q}\n\n${a}`],
    ["headings in quotations", (q, a) => `> <h3>${q}</h3>\n\n${a}`],
  ])("is refused when its questions are %s", (_, section) => {
    expect(() => read(faq(section), "md")).toThrow(/^line 3: there are questions that are no headings.*--layout items/);
    expect(pairs(faq(section), "md", { layout: "items" })).toEqual({ Card: "at once", Invoice: "in 30 days" });
  });

  test("is not taken for a table in one of its answers", () => {
    const text = "## What is it?\n\n| Term | Definition |\n|-|-|\n| a | b |\n\n## Why?\n\nSo.";
    expect(() => read(text, "md")).toThrow("--layout sections or --layout tables");
    expect(Object.keys(pairs(text, "md", { layout: "sections" }))).toEqual(["What is it?", "Why?"]);
  });

  test("keeps its place under front matter that opens with a comment, and its formulas whole", () => {
    const text = "---\n# Where it holds\nprocess: desk\n---\n## Area\n$$\na\n=\nb\n$$\n## Days\n3~5";
    expect(read(text, "md").entries).toEqual([
      { key: "Area", value: "$$\na\n=\nb\n$$", process: "desk" },
      { key: "Days", value: "3~5", process: "desk" },
    ]);
  });
});
