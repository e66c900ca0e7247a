/** The index: an article's paragraphs by the part that they play. */
import type { Article } from "./library.ts";
import { lengthOf, type Passage, sentencesIn } from "./prose.ts";
import { isExperience } from "./statements.ts";

export const ROLES = ["opening", "argument", "experience", "transition", "case", "ending"] as const;
export type Role = (typeof ROLES)[number];

export interface Chunk extends Passage {
  role: Role;
}

/** So that one fits in a knowledge entry, in any script. */
const CHUNK_CHARS = 1000;
const TRANSITION_TERMS = 25;
const CASE =
  /\b(?:for (?:example|instance)|a case in point)\b|^(?:take|consider|suppose|imagine)\b|比如|例如|举个?例|为例/i;
const TURN =
  /^(?:but|so|now|yet|still|however|then|next|which|that (?:brings|leaves))\b|^(?:但是?|不过|那么|所以|接下来|然而|话说回来)|[?？:：]$/i;

/** Whole sentences, unless one alone is too long. */
function partsOf(text: string): string[] {
  if (text.length <= CHUNK_CHARS) return [text];
  const parts: string[] = [];
  const bounded = new RegExp(`.{1,${CHUNK_CHARS}}`, "gsu");
  for (const sentence of sentencesIn(text).flatMap((one) => one.match(bounded) ?? [])) {
    const last = parts.at(-1);
    if (last === undefined || last.length + sentence.length >= CHUNK_CHARS) parts.push(sentence);
    else parts[parts.length - 1] = `${last}${/[。！？]$/.test(last) ? "" : " "}${sentence}`;
  }
  return parts;
}

function roleOf(text: string, at: number, count: number): Role {
  if (at === 0) return "opening";
  if (at === count - 1) return "ending";
  if (sentencesIn(text).some(isExperience)) return "experience";
  if (CASE.test(text)) return "case";
  return lengthOf(text) <= TRANSITION_TERMS && TURN.test(text) ? "transition" : "argument";
}

export function chunksOf({ paragraphs }: Article): Chunk[] {
  return paragraphs
    .flatMap(({ id, text }) => partsOf(text).map((part, at) => ({ id: at === 0 ? id : `${id}.${at + 1}`, text: part })))
    .map((chunk, at, all) => ({ ...chunk, role: roleOf(chunk.text, at, all.length) }));
}
