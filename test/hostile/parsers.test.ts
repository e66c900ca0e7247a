/** The small languages that people and models write, and the files that they upload. */
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { strFromU8, strToU8, unzipSync, zipSync } from "fflate";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { textBeforeCalls, withWrittenCalls } from "../../activities/logic/answers/call-markup.ts";
import { readAnswer } from "../../activities/logic/answers/read-json.ts";
import { parseWhere } from "../../activities/search/where.ts";
import { parseExpression } from "../../client/authoring/bpmn/expressions/parse.ts";
import { readSignature, signedHeaders } from "../../client/sdk/delivery-signature.ts";
import { configure } from "../../infra/config/configuration.ts";
import { convert } from "../../infra/conversion/formats/any-file.ts";
import { CONVERSION_LIMITS as limits } from "../../infra/conversion/limits.ts";
import { decodeText } from "../../workflows/contract/decode.ts";
import { parseCell } from "../../workflows/definition/table/cells.ts";
import { rulesFromCsv } from "../../workflows/definition/table/from-file.ts";
import { parseDuration, parseSpan } from "../../workflows/definition/time/duration.ts";
import { parseEnd, parseInstant } from "../../workflows/definition/time/instant.ts";
import { pdfOf } from "../setup/pdf.ts";
import { tempDir } from "../setup/services.ts";
import { emailOf, heading, item, paragraph, table, wordOf } from "../support/documents.ts";
import { workbookOf } from "../support/workbook.ts";
import { damagedText, damagedValue, expectClear, outcomeOf, runs, Tally, TIMEOUT_MS } from "./inputs.ts";

const NUMBERS = ["9", ".", "-", "00", "9".repeat(30), "e9"];

/** `read` gives a word for each outcome. The cases must lead to all of `expected`, or they would test too little. */
async function fuzz(inputs, share, expected, read) {
  const tally = new Tally();
  await fc.assert(
    fc.asyncProperty(inputs, async (input) => tally.add(await read(input))),
    runs(share),
  );
  expect(tally.missing(expected)).toEqual([]);
}

/** For a parser whose caller gives its error a code. */
function okOrRefused(attempt) {
  try {
    attempt();
    return "ok";
  } catch (error) {
    if (["TypeError", "RangeError", "SyntaxError", "AssertionError"].includes(error.name)) throw error;
    expectClear(error.message);
    return "refused";
  }
}

describe("what a person writes is read or clearly refused", { timeout: TIMEOUT_MS }, () => {
  test("a cell of a decision table", () => {
    const samples = ["<= 5000", "[1..10)", '"a, b", east', "not(north, 5+)", "> 100 and <= 200", "< 2030-01-31"];
    return fuzz(damagedText(samples, [...NUMBERS, ..."()[],≤<", "not(", " and "]), 0.5, ["ok", "refused"], (cell) =>
      okOrRefused(() => {
        for (const { interval } of parseCell(cell)?.items ?? [])
          if (interval) expect(interval.low).toBeLessThanOrEqual(interval.high);
      }),
    );
  });

  test("a decision table in CSV", () => {
    const samples = ['amount,region,approver\n<= 5000,-,lead\n> 5000,"north, east",cfo', "amount;approver\r\n1,5;a"];
    return fuzz(damagedText(samples, [...NUMBERS, ...',;\n"']), 0.25, ["ok", "refused"], (text) =>
      okOrRefused(() => {
        for (const rule of rulesFromCsv(text, ["amount"])) expect(JSON.parse(JSON.stringify(rule))).toEqual(rule);
      }),
    );
  });

  test("a duration", () =>
    fuzz(
      damagedText(["1h30m", "5bd", "PT1.5S", "-2d", "P1DT2H", "4bh"], [...NUMBERS, ..."dhmsbP"]),
      0.5,
      [true, false],
      (text) => {
        const [ms, span] = [parseDuration(text), parseSpan(text)];
        if (ms !== undefined) expect(ms >= 0 && ms <= 101 * 366 * 86_400_000).toBe(true);
        for (const part of Object.values(span ?? {})) expect(part).not.toBeNaN();
        return span !== undefined;
      },
    ));

  test("a date or a time", () => {
    const samples = ["2030-01-31", "2030-03-31T02:30", "2030-01-31T09:00:00.123+08:00"];
    return fuzz(damagedText(samples, [...NUMBERS, ..."T:Z+012"]), 0.5, [true, false], (text) => {
      const [start, end] = [parseInstant(text, "Europe/Berlin"), parseEnd(text, "Europe/Berlin")];
      if (start !== undefined) expect(new Date(end).getTime()).toBeGreaterThanOrEqual(new Date(start).getTime());
      return start !== undefined;
    });
  });

  test("a search's conditions", () => {
    const samples = ['amount >= 5000, region = "north, east"', "a != null and b = 'it''s'"];
    return fuzz(damagedText(samples, [..."<>=!,", " and ", "null"]), 0.5, ["ok", "INVALID_INPUT"], (text) =>
      outcomeOf(() => {
        // The operator is the one part that goes into SQL as it is.
        for (const { operator } of parseWhere(text)) expect(operator).toMatch(/^([<>!]?=|[<>])$/);
      }, "INVALID_INPUT"),
    );
  });

  test("an expression in a BPMN file", () => {
    const samples = [
      '= a.b > 5 and not(c in ["x", 1..3])',
      '= if a then count(b) else "c"',
      `\${a.b >= 5 && !empty c}`,
    ];
    return fuzz(
      damagedText(samples, [...NUMBERS, ..."()[]{}", " and "]),
      0.25,
      [true, false],
      (text) => parseExpression(text) !== undefined,
    );
  });

  test("an OpenAPI file", () => {
    const [folder, tools] = [tempDir(), join(import.meta.dirname, "../tools")];
    writeFileSync(join(folder, "payment.yaml"), readFileSync(join(tools, "payment.yaml")));
    const config = { openapi: { bank: { spec: "bank.json", baseURL: "http://127.0.0.1", auth: { apiKey: "k" } } } };
    const specs = damagedValue([parse(readFileSync(join(tools, "bank.openapi.yaml"), "utf8"))]);
    return fuzz(specs, 0.1, ["ok", "INVALID_CONFIG"], (spec) => {
      writeFileSync(join(folder, "bank.json"), JSON.stringify(spec));
      return outcomeOf(() => configure(config, folder, undefined, {}), "INVALID_CONFIG");
    });
  });
});

describe("what a model writes", { timeout: TIMEOUT_MS }, () => {
  const MARKS = [..."{}[],:", "```", "null", "<tool_call>", "</tool_call>"];

  test("gives an answer that fits the schema, or a problem to tell it", () => {
    const properties = { amount: { type: "number" }, tags: { type: "array", items: { type: "string" } } };
    const schema = { type: "object", required: ["amount"], properties };
    const samples = ['Here: ```json\n{"amount": "12.5", "tags": ["a"]}\n```', "{amount: 1, tags: '[\"a\"]',} // done"];
    return fuzz(damagedText(samples, [...MARKS, ...NUMBERS]), 0.25, ["output", "problem"], (text) => {
      const read = readAnswer(text, schema, 64);
      if ("problem" in read) expectClear(read.problem);
      else
        expect(
          Number.isFinite(read.output.amount) && (read.output.tags ?? []).every((tag) => typeof tag === "string"),
        ).toBe(true);
      return Object.keys(read)[0];
    });
  });

  test("as a tool call in its text is a call, a mistake or text, of which only a start is shown", () => {
    const samples = [
      'Paying. <tool_call>{"name": "pay", "arguments": {"n": 1}}</tool_call>',
      "<function=pay><parameter=n>1</parameter></function>",
    ];
    const request = { messages: [], tools: [{ name: "pay", parameters: { type: "object" } }] };
    return fuzz(damagedText(samples, MARKS), 0.25, ["call", "mistake"], (text) => {
      const { toolCalls, mistake } = withWrittenCalls({ text, toolCalls: [], finishReason: "stop" }, request);
      expect(text.startsWith(textBeforeCalls(text, true))).toBe(true);
      if (mistake) expectClear(mistake);
      return mistake ? "mistake" : toolCalls.length > 0 ? "call" : "text";
    });
  });
});

describe("what a sender gives", { timeout: TIMEOUT_MS }, () => {
  test.each(["standard", "stripe", "github"])(
    "under a damaged %s signature never passes for another body",
    (scheme) => {
      const secret = "s".repeat(32);
      const signed = signedHeaders(scheme, secret, "one", Buffer.from("{}"));
      const headers = fc.constantFrom(...Object.keys(signed)).chain((name) =>
        damagedText([signed[name]], [..." ,=", "v1", "t="]).map((value) => ({
          ...signed,
          [name]: value.replace(/[^ -~]/g, ""),
        })),
      );
      return fuzz(headers, 0.1, ["UNAUTHENTICATED"], async (given) => {
        const verify = () => readSignature(scheme, new Headers(given)).verify([secret], Buffer.from("[]"));
        expect(await outcomeOf(verify, "UNAUTHENTICATED")).toBe("UNAUTHENTICATED");
        return "UNAUTHENTICATED";
      });
    },
  );

  test("as bytes in any charset is well-formed text, or refused", () => {
    const charsets = fc.constantFrom(
      "utf-8",
      "gbk",
      "utf-16le",
      "shift_jis",
      "windows-1252",
      "replacement",
      "",
      "none",
    );
    return fuzz(
      fc.tuple(fc.uint8Array({ maxLength: 8 }), charsets),
      0.25,
      ["ok", "INVALID_INPUT"],
      ([bytes, charset]) =>
        outcomeOf(() => expect(decodeText(bytes, charset).isWellFormed()).toBe(true), "INVALID_INPUT"),
    );
  });

  const TAGS = [..."<>/&;=", "</", "<!--", "&#0;", "--", "\r\n", ...NUMBERS];
  const damagedBytes = (bytes) =>
    damagedText([Buffer.from(bytes).toString("latin1")], TAGS).map((text) => Buffer.from(text, "latin1"));
  /** Damage to the archive itself would seldom get past its checksums. */
  function damagedPart(archive) {
    const parts = unzipSync(archive);
    return fc
      .constantFrom(...Object.keys(parts))
      .chain((name) =>
        damagedText([strFromU8(parts[name])], TAGS).map((text) =>
          zipSync({ ...parts, [name]: strToU8(text) }, { mtime: "2030-01-01" }),
        ),
      );
  }
  const FILES = {
    "a.pdf": damagedBytes(pdfOf(1, { lines: ["Total 7"] })),
    "a.docx": damagedPart(wordOf([heading("A"), paragraph("b"), item("c"), table([["d", null]])])),
    "a.xlsx": damagedPart(workbookOf([{ name: "A", rows: [["a", 1, { value: 45000.5, format: "yyyy-mm-dd" }]] }])),
    "a.eml": damagedBytes(
      emailOf("Order", [{ type: "text/csv; charset=utf-8", name: "in.csv", content: Buffer.from("a,b") }]),
    ),
    "a.html": damagedBytes(
      Buffer.from('<meta charset="utf-8"><h1>A</h1><table><tr><td colspan="2">b</td></tr></table>'),
    ),
  };

  test.each(Object.keys(FILES))("as a damaged %s is read, or refused", (name) =>
    fuzz(FILES[name], 0.05, ["ok"], (bytes) => {
      const file = { name, mediaType: "application/octet-stream", bytes: Buffer.from(bytes) };
      return outcomeOf(() => convert(file, { limits, takesPdfs: false }), "INVALID_INPUT", "TOO_LARGE");
    }),
  );
});
