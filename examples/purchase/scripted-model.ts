import type { Script } from "../../client/index.ts";

function lastNumber(text: string): number | undefined {
  const number = text.match(/\d[\d,]*(\.\d+)?/g)?.at(-1);
  return number === undefined ? undefined : Number(number.replaceAll(",", ""));
}

function vendorIn(text: string): string | undefined {
  return /\bfrom (\p{Lu}[\p{L}&-]*(?: \p{Lu}[\p{L}&-]*)*)/u.exec(text)?.[1];
}

/**
 * Stands in for a language model with patterns: the name after "from", and the last number. A reviewer's comments
 * follow the task as the user's later messages, and the latest that has a value counts.
 */
export const scriptedModel: Script = ({ messages }) => {
  const [task = "", ...comments] = messages.filter(({ role }) => role === "user").map(({ content }) => content);
  const seller = /legal risks of buying from (.*)\./.exec(task)?.[1];
  if (seller) return `${seller}'s standard terms cap its liability at the order's value.`;
  const said = [/the total amount: (.*)/.exec(task)?.[1] ?? "", ...comments];
  return {
    vendor: said.map(vendorIn).findLast(Boolean) ?? "Northwind",
    amount: said.map(lastNumber).findLast(Boolean) ?? 14_400,
  };
};
