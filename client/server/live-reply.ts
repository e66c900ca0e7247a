/** A room's model writes JSON. Its user is shown only the `text` in it, as that grows. */
import { Allow, parse } from "partial-json";
import { isObject } from "../../workflows/contract/json.ts";
import type { LiveText } from "../sdk/live-text.ts";

/** Takes the pieces of each answer in order, and gives what a piece adds to the reply, if anything. */
export function replyReader(): (piece: LiveText) => LiveText | undefined {
  let answer = { call: "", json: "", shown: 0 };
  return (piece) => {
    if (piece.call !== answer.call) answer = { call: piece.call, json: "", shown: 0 };
    if (piece.offset !== answer.json.length) return undefined;
    answer.json += piece.text;
    const offset = answer.shown;
    const text = replyIn(answer.json).slice(offset);
    answer.shown += text.length;
    return text === "" ? undefined : { ...piece, offset, text };
  };
}

function replyIn(json: string): string {
  try {
    const answer = parse(json.slice(Math.max(0, json.indexOf("{"))), Allow.STR | Allow.OBJ);
    const text = isObject(answer) && answer.offTopic !== true ? answer.text : "";
    // Half of an escaped pair waits for its other half.
    return typeof text === "string" ? text.replace(/[\ud800-\udbff]$/, "") : "";
  } catch {
    return "";
  }
}
