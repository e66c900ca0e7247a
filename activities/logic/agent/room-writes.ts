import { isEqual, isObject, type Json } from "../../../workflows/contract/json.ts";
import type { Writes } from "../conversation/not-done.ts";
import type { Listed } from "./offer.ts";
import type { Transcript } from "./transcript.ts";

/** How the writes that one message has led to came out. */
export function writesIn({ turns, results }: Transcript, listed: Listed[]): Writes {
  const writes = turns.flatMap(({ calls }, turn) =>
    calls.flatMap(({ name, number, arguments: text }) => {
      const tool = listed.find(({ spec }) => spec.name === name)?.tool;
      return tool && tool.risk !== "read"
        ? [{ tool, args: argumentsIn(text), turn, miss: results.get(number)?.miss }]
        : [];
    }),
  );
  // The next call may be for another order, so only the same one makes up for a miss. One that made no sense is no call.
  const missed = writes.filter(({ tool, args, turn, miss }) => {
    const later = writes.filter((other) => other.tool === tool && other.turn > turn);
    return miss && !later.some((other) => miss === "malformed" || isEqual(other.args, args));
  });
  return {
    count: writes.length,
    missed,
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
