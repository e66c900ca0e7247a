/** Counts what a completed instance has learned. */

import type { Database } from "../../infra/database/database.ts";
import type { Stores } from "../../infra/stores.ts";
import { instanceFolder } from "../../workflows/contract/files.ts";
import type { Archived, Lesson } from "../../workflows/contract/knowledge.ts";
import type { Identity } from "../../workflows/engine/core/state.ts";
import { FileSystem, type PackCache } from "../files/file-system.ts";
import { parseBytes } from "../files/value-store.ts";
import { nothingArchived } from "../logic/knowledge/flywheel.ts";
import { json, storable } from "../sql/columns.ts";
import { changeEntries, lockKnowledge } from "./rows.ts";

/** The lessons of the visits on the live path, in the order of the visits. */
export async function liveLessons(stores: Stores, instance: Identity): Promise<Lesson[]> {
  const rows = await stores.database.query<{ path: string; node: string }>(
    `select path, node from files join (visits join live_visits using (uid, visit)) using (uid)
     where uid = $1 and path >= $2 and starts_with(path, $2) and visit::text = substring(path from '\\d+$')
     order by visit, path desc`,
    [instance.uid, storable(`${instanceFolder(instance.id)}knowledge/`)],
  );
  const files = new FileSystem(stores, instance);
  const packs: PackCache = new Map();
  const lessons: Lesson[] = [];
  for (const { path, node } of rows) {
    const written: Lesson[] = parseBytes((await files.read(path, packs)).bytes);
    // After a reset, the visit's number may have gone to another node.
    lessons.push(...written.filter((lesson) => lesson.node === node));
  }
  return lessons;
}

/** The descendants that have completed, and whose calls are on the live path all the way up. */
export function liveDescendants(database: Database, { uid }: Identity): Promise<(Identity & { process: string })[]> {
  return database.query(
    `with recursive live (uid) as (
       select $1::text
       union select child_uid from live join children using (uid) join live_visits using (uid, visit)
         join instances on instances.uid = child_uid and starts_with(status, 'completed')
     )
     select uid, id, tenant, process from live join instances using (uid) where uid <> $1
       and exists (select from events where events.uid = live.uid and type = 'knowledge.produced') order by number`,
    [uid],
  );
}

/** For an instance that has been counted before, it changes nothing and gives the same answer. */
export function countLessons(
  database: Database,
  instance: Identity,
  process: string,
  given: Lesson[],
): Promise<Archived> {
  if (given.length === 0) return Promise.resolve(nothingArchived());
  const { uid, tenant } = instance;
  const lessons = given.map((lesson) => ({ ...lesson, key: storable(lesson.key) }));
  return database.transaction(async (tx) => {
    await lockKnowledge(tx, tenant);
    const [done] = await tx.query<{ archived: Archived }>("select archived from knowledge_archives where uid = $1", [
      uid,
    ]);
    if (done) return done.archived;
    const keys = lessons.map(({ key }) => key);
    const { result: archived } = await changeEntries(tx, instance, keys, (flywheel) =>
      flywheel.learn(process, lessons),
    );
    await tx.query("insert into knowledge_archives values ($1, $2, $3)", [uid, tenant, json(archived)]);
    return archived;
  });
}
