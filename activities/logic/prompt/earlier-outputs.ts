/**
 * HISTORY shortens outputs and folds old entries away, to keep the workflow's state small. A later step may still need
 * a value from them, so a prompt gets each node's latest output back from the records, as far as there is room.
 */

import { type Entry, entryOf, type Summary, type VisitEntry } from "../../../workflows/context/history.ts";
import type { ModelContext } from "../../../workflows/context/parts.ts";
import { resolve, resolvedBytes, type ValueStore, without } from "../../../workflows/context/values.ts";
import { isEqual, type Json, own } from "../../../workflows/contract/json.ts";
import { asText } from "../../../workflows/contract/text.ts";
import { areSiblings } from "../../../workflows/definition/graph.ts";
import type { Definition } from "../../../workflows/definition/schema.ts";
import { entryWords, queryWords, splitCamelCase } from "../knowledge/words.ts";
import { isEmpty, type Piece, PRIORITY } from "./pieces.ts";
import { BYTES_PER_TOKEN, countTokens } from "./tokenizer.ts";

/** Of a prompt's budget. With more, the prompts of a long process would all be as large as the budget allows. */
const OUTPUTS_SHARE = 0.25;
/** These only route, or repeat the outputs of other nodes. */
const WITHOUT_OWN_OUTPUT = ["choice", "split", "join", "end"];

/** A node whose latest output is wanted. Records arrive a moment late, and the two numbers tell whether they have. */
export type WantedOutput = { node: string; leastVisit: number; leastVisits: number };
export type LatestOutput = { node: string; visit: number; output: Json };

function isVisit(entry: Entry): entry is VisitEntry {
  return "visit" in entry;
}

/** The nodes whose latest output the prompt of `asker` would otherwise have only in part, or not at all. */
export function wantedOutputs(
  definition: Definition,
  asker: string,
  { history, working }: ModelContext,
): WantedOutput[] {
  const visits = history.filter(isVisit);
  const latest = new Map(visits.map((entry) => [entry.node, entry]));
  const summaries = history.filter((entry): entry is Summary => !isVisit(entry));
  const hasOutput = (node: string): boolean => !WITHOUT_OWN_OUTPUT.includes(own(definition.nodes, node)?.type ?? "end");
  const last = visits.findLast(({ node }) => hasOutput(node));

  const shortened = [...latest.values()]
    .filter((entry) => entry.original && !(entry === last && isEntryOf(definition, entry, working.previous)))
    .map(({ node, visit }) => ({ node, leastVisit: visit, leastVisits: 0 }));
  const folded = (summaries.length > 0 ? Object.keys(definition.nodes) : [])
    .filter((node) => !latest.has(node) && !areSiblings(definition, asker, node))
    .map((node) => {
      const leastVisits = summaries.reduce((sum, { visitsByNode }) => sum + (own(visitsByNode, node) ?? 0), 0);
      return { node, leastVisit: 0, leastVisits };
    });
  const isLeftToHistory = (node: string): boolean =>
    [...listedIn(definition, node, "preserve"), ...listedIn(definition, node, "compress")].includes("output");
  return [...shortened, ...folded].filter(({ node }) => hasOutput(node) && !isLeftToHistory(node));
}

function listedIn(definition: Definition, id: string, key: "preserve" | "compress"): string[] {
  const node: Partial<Record<"type" | typeof key, string | string[] | undefined>> = own(definition.nodes, id) ?? {};
  return [node[key] ?? []].flat();
}

/** The previous step's output is in the prompt anyway. WORKING does not name that step, so its entry is recognized. */
function isEntryOf(definition: Definition, entry: VisitEntry, output: Json | undefined): boolean {
  const { visit: id, node, preserved = {} } = entry;
  const compress = listedIn(definition, node, "compress");
  const expected = entryOf({ id, node, output, preserved, compress, reasons: [], originalPath: "any" });
  return expected.original !== undefined && isEqual(expected.output, entry.output);
}

/** Where there is no room for all, those that share the rarest words with the task go first, and then the newest. */
export async function outputPieces(
  outputs: LatestOutput[],
  { definition, task, budgetTokens }: { definition: Definition; task: string; budgetTokens: number },
  store: ValueStore,
): Promise<Piece[]> {
  let room = budgetTokens * OUTPUTS_SHARE;
  const candidates: (LatestOutput & { tokens: number })[] = [];
  for (const { node, visit, output } of outputs) {
    const compressed = listedIn(definition, node, "compress");
    if (resolvedBytes(output) > room * BYTES_PER_TOKEN) continue;
    const kept = compressed
      .map((path) => path.split("."))
      .reduce<Json | undefined>(without, await resolve(output, store));
    if (kept !== undefined && !isEmpty(kept))
      candidates.push({ node, visit, output: kept, tokens: countTokens(asText(kept)) });
  }
  const doAllFit = candidates.reduce((sum, { tokens }) => sum + tokens, 0) <= room;
  const scores = doAllFit ? [] : relevanceOf(candidates, task);
  return candidates
    .map((candidate, at) => ({ ...candidate, score: scores[at] ?? 0 }))
    .sort((a, b) => b.score - a.score || b.visit - a.visit)
    .filter(({ tokens }) => {
      if (tokens > room) return false;
      room -= tokens;
      return true;
    })
    .sort((a, b) => a.visit - b.visit)
    .map(({ node, output }) => ({
      layer: "WORKING",
      name: `nodes.${node}`,
      label: `result of the step ${node}`,
      value: output,
      priority: PRIORITY.low,
      isResolved: true,
    }));
}

function relevanceOf(outputs: LatestOutput[], task: string): number[] {
  const words = outputs.map(
    ({ node, output }) => new Set(entryWords({ key: splitCamelCase(node), value: splitCamelCase(asText(output)) })),
  );
  const asked = queryWords(splitCamelCase(task)).map((word) => ({
    word,
    count: words.filter((one) => one.has(word)).length,
  }));
  return words.map((has) => asked.reduce((sum, { word, count }) => sum + (has.has(word) ? 1 / count : 0), 0));
}
