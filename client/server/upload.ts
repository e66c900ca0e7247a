/** The file in a request: its whole body, or the one part of a multipart form. */
import { getMimeType } from "hono/utils/mime";
import { checkNameAndType } from "../../activities/files/names.ts";
import { checkReadable } from "../../activities/files/readable.ts";
import type { RunJob } from "../../infra/conversion/jobs.ts";
import { runJob, waitingJobs } from "../../infra/conversion/run.ts";
import { StepwellError } from "../../workflows/contract/errors.ts";
import { mediaTypeByName, type NamedFile } from "../../workflows/contract/file-kinds.ts";

/** Room in a body for the boundaries and headers of a form. */
export const FORM_BYTES = 16 * 1024;

/** Each upload that waits to be read holds its bytes in memory. */
const MOST_WAITING = 32;

/** What clients send when nobody has told them the type. */
const UNSTATED = /^(application\/(octet-stream|x-www-form-urlencoded))?$/;

export const runUnlessBusy: RunJob = async (job, given) => {
  if (waitingJobs() >= MOST_WAITING)
    throw new StepwellError("BUSY", "Too many uploads are waiting to be read. Try again in a moment.");
  return runJob(job, given);
};

/** Throws for a file that may not be stored. */
export async function checkUpload(file: NamedFile, mostBytes: number, mustBeReadable: boolean): Promise<void> {
  const { name, mediaType, bytes } = file;
  checkNameAndType(name, mediaType);
  if (bytes.length > mostBytes)
    throw new StepwellError("TOO_LARGE", `"${name}" has ${bytes.length} bytes, and the limit is ${mostBytes}.`);
  if (mustBeReadable) await checkReadable(runUnlessBusy, file);
}

/** `name` is the query's, which overrules that of a form's file. */
export async function fileIn(body: Uint8Array, type: string, name: string | undefined): Promise<NamedFile> {
  if (!isForm(type)) {
    const mediaType = UNSTATED.test(type) ? typeByName(name ?? "") : type;
    return { name: name ?? "file", mediaType: mediaType ?? "application/octet-stream", bytes: body };
  }
  return fileOfPart(await onlyPart(body, type), name);
}

export function isForm(type: string): boolean {
  return /^multipart\/form-data\b/i.test(type);
}

export async function fileOfPart(part: File, name?: string): Promise<NamedFile> {
  // Some clients send the whole path.
  const partName = name ?? (part.name.replace(/^.*[\\/]/s, "") || "file");
  // A part that states no type is parsed as "text/plain".
  const isUnstated = part.type === "text/plain" || UNSTATED.test(part.type);
  const mediaType = (isUnstated && typeByName(partName)) || part.type || "application/octet-stream";
  return { name: partName, mediaType, bytes: new Uint8Array(await part.arrayBuffer()) };
}

function typeByName(name: string): string | undefined {
  return mediaTypeByName(name) ?? getMimeType(name.toLowerCase());
}

export function formIn(body: Uint8Array, type: string): Promise<FormData> {
  return new Response(body, { headers: { "content-type": type } }).formData().catch(() => {
    throw new StepwellError(
      "INVALID_INPUT",
      "The body is not the multipart form that its Content-Type announces. Let your client write that header, with its boundary.",
    );
  });
}

async function onlyPart(body: Uint8Array, type: string): Promise<File> {
  const [part, ...others] = (await formIn(body, type)).values();
  if (typeof part === "object" && others.length === 0) return part;
  throw new StepwellError(
    "INVALID_INPUT",
    "The form must have one part, which is a file with a filename. Upload each file by itself, and put anything else in the query.",
  );
}
