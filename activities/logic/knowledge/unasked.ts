/** What a node gets without asking. A scope that is small enough goes in whole, and of a larger one only what is relevant. */
import { resolve, resolvedBytes, type ValueStore } from "../../../workflows/context/values.ts";
import { hasCode } from "../../../workflows/contract/errors.ts";
import type { KnowledgeQuery } from "../../../workflows/contract/knowledge.ts";
import { estimateTokens } from "../../../workflows/contract/tokens.ts";
import type { Entry } from "./entry.ts";
import { type Found, isOffered, mostTrustedFirst, type Ranked } from "./selection.ts";
import { entryWords, queryWords, stringsIn, textOf } from "./words.ts";

/** An entry bears on a text that has this share of the words of its key, or of its value. */
const SHARE = { key: 1 / 3, value: 1 / 4 };

/** For each part of `about`: one with more `bytes` is not read, and only its first `chars` are compared. */
const MOST = { bytes: 2 * 1024 * 1024, chars: 100_000 };

/** The same query, with `about` read from its files and made into one text. */
export async function withAboutAsText(query: KnowledgeQuery, store: ValueStore): Promise<KnowledgeQuery> {
  if (!query.unasked) return query;
  const parts = [query.unasked.about].flat().filter((part) => resolvedBytes(part) <= MOST.bytes);
  // The step itself will report a value that cannot be read.
  const read = parts.map((part) =>
    resolve(part, store).catch((error) => (hasCode(error, "DAMAGED", "NOT_FOUND") ? null : Promise.reject(error))),
  );
  const about = (await Promise.all(read)).map((part) => stringsIn(part).join("\n").slice(0, MOST.chars)).join("\n");
  return { ...query, unasked: { ...query.unasked, about } };
}

function tokensOf(entry: Entry): number {
  return estimateTokens(textOf(entry));
}

/** A long entry shares some word with almost any text, so a search alone would not do. */
function bearsOn(entry: Entry, words: ReadonlySet<string>): boolean {
  const has = (own: string[], share: number, least: number): boolean =>
    own.filter((word) => words.has(word)).length >= Math.max(least, share * own.length);
  return has(queryWords(entry.key), SHARE.key, 1) || has(queryWords(textOf(entry)), SHARE.value, 2);
}

/** The first that fit into `tokens` together. */
function within(tokens: number, entries: Entry[]): Entry[] {
  let left = tokens;
  return entries.filter((entry) => {
    const fits = tokensOf(entry) <= left;
    if (fits) left -= tokensOf(entry);
    return fits;
  });
}

/**
 * `browsed` must have one more of each place than the query's `limit`, if there are so many. Where a scope is not
 * given whole, `isCut` says so, and the result is better once `searched` has the entries that match `about`.
 */
export function chooseUnasked(query: KnowledgeQuery, found: Found): { chosen: Ranked[]; isCut: boolean } {
  const { about = "", tokens = 0 } = query.unasked ?? {};
  let words: Set<string> | undefined;
  const byId = new Map(found.entries.map((entry) => [entry.id, entry]));
  const ids = new Set([...found.searched, ...found.browsed.toSorted(mostTrustedFirst)].map(({ id }) => id));
  const offered = [...ids].flatMap((id) => byId.get(id) ?? []).filter((one) => !one.keyed && isOffered(one, query));

  const shared: Entry[] = [];
  let isCut = false;
  for (const scope of ["process", "global"]) {
    const all = offered.filter((entry) => entry.scope === scope);
    const isSmall =
      all.length <= query.limit && within(tokens, [...shared, ...all]).length === shared.length + all.length;
    if (!isSmall) words ??= new Set(entryWords({ key: String(about), value: "" }));
    shared.push(...all.filter((entry) => isSmall || (words && bearsOn(entry, words))));
    isCut ||= !isSmall;
  }
  // A node's own entries were made for it.
  const own = query.nodes.flatMap((node) =>
    within(
      tokens,
      offered.filter((entry) => entry.node === node),
    ),
  );
  const chosen = [...own, ...within(tokens, shared)];
  return { chosen: isCut ? chosen : chosen.sort(mostTrustedFirst), isCut };
}
