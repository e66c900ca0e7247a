import { describe, expect, test } from "vitest";
import { passagesOf } from "../../activities/logic/learning/passages.ts";
import { simulate } from "../../client/testing/simulator/simulate.ts";

const TRAVEL =
  "# Travel\n\n## Hotels\n\nA night may cost 120 euros.\n\n```\n# no heading\n```\n\n## Trains\n\nSecond class only.\n\nMeals\n=====\n\n餐费每天不超过 200 元。\n";
const brief = (passages) => passages.map(({ heading, page, text }) => [heading, page, text]);

describe("a document is cut", () => {
  test.each(["\n", "\r\n"])("at its headings, with the line ending %j", (ending) => {
    expect(brief(passagesOf(TRAVEL.replaceAll("\n", ending), false))).toEqual([
      ["Travel > Hotels", null, "A night may cost 120 euros.\n\n```\n# no heading\n```"],
      ["Travel > Trains", null, "Second class only."],
      ["Meals", null, "餐费每天不超过 200 元。"],
    ]);
  });

  test("at the numbered lines of a PDF, of which a list loses nothing", () => {
    const text =
      "[Page 1]\n1 Travel\n1.1 Hotels\nA night may cost\n120 euros.\n\n[Page 2]\n2 Papers\n2.1 Passport\n2.2 Ticket";
    expect(brief(passagesOf(text, true))).toEqual([
      ["1 Travel > 1.1 Hotels", 1, "A night may cost\n120 euros."],
      ["2 Papers", 2, "2.1 Passport"],
      ["2 Papers", 2, "2.2 Ticket"],
    ]);
  });

  test("into parts of a bounded size that hold every word, and a table keeps its header", () => {
    const rows = Array.from({ length: 200 }, (_, at) => `| city${at} | ${at} |`);
    const long = ["word ".repeat(900), "字".repeat(3000), "😀".repeat(1501)];
    const passages = passagesOf([["| City | Cap |", "|---|---|", ...rows].join("\n"), ...long].join("\n\n"), false);
    const all = passages.map(({ text }) => text).join("\n");
    expect(passages.every(({ text }) => text.length < 1600 && text.isWellFormed())).toBe(true);
    expect([/\| city\d+/g, /word/g, /字/g, /😀/gu].map((form) => all.match(form).length)).toEqual([
      200, 900, 3000, 1501,
    ]);
    expect(passages.find(({ text }) => text.includes("city199")).text).toMatch(/^\| City \| Cap \|/);
  });
});

describe("retrieve", () => {
  const ask = (question, answers, more = {}) =>
    simulate(
      {
        name: "ask",
        nodes: {
          answer: {
            type: "agent",
            prompt: "{{ input.question }}",
            retrieve: { from: "handbook", query: "{{ input.question }}", ...more },
            next: "done",
          },
          done: { type: "end", result: "{{ nodes.answer }}" },
        },
      },
      {
        input: { question },
        answers: { answer: answers },
        learning: { libraries: { handbook: { "travel.md": TRAVEL } } },
      },
    );
  const answered = (run) => run.events.findLast(({ type }) => type === "model.answered").data;

  test("shows the passages that fit, and records what the answer cites", async () => {
    const run = await ask("What may a hotel cost?", ["120 euros [handbook#1]. See order #7."]);
    expect(run.trace.modelCalls[0].prompt).toContain(
      "[handbook#1] travel.md > Travel > Hotels\nA night may cost 120 euros.",
    );
    expect(answered(run)).toMatchObject({ passages: ["handbook#1"], citations: ["handbook#1"] });
    expect(answered(await ask("餐费多少？", ["200 元【handbook#3】"]))).toMatchObject({ citations: ["handbook#3"] });
  });

  test.each(["[handbook#2]", "(Handbook #99)"])(
    "sends back an answer that cites %s, which it was not shown",
    async (citation) => {
      const run = await ask("What may a hotel cost?", [`Anything ${citation}`, "120 euros [handbook#1]"]);
      expect(run.trace.modelCalls[1].prompt).toContain("which you were not shown. Cite only handbook#1.");
      expect(run.result).toBe("120 euros [handbook#1]");
    },
  );

  test("with mustCite takes no answer without a citation, and asks no model where nothing fits", async () => {
    expect((await ask("Which class on trains?", ["First"], { mustCite: true })).task().details.message).toContain(
      "cites no passage",
    );
    const lost = await ask("Is there a dress code?", ["No"], { mustCite: true });
    expect([lost.task().details.message, lost.trace.modelCalls]).toEqual([
      expect.stringContaining("none in handbook fits"),
      [],
    ]);
  });
});
