/** Which instances refer to which uploads. */

import type { Stores } from "../../infra/stores.ts";
import { StepwellError } from "../../workflows/contract/errors.ts";
import type { FileRef } from "../../workflows/contract/files.ts";
import type { Identity } from "../../workflows/engine/core/state.ts";
import { treeOf } from "../sql/trees.ts";
import { FileSystem, UPLOAD_FOLDER } from "./file-system.ts";
import { upload, uploadsOf } from "./uploads.ts";

function folderOf(path: string): string | undefined {
  return path.match(UPLOAD_FOLDER)?.find((folder) => path.startsWith(folder));
}

/** Stores an upload, and notes when. */
export async function handIn(...given: Parameters<typeof upload>): Promise<FileRef> {
  const [{ database }, tenant] = given;
  const ref = await upload(...given);
  await database.query(
    "insert into uploads (tenant, folder) values ($1, $2) on conflict (tenant, folder) do update set uploaded_at = now()",
    [tenant, folderOf(ref.$file) ?? null],
  );
  return ref;
}

/** A file of the instance's own, or an upload that something in its tree refers to. */
export async function readThrough(
  stores: Stores,
  instance: Identity,
  path: string,
): Promise<{ ref: FileRef; bytes: Uint8Array }> {
  const folder = folderOf(path);
  if (folder === undefined) return new FileSystem(stores, instance).read(path);
  const [link] = await stores.database.query(
    `select from attachments where tenant = $1 and folder = $2 and uid in (${treeOf("root_of($3)")}) limit 1`,
    [instance.tenant, folder, instance.uid],
  );
  if (!link) throw new StepwellError("NOT_FOUND", `There is no file ${path}.`);
  return uploadsOf(stores, instance.tenant).read(path);
}

/** Removes those of these uploads that were last handed in before `before`, and that only `leaving` refer to. */
export async function removeUploads(
  stores: Stores,
  tenant: string,
  folders: readonly string[],
  { before, leaving }: { before: Date; leaving: readonly string[] },
): Promise<void> {
  const uploads = uploadsOf(stores, tenant);
  const { uid } = uploads.instance;
  const { database, objects } = stores;
  for (const folder of folders) {
    const [isNeeded] = await database.query(
      `select from uploads where tenant = $1 and folder = $2 and uploaded_at > $3
       union all (select from attachments where tenant = $1 and folder = $2 and uid <> all($4) limit 1)`,
      [tenant, folder, before.toISOString(), leaving],
    );
    if (isNeeded) continue;
    // The same bytes under another media type are another folder, and the same object.
    const unshared = await database.query<{ object: string; sha256: string }>(
      `select distinct object, sha256 from files own where uid = $1 and path >= $2 and starts_with(path, $2)
       and not exists (select from files where uid = $1 and object = own.object and not starts_with(path, $2))`,
      [uid, folder],
    );
    for (const { object, sha256 } of unshared) {
      await objects.remove(object);
      await uploads.removeConverted(sha256);
    }
    await database.query(
      `with forgotten as (delete from uploads where tenant = $3 and folder = $2)
       delete from files where uid = $1 and path >= $2 and starts_with(path, $2)`,
      [uid, folder, tenant],
    );
  }
}
