/** What a model's prompt, and its `recall`, read from the records of an instance. */

import type { ModelContext } from "../../../workflows/context/parts.ts";
import { resolve, type ValueStore, without } from "../../../workflows/context/values.ts";
import type { EventData, InstanceEvent } from "../../../workflows/contract/events.ts";
import { isEqual, isObject, type Json, type JsonObject } from "../../../workflows/contract/json.ts";
import type { Definition } from "../../../workflows/definition/schema.ts";
import { isWithin, lineage } from "../../../workflows/engine/core/branches.ts";
import type { Link } from "../../../workflows/engine/core/journal.ts";
import { readLink } from "../effects/format-1.ts";
import { type LatestOutput, type WantedOutput, wantedOutputs } from "./earlier-outputs.ts";
import type { Round } from "./remarks.ts";

/** The end of a visit, as the records have it. */
export interface Ended {
  event: Pick<InstanceEvent<"node.completed" | "node.failed">, "node" | "visit" | "data">;
  link: Link | null | undefined;
  branch: string;
  live: boolean;
}

/** Older visits than these are not read. */
export const RECALLED_VISITS = 20_000;
const MOST_CHARS = 32 * 1024 * 1024;

/**
 * One line for each visit that led to `branch`, oldest first. `ended` is in the same order. A visit in another branch
 * counts only once its join has fired, which shows in a later visit of a branch around both.
 */
export async function pastOf(ended: Ended[], branch: string, store: ValueStore): Promise<string> {
  const around = lineage(branch);
  const passed = new Set<string>();
  const redone = new Set<string | undefined>();
  const lines: string[] = [];
  let chars = 0;
  for (const { event, link, branch: where, live } of ended.toReversed()) {
    if (!live && !event.data.alone) continue;
    // Release 0.1.0 could redo a node without the steps after it, and marked that visit `alone`. Such a visit stands for
    // its node's earlier rounds, back to the one on the live path.
    const isReplaced = redone.has(event.node);
    if (event.data.alone) redone.add(event.node);
    else redone.delete(event.node);
    if (isReplaced) continue;
    if (around.includes(where)) passed.add(where);
    if (![...passed].some((outer) => isWithin(where, outer))) continue;
    const entry = (link && readLink(link))?.history?.at(-1);
    const output = await resolve(event.data.output ?? null, store, MOST_CHARS - chars);
    const reason = entry && "reason" in entry ? entry.reason : undefined;
    const line = JSON.stringify({ visit: event.visit, node: event.node, reason, output });
    lines.push(line);
    chars += line.length;
    if (chars > MOST_CHARS) break;
  }
  return lines.reverse().join("\n");
}

/** A `node.completed` event. */
export type Completion = { node: string; visit: number; data: EventData<"node.completed"> };

/** What a prompt reads of the visits before its own. */
export interface PastVisits {
  /** A node's latest visits, newest first, each with WORKING as it was entered. */
  entered(node: string, most: number): Promise<{ visit: number; working: JsonObject }[]>;
  /** A node's latest completions, newest first, whether or not they are on the live path. */
  completed(node: string, most: number): Promise<Completion[]>;
  /**
   * Oldest first, each node's completions since its latest live visit that is no later than `upTo`. It waits for
   * records that are on their way.
   */
  sinceLatestLive(wanted: WantedOutput[], upTo: number): Promise<Completion[]>;
}

/** The comments of older rounds than these are not shown. */
const MOST_ROUNDS = 50;
/** The largest number that a visit can have in the records. */
const MOST_VISITS = 2 ** 31 - 1;

/** The send-backs of a node since it last began afresh, oldest first. `working` is that of the visit which asks. */
export async function roundsOf(
  past: PastVisits,
  { node, visit, working }: { node: string; visit: number; working: JsonObject },
  { isItem, seesVerdicts }: { isItem: boolean; seesVerdicts: boolean },
): Promise<Round[]> {
  if (!isObject(working._feedback)) return [];
  const before = await past.entered(node, MOST_ROUNDS);
  // An item has the feedback of the visit that it belongs to, and that visit may be among the stored ones.
  const roundOf = ({ _retryCount = 0, _feedback }: JsonObject): Json => [
    _retryCount,
    without(_feedback, ["output"]) ?? null,
  ];
  const isSameRound = (other: JsonObject): boolean => isItem && isEqual(roundOf(other), roundOf(working));
  const visits = [{ visit, working }, ...before.filter((one, at) => at > 0 || !isSameRound(one.working))];
  const fresh = visits.findIndex((one) => !isObject(one.working._feedback));
  const sentBack = visits.slice(0, fresh < 0 ? undefined : fresh);
  const senders = new Map<Json | undefined, Completion[]>();
  const rounds: Round[] = [];
  for (const [at, one] of sentBack.entries()) {
    const feedback = one.working._feedback as JsonObject;
    const { from, by } = feedback;
    if (typeof from === "string" && (seesVerdicts || by !== null) && !senders.has(from))
      senders.set(from, await past.completed(from, MOST_ROUNDS));
    const since = visits[at + 1]?.visit ?? 0;
    const sent = senders
      .get(from)
      ?.find((end) => end.data.back !== undefined && end.visit > since && end.visit < one.visit);
    rounds.unshift({ feedback, isOfAllItems: isItem, verdict: sent?.data.output });
  }
  return rounds;
}

/** Each node's latest output on the live path. In the records of release 0.1.0, a visit that was redone alone replaces it. */
export async function latestOutputs(
  past: PastVisits,
  definition: Definition,
  asker: string,
  context: ModelContext,
): Promise<LatestOutput[]> {
  const wanted = wantedOutputs(definition, asker, context);
  if (wanted.length === 0) return [];
  // Only visits that HISTORY has come up to count.
  const upTo = Math.max(0, ...context.history.map((entry) => ("visit" in entry ? entry.visit : 0))) || MOST_VISITS;
  const latest = new Map<string, LatestOutput>();
  const closed = new Set<string>();
  for (const { node, visit, data } of await past.sinceLatestLive(wanted, upTo)) {
    // A later visit that was not redone alone has been abandoned, and so have the corrections to it.
    if (latest.has(node) && !data.alone) closed.add(node);
    if (!closed.has(node)) latest.set(node, { node, visit, output: data.output ?? null });
  }
  // After a join, the previous output holds each branch's.
  const { _mergedOutputs: merged } = context.working;
  const shown = isObject(merged) ? Object.values(merged) : [];
  return [...latest.values()].filter(({ output }) => !shown.some((one) => isEqual(one, output)));
}
