import type { Json, Script } from "../../client/index.ts";

function calling(name: string, args: Json): Json {
  return { $reply: { toolCalls: [{ name, arguments: args }] } };
}

/** Stands in for a language model with a fixed course: look the order up, refund it if it is damaged, and reply. */
export const scriptedModel: Script = ({ prompt, messages }) => {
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
};
