import { diffArrays } from "diff";
import { type ReactNode, useMemo } from "react";

const MOST_EDITS = 400;
/** Chinese has no spaces, so each of its characters counts as a word. */
const WORD = /\p{sc=Han}|(?:(?!\p{sc=Han})[\p{L}\p{M}\p{N}])+(?:[.,]\p{N}+)*|\s+|./gsu;

type Part = { kind: "del" | "ins" | "span"; text: string };

/** Texts that have little in common are shown whole, one after the other. */
export function wordChanges(before: string, after: string): Part[] {
  const found = diffArrays(before.match(WORD) ?? [], after.match(WORD) ?? [], { maxEditLength: MOST_EDITS });
  const parts: Part[] = [];
  let [removed, added] = found ? ["", ""] : [before, after];
  const flush = (): void => {
    parts.push({ kind: "del", text: removed }, { kind: "ins", text: added });
    [removed, added] = ["", ""];
  };
  for (const [at, part] of (found ?? []).entries()) {
    const text = part.value.join("");
    // A space between two changed words belongs to the change, so that a new phrase reads as one.
    const isGap = text === " " && at > 0 && found?.[at + 1] !== undefined;
    if (part.removed) removed += text;
    else if (part.added) added += text;
    else if (isGap) [removed, added] = [removed + text, added + text];
    else {
      flush();
      parts.push({ kind: "span", text });
    }
  }
  flush();
  return parts.filter(({ text }) => text);
}

export function WordChanges({ before, after }: { before: string; after: string }): ReactNode {
  const parts = useMemo(() => wordChanges(before, after), [before, after]);
  return (
    <span className="text" dir="auto">
      {[...parts.entries()].map(([at, { kind: Kind, text }]) => (
        <Kind key={at}>{text}</Kind>
      ))}
    </span>
  );
}
