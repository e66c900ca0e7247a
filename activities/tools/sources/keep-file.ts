import type { WorkingFiles } from "../../../infra/config/tool.ts";
import { type FileRef, VALUE_MEDIA_TYPE } from "../../../workflows/contract/files.ts";
import { sha256Of } from "../../files/file-system.ts";

/** Stores bytes that a service returned as a working file, so that only a reference goes into results and prompts. */
export function keepFile(files: WorkingFiles, tool: string, bytes: Uint8Array, statedType = ""): Promise<FileRef> {
  const stated = /^[\w.+-]{1,60}\/[\w.+-]{1,120}/.exec(statedType.toLowerCase())?.[0];
  const mediaType = stated && stated !== VALUE_MEDIA_TYPE ? stated : "application/octet-stream";
  const extension = /\/([a-z0-9]{2,4})$/.exec(mediaType)?.[1] ?? "bin";
  const name = `${tool.replace(/[^\w-]/g, "_").slice(0, 100)}-${sha256Of(bytes).slice(0, 12)}.${extension}`;
  return files.write(name, bytes, mediaType);
}
