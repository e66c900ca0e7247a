/** Files that a tenant hands in from outside, for an input or a form to refer to. */
import type { Stores } from "../../infra/stores.ts";
import { StepwellError } from "../../workflows/contract/errors.ts";
import type { FileRef } from "../../workflows/contract/files.ts";
import type { Identity } from "../../workflows/engine/state.ts";
import { FileSystem, sha256Of } from "./file-system.ts";
import { checkNameAndType } from "./names.ts";

const FOLDER = "/uploads/";

function uploadsOf(stores: Stores, tenant: string): FileSystem {
  return new FileSystem(stores, { uid: `uploads-${sha256Of(tenant).slice(0, 32)}`, id: "", tenant });
}

export function upload(
  stores: Stores,
  tenant: string,
  name: string,
  mediaType: string,
  bytes: Uint8Array,
): Promise<FileRef> {
  checkNameAndType(name, mediaType);
  return uploadsOf(stores, tenant).write({
    path: `${FOLDER}${sha256Of(`${sha256Of(bytes)} ${mediaType}`)}/${name}`,
    bytes,
    mediaType,
  });
}

/**
 * A reference from a caller or a model is only data, unless it names this tenant's upload or this instance's working
 * file.
 */
export async function readReferenced(
  stores: Stores,
  instance: Identity,
  { $file, sha256 }: FileRef,
): Promise<{ mediaType: string; bytes: Uint8Array }> {
  const isUpload = $file.startsWith(FOLDER);
  const files = isUpload ? uploadsOf(stores, instance.tenant) : new FileSystem(stores, instance);
  const found =
    isUpload || /^\/process-inst\/[^/]+\/activities\/\d+\/files\//.test($file) ? await files.read($file) : undefined;
  if (found?.ref.sha256 !== sha256) throw new StepwellError("NOT_FOUND", `There is no file ${$file} with that hash.`);
  return { mediaType: found.ref.mediaType, bytes: found.bytes };
}
