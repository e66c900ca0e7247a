import type { Script } from "../../client/index.ts";

const CLUES: [RegExp, string][] = [
  [/invoice|charge|refund|payment|price/i, "billing"],
  [/parcel|deliver|address|customs|courier/i, "shipping"],
  [/password|sign-in|account|profile/i, "accounts"],
];

/** Stands in for a language model: it follows a rule that the prompt shows, and otherwise guesses from a few words. */
export const scriptedModel: Script = ({ prompt }) => {
  const rule = /^"?team:.*: "?(billing|shipping|technical|accounts)\b/m.exec(prompt)?.[1];
  const ticket = /this ticket about (.*)/.exec(prompt)?.[1] ?? "";
  return { team: rule ?? CLUES.find(([clue]) => clue.test(ticket))?.[1] ?? "technical" };
};
