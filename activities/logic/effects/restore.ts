/** The `restore` and `locate` effects, over any archive of an instance's records. */

import { flatten, type Overlay, type VisitRef } from "../../../workflows/context/overlay.ts";
import { offload, REF_BYTES, resolve, type ValueStore } from "../../../workflows/context/values.ts";
import { hasCode, StepwellError } from "../../../workflows/contract/errors.ts";
import { type Json, own, toJson } from "../../../workflows/contract/json.ts";
import { childId, isInSpans, lineage, nameOf } from "../../../workflows/engine/core/branches.ts";
import type { Recovered, ReplyTo, Restored, RestoreRequest, Turn } from "../../../workflows/engine/core/effects.ts";
import type { Call, Checkpoint, Link } from "../../../workflows/engine/core/journal.ts";
import type { Target } from "../../../workflows/engine/core/state.ts";
import { stagesOf } from "../../../workflows/engine/send-back/targets.ts";
import { readLink } from "./format-1.ts";
import { applyCorrections } from "./format-1-corrections.ts";

export interface VisitRow {
  visit: number;
  node: string;
  checkpoint: Checkpoint;
  /** Finished, and not abandoned since. */
  live: boolean;
  /** The snapshot that its end made. */
  leftAt: number | null;
}

/** A store that cannot be reached throws `UNAVAILABLE`, which is retried. Only a missing or damaged record degrades. */
export interface Archive {
  visit(visit: number): Promise<VisitRow | undefined>;
  /** The live visits of exactly this branch: the first after `visit`, or the latest before it, newest first. */
  nextVisit(branch: string, visit: number): Promise<VisitRow | undefined>;
  earlierVisits(branch: string, visit: number, most: number): Promise<VisitRow[]>;
  /** From the snapshot's file, checked against its hash. Throws `DAMAGED` or `NOT_FOUND`. */
  snapshotLink(snapshot: number): Promise<Link>;
  /** The same link from the event log. */
  eventLink(snapshot: number): Promise<Link | undefined>;
}

const EARLIER_SNAPSHOTS_TRIED = 200;
/** They all go into the workflow's state. */
const MOST_TURNS = 400;
export const CALLS_PER_PAGE = 20;

export function pageOfCalls(newestFirst: Call[]): ReplyTo<"calls"> {
  return { calls: newestFirst.slice(0, CALLS_PER_PAGE), more: newestFirst.length > CALLS_PER_PAGE };
}

export async function locateVisit(visit: number, archive: Archive): Promise<Target | null> {
  const row = await archive.visit(visit);
  if (!row?.live) return null;
  // A branch does nothing while its region is open, so its next visit is the join that closed that region.
  const via: number[] = [];
  for (const outer of lineage(row.checkpoint.branch).slice(0, -1).reverse()) {
    const join = await archive.nextVisit(outer, visit);
    if (!join) break;
    via.unshift(join.visit);
  }
  return { node: row.node, visit, branch: row.checkpoint.branch, via };
}

export async function restoreTarget(
  { backTo: target, withOutcome, turns, format1 }: RestoreRequest,
  archive: Archive,
  store: ValueStore,
): Promise<Restored> {
  const load = loader(archive);
  const branches = stagesOf(target);
  const visits = [...(target.via ?? []), target.visit];
  const stages: Restored["stages"] = [];
  let row: VisitRow | undefined;
  for (const [at, visit] of visits.entries()) {
    const branch = branches[at] ?? "";
    row = await archive.visit(visit);
    if (!row && visits.length > 1)
      throw new StepwellError(
        "CONTEXT_LOST",
        `The record of visit ${visit} is gone, so its region cannot be opened again.`,
      );
    const checkpoint = row?.checkpoint ?? { branch, snapshot: -1, working: { previous: null, data: {} } };
    const siblings: Record<string, Recovered> = {};
    for (const [name, { snapshot }] of Object.entries(checkpoint.region?.arrivals ?? {})) {
      if (name !== nameOf(branches[at + 1] ?? ""))
        siblings[name] = await load.recover(snapshot, childId(branch, name), visit, checkpoint.region?.firstVisit);
    }
    const since = stages.at(-1)?.checkpoint.region?.firstVisit;
    stages.push({ checkpoint, own: await load.recover(checkpoint.snapshot, branch, visit, since), siblings });
  }
  if (format1) await applyCorrections(stages, format1, store);
  const restored: Restored = { stages };
  if (turns) restored.turns = await earlierTurns(turns, archive, store);
  const left = withOutcome && row?.leftAt ? await load.exactly(row.leftAt) : undefined;
  if (!left) return restored;
  const { snapshot, overlay } = left;
  return { ...restored, outcome: { snapshot, output: own(overlay.nodes, target.node) ?? null, vars: overlay.vars } };
}

/** A turn that cannot be read, or is beyond the limit, ends its list. Those before it are then done again. */
async function earlierTurns(
  { from, spans }: NonNullable<RestoreRequest["turns"]>,
  archive: Archive,
  store: ValueStore,
): Promise<Turn[][]> {
  const lists: Turn[][] = [];
  for (const latest of from) {
    const list: Turn[] = [];
    for (let visit: number | undefined = latest; visit !== undefined && list.length < MOST_TURNS / from.length; ) {
      const row = await archive.visit(visit);
      const link =
        row?.leftAt &&
        isInSpans(spans, { visit, branch: row.checkpoint.branch }) &&
        (await archive.eventLink(row.leftAt));
      if (!link) break;
      const { livePath = {}, nodes, kept } = readLink(link);
      const visitRef: VisitRef | undefined = own(livePath, row.node);
      if (visitRef?.visit !== visit) break;
      const small = async (value: Json | undefined): Promise<Json | undefined> =>
        value && offload(await resolve(value, store), store, REF_BYTES);
      const [output = null, items] = [await small(own(nodes, row.node)), await small(visitRef.items)];
      list.unshift({ ...visitRef, output, ...toJson({ items, kept: own(kept, row.node) }) });
      visit = visitRef.before;
    }
    lists.push(list);
  }
  return lists;
}

export interface Loader {
  /** Levels 1 and 2. */
  exactly(snapshot: number): Promise<Recovered | undefined>;
  /** Falls back on the last good snapshot that a visit of the branch, from `since` to before `visit`, began with. */
  recover(snapshot: number, branch: string, visit: number, since: number | undefined): Promise<Recovered>;
}

export function loader(archive: Archive): Loader {
  const links = new Map<number, { link: Link | undefined; level: 1 | 2 }>();
  const read = async (snapshot: number): Promise<{ link: Link | undefined; level: 1 | 2 }> => {
    try {
      return { link: await archive.snapshotLink(snapshot), level: 1 };
    } catch (error) {
      if (!hasCode(error, "DAMAGED", "NOT_FOUND")) throw error;
      return { link: await archive.eventLink(snapshot), level: 2 };
    }
  };
  const exactly: Loader["exactly"] = async (snapshot) => {
    const changes: Partial<Overlay>[] = [];
    let level: 1 | 2 = 1;
    for (let at = snapshot; at !== 0; ) {
      const found = links.get(at) ?? (await read(at));
      links.set(at, found);
      const { link } = found;
      if (!link || ("parent" in link && link.parent >= at)) return undefined;
      if (found.level === 2) level = 2;
      changes.push(readLink(link));
      at = "base" in link ? 0 : link.parent;
    }
    return { snapshot, level, overlay: flatten(changes.reverse()) };
  };
  return {
    exactly,
    async recover(snapshot, branch, visit, since = 0) {
      const exact = await exactly(snapshot);
      if (exact) return exact;
      for (const row of await archive.earlierVisits(branch, visit, EARLIER_SNAPSHOTS_TRIED)) {
        const good = row.visit >= since ? await exactly(row.checkpoint.snapshot) : undefined;
        if (good) return { ...good, level: 3 };
      }
      return { snapshot: 0, level: 3, overlay: flatten([]) };
    },
  };
}
