/** The built-in `recall`: reads or searches whatever the node may see and its prompt had no room for. */
import { resolve, type ValueStore } from "../../../workflows/context/values.ts";
import { StepwellError } from "../../../workflows/contract/errors.ts";
import type { Json } from "../../../workflows/contract/json.ts";
import { asText, suggest } from "../../../workflows/contract/text.ts";
import type { ToolSpec } from "../answers/chat.ts";
import type { Transcript } from "./transcript.ts";

const PAGE_CHARS = 6000;
const AROUND_CHARS = 150;
/** One search stops at the first of these that it reaches, and says how to go on. */
const SEARCH = { matches: 10, refs: 200, chars: 8_000_000 };
/** In a search of everything, so that one long result does not hide the others. */
const MATCHES_PER_REF = 3;
const SEARCH_CHARS = 500;
/** A search for `status=open` or `"status": "open"` finds `"status":"open"`. */
const SEPARATORS = /[\s=:"]+/;

/** Every prompt that offers this pays for it, so results explain `offset` where it is needed. */
export const RECALL: ToolSpec = {
  name: "recall",
  description: 'Reads or searches what was shortened or left out, such as ref "result:3".',
  parameters: {
    type: "object",
    properties: { ref: { type: "string" }, search: { type: "string" }, offset: { type: "integer" } },
    additionalProperties: false,
  },
};

/**
 * By name, oldest first, how to get each thing that is within the node's view. Nothing else can be reached. A copy is
 * what `recall` itself gave: a search of everything would find its text twice.
 */
export type View = Map<string, (() => Promise<string>) & { isCopy?: boolean }>;

type Match = { ref: string; offset: number; text: string };
type Found = (Match | { more: string })[];

export function viewOf(
  transcript: Transcript,
  pieces: ReadonlyMap<string, () => Promise<Json>>,
  store: ValueStore,
): View {
  const view: View = new Map([...pieces].map(([name, read]) => [name, async () => asText(await read())]));
  const calls = transcript.turns.flatMap((turn) => turn.calls);
  const copies = new Set(calls.filter(({ name }) => name === RECALL.name).map(({ number }) => number));
  for (const { number, text, whole } of transcript.results.values()) {
    const read = async (): Promise<string> => (whole === undefined ? text : asText(await resolve(whole, store)));
    view.set(`result:${number}`, Object.assign(read, { isCopy: copies.has(number) }));
  }
  return view;
}

/** Models often send an empty string for an argument that they mean to leave out. */
export async function recall(
  view: View,
  { ref = "", search = "", offset = 0 }: { ref?: string; search?: string; offset?: number },
): Promise<string> {
  if (offset < 0) throw new StepwellError("INVALID_INPUT", "offset must be 0 or more.");
  const pattern = search.trim() === "" ? undefined : patternOf(search);
  if (ref === "") {
    if (!pattern) throw new StepwellError("INVALID_INPUT", "Give ref, search or both.");
    return JSON.stringify(await searchAll(view, pattern, offset));
  }
  const read = view.get(ref);
  if (!read) throw new StepwellError("NOT_FOUND", `There is no "${ref}".${suggest(ref, [...view.keys()])}`);
  const text = await read();
  if (offset > text.length) throw new StepwellError("INVALID_INPUT", `"${ref}" has only ${text.length} characters.`);
  if (pattern) return JSON.stringify(matchesIn(ref, text, pattern, offset, SEARCH.matches));
  const isPair = (text.codePointAt(offset + PAGE_CHARS - 1) ?? 0) > 0xffff;
  const end = offset + PAGE_CHARS + Number(isPair);
  return (
    text.slice(offset, end).toWellFormed() +
    (end < text.length ? ` [${text.length - end} more characters from offset ${end}.]` : "")
  );
}

function patternOf(search: string): RegExp {
  if (search.length > SEARCH_CHARS)
    throw new StepwellError("INVALID_INPUT", `search may have ${SEARCH_CHARS} characters. Look for a part of it.`);
  const words = search.split(SEPARATORS).filter(Boolean);
  const literals = (words.length > 0 ? words : [search]).map((word) => word.replace(/[.*+?^${}()|[\]\\]/g, "\\$&"));
  return new RegExp(literals.join(SEPARATORS.source), "gi");
}

/** Newest first. `skipped` counts the references that earlier calls have searched. */
async function searchAll(view: View, pattern: RegExp, skipped: number): Promise<Found> {
  const refs = [...view].filter(([, { isCopy }]) => !isCopy).reverse();
  const found: Found = [];
  let chars = 0;
  for (const [at, [ref, read]] of refs.slice(skipped).entries()) {
    if (found.length >= SEARCH.matches || at >= SEARCH.refs || chars >= SEARCH.chars) {
      const next = skipped + at;
      return [...found, { more: `${refs.length - next} older refs are not searched. Search with offset ${next}.` }];
    }
    const text = await read();
    chars += text.length;
    found.push(...matchesIn(ref, text, pattern, 0, MATCHES_PER_REF));
  }
  return found;
}

function matchesIn(ref: string, text: string, pattern: RegExp, from: number, most: number): Found {
  const found: Found = [];
  pattern.lastIndex = from;
  for (let match = pattern.exec(text), shownTo = 0; match; match = pattern.exec(text)) {
    if (pattern.lastIndex <= shownTo) continue;
    if (found.length === most) return [...found, { more: `Search ref "${ref}" with offset ${match.index}.` }];
    const offset = Math.max(0, match.index - AROUND_CHARS);
    shownTo = Math.min(pattern.lastIndex, match.index + 2 * SEARCH_CHARS) + AROUND_CHARS;
    found.push({ ref, offset, text: text.slice(offset, shownTo).toWellFormed() });
  }
  return found;
}
