import { expect, test } from "vitest";
import { evaluate } from "../../activities/evaluators/evaluate.ts";
import { piecesOf, plainText } from "../../activities/logic/documents/markdown.ts";
import { documentSettingsSchema } from "../../infra/config/documents.ts";

const blocksOf = (markdown) =>
  piecesOf(markdown).map((piece, at) => ({ id: `b${at + 1}`, ...piece, text: plainText(piece) }));

function judge(markdown, settings = {}, { sources = [], entries = [], corpus = {} } = {}) {
  const page = (items) => ({ items, next: null });
  return evaluate(
    { id: "d", version: 1, hash: "h", blocks: blocksOf(markdown), sources },
    documentSettingsSchema.parse(settings),
    {
      tenant: "default",
      knowledge: { list: async () => page(entries) },
      documents: {
        list: async () => page(Object.keys(corpus).map((id) => ({ id }))),
        read: async (id) => ({ blocks: blocksOf(corpus[id]) }),
      },
    },
  );
}
const places = ({ findings }) => findings.map(({ gate, block }) => `${gate} ${block}`);

test.each([
  ["请打13800138000找我", "a phone number"],
  ["+86 138-0013-8000", "a phone number"],
  ["１３８００１３８０００", "a phone number"],
  ["138**0013**80\u200b00", "a phone number"],
  ["010-12345678", "a phone number"],
  ["(415) 555\u20110100", "a phone number"],
  ["+44 20 7946 0958", "a phone number"],
  ["[write](mailto:ann@example.com)", "an e-mail address"],
  ["ann&#64;example.com", "an e-mail address"],
  ["<!-- ann@example.com -->", "an e-mail address"],
  ["---\nauthor: ann@example.com\n---", "an e-mail address"],
  ["身份证11010519491231002X。", "a Chinese id number"],
])("personal data blocks, and is not quoted: %s", async (text, what) => {
  const { blocked, findings } = await judge(text);
  expect(blocked).toBe(true);
  expect(findings).toEqual([
    {
      gate: "personalData",
      severity: "block",
      block: "b1",
      that: expect.any(String),
      message: `It has ${what}. Remove it.`,
    },
  ]);
});

test.each([
  "On 2024-03-15 at 10:30 we sold 1,380,013 of them.",
  "Order 110105194912310021 and the time 1700000000000",
  "pi is 3.14159265358 and the address 192.168.100.200",
  "![a](logo@2x.png) with react@18.2.0",
  "Write to Help@example.com",
])("is no personal data: %s", async (text) => {
  expect(await judge(text, { personalData: { allow: ["help@example.com"] } })).toMatchObject({
    score: 1,
    findings: [],
  });
});

test("a banned phrase is found through case, markup and line breaks, but not inside a word", async () => {
  const bannedPhrases = { phrases: ["game changer", "赋能", "ass"] };
  const report = await judge("A **Game**-\nchanger.\n\nA class passes.\n\n为行业赋能", { bannedPhrases });
  expect(places(report)).toEqual(["bannedPhrases b1", "bannedPhrases b3"]);
});

test("a repeated sentence warns, also with a word changed, but not as a quotation", async () => {
  const old = "The best review is the one that the author could have done alone on a quiet morning.";
  const text = `${old.replace("morning", "evening")} This one has never been written anywhere before today.\n\n> ${old}\n\n好的工具应该让人忘记它的存在。`;
  const corpus = { one: old, two: "我常说，好的工具应该让人忘记它的存在！", d: text };
  const report = await judge(text, { repetition: { folder: "articles" } }, { corpus });
  expect(places(report)).toEqual(["repetition b1", "repetition b3"]);
  expect(report).toMatchObject({ blocked: false, scores: { repetition: 0.333 } });
});

test("a claim needs one source with its figures and its words", async () => {
  const sources = [{ id: "s", text: "The build took 1,200 seconds before the cache. 缓存让构建快了40%。" }];
  const claims = [
    "The build took 1200 seconds.",
    "构建快了40%。",
    "The build took 900 seconds.",
    "We hired 40 people last spring.",
    "研究表明咖啡有益。",
    "Step 1 is easy.",
  ];
  const report = await judge(claims.join("\n\n"), { grounding: {} }, { sources });
  expect(places(report)).toEqual(["grounding b3", "grounding b4", "grounding b5"]);
  expect(report.scores.grounding).toBe(0.4);
});

test("private knowledge blocks when it is quoted, and the finding does not give it away", async () => {
  const entry = (id, value, visibility = "private", status = "active", key = id) => ({
    id,
    key,
    value,
    visibility,
    status,
  });
  const entries = [
    entry("long", { story: "Last winter we nearly sold the company to our largest rival for very little." }),
    entry("short", "收购北风公司", "private", "retired"),
    entry("tiny", "EUR"),
    entry("open", "Our office is by the river", "public"),
    entry("was", "Our office is by the river", "private", "retired", "open"),
  ];
  const text =
    "In truth we nearly sold the company to our largest *rival*.\n\n我们将收购北风公司。\n\nPay in EUR. Our office is by the river.";
  const report = await judge(text, {}, { entries });
  expect(places(report)).toEqual(["privateKnowledge b1", "privateKnowledge b2"]);
  expect(JSON.stringify(report)).not.toMatch(/sold|北风/);
});

test.each([
  ["throws", () => Promise.reject(new Error("no")), /failed: no/],
  ["hangs", () => new Promise(() => {}), /longer than 0.02 s/],
  ["gives no verdict", () => ({ score: 7 }), /score/],
])("a gate that %s blocks, even a soft one", async (_how, run, message) => {
  const report = await judge("a", { gateTimeout: "20ms", gates: [{ name: "mine", severity: "warn", run }] });
  expect(report).toMatchObject({
    blocked: true,
    findings: [{ gate: "mine", message: expect.stringMatching(message) }],
  });
});

test("a blocking finding counts behind any number of soft ones", async () => {
  const findings = [...Array(99).fill({ that: "a", message: "a" }), { that: "b", message: "b", severity: "block" }];
  const report = await judge("a", {
    gates: [{ name: "mine", severity: "warn", run: () => ({ score: 0.4, findings }) }],
  });
  expect([report.blocked, report.findings.length, report.score]).toEqual([true, 50, 0.8]);
});

test("a gate cannot take a built-in one's name", () => {
  expect(documentSettingsSchema.safeParse({ gates: [{ name: "personalData", run() {} }] }).success).toBe(false);
});
