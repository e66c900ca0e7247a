/** A model may say "Refunded!" of a call that never went through, so code has the last word on each such write. */
import { isObject, type Json } from "../../../workflows/contract/json.ts";
import type { Listed } from "../agent/offer.ts";
import type { Transcript } from "../agent/transcript.ts";
import type { ToolPolicy } from "../tools/policy.ts";
import { consentNames } from "./consent-text.ts";
import type { Decision, Setting } from "./decide.ts";

export interface Writes {
  /** Those that were refused or have failed, less any that the model has since put right. */
  missed: { tool: ToolPolicy; args: Json }[];
  /** Somebody has said no to every one, so the model has nothing to report. */
  areAllRejected: boolean;
}

/** How the writes that one message has led to came out. */
export function writesIn({ turns, results }: Transcript, listed: Listed[]): Writes {
  const writes = turns.flatMap(({ calls }, turn) =>
    calls.flatMap(({ name, number, arguments: text }) => {
      const tool = listed.find(({ spec }) => spec.name === name)?.tool;
      return tool && tool.risk !== "read" ? [{ tool, text, turn, miss: results.get(number)?.miss }] : [];
    }),
  );
  const missed = writes.filter(({ tool, text, turn, miss }) => {
    const later = writes.filter((other) => other.tool === tool && other.turn > turn);
    return miss === "rejected" ? !later.some((other) => other.text === text) : miss && later.length === 0;
  });
  return {
    missed: missed.map(({ tool, text }) => ({ tool, args: argumentsIn(text) })),
    areAllRejected: writes.length > 0 && writes.every(({ miss }) => miss === "rejected"),
  };
}

function argumentsIn(text: string): Json {
  try {
    const args: Json = JSON.parse(text);
    return isObject(args) ? args : {};
  } catch {
    return {};
  }
}

/** `text` is the model's own part of the reply. */
export function withNotDone({ say, language }: Setting, decision: Decision, text: string, writes: Writes): Decision {
  const notes = writes.missed.map(({ tool, args }) =>
    say("notDone", { tool: tool.name, args, ...consentNames(tool, args, language) }),
  );
  const lines = decision.lines.flatMap((line) =>
    line !== text ? line : writes.areAllRejected ? notes : [line, ...notes],
  );
  return { ...decision, lines: decision.lines.includes(text) ? lines : [...notes, ...lines] };
}
