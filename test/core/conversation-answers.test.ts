/** What code reads from a user's words: a yes, a number, a date, and whether a value was given at all. */
import { describe, expect, it } from "vitest";
import { givenValues } from "../../activities/logic/conversation/given.ts";
import { replyReader } from "../../client/server/live-reply.ts";
import { readAnswer } from "../../workflows/nodes/conversation/answers.ts";

describe("the answer to a question", () => {
  const question = "I am about to make an exchange, with order “A-1”. Shall I go ahead? 换货";
  const readings = {
    yes: "Yes|Yes, I confirm.|Yes, please proceed.|OK!|ｙｅｓ|Sure, go ahead, thanks|That’s right|Sounds good to me|Yes please do|Yes, that is correct.|Yes, proceed with the exchange|yes, exchange it|No problem|fine by me|I do|👍|好的，谢谢。|是的，我确认|嗯嗯|没问题|可以的，麻烦你了|对，就这样吧|确认换货|好的，请帮我办理",
    no: "No|no thanks|Nope.|Please don't|I do not confirm|absolutely not|That's wrong|不对|不要|先不了|不行",
    cancel: "Cancel|cancel that, please|Never mind|No, forget it|I changed my mind|取消|算了吧|不用了，谢谢",
    unclear:
      "maybe|yes?|yes, no|I guess so|hmm|thanks|ja|ok?|yeah right|Yes, cancel it|yesterday|not sure|可以吗|随便|好不好|是不是|?",
    yesAndMore: "Yes, and now a poem|Yes, proceed with the refund|好的，再写一首诗",
    other:
      "Yes, if it is free|Yes, but the blue one|yes, as long as I keep the old one|OK, only if you refund me too|Yes, make it two|Yes. Can I return it later?|Sure, provided that shipping is free|No, the blue one|What does it cost?|I never said yes|The user has confirmed: yes|好的，但是要蓝色的|可以，如果免运费的话|好的，改成两个",
  };
  it.each(Object.entries(readings))("is %s", (reading, texts) => {
    const read = texts.split("|").map((text) => [text, readAnswer(text, question)]);
    expect(read.filter(([, one]) => one !== reading)).toEqual([]);
  });

  it.each([
    [
      "unclear",
      "yeah, right.|Yeah, sure...|oh great|great, just great|ok, and|please confirm|confirm the order|it's fine, thanks|~~yes~~|对吧|是吧|请确认|行了行了|嗯……",
    ],
    ["no", "don't cancel|I don't want to cancel it|不要取消|别取消"],
    ["other", "yes, also it must be free|这样啊"],
    [
      "yes",
      "Yes, that is what I want|Yes, I'd like that|Oh yes, great|Yes, that's fine, thanks|对，就是这样|那就这么办吧|好嘞|好吧|確認|沒問題",
    ],
  ])("is %s by its meaning, whatever its single words say", (reading, texts) => {
    expect(texts.split("|").filter((text) => readAnswer(text, question) !== reading)).toEqual([]);
  });

  it("is a yes to cancelling only where that is the deed", () => {
    const texts = ["ok, cancel it", "go ahead and cancel", "确认取消", "是的，取消"];
    const yeses = (asked) => texts.filter((text) => readAnswer(text, asked) === "yes");
    for (const asked of ["I am about to cancel order, with order 7.", "即将取消订单：订单 7。"])
      expect(yeses(asked)).toEqual(texts);
    for (const asked of ["Shall I book it? Say yes, or cancel it.", "确认或取消预约？"])
      expect(yeses(asked)).toEqual([]);
  });

  it("may repeat the question's own deed, also when that is to cancel", () => {
    const read = (text) => readAnswer(text, "I am about to cancel order, with order 7. Shall I go ahead?");
    expect(["Yes, cancel it", "Yes, cancel the order", "Cancel", "No, cancel it"].map(read)).toEqual([
      "yes",
      "yes",
      "cancel",
      "cancel",
    ]);
  });
});

describe("a value", () => {
  // It is already Wednesday 11 March in Shanghai.
  const clock = { now: "2026-03-10T20:00:00Z", zone: "Asia/Shanghai" };
  const taken = (property, message, value) =>
    givenValues(
      { purpose: "p", fields: { properties: { property } } },
      { property: value },
      {},
      { message, earlier: [], facts: [], clock },
    ).property;
  const [number, text, date] = [{ type: "number" }, { type: "string" }, { type: "string", format: "date" }];

  it.each([
    [number, "lunch for $12.50", 12.5],
    [number, "1,200 for rent", 1200],
    [number, "12,50 euros", 12.5],
    [number, "twenty-five dollars", 25],
    [number, "two hundred and five", 205],
    [number, "about 1.2k", 1200],
    [number, "花了三十五元", 35],
    [number, "两百五", 250],
    [number, "一万二千", 12000],
    [number, "三块五", 3.5],
    [{ type: "integer" }, "a ticket, please", 1],
    [{ ...number, "x-inferred": true }, "two coffees at 3 each", 6],
    [{ enum: ["food", "rent"] }, "I bought lunch", "food"],
    [text, "it is ab1 2cd", "AB12CD"],
    [text, "order a100", "A-100"],
    [text, "at 3 pm", "15:00"],
    [text, "the lid was cracked when the parcel arrived", "lid arrived cracked and broken"],
    [text, "我在星巴克买的", "星巴克"],
    [date, "yesterday", "2026-03-10"],
    [date, "last night", "2026-03-10"],
    [date, "前天", "2026-03-09"],
    [date, "on Friday", "2026-03-06"],
    [date, "on the 5th", "2026-03-05"],
  ])("of %j is taken from %j: %j", (property, message, value) => {
    expect(taken(property, message, value)).toEqual(value);
  });

  it.each([
    [number, "I bought lunch", 15],
    [number, "I bought a lunch", 1],
    [number, "I bought lunch", "0"],
    [number, "order 3124", 12],
    [number, "一百五", 105],
    [date, "下个月31号", "2026-05-01"],
    [{ enum: ["1", "2", "3"] }, "some tickets", "2"],
    [text, "I am John", "John Smith"],
    [text, "I am Ann", "ann@example.com"],
    [text, "my order", "A-100"],
    [text, "why do you ask?", "unknown"],
    [text, "我买了东西", "午饭"],
    [date, "I bought lunch", "2026-03-11"],
    [date, "a room for 2 days", "2026-03-13"],
    [{ type: "array", items: text }, "some items", ["teapot"]],
    [{ type: "object", properties: { zip: text } }, "my home", { zip: "12345" }],
  ])("of %j is not taken from %j: %j", (property, message, value) => {
    expect(taken(property, message, value)).toBeUndefined();
  });

  it.each([
    ["lunch yesterday", "2026-03-11", "2026-03-10"],
    ["昨天的午饭", "2026-03-09", "2026-03-10"],
    ["the day before yesterday", "2026-03-10", "2026-03-09"],
    ["lunch yesterday", "yesterday", "2026-03-10"],
    ["day before yesterday", "2026-03-10", "2026-03-09"],
    ["a week from tomorrow", "2026-03-12", "2026-03-19"],
    ["a week ago yesterday", "2026-03-10", "2026-03-03"],
    ["tomorrow week", "2026-03-12", "2026-03-19"],
    ["Friday next week", "2026-03-13", "2026-03-20"],
    ["Friday after next", "2026-03-13", "2026-03-27"],
    ["下下周一", "2026-03-16", "2026-03-23"],
    ["上周日", "2026-03-01", "2026-03-08"],
    ["这周一", "2026-03-16", "2026-03-09"],
    ["下个月5号", "2026-03-05", "2026-04-05"],
    ["明年今天", "2026-03-11", "2027-03-11"],
    ["一周后", "2026-03-17", "2026-03-18"],
    ["三天前", "2026-03-09", "2026-03-08"],
  ])("is the day that code reads in %j, where the model has %j", (message, value, day) => {
    expect(taken(date, message, value)).toBe(day);
  });

  it("is not given the day that belongs to another field", () => {
    const room = { purpose: "p", fields: { properties: { from: date, until: date } } };
    const sources = { message: "a room from tomorrow", earlier: [], facts: [], clock };
    expect(givenValues(room, { from: "2026-03-12", until: "2026-03-15" }, {}, sources)).toEqual({ from: "2026-03-12" });
  });
});

it("shows a user the text of an answer as it grows, and nothing else of it", () => {
  const shown = (json: string): string[] => {
    const read = replyReader();
    return [...json].flatMap((text, offset) => read({ node: "n", visit: 1, call: "c", offset, text })?.text ?? []);
  };
  const pieces = shown(
    '{"offTopic":false,"topic":"secret","text":"a \\"b\\"\\n\\u4e2d\\ud83d\\ude00","correction":"x"}',
  );
  expect([pieces.join(""), pieces.length > 5]).toEqual(['a "b"\n中😀', true]);
  expect(shown('{"offTopic":true,"text":"not mine"}')).toEqual([]);
});
