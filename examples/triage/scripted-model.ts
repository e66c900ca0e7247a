import type { Script } from "../../client/index.ts";

const CLUES: [RegExp, string][] = [
  [/invoice|charge|refund|payment|price/i, "billing"],
  [/parcel|deliver|address|customs|courier/i, "shipping"],
  [/password|sign-in|account|profile/i, "accounts"],
];

/** Stands in for a language model. It follows the examples in its prompt, and without any it guesses from a few words. */
export function teamFor(prompt: string): { team: string } {
  const votes = new Map<string, number>();
  for (const [at, [, answer = ""]] of [...prompt.matchAll(/^Answer: (\{.*\})$/gm)].entries()) {
    const { team } = JSON.parse(answer);
    // The most similar example comes first, and counts most.
    votes.set(team, (votes.get(team) ?? 0) + 1 / (at + 2));
  }
  const [best] = [...votes].sort(([, a], [, b]) => b - a);
  const ticket = prompt.slice(prompt.lastIndexOf("this ticket?"));
  return { team: best?.[0] ?? CLUES.find(([clue]) => clue.test(ticket))?.[1] ?? "technical" };
}

export const scriptedModel: Script = ({ prompt }) => teamFor(prompt);
