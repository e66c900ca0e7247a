import type { Json, Script } from "../../client/index.ts";

function calling(name: string, args: Json): Json {
  return { $reply: { toolCalls: [{ name, arguments: args }] } };
}

type Call = Parameters<Script>[0];

const INTENTS = {
  person: /person|human|colleague|someone/i,
  goodbye: /\b(bye|goodbye)\b/i,
  address: /address|moved|street|lane|road|box/i,
  orders: /order|exchange|swap|teapot|armchair|lamp|that one/i,
};

/** Stands in for a language model with keywords. */
export const scriptedModel: Script = (call): Json => {
  if (call.prompt.includes("The customer writes:")) return answer(call);
  // What the room knows stands in a fence, in front of the message.
  const message = call.prompt.replace(/^.*<\/data>\s*/s, "");
  const room = /the room "(\w+)"/.exec(call.messages[0]?.content ?? "")?.[1];
  const intent = Object.entries(INTENTS).find(([, words]) => words.test(message))?.[0];
  const found = (pattern: RegExp): string | null => pattern.exec(message)?.[1] ?? null;
  if (room === undefined) return { intent: intent ?? "none" };
  if (room === "identify") {
    const [email, name] = [found(/([\w.]+@[\w.]*\w)/), found(/([A-Z][a-z]+ [A-Z][a-z]+)/)];
    return { offTopic: false, fields: { email, name, postcode: found(/\b(\d{5})\b/) } };
  }
  if ((intent ?? room) !== room) return { offTopic: true };
  if (room === "orders") return orders(call, message);
  return {
    offTopic: false,
    fields: { street: found(/(\d+ \w+ (Street|Lane|Road)|PO Box \d+)/i), town: found(/(?:in|,) ([A-Z]\w+)\.?$/) },
  };
};

/** Looks the orders up once, offers the first item in stock, and exchanges for that when it is taken. */
function orders({ messages }: Call, message: string): Json {
  const say = (text: string): Json => ({ offTopic: false, topic: "orders", text });
  const results = messages.filter(({ role }) => role === "tool").map(({ content }) => JSON.parse(content));
  const latest = messages.at(-1)?.role === "tool" ? results.at(-1) : undefined;
  if (latest?.error) return say("I have not made the exchange.");
  if (latest?.sent) return say(`Your ${latest.sent} is on its way. Please use the return label ${latest.returnLabel}.`);
  const list = results.findLast(Array.isArray);
  if (!list) return calling("listOrders", {});
  const { order, item, exchangeFor = [] } = list.find((one) => one.exchangeFor.length > 0) ?? {};
  if (!order) return say("None of your orders can be exchanged now.");
  if (!latest && /take|that one/i.test(message)) return calling("exchangeItem", { order, newItem: exchangeFor[0] });
  return say(`I can exchange your ${item} (order ${order}) for a ${exchangeFor[0]}.`);
}

/** The agent of the process `support` looks the order up, refunds it if it is damaged, and replies. */
function answer({ prompt, messages }: Call): Json {
  const order = /\b[A-Z]-\d+\b/.exec(prompt)?.[0];
  const [found, refund] = messages.filter(({ role }) => role === "tool").map(({ content }) => JSON.parse(content));
  if (!order) return "Which order do you mean?";
  if (!found) return calling("findOrder", { order });
  if (found.error) return `I cannot find the order ${order}.`;
  if (!/broken|damaged/i.test(prompt)) return `Your ${found.item} is ${found.state}.`;
  if (!refund) return calling("refund", { order, amount: found.total });
  return refund.error
    ? "I cannot refund that myself. A colleague will get back to you."
    : `We are sorry, and have refunded ${refund.refunded}.`;
}
