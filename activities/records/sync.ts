/** Applies one batch of an instance's records: bytes first, then every row in one transaction. */

import type { Queryable } from "../../infra/database/database.ts";
import type { Stores } from "../../infra/stores.ts";
import { errorIn, type InstanceEvent, isFinalEvent, outputIn } from "../../workflows/contract/events.ts";
import { paths } from "../../workflows/contract/files.ts";
import { type JournalRecord, linkOf } from "../../workflows/engine/core/journal.ts";
import type { Identity } from "../../workflows/engine/core/state.ts";
import { type Batch, type Receipt, unpackRecords } from "../../workflows/engine/core/storage.ts";
import { FileSystem, type NewFile, sha256Of } from "../files/file-system.ts";
import { type Batch1, readBatch } from "../logic/effects/format-1.ts";
import { writeListing } from "../search/write.ts";
import { json, storable } from "../sql/columns.ts";
import { writeCalls } from "./calls.ts";
import { nameCanceller } from "./canceller.ts";
import { abandonFrom, withdrawOpenTasks, writeEvents, writeTasks, writeVisits } from "./rows.ts";

interface Head {
  events: number;
  epoch: number;
  head: string | null;
}

export async function syncBatch(
  stores: Stores,
  instance: Identity,
  sent: Batch | Batch1,
  run?: string,
): Promise<Receipt> {
  // The hash is of the batch as it was sent, because its retry may reach a worker of another release.
  const hash = sha256Of(JSON.stringify(sent));
  const batch = readBatch(instance, sent);
  // A run has only one batch that follows a given one. It knows a repeat even if a replay has changed the events' times,
  // which happens when Temporal's SDK has given a workflow task the time of the one before.
  const turn = run === undefined ? null : `${run} ${batch.previous}`;
  const records = unpackRecords(batch.journal);
  // Of two files with one path, the later stands.
  const files = new Map(records.flatMap((record) => filesOf(instance, record)).map((file) => [file.path, file]));
  const upload = await new FileSystem(stores, instance).upload([...files.values()]);

  return stores.database.transaction(async (tx) => {
    const before = await lockInstance(tx, instance, batch);
    const diverged = before.head !== batch.previous;
    if (diverged) {
      const [repeat] = await tx.query<Receipt>(
        "select hash, diverged from batches where uid = $1 and (hash = $2 or turn = $3)",
        [instance.uid, hash, turn],
      );
      if (repeat) return repeat;
      await withdrawOpenTasks(tx, instance.uid);
      await abandonFrom(tx, instance, records[0]?.event.seq ?? 0);
    }

    const place = { ...instance, epoch: before.epoch + Number(diverged), firstSeq: before.events + 1 };
    await writeEvents(tx, place, records);
    await writeVisits(tx, place, records);
    await writeCalls(tx, place, records);
    await writeTasks(tx, place, records);
    await writeListing(tx, place, records);
    await upload.commit(tx);

    const { standing } = batch;
    const final = records.find(({ event }) => isFinalEvent(event.type))?.event;
    if (final?.type === "instance.cancelled") await nameCanceller(tx, instance.uid, place.firstSeq);
    await tx.query(
      `with noted as (insert into batches (uid, tenant, hash, diverged, turn) values ($1, $2, $3, $4, $15))
       update instances set head = $3, epoch = $5, events = events + $6, status = coalesce($7, 'running'),
         nodes = coalesce($8, nodes), usage = coalesce($9, usage), warnings = coalesce($10, warnings), closed_at = $11, outcome = $12,
         progress = coalesce($13, progress), irreversible = coalesce($14, irreversible), checked_at = now()
       where uid = $1`,
      [
        ...[instance.uid, instance.tenant, hash, diverged, place.epoch, records.length, standing?.status ?? null],
        ...[json(standing?.nodes), json(standing?.usage), json(standing?.warnings)],
        ...[final?.time ?? null, json(final && outcomeOf(final))],
        ...[json(standing?.progress), standing?.irreversible ?? null, turn],
      ],
    );
    return { hash, diverged };
  });
}

/** The row lock makes batches take turns, so event numbers have no gap and commit in order. */
async function lockInstance(tx: Queryable, { uid, tenant, id }: Identity, { header }: Batch): Promise<Head> {
  const [head] = await tx.query<Head>(
    `insert into instances (uid, tenant, id, process, version, status, started_by, started_at, ancestors)
     values ($1, $2, $3, $4, $5, 'running', $6, $7, $8)
     on conflict (uid) do update set version = excluded.version
     returning events, epoch, head`,
    [
      uid,
      tenant,
      storable(id),
      header.process.name,
      header.process.version,
      header.startedBy,
      header.startedAt,
      header.ancestors ?? [],
    ],
  );
  return head as Head;
}

function outcomeOf(final: InstanceEvent): object {
  return final.type === "instance.completed" ? { result: final.data.result } : { error: errorIn(final) };
}

function filesOf({ id }: Identity, record: JournalRecord): NewFile[] {
  const { event, working, checkpoint, shortened, lessons } = record;
  const { visit = 0, seq } = event;
  const output = outputIn(event);
  const contents: [string, unknown][] = [
    [paths.snapshot(id, seq), linkOf(record)],
    [paths.working(id, visit), checkpoint && working],
    [paths.leftWorking(id, visit), !checkpoint && working ? { ...working, output } : undefined],
    [paths.original(id, visit), shortened && output],
  ];
  for (const scope of ["process", "activity"]) {
    if (lessons)
      contents.push([
        paths.lessons(id, scope, lessons.visit),
        lessons.items.filter((lesson) => lesson.scope === scope),
      ]);
  }
  return contents.flatMap(([path, value]) =>
    value === undefined ? [] : { path, bytes: Buffer.from(JSON.stringify(value)), mediaType: "application/json" },
  );
}
