/** The six layers as a past visit found them, rebuilt from the snapshots that a send-back would use. */

import { FileSystem } from "../../../activities/files/file-system.ts";
import { parseBytes } from "../../../activities/files/value-store.ts";
import { type Loader, loader } from "../../../activities/logic/effects/restore.ts";
import { archiveOf } from "../../../activities/records/archive.ts";
import type { Database } from "../../../infra/database/database.ts";
import type { Stores } from "../../../infra/stores.ts";
import type { Overlay } from "../../../workflows/context/overlay.ts";
import { StepwellError } from "../../../workflows/contract/errors.ts";
import type { EventData } from "../../../workflows/contract/events.ts";
import { paths } from "../../../workflows/contract/files.ts";
import type { Layers } from "../../../workflows/contract/instance.ts";
import type { Limits } from "../../../workflows/contract/limits.ts";
import type { Definition } from "../../../workflows/definition/schema.ts";
import { labelOf, lineage } from "../../../workflows/engine/core/branches.ts";
import type { Checkpoint } from "../../../workflows/engine/core/journal.ts";
import { historyOf, knowledgeOf, systemOf, varsOf } from "../../../workflows/engine/core/layers.ts";
import type { Identity } from "../../../workflows/engine/core/state.ts";
import type { Instance } from "../../../workflows/engine/core/step-context.ts";
import { BEHAVIOURS } from "../../../workflows/nodes/behaviours.ts";
import { inputOf } from "./visits.ts";

/** `at` is the event with which it was entered. */
type Entered = { visit: number; node: string; checkpoint: Checkpoint; at: number };

/** Throws `NOT_FOUND` for a visit that is not on record, and `DAMAGED` rather than guess at a lost snapshot. */
export async function layersOfVisit(
  stores: Stores,
  instance: Identity,
  definition: Definition,
  visit: number,
  limits: Limits,
): Promise<Layers> {
  const { database } = stores;
  const { entered, overlays } = await overlaysOfVisit(stores, instance, visit);
  // Of an instance's state, the layers need only its limits.
  const limited = { behaviours: BEHAVIOURS, definition, state: { settings: { limits } } } as Instance;
  const working = await new FileSystem(stores, instance).read(paths.working(instance.id, entered.visit));
  return {
    SYSTEM: systemOf(limited, entered.node),
    PROCESS: { input: await inputOf(database, instance.uid), vars: varsOf(definition, overlays) },
    KNOWLEDGE: knowledgeOf(limited, overlays, entered.node),
    HISTORY: historyOf(limited, overlays),
    WORKING: parseBytes(working.bytes),
    EPHEMERAL: {},
  };
}

/** The overlays that a past visit saw, the outermost first. */
export async function overlaysOfVisit(
  stores: Stores,
  instance: Identity,
  visit: number,
): Promise<{ entered: Entered; overlays: Overlay[] }> {
  const { database } = stores;
  const entered = await enteredAt(database, instance.uid, visit);
  const source = (await standsInFor(database, instance.uid, entered)) ?? entered;
  const snapshots = loader(archiveOf(stores, instance));
  const { branch, snapshot } = source.checkpoint;
  const overlays = await Promise.all(
    lineage(branch).map(async (id) =>
      overlayAt(snapshots, id === branch ? snapshot : await snapshotBefore(database, instance.uid, id, source.at)),
    ),
  );
  return { entered, overlays };
}

async function enteredAt(database: Database, uid: string, visit: number): Promise<Entered> {
  const [row] = await database.query<Entered>(
    "select visit, node, mark as checkpoint, entered_at as at from visits where uid = $1 and visit = $2::bigint",
    [uid, visit],
  );
  if (row) return row;
  // An item of a `forEach` has the layers of the visit that it belongs to.
  const [item] = await database.query<{ data: EventData<"item.started"> }>(
    "select data from events where uid = $1 and visit = $2::bigint and type = 'item.started' limit 1",
    [uid, visit],
  );
  if (item) return enteredAt(database, uid, item.data.of);
  throw new StepwellError("NOT_FOUND", `There is no record of a visit ${visit}.`);
}

/** Under `then: return` a visit runs in the context of the one that it does again, not in that of its own branch. */
async function standsInFor(database: Database, uid: string, { node, at }: Entered): Promise<Entered | undefined> {
  const since = await database.query<{ data: EventData<"routed.back"> }>(
    `select data from events where uid = $1 and type = 'routed.back' and core_seq < $2
       and core_seq > (select max(entered_at) from visits where uid = $1 and node = $3 and entered_at < $2)
     order by seq desc`,
    [uid, at, node],
  );
  const sendBack = since.find(({ data }) => data.to === node)?.data;
  return sendBack?.then === "return" ? enteredAt(database, uid, sendBack.toVisit) : undefined;
}

/** The last change to an outer branch: the end of its split, unless it has been restored or summarized since. */
async function snapshotBefore(database: Database, uid: string, branch: string, at: number): Promise<number> {
  const [last] = await database.query<{ snapshot: number | null }>(
    "select max(left_at) as snapshot from visits where uid = $1 and branch = $2 and left_at < $3",
    [uid, branch, at],
  );
  const split = last?.snapshot ?? 0;
  const since = await database.query<{
    snapshot: number;
    data: EventData<
      "context.restored" | "context.corrected" | "context.resolved" | "context.summarized" | "context.written"
    >;
  }>(
    `select core_seq as snapshot, data from events where uid = $1 and core_seq > $2 and core_seq < $3
       and type in ('context.restored', 'context.corrected', 'context.resolved', 'context.summarized', 'context.written') and link is not null order by seq desc`,
    [uid, split, at],
  );
  return since.find(({ data }) => "branch" in data && data.branch === labelOf(branch))?.snapshot ?? split;
}

async function overlayAt(snapshots: Loader, snapshot: number): Promise<Overlay> {
  const recovered = await snapshots.exactly(snapshot);
  if (recovered) return recovered.overlay;
  throw new StepwellError("DAMAGED", `Snapshot ${snapshot} is lost, in its file and in the event log.`);
}
