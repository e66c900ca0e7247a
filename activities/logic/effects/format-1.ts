/** What engine 1 sends and expects while it drains, and what it has left in the stores. */
import type { Change } from "../../../workflows/context/overlay.ts";
import { mapValues } from "../../../workflows/contract/json.ts";
import type { Recovered, Request, Restored, RestoreRequest } from "../../../workflows/engine/core/effects.ts";
import type { CallScope, Checkpoint, Link } from "../../../workflows/engine/core/journal.ts";
import type { Identity, Span } from "../../../workflows/engine/core/state.ts";
import type { Batch, PackedRecord } from "../../../workflows/engine/core/storage.ts";
import {
  changeFrom1,
  type Recovered1,
  type Restored1,
  type RestoreRequest1,
  restoreRequestFrom1,
} from "../../../workflows/engine/migrations/format-1-context.ts";

type Record1 = Omit<PackedRecord, "checkpoint"> & { mark?: Checkpoint };
export type Batch1 = Omit<Batch, "journal"> & { records: Record1[] };

/** Later engines name themselves in an activity's first argument. */
function isFromEngine1<Old>(caller: Identity, _request: Old | object): _request is Old {
  return caller.engine === undefined;
}

/** Its link is left as it is, because a worker of the old release may yet be asked to restore from it. */
export function recordFrom1({ mark, ...record }: Record1): PackedRecord {
  return mark ? { ...record, checkpoint: mark } : record;
}

/** A `sync` batch in today's format, whichever engine has sent it. */
export function readBatch(caller: Identity, batch: Batch | Batch1): Batch {
  if (!isFromEngine1<Batch1>(caller, batch)) return batch;
  const { records, ...rest } = batch;
  return { ...rest, journal: records.map(recordFrom1) };
}

/** What a stored link adds to an overlay, whichever engine has stored it. Every reader of links goes through this. */
export function readLink(link: Link): Change {
  return changeFrom1("base" in link ? link.base : link.change);
}

/** Engine 1 names only spans, and knows only the writes that can be compensated. */
export function readCallsRequest(
  caller: Identity,
  request: Request<"calls"> | { spans: Span[] },
): { scope: CallScope; isForEngine1: boolean } {
  if (isFromEngine1<{ spans: Span[] }>(caller, request)) return { scope: request, isForEngine1: true };
  return { scope: request.scope, isForEngine1: false };
}

/** Answers a `restore` in the format in which it was asked. */
export async function serveRestore(
  caller: Identity,
  request: RestoreRequest | RestoreRequest1,
  restore: (request: RestoreRequest) => Promise<Restored>,
): Promise<Restored | Restored1> {
  if (!isFromEngine1<RestoreRequest1>(caller, request)) return restore(request);
  const restored = await restore(restoreRequestFrom1(request));
  const stages = restored.stages.map(({ checkpoint, own, siblings }) => ({
    mark: checkpoint,
    own: recoveredTo1(own),
    siblings: mapValues(siblings, recoveredTo1),
  }));
  return { ...restored, stages };
}

function recoveredTo1({ overlay: { livePath, ...overlay }, ...recovered }: Recovered): Recovered1 {
  return { ...recovered, overlay: { ...overlay, trail: livePath } };
}
