/** How a version's blocks follow from those of its base. */
import type { Block, Edit, Selection } from "../../../workflows/contract/documents.ts";
import { StepwellError } from "../../../workflows/contract/errors.ts";
import { listed } from "../../../workflows/contract/text.ts";
import { isClosed, type Piece, piecesOf } from "./markdown.ts";
import { likeness } from "./wording.ts";

type NewId = () => string;

/** How many of the old blocks at its place a rewritten block is compared with. */
const CANDIDATES = 8;
const ALIKE_FROM = 0.4;

/** A block keeps its id if its text is the same, or if it is much like one that has gone from its place. */
export function rewritten(before: readonly Block[], markdown: string, newId: NewId): Block[] {
  const places = new Map<string, number[]>();
  for (const [at, block] of [...before.entries()].reverse()) {
    const known = places.get(block.markdown);
    if (known) known.push(at);
    else places.set(block.markdown, [at]);
  }
  const pieces = piecesOf(markdown);
  const same = pieces.map((piece) => places.get(piece.markdown)?.pop());
  const taken = new Set(same);
  let next = 0;
  const likest = (piece: Piece): number | undefined =>
    before
      .slice(next, next + CANDIDATES)
      .map((old, offset) => ({ old, at: next + offset }))
      .filter(({ old, at }) => !taken.has(at) && old.type === piece.type)
      .map(({ old, at }) => ({ at, share: likeness(old.markdown, piece.markdown) }))
      .sort((a, b) => b.share - a.share)
      .find(({ share }) => share >= ALIKE_FROM)?.at;
  return pieces.map((piece, position) => {
    const at = same[position] ?? likest(piece);
    if (at === undefined) return { id: newId(), ...piece };
    taken.add(at);
    next = at + 1;
    return { id: before[at]?.id ?? newId(), ...piece };
  });
}

/** All of the edits, or else `INVALID_PATCH` with everything that is wrong. */
export function patched(before: readonly Block[], edits: readonly Edit[], selection: Selection, newId: NewId): Block[] {
  const types = new Map(before.map(({ id, type }) => [id, type]));
  const selected = new Set(selection === "all" ? types.keys() : selection);
  const problems = [...selected].filter((id) => !types.has(id)).map((id) => `The selection's "${id}" is not a block.`);
  const planned = new Map<string, { op: Edit["op"]; pieces: Piece[] }>();
  for (const { op, block, markdown = "" } of edits) {
    const pieces = piecesOf(markdown, op === "replace" && types.get(block) === "frontMatter");
    if (!types.has(block)) problems.push(`There is no block "${block}".`);
    else if (!selected.has(block)) problems.push(`"${block}" is outside the selection (${listed([...selected])}).`);
    else if (planned.has(block)) problems.push(`"${block}" is named twice. One replace can give several blocks.`);
    else if (op === "delete" && pieces.length > 0) problems.push(`The delete of "${block}" takes no markdown.`);
    else if (op !== "delete" && pieces.length === 0) problems.push(`The ${op} of "${block}" needs markdown.`);
    else if (!pieces.every(isClosed))
      problems.push(`The text for "${block}" leaves a code fence or HTML open, or a $$ formula.`);
    planned.set(block, { op, pieces });
  }
  if (problems.length > 0) throw new StepwellError("INVALID_PATCH", problems.slice(0, 20).join(" "));
  return before.flatMap((block) => {
    const edit = planned.get(block.id);
    if (!edit) return block;
    const made = edit.pieces.map((piece, at) => ({
      id: edit.op === "replace" && at === 0 ? block.id : newId(),
      ...piece,
    }));
    if (edit.op === "insertBefore") return [...made, block];
    return edit.op === "insertAfter" ? [block, ...made] : made;
  });
}
