/** How evidence moves an entry's confidence. Every figure is in hundredths. */
import { isEqual, isObject, type Json, own } from "../../../workflows/contract/json.ts";
import type { Mark, Match } from "../../../workflows/contract/knowledge-entries.ts";
import type { Entry } from "./entry.ts";

export const STATED = 70;
export const PROPOSED = 60;
export const PROMOTABLE_FROM = 90;
const RETIRED_BELOW = 50;
const CERTAIN = 100;

const STEP: Record<Match, number> = { equal: 5, partial: -10, different: -30 };

export function matchOf(stored: Json, learned: Json): Match {
  if (isEqual(stored, learned)) return "equal";
  if (!isObject(stored) || !isObject(learned)) return "different";
  return Object.keys(stored).some((field) => isEqual(stored[field], own(learned, field))) ? "partial" : "different";
}

/** An entry is put forward as it reaches 0.90, and not again while it stays there: a person may have declined. */
export function markAt(entry: Pick<Entry, "scope" | "hundredths" | "mark">, hundredths: number): Mark | null {
  if (hundredths < PROMOTABLE_FROM) return entry.mark === "promotion" ? null : entry.mark;
  return entry.hundredths < PROMOTABLE_FROM && entry.scope !== "global" ? "promotion" : entry.mark;
}

export function scored(entry: Entry, match: Match): Pick<Entry, "hundredths" | "uses" | "mark" | "retired"> {
  const hundredths = Math.min(CERTAIN, entry.hundredths + STEP[match]);
  return {
    hundredths,
    uses: entry.uses + Number(match === "equal"),
    mark: match === "equal" ? markAt(entry, hundredths) : match === "partial" ? "update" : "review",
    retired: hundredths < RETIRED_BELOW,
  };
}
