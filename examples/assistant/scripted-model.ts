import type { Script } from "../../client/index.ts";

const INTENTS = {
  poems: /poem|verse|诗/i,
  goodbye: /\b(bye|goodbye)\b|再见/i,
  bookkeeping: /spent|paid|bought|expense|\d|账|花了|买/i,
};
const CATEGORIES = {
  food: /food|lunch|dinner|coffee|餐|饭|咖啡/i,
  travel: /travel|taxi|train|bus\b|交通|车/i,
  home: /home|rent|居家|房/i,
  other: /other|else|其他/i,
};

function firstMatch(patterns: Record<string, RegExp>, text: string): string | undefined {
  return Object.entries(patterns).find(([, pattern]) => pattern.test(text))?.[0];
}

/** Stands in for a language model with keywords, and knows one poem in each language. */
export const scriptedModel: Script = ({ prompt, messages }): ReturnType<Script> => {
  // What the room knows stands in a fence, in front of the message.
  const message = prompt.replace(/^.*<\/data>\s*/s, "");
  const room = /the room "(\w+)"/.exec(messages[0]?.content ?? "")?.[1];
  const intent = firstMatch(INTENTS, message);
  const isChinese = /\p{sc=Han}/u.test(message);
  if (room === undefined) return { intent: intent ?? "none" };
  if ((intent ?? room) !== room) return { offTopic: true };
  if (room === "goodbye") return { offTopic: false, topic: "farewell", text: isChinese ? "再见！" : "Goodbye!" };
  if (room === "poems") {
    const topic = /about (.+?)[.!?]?$|关于(.+?)的/.exec(message)?.slice(1).join("") ?? (isChinese ? "秋天" : "autumn");
    const text = isChinese
      ? `窗前想起${topic}，\n茶还温着。\n风翻过一页纸，\n天就黑了。`
      : `I thought of ${topic}\nwhile the tea was warm.\nThe wind turned a page,\nand the day was gone.`;
    return { offTopic: false, topic, text };
  }
  const date = /\d{4}-\d\d-\d\d|yesterday|today|昨天|今天/.exec(message)?.[0];
  const amount = /-?\d+(\.\d+)?/.exec(message.replace(date ?? "", ""))?.[0];
  const fields = {
    amount: amount ? Number(amount) : null,
    category: firstMatch(CATEGORIES, message) ?? null,
    date: date ?? null,
  };
  const isAsked = /^askedFor: /m.test(prompt);
  return { offTopic: !intent && !fields.category && !isAsked, fields };
};
