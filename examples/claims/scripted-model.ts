import type { Json, Script } from "../../client/index.ts";

/** Stands in for a language model with patterns: the first date, and each line that ends in an amount. */
export const scriptedModel: Script = ({ messages }): Json => {
  const text = messages.map(({ content }) => content).join("\n");
  if (text.includes("risk of fraud")) return { risk: "low", reason: "The parts fit a collision from behind." };
  const costs = [...text.matchAll(/^\W*(\p{L}[\p{L} ]*\p{L})\W+(\d[\d,]*\.\d\d)\W*$/gmu)]
    .map(([, item = "", amount = ""]) => ({ item, amount: Number(amount.replaceAll(",", "")) }))
    .filter(({ item }) => item !== "Total");
  return { accidentDate: /\d{4}-\d\d-\d\d/.exec(text)?.[0] ?? null, costs };
};
