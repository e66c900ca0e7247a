import { isValueRef } from "../contract/files.ts";
import { isObject, type Json, type JsonObject, own } from "../contract/json.ts";
import { asText, excerpt } from "../contract/text.ts";
import { estimateTokens } from "../contract/tokens.ts";

/** What HISTORY says of one finished visit. */
export type VisitEntry = {
  visit: number;
  node: string;
  output?: Json;
  preserved?: JsonObject;
  /** Why the process went on as it did. */
  reason?: string;
  /** The file with the whole output, when `output` shows only part of it. */
  original?: string;
};

/** What stands for entries that were folded away. */
export type Summary = {
  summary: string;
  /** `summary` is a model's account. It may stop short of the latest folded entries, whose `reasons` follow. */
  byModel?: true;
  entries: number;
  visitsByNode: Record<string, number>;
  /** The latest reasons among the folded entries. */
  reasons: string[];
  /** The latest preserved value of each node and field, word for word. */
  preserved: Record<string, JsonObject>;
};

export type Entry = VisitEntry | Summary;

/**
 * Replaces the `count` oldest entries by their summary, of at most `summaryTokens`. Snapshots store this and not the
 * summary, so what `summarize` makes of the same entries is part of the stored format. `text` is a model's account
 * of those entries.
 */
export type Fold = { count: number; summaryTokens: number; text?: string };

const SHORT_CHARS = 240;
const FIELD_CHARS = 80;
const REASON_CHARS = 400;
const SUMMARY_REASONS = 4;
const SUMMARY_NODES = 12;
/** As shares of the budget. They lie far apart, since each summary costs a call and ends a provider's cached prefix. */
const SUMMARIZED_FROM = 0.9;
const LEFT_UNSUMMARIZED = 0.15;

/** The end-of-visit compression: no model, and the same entry for the same visit. */
export function entryOf(visit: {
  id: number;
  node: string;
  output: Json | undefined;
  preserved: JsonObject;
  compress: readonly string[];
  reasons: readonly (string | undefined)[];
  originalPath: string;
}): VisitEntry {
  const entry: VisitEntry = { visit: visit.id, node: visit.node };
  if (visit.output !== undefined && !Object.hasOwn(visit.preserved, "output")) {
    const { shown, whole } = shorten(visit.output, Object.keys(visit.preserved), visit.compress);
    if (shown !== undefined) entry.output = shown;
    if (!whole) entry.original = visit.originalPath;
  }
  if (Object.keys(visit.preserved).length > 0) entry.preserved = visit.preserved;
  const stated = isObject(visit.output) ? visit.output.reason : undefined;
  const reasons = [...visit.reasons, typeof stated === "string" ? stated : undefined].filter(Boolean);
  if (reasons.length > 0) entry.reason = excerpt(reasons.join("; "), REASON_CHARS);
  return entry;
}

function shorten(output: Json, preserved: string[], compress: readonly string[]): { shown?: Json; whole: boolean } {
  if (compress.includes("output") || isValueRef(output)) return { whole: false };
  if (!isObject(output)) {
    const text = asText(output);
    return text.length <= SHORT_CHARS
      ? { shown: output, whole: true }
      : { shown: excerpt(text, SHORT_CHARS), whole: false };
  }
  const shown: [string, Json][] = [];
  let room = SHORT_CHARS;
  let whole = true;
  for (const [key, value] of Object.entries(output)) {
    if (preserved.includes(key)) continue;
    const text = asText(value);
    const size = key.length + Math.min(text.length, FIELD_CHARS);
    const moved = compress.some((path) => path.split(".")[0] === key) || isValueRef(value) || size > room;
    if (moved || text.length > FIELD_CHARS) whole = false;
    if (moved) continue;
    room -= size;
    shown.push([key, text.length > FIELD_CHARS ? excerpt(text, FIELD_CHARS) : value]);
  }
  return shown.length > 0 ? { shown: Object.fromEntries(shown), whole } : { whole };
}

/**
 * An entry as the summarizer gets it. Only the latest preserved values are carried across, so it must see the start
 * of the others to say how they came about.
 */
export function forSummarizer(entry: Entry): Entry {
  if ("summary" in entry) return { ...entry, preserved: {} };
  const { preserved = {}, original, ...rest } = entry;
  const { output, ...fields } = preserved;
  const shown = shorten(fields, [], []).shown;
  return {
    ...rest,
    ...(output !== undefined && { output: shorten(output, [], []).shown ?? null }),
    ...(isObject(shown) && { preserved: shown }),
  };
}

const tokenCounts = new WeakMap<Entry, number>();

/**
 * Preserved values are left out of the count: no fold could make them smaller. Each digit counts as a token, which is
 * the most that it can take, so that the longer numbers of late visits do not make HISTORY larger.
 */
function tokensOf(entry: Entry): number {
  let tokens = tokenCounts.get(entry);
  if (tokens !== undefined) return tokens;
  const text = JSON.stringify({ ...entry, preserved: undefined });
  const rest = text.replace(/\d/g, "");
  tokens = estimateTokens(rest) + text.length - rest.length;
  tokenCounts.set(entry, tokens);
  return tokens;
}

export function historyTokens(history: readonly Entry[]): number {
  return history.reduce((sum, entry) => sum + tokensOf(entry), 0);
}

/** The smallest fold that brings HISTORY back within its budget, so that its size stays level in a long run. */
export function foldFor(history: readonly Entry[], budgetTokens: number): Fold | undefined {
  const summaryTokens = Math.floor(budgetTokens / 2);
  let remaining = historyTokens(history);
  if (remaining <= budgetTokens) return undefined;
  let count = 0;
  for (const entry of history.slice(0, -1)) {
    remaining -= tokensOf(entry);
    count++;
    if (
      remaining < budgetTokens &&
      remaining + tokensOf(summarize(history.slice(0, count), summaryTokens)) <= budgetTokens
    )
      break;
  }
  return count > 0 ? { count, summaryTokens } : undefined;
}

/** How many of the oldest entries a model should summarize, once HISTORY is close to its budget. Otherwise 0. */
export function countToSummarize(history: readonly Entry[], budgetTokens: number): number {
  let remaining = historyTokens(history);
  if (remaining <= budgetTokens * SUMMARIZED_FROM) return 0;
  let count = 0;
  for (const entry of history.slice(0, -1)) {
    if (remaining <= budgetTokens * LEFT_UNSUMMARIZED) break;
    remaining -= tokensOf(entry);
    count++;
  }
  // A summary of nothing but the last summary would make no room.
  return count > 1 ? count : 0;
}

export function applyFold(history: Entry[], fold: Fold | undefined): Entry[] {
  return fold
    ? [summarize(history.slice(0, fold.count), fold.summaryTokens, fold.text), ...history.slice(fold.count)]
    : history;
}

export function summarize(history: readonly Entry[], budgetTokens: number, text?: string): Summary {
  const visits = new Map<string, number>();
  const preserved: Record<string, JsonObject> = {};
  const reasons: string[] = [];
  let entries = 0;
  for (const part of history.map(asSummary)) {
    entries += part.entries;
    reasons.push(...part.reasons);
    for (const [node, fields] of Object.entries(part.preserved))
      preserved[node] = { ...own(preserved, node), ...fields };
    for (const [node, count] of Object.entries(part.visitsByNode)) {
      const total = (visits.get(node) ?? 0) + count;
      visits.delete(node);
      visits.set(node, total);
    }
  }
  const account = text ?? history.flatMap((entry) => ("byModel" in entry ? entry.summary : [])).join("\n");
  if (text !== undefined) reasons.length = 0;
  // A model's account is the last thing to be cut.
  const keeping = (share: number): Summary => ({
    summary: account
      ? excerpt(account, share < 0.25 ? Math.floor(budgetTokens / 2) : account.length)
      : `${entries} earlier ${entries === 1 ? "visit" : "visits"}`,
    ...(account && { byModel: true }),
    entries,
    visitsByNode: Object.fromEntries([...visits].slice(-Math.ceil(SUMMARY_NODES * share))),
    reasons: reasons.slice(Math.max(0, reasons.length - Math.floor(SUMMARY_REASONS * share))),
    preserved,
  });
  return keeping([1, 0.5, 0.25].find((share) => tokensOf(keeping(share)) <= budgetTokens) ?? 0.1);
}

function asSummary(entry: Entry): Summary {
  if ("summary" in entry) return entry;
  return {
    summary: "",
    entries: 1,
    visitsByNode: { [entry.node]: 1 },
    reasons: entry.reason ? [excerpt(`${entry.node}: ${entry.reason}`, 200)] : [],
    preserved: entry.preserved ? { [entry.node]: entry.preserved } : {},
  };
}
