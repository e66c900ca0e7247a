import fc from "fast-check";
import { expect, test } from "vitest";
import { merged } from "../../activities/logic/documents/merging.ts";

/** Blocks are written with bars between them. */
const textOf = (blocks) => blocks.replaceAll("|", "\n\n");
const merge = (before, mine, theirs) =>
  merged(textOf(before), textOf(mine), textOf(theirs))
    .map((part) => (typeof part === "string" ? part : `<${part.mine} / ${part.theirs}>`.replaceAll("\n\n", "|")))
    .join("|");

test.each([
  ["neighbours rewritten", "a|b|c", "x|b|c", "a|y|c", "x|y|c"],
  ["the same change twice", "a|b", "a|x", "a|x", "a|x"],
  ["one block, two ways", "a|b|c", "a|x|z", "a|y|c", "a|<x / y>|z"],
  ["removed and changed", "a|b b|c", "a|c", "a|b b d|c", "a|< / b b d>|c"],
  ["removed beside a change", "a|b|c", "a|c", "a|b|y", "a|y"],
  ["both add at the end", "a", "a|x|z", "a|y|z", "a|y|z|x"],
  ["added before a changed block", "a|b", "a|x|b", "a|y", "a|x|y"],
  ["split in two, and changed", "a|b|c", "a|x|z|c", "a|y|c", "a|<x|z / y>|c"],
  ["moved, and changed where it was", "a a|b|c", "b|c|a a", "a a d|b|c", "b|c|a a d"],
  ["moved, and removed", "a|b|c", "b|c|a", "b|c", "b|c"],
  ["moved to two places", "a|b|c|d|e", "b|c|d|e|a", "b|c|d|a|e", "b|c|d|a|e"],
  [
    "Chinese",
    "请提前预订。|保留发票。",
    "请提前两周预订。|保留发票。",
    "请提前预订。|保留所有发票。",
    "请提前两周预订。|保留所有发票。",
  ],
])("merging: %s", (_name, before, mine, theirs, expected) => {
  expect(merge(before, mine, theirs)).toBe(expected);
});

test("a merge keeps the only change whole, and loses no block that either side wrote", () => {
  const text = (...own) =>
    fc.array(fc.constantFrom("a", "b", "c c", "d", "e", ...own), { maxLength: 7 }).map((blocks) => blocks.join("|"));
  fc.assert(
    fc.property(text(), text("x", "c c x2"), text("y", "c c y2"), (before, mine, theirs) => {
      expect([merge(before, mine, before), merge(before, before, theirs)]).toEqual([mine, theirs]);
      const both = merge(before, mine, theirs);
      for (const own of `${mine}|${theirs}`.match(/[xy]2?/g) ?? []) expect(both).toContain(own);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("however blocks are moved and removed, one that both have kept is kept, and the same edits give just those", () => {
  const text = fc.shuffledSubarray(["a", "b", "c", "d", "e", "f"]).map((blocks) => blocks.join("|"));
  fc.assert(
    fc.property(text, text, text, (before, mine, theirs) => {
      expect(merge(before, mine, mine)).toBe(mine);
      const both = merge(before, mine, theirs);
      for (const kept of mine.split("|").filter((block) => theirs.includes(block))) expect(both).toContain(kept);
    }),
    { seed: 1, numRuns: 500 },
  );
});
