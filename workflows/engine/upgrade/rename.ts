/** Carries what an instance holds, and what it has stored, over to a new version's node ids. */
import type { Entry } from "../../context/history.ts";
import type { Overlay, Provenance, Working } from "../../context/overlay.ts";
import { type JsonObject, own, toJson } from "../../contract/json.ts";
import type { Region } from "../core/branch-state.ts";
import type { Recovered, Restored } from "../core/effects.ts";
import type { Checkpoint } from "../core/journal.ts";
import type { State, Target, Upgrade } from "../core/state.ts";

export function renamed<Id extends string | null>({ renamed: ids }: Pick<Upgrade, "renamed">, id: Id): Id {
  return (id === null ? id : (own(ids, id) ?? id)) as Id;
}

/** Where a node takes the id of one that is gone, the renamed one stands. */
export function renameKeys<T>(upgrade: Pick<Upgrade, "renamed">, record: Record<string, T>): Record<string, T> {
  const taken = Object.values(upgrade.renamed);
  const entries = Object.entries(record).filter(([id]) => id in upgrade.renamed || !taken.includes(id));
  return Object.fromEntries(entries.map(([id, value]) => [renamed(upgrade, id), value]));
}

/** A result is not kept under a version in which its node works differently. */
export function unlessChanged<Kept extends Provenance>({ changed }: Upgrade, id: string, kept: Kept): Kept {
  const { inputHash, items, ...rest } = kept;
  return changed?.includes(id) === false ? kept : (rest as Kept);
}

/** The same for what nodes have put aside, such as the results of a `forEach` with a `key`. */
export function renameKept(upgrade: Upgrade, kept: JsonObject): JsonObject {
  return renameKeys(upgrade, Object.fromEntries(Object.entries(kept).filter(([id]) => !upgrade.changed?.includes(id))));
}

export function renameOverlay(upgrade: Upgrade, overlay: Overlay): Overlay {
  const { nodes, livePath, history, kept, knowledge, selected, vars, unsettled, conflicts, ...rest } = overlay;
  const variables = { renamed: upgrade.vars ?? {} };
  const entryOf = (entry: Entry): Entry =>
    "summary" in entry
      ? {
          ...entry,
          visitsByNode: renameKeys(upgrade, entry.visitsByNode),
          preserved: renameKeys(upgrade, entry.preserved),
        }
      : { ...entry, node: renamed(upgrade, entry.node) };
  return {
    ...rest,
    vars: renameKeys(variables, vars),
    unsettled: renameKeys(variables, unsettled),
    ...(conflicts && { conflicts: renameKeys(variables, conflicts) }),
    nodes: renameKeys(upgrade, nodes),
    livePath: renameKeys(
      upgrade,
      Object.fromEntries(
        Object.entries(livePath).flatMap(([id, visitRef]) =>
          upgrade.lost.includes(id) ? [] : [[id, unlessChanged(upgrade, id, visitRef)]],
        ),
      ),
    ),
    history: history.map(entryOf),
    ...(kept && { kept: renameKept(upgrade, kept) }),
    ...(knowledge && {
      knowledge: knowledge.map((entry) => (entry.node ? { ...entry, node: renamed(upgrade, entry.node) } : entry)),
    }),
    ...(selected && { selected: { ...selected, node: renamed(upgrade, selected.node) } }),
  };
}

export function renameWorking(upgrade: Upgrade, working: Working): Working {
  return { ...working, previous: renamed(upgrade, working.previous) };
}

export function renameRegion<R extends Region>(upgrade: Upgrade, region: R): R {
  const { split, join, previous } = region;
  return {
    ...region,
    split: renamed(upgrade, split),
    join: renamed(upgrade, join),
    previous: renamed(upgrade, previous),
  };
}

function renameCheckpoint(upgrade: Upgrade, { region, ...checkpoint }: Checkpoint): Checkpoint {
  const working = renameWorking(upgrade, checkpoint.working);
  if (!region) return { ...checkpoint, working };
  const arrivals = Object.entries(region.arrivals).map(([name, one]) => [
    name,
    { ...one, previous: renamed(upgrade, one.previous) },
  ]);
  return {
    ...checkpoint,
    working,
    region: { ...renameRegion(upgrade, region), arrivals: Object.fromEntries(arrivals) },
  };
}

/** What a send-back has loaded, in today's ids. */
export function renameRestored({ upgrades }: State, { via = [], visit }: Target, restored: Restored): Restored {
  const visits = [...via, visit];
  const current = (one: Recovered): Recovered => ({
    ...one,
    overlay: upgrades
      .filter(({ seq }) => one.snapshot <= seq)
      .reduce((overlay, upgrade) => renameOverlay(upgrade, overlay), one.overlay),
  });
  const stages = restored.stages.map(({ checkpoint, own: recovered, siblings }, at) => ({
    checkpoint: upgrades
      .filter((upgrade) => (visits[at] ?? 0) <= upgrade.visit)
      .reduce((old, upgrade) => renameCheckpoint(upgrade, old), checkpoint),
    own: current(recovered),
    siblings: Object.fromEntries(Object.entries(siblings).map(([name, sibling]) => [name, current(sibling)])),
  }));
  // Earlier turns of a loop are not kept across an upgrade that has changed how any node works.
  const since = upgrades.findLast(({ changed }) => changed?.length !== 0)?.visit ?? 0;
  const turns = restored.turns?.map((list) =>
    list.map(({ inputHash, items, ...turn }) =>
      turn.visit > since ? { ...turn, ...toJson({ inputHash, items }) } : turn,
    ),
  );
  return { ...restored, stages, ...(turns && { turns }) };
}

/** A visit from the records, in today's ids. Null if work can no longer go back to it. */
export function renameTarget({ upgrades }: State, target: Target | null): Target | null {
  if (!target) return null;
  let { node } = target;
  for (const upgrade of upgrades.filter(({ visit }) => target.visit <= visit)) {
    if (upgrade.lost.includes(node)) return null;
    node = renamed(upgrade, node);
  }
  return { ...target, node };
}
