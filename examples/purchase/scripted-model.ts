import type { Script } from "../../client/index.ts";

function lastNumber(text: string): number | undefined {
  const number = text.match(/\d[\d,]*(\.\d+)?/g)?.at(-1);
  return number === undefined ? undefined : Number(number.replaceAll(",", ""));
}

/**
 * Stands in for a language model with patterns: the name after "from", and the last number of the comment or the
 * request.
 */
export const scriptedModel: Script = ({ prompt }) => {
  const seller = /legal risks of buying from (.*)\./.exec(prompt)?.[1];
  if (seller) return `${seller}'s standard terms cap its liability at the order's value.`;
  const request = /the total amount: (.*)/.exec(prompt)?.[1] ?? "";
  const comment = /^_feedback: .*"comment":"((?:[^"\\]|\\.)*)"/m.exec(prompt)?.[1] ?? "";
  const vendorIn = (text: string): string | undefined =>
    /\bfrom (\p{Lu}[\p{L}&-]*(?: \p{Lu}[\p{L}&-]*)*)/u.exec(text)?.[1];
  return {
    vendor: vendorIn(comment) ?? vendorIn(request) ?? "Northwind",
    amount: lastNumber(comment) ?? lastNumber(request) ?? 14_400,
  };
};
