/** The record of a simulated tree's writes. It answers as the table `calls` does. */

import { leftCallOf, makerOf, STANDING_GROUPS, sparedBy } from "../../../activities/logic/effects/calls.ts";
import { pageOfCalls } from "../../../activities/logic/effects/restore.ts";
import { fingerprint } from "../../../workflows/contract/hash.ts";
import { isInSpans } from "../../../workflows/engine/core/branches.ts";
import type { ReplyTo, Request, StandingWrites } from "../../../workflows/engine/core/effects.ts";
import type { Call, CallScope, ChildStart, JournalRecord } from "../../../workflows/engine/core/journal.ts";
import { FAILED, FAILED_VISIT } from "../../../workflows/engine/core/undo.ts";
import type { Actor } from "./fakes.ts";

type Row = { maker: Actor; call: Call; label?: string; isStranded?: true };
type Called = { parent: string; node: string; visit: number; branch: string; caller: number; start: ChildStart };

function idOf({ state }: Actor): string {
  return state.identity.id;
}

/** The ids from the root down to the instance itself. */
function lineOf(maker: Actor): string[] {
  return [...(maker.state.ancestry?.ancestors ?? []).map(({ id }) => id), idOf(maker)];
}

function isDue({ label }: Row): boolean {
  return label === undefined || label.startsWith(FAILED);
}

function seenFrom(asker: Actor, { maker, call }: Row): Call {
  return maker === asker ? call : { ...call, by: { uid: idOf(maker), id: idOf(maker), node: call.node } };
}

export class MemoryCalls {
  /** By the child's id. */
  readonly children = new Map<string, Called>();
  /** The writes that stand, oldest first. */
  #rows: Row[] = [];

  add(maker: Actor, record: JournalRecord): void {
    const { event, child, call, olderCalls = [], compensated, left, failed, strands, moves } = record;
    const isRow = ({ key, by }: Pick<Call, "key" | "by">, row: Row): boolean =>
      row.call.key === key && idOf(row.maker) === (by?.id ?? idOf(maker));
    if (compensated) this.#rows = this.#rows.filter((row) => !isRow(compensated, row));
    for (const row of left || failed || strands || moves ? this.#rows : []) {
      if (failed && this.#visitOf(row, maker) === failed.visit && isDue(row)) row.label = failed.label;
      if (left && isRow(left, row)) row.label = left.label;
      if (strands && lineOf(row.maker).includes(strands)) row.isStranded = true;
      if (row.maker === maker && row.call.visit === moves?.from)
        row.call = { ...row.call, visit: moves.visit, branch: moves.branch };
    }
    for (const called of moves ? this.children.values() : [])
      if (called.parent === idOf(maker) && called.visit === moves?.from)
        Object.assign(called, { visit: moves.visit, branch: moves.branch });
    for (const one of call ? [...olderCalls, call] : olderCalls) this.#rows.push({ maker, call: one });
    if (child)
      this.children.set(child.id, { ...child, parent: idOf(maker), node: event.node ?? "", caller: event.visit ?? 0 });
  }

  /** The visit of `above` under which the write was made, if it was. */
  #visitOf({ maker, call }: Row, above: Actor): number | undefined {
    if (maker === above) return call.visit;
    return lineOf(maker)
      .map((id) => this.children.get(id))
      .find((one) => one?.parent === idOf(above))?.visit;
  }

  async within(asker: Actor, scope: CallScope): Promise<ReplyTo<"calls">> {
    const { spans, child, except, of = idOf(asker) } = scope;
    const spared = await sparedBy(scope, asker.records);
    const calls = this.#rows.flatMap((row): Call[] => {
      const line = lineOf(row.maker);
      const through = line[line.indexOf(of) + 1];
      if (
        !isDue(row) ||
        (except !== undefined && row.label === except) ||
        !line.includes(of) ||
        (child !== undefined && through !== child)
      )
        return [];
      const { node, visit, branch, caller } = this.children.get(through ?? "") ?? {
        ...row.call,
        caller: makerOf(row.call),
      };
      const isMeant = isInSpans(spans, { visit, branch }) && !spared.includes(visit) && !spared.includes(caller);
      return isMeant ? [{ ...seenFrom(asker, row), node, visit, branch }] : [];
    });
    return pageOfCalls(calls.reverse());
  }

  async left(asker: Actor, { labels, tool, digest }: Request<"leftCall">): Promise<ReplyTo<"leftCall">> {
    const rows = this.#rows.filter(({ label = "", call }) => labels.includes(label) && call.tool === tool);
    const row =
      rows.findLast(({ call }) => fingerprint(call.args) === digest) ??
      rows.findLast(({ label }) => !label?.startsWith(FAILED_VISIT));
    if (!row) return null;
    const stores = { maker: row.maker.records, asker: asker.records };
    return leftCallOf(
      seenFrom(asker, row),
      { label: row.label ?? "", digest },
      stores,
      asker.state.settings.limits.inlineValueBytes,
    );
  }

  standing(asker: Actor, { all, of = idOf(asker) }: Request<"standing">): StandingWrites[] {
    const groups = new Map<string, StandingWrites>();
    for (const { maker, call, label, isStranded } of this.#rows) {
      if (!lineOf(maker).includes(of) || !(all || isStranded || label !== undefined)) continue;
      const { tool, node } = call;
      const key = JSON.stringify([idOf(maker), tool, node]);
      const count = (groups.get(key)?.count ?? 0) + 1;
      groups.set(key, { tool, node, count, ...(maker !== asker && { instance: idOf(maker) }) });
    }
    return [...groups.values()].slice(0, STANDING_GROUPS);
  }
}
