/** Everything that the model is told of an author. The same stores and brief always give the same pack. */
import { type Chunk, chunksOf, ROLES } from "../corpus/chunks.ts";
import type { Article } from "../corpus/library.ts";
import { keyOf, type Memory } from "../corpus/memories.ts";
import { type Profile, TRAIT_NAMES } from "../corpus/profile.ts";
import type { Passage } from "../corpus/prose.ts";
import { refusal } from "../refusal.ts";
import { ranked } from "./relevance.ts";

/** In tokens. They leave 500 of the pack's 12,000 for `missing`, `tokens` and the names of the sections. */
export const BUDGETS = { brief: 2500, style: 1000, examples: 4600, opinions: 1200, experiences: 2200 } as const;
type Section = keyof typeof BUDGETS;

const EXAMPLES_PER_ROLE = 3;

export interface Brief {
  topic: string;
  /** Facts and experiences that the author gives for this piece. */
  notes: string;
}

/** The id of an example or a memory says where it comes from. */
export interface Pack {
  brief: Brief;
  style: { trait: string; value: number | string[]; locked: boolean }[];
  examples: Chunk[];
  opinions: Passage[];
  experiences: Passage[];
  missing: string[];
  tokens: Record<string, { used: number; budget: number }>;
}

export interface Material {
  articles: Article[];
  memories: Memory[];
  profile: Profile | undefined;
}

/** The best of each role, then the second best of each, so that a short budget still leaves one of every kind. */
function byRole(chunks: Chunk[], query: string): Chunk[] {
  const best = ranked(chunks, query).map(({ item }) => item);
  const lists = ROLES.map((role) => best.filter((chunk) => chunk.role === role));
  return Array.from({ length: EXAMPLES_PER_ROLE }, (_, rank) => lists.flatMap((list) => list[rank] ?? [])).flat();
}

export async function packFor(brief: Brief, { articles, memories, profile }: Material): Promise<Pack> {
  const { countTokens, isWithinTokenLimit } = await import("gpt-tokenizer/encoding/o200k_base");
  const asPlainText = { disallowedSpecial: new Set<string>() };
  const tokensOf = (value: unknown): number => countTokens(JSON.stringify(value), asPlainText);
  if (isWithinTokenLimit(JSON.stringify(brief), BUDGETS.brief, asPlainText) === false)
    throw refusal("TOO_LARGE", `The topic and the notes may have ${BUDGETS.brief} tokens. Shorten the notes.`);

  const missing: string[] = [];
  const fitted = <Item>(section: Section, candidates: Item[]): Item[] => {
    let left = BUDGETS[section] - 2;
    const kept = candidates.filter((item) => {
      const cost = tokensOf(item) + 1;
      if (cost > left) return false;
      left -= cost;
      return true;
    });
    if (kept.length < candidates.length)
      missing.push(`${candidates.length - kept.length} more did not fit in ${section}.`);
    return kept;
  };
  const query = `${brief.topic}\n${brief.notes}`;
  const isPublic = ({ visibility }: Article | Memory): boolean => visibility === "public";
  const recalled = (kind: Memory["kind"]): Passage[] => {
    const own = memories.filter((one) => isPublic(one) && one.kind === kind);
    const passages = own.map((one) => ({ id: keyOf(one), text: one.text }));
    return ranked(passages, query).flatMap(({ item, relevance }) => (relevance > 0 ? item : []));
  };
  // A memory that was made private takes its paragraph with it.
  const withheld = new Set(memories.filter((one) => !isPublic(one)).map(({ source }) => source));
  const chunks = articles
    .filter(isPublic)
    .flatMap(chunksOf)
    .filter(({ id }) => !withheld.has(id));
  const traits = TRAIT_NAMES.flatMap((trait) =>
    profile ? { trait, value: profile[trait].value, locked: profile[trait].locked } : [],
  );
  const sections = {
    brief,
    style: fitted("style", traits),
    examples: fitted("examples", byRole(chunks, query)),
    opinions: fitted("opinions", recalled("opinion")),
    experiences: fitted("experiences", recalled("experience")),
  };

  const absent = ROLES.filter((role) => !sections.examples.some((chunk) => chunk.role === role));
  if (!profile) missing.push("There is no style profile.");
  if (absent.length > 0) missing.push(`There is no example of: ${absent.join(", ")}.`);
  if (sections.opinions.length === 0) missing.push("No opinion of the author's on this topic is known.");
  if (sections.experiences.length === 0) missing.push("No experience of the author's on this topic is known.");
  if (!brief.notes.trim()) missing.push("The author gave no notes.");
  const tokens = Object.entries(BUDGETS).map(([name, budget]) => [
    name,
    { used: tokensOf(sections[name as Section]), budget },
  ]);
  return { ...sections, missing, tokens: Object.fromEntries(tokens) };
}
