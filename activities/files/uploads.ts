/** Files that a tenant hands in from outside, for an input or a form to refer to. */

import type { Stores } from "../../infra/stores.ts";
import { StepwellError } from "../../workflows/contract/errors.ts";
import type { NamedFile } from "../../workflows/contract/file-kinds.ts";
import { type FileRef, instanceFolder } from "../../workflows/contract/files.ts";
import type { Identity } from "../../workflows/engine/core/state.ts";
import { storable } from "../sql/columns.ts";
import { FileSystem, sha256Of } from "./file-system.ts";
import { checkNameAndType } from "./names.ts";

const FOLDER = "/uploads/";

export function uploadsOf(stores: Stores, tenant: string): FileSystem {
  return new FileSystem(stores, { uid: `uploads-${sha256Of(tenant).slice(0, 32)}`, id: "", tenant });
}

/** Inputs and results carry references from one instance of a tree to another. */
async function writerOf({ database }: Stores, instance: Identity, path: string): Promise<Identity> {
  if (path.startsWith(instanceFolder(instance.id))) return instance;
  const [writer] = await database.query<Identity>(
    `select uid, id, instances.tenant from instances join files using (uid) where path = $2
       and coalesce(ancestors[1], uid) = coalesce((select root_of(uid) from children where child_uid = $1 and id = $3), $1)`,
    [instance.uid, storable(path), storable(instance.id)],
  );
  return writer ?? instance;
}

/** The reference that a file will have once it is uploaded. */
export function uploadRefOf({ name, mediaType, bytes }: NamedFile): FileRef {
  const sha256 = sha256Of(bytes);
  return { $file: `${FOLDER}${sha256Of(`${sha256} ${mediaType}`)}/${name}`, mediaType, size: bytes.length, sha256 };
}

export function upload(
  stores: Stores,
  tenant: string,
  name: string,
  mediaType: string,
  bytes: Uint8Array,
): Promise<FileRef> {
  checkNameAndType(name, mediaType);
  return uploadsOf(stores, tenant).write({ path: uploadRefOf({ name, mediaType, bytes }).$file, bytes, mediaType });
}

/**
 * A reference from a caller or a model is only data, unless it names this tenant's upload or a working file of
 * this instance's tree.
 */
export async function readReferenced(
  stores: Stores,
  instance: Identity,
  { $file, sha256 }: FileRef,
): Promise<{ mediaType: string; bytes: Uint8Array; files: FileSystem }> {
  const isUpload = $file.startsWith(FOLDER);
  const files = isUpload
    ? uploadsOf(stores, instance.tenant)
    : new FileSystem(stores, await writerOf(stores, instance, $file));
  const found =
    isUpload || /^\/process-inst\/[^/]+\/activities\/\d+\/files\//.test($file) ? await files.read($file) : undefined;
  if (found?.ref.sha256 !== sha256) throw new StepwellError("NOT_FOUND", `There is no file ${$file} with that hash.`);
  return { mediaType: found.ref.mediaType, bytes: found.bytes, files };
}
