/** Which entries a look-up gives. */
import { jsonBytes } from "../../../workflows/contract/json.ts";
import type { KnowledgeQuery, Known } from "../../../workflows/contract/knowledge.ts";
import { type Entry, groupByKey, holdsIn, INJECTED_HUNDREDTHS, narrowestFirst } from "./entry.ts";

/** Of an answer, which stays in the workflow's state. */
const LOOK_UP_BYTES = 64 * 1024;

/** As much of an entry as it takes to rank it. */
export type Ranked = Pick<Entry, "id" | "key" | "node" | "hundredths">;

/** What a store has found. It may leave out whatever cannot be among the first `limit` of its place. */
export interface Found {
  /** The entries that match `query`, the best first. */
  searched: Ranked[];
  /** Those under `prefixes`. */
  browsed: Ranked[];
  /** Every entry on the keys of these, and on the exact and the cited keys. */
  entries: Entry[];
}

/** A query that asks for nothing in particular has the prefix of every key. */
export function keysOf({ keys, query }: KnowledgeQuery): { exact: string[]; prefixes: string[] } {
  const wanted = keys ?? (query === undefined ? ["*"] : []);
  return {
    exact: wanted.filter((key) => !key.endsWith("*")),
    prefixes: wanted.filter((key) => key.endsWith("*")).map((key) => key.slice(0, -1)),
  };
}

export function leastHundredths({ minConfidence }: KnowledgeQuery): number {
  // 0.07 * 100 is a little more than 7.
  return Math.max(INJECTED_HUNDREDTHS, Math.ceil(minConfidence * 100 - 1e-9));
}

export function isOffered(entry: Entry, query: KnowledgeQuery, least: number = leastHundredths(query)): boolean {
  const isVisible = !query.publicOnly || entry.visibility === "public";
  return !entry.retired && entry.hundredths >= least && isVisible && holdsIn(entry, query.process, query.nodes);
}

/** Whether it may be given although the query does not name its key. A keyed one must be public, and be searched for. */
export function isFoundUnnamed({ keyed, visibility }: Entry, { query, unasked }: KnowledgeQuery): boolean {
  return !keyed || (visibility === "public" && query !== undefined && !unasked);
}

export function mostTrustedFirst(a: Ranked, b: Ranked): number {
  return b.hundredths - a.hundredths || Number(a.key > b.key) - Number(a.key < b.key);
}

/**
 * A key takes its rank from its best entry, and its value from its narrowest. If that one is short of `minConfidence`
 * the key is left out: the wider entry is known not to hold here.
 */
export function select(query: KnowledgeQuery, { searched, browsed, entries }: Found): Known[] {
  const { exact, prefixes } = keysOf(query);
  const cited = new Set(query.cited);
  const isNamed = ({ key }: Entry): boolean =>
    cited.has(key) || exact.includes(key) || prefixes.some((prefix) => prefix !== "" && key.startsWith(prefix));
  const injectable = entries
    .filter((entry) => isOffered(entry, query, INJECTED_HUNDREDTHS) && (isFoundUnnamed(entry, query) || isNamed(entry)))
    .sort(narrowestFirst);
  const ranked = [...searched, ...browsed.toSorted(mostTrustedFirst)];
  const shares = query.nodes.length === 1 ? [["", ...query.nodes]] : ["", ...query.nodes].map((node) => [node]);

  const ranks = new Map<Entry, number>();
  for (const nodes of shares) {
    const isInShare = ({ node }: Ranked): boolean => nodes.includes(node);
    const byKey = groupByKey(injectable.filter(isInShare));
    const keys = new Set([...cited, ...exact, ...ranked.filter(isInShare).map(({ key }) => key)]);
    for (const [rank, entry] of [...keys].flatMap((key) => byKey.get(key)?.[0] ?? []).entries()) {
      // The limit never cuts a cited entry, or an expression would take it for unknown.
      if (cited.has(entry.key)) ranks.set(entry, -1);
      else if (rank < query.limit) ranks.set(entry, rank);
    }
  }
  // A node must not be left with a wider entry because its own was cut.
  const shared = new Set([...ranks.keys()].flatMap(({ node, key }) => (node === "" ? key : [])));
  for (const entry of injectable.toSorted((a, b) => mostTrustedFirst(a, b) || (a.node < b.node ? -1 : 1))) {
    if (entry.node !== "" && shared.has(entry.key) && !ranks.has(entry)) ranks.set(entry, query.limit);
  }
  const chosen = [...ranks].filter(([entry]) => isOffered(entry, query)).sort(([, a], [, b]) => a - b);
  return withinBytes(chosen.map(([entry]) => knownOf(entry)));
}

/** The entries on one key stay or go together. */
function withinBytes(entries: Known[]): Known[] {
  let left = LOOK_UP_BYTES;
  const kept = new Set<string>();
  for (const [key, group] of groupByKey(entries)) {
    const bytes = jsonBytes(group);
    if (bytes > left) continue;
    left -= bytes;
    kept.add(key);
  }
  return entries.filter(({ key }) => kept.has(key));
}

function knownOf({ id, key, value, scope, node, hundredths, visibility }: Entry): Known {
  return { id, key, value, scope, ...(node !== "" && { node }), confidence: hundredths / 100, visibility };
}
