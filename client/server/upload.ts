/** The file in a request: its whole body, or the one part of a multipart form. */
import { getMimeType } from "hono/utils/mime";
import { StepwellError } from "../../workflows/contract/errors.ts";
import { mediaTypeByName, type NamedFile } from "../../workflows/contract/file-kinds.ts";

/** Room in a body for the boundaries and headers of a form. */
export const FORM_BYTES = 16 * 1024;

/** What clients send when nobody has told them the type. */
const UNSTATED = /^(application\/(octet-stream|x-www-form-urlencoded))?$/;

/** `name` is the query's, which overrules that of a form's file. */
export async function fileIn(body: Uint8Array, type: string, name: string | undefined): Promise<NamedFile> {
  if (!/^multipart\/form-data\b/i.test(type)) {
    const mediaType = UNSTATED.test(type) ? typeByName(name ?? "") : type;
    return { name: name ?? "file", mediaType: mediaType ?? "application/octet-stream", bytes: body };
  }
  const part = await onlyPart(body, type);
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

async function onlyPart(body: Uint8Array, type: string): Promise<File> {
  const form = await new Response(body, { headers: { "content-type": type } }).formData().catch(() => {
    throw new StepwellError(
      "INVALID_INPUT",
      "The body is not the multipart form that its Content-Type announces. Let your client write that header, with its boundary.",
    );
  });
  const [part, ...others] = form.values();
  if (typeof part === "object" && others.length === 0) return part;
  throw new StepwellError(
    "INVALID_INPUT",
    "The form must have one part, which is a file with a filename. Upload each file by itself, and put anything else in the query.",
  );
}
