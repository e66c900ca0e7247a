/** Two people's edits of one text, put together block by block. Only a block that both have changed is a conflict. */
import type { Block, Conflict } from "../../../workflows/contract/documents.ts";
import { inOrder } from "./difference.ts";
import { rewritten } from "./editing.ts";

/** A block of an edited text. `from` is its place in the text that both began with, if it was there. */
interface Placed {
  markdown: string;
  from: number | undefined;
}

/** The original blocks from `start` up to `end` give way to `blocks`. An insertion has the same `start` and `end`. */
interface Hunk {
  start: number;
  end: number;
  blocks: Placed[];
}

function hunksOf(original: readonly Block[], edited: string): Hunk[] {
  const blocks = rewritten(original, edited, () => "").map(
    ({ id, markdown }): Placed => ({ markdown, from: id === "" ? undefined : Number(id) }),
  );
  const steady = inOrder(blocks.flatMap(({ from }) => from ?? []));
  const hunks: Hunk[] = [];
  let start = 0;
  let between: Placed[] = [];
  const reach = (end: number): void => {
    // As many new blocks as old ones, or none: each stands for itself, so that a conflict is no wider than it must be.
    if (between.length === 0 || between.length === end - start)
      for (let at = start; at < end; at++) hunks.push({ start: at, end: at + 1, blocks: between.splice(0, 1) });
    else hunks.push({ start, end, blocks: between });
    [start, between] = [end + 1, []];
  };
  for (const block of blocks) {
    const { from, markdown } = block;
    if (from === undefined || !steady.has(from)) between.push(block);
    else {
      reach(from);
      if (markdown !== original[from]?.markdown) hunks.push({ start: from, end: from + 1, blocks: [block] });
    }
  }
  reach(original.length);
  return hunks;
}

const textsOf = (blocks: readonly { markdown: string }[]): string[] => blocks.map(({ markdown }) => markdown);

const isMoved = ({ from }: Placed, { start }: Hunk): boolean => from !== undefined && from !== start;

/** The original blocks that these hunks put in another place, with their text there. */
function movesIn(hunks: Hunk[]): Map<number | undefined, string> {
  return new Map(
    hunks.flatMap((hunk) => hunk.blocks.filter((block) => isMoved(block, hunk)).map((one) => [one.from, one.markdown])),
  );
}

/**
 * A block that one side has only moved takes along what the other did to it: a new wording, or its removal. One that
 * both have moved goes where they put it, unless only I have changed it too.
 */
function followMoves(original: readonly Block[], mine: Hunk[], theirs: Hunk[]): void {
  const [myMoves, theirMoves] = [movesIn(mine), movesIn(theirs)];
  const follow = (mover: Hunk[], other: Hunk[], otherMoves: typeof myMoves): void => {
    const inPlace = new Map(other.filter(({ start, end }) => end === start + 1).map((hunk) => [hunk.start, hunk]));
    const followed = ({ from = -1, markdown }: Placed): Placed[] | undefined => {
      if (markdown !== original[from]?.markdown) return undefined;
      if (otherMoves.has(from)) return mover === mine || otherMoves.get(from) !== markdown ? [] : undefined;
      const there = inPlace.get(from);
      if (there?.blocks.some((block) => isMoved(block, there))) return [];
      return there?.blocks.splice(0).map((block) => ({ ...block, from: undefined }));
    };
    for (const hunk of mover)
      hunk.blocks = hunk.blocks.flatMap((block) => (isMoved(block, hunk) && followed(block)) || block);
  };
  // What both have done alike stays alike.
  const signature = ({ start, end, blocks }: Hunk): string => JSON.stringify([start, end, textsOf(blocks)]);
  const done = new Set(theirs.filter(({ blocks }) => blocks.length > 0).map(signature));
  for (const [at, hunk] of [...mine.entries()].reverse()) if (done.has(signature(hunk))) mine.splice(at, 1);
  follow(mine, theirs, theirMoves);
  follow(theirs, mine, myMoves);
}

/** Hunks that touch the same blocks, or insert at the same place. */
interface Group {
  start: number;
  end: number;
  hunks: Hunk[];
}

function grouped(hunks: Hunk[]): Group[] {
  const groups: Group[] = [];
  for (const hunk of hunks.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    const last = groups.at(-1);
    if (last && (hunk.start < last.end || (hunk.start === last.start && hunk.end === last.end))) {
      last.end = Math.max(last.end, hunk.end);
      last.hunks.push(hunk);
    } else groups.push({ start: hunk.start, end: hunk.end, hunks: [hunk] });
  }
  return groups;
}

/** The passages of the merged text, in order. */
export function merged(before: string, mine: string, theirs: string): (string | Conflict)[] {
  let count = 0;
  const original = rewritten([], before, () => String(count++));
  const [myHunks, theirHunks] = [hunksOf(original, mine), hunksOf(original, theirs)];
  followMoves(original, myHunks, theirHunks);
  const isMine = new Set(myHunks);
  const unchanged = (start: number, end?: number): string[] => textsOf(original.slice(start, end));

  const applied = ({ start, end }: Group, hunks: Hunk[]): string[] => [
    ...hunks.flatMap((hunk, at) => [...unchanged(hunks[at - 1]?.end ?? start, hunk.start), ...textsOf(hunk.blocks)]),
    ...unchanged(hunks.at(-1)?.end ?? start, end),
  ];
  const settled = (group: Group): (string | Conflict)[] => {
    const old = unchanged(group.start, group.end).join("\n\n");
    const [my = [], their = []] = [true, false].map((side) =>
      applied(
        group,
        group.hunks.filter((hunk) => isMine.has(hunk) === side),
      ),
    );
    const [myText, theirText] = [my.join("\n\n"), their.join("\n\n")];
    if (myText === old || myText === theirText) return their;
    if (theirText === old) return my;
    // Both have added something at one place, and neither addition stands in the other's way.
    if (group.start === group.end) return [...their, ...my.filter((text) => !their.includes(text))];
    return [{ before: old, mine: myText, theirs: theirText }];
  };

  const groups = grouped([...myHunks, ...theirHunks]);
  return [
    ...groups.flatMap((group, at) => [...unchanged(groups[at - 1]?.end ?? 0, group.start), ...settled(group)]),
    ...unchanged(groups.at(-1)?.end ?? 0),
  ];
}
