import { charsetOf, decodeText } from "../../../workflows/contract/decode.ts";
import { messageOf, StepwellError } from "../../../workflows/contract/errors.ts";
import { type FileRef, fileRefSchema } from "../../../workflows/contract/files.ts";
import type { JsonObject } from "../../../workflows/contract/json.ts";
import { excerpt } from "../../../workflows/contract/text.ts";
import { render } from "../../../workflows/definition/expressions/template.ts";
import { attachTemplates } from "../../../workflows/definition/nodes/agent.ts";
import type { NodeOf } from "../../../workflows/definition/schema.ts";
import type { Attachment } from "../answers/chat.ts";

const MOST_FILES = 20;
const BINARY = /^(image\/(png|jpeg|gif|webp)|application\/pdf)\b/;
const TEXT = /^text\/|[/+](json|xml|yaml|x-yaml|x-ndjson|csv)\b/;

/** Reads an upload of the instance's tenant, or one of its working files. Anything else is `NOT_FOUND`. */
export type ReadAttachment = (ref: FileRef) => Promise<{ mediaType: string; bytes: Uint8Array }>;

export interface Attached {
  texts: { name: string; text: string }[];
  binaries: Attachment[];
}

/** An entry may give a file, a list of them, or null for none. */
export async function attachmentsOf(
  attach: NodeOf<"agent">["attach"],
  scope: JsonObject,
  read: ReadAttachment,
): Promise<Attached> {
  const values = attachTemplates(attach)
    .flatMap((template) => render(template, scope))
    .filter((value) => value !== null);
  if (values.length > MOST_FILES)
    throw new StepwellError("TOO_LARGE", `attach gives ${values.length} files, and the limit is ${MOST_FILES}.`);
  const attached: Attached = { texts: [], binaries: [] };
  for (const value of values) {
    const ref = fileRefSchema.safeParse(value).data;
    if (!ref)
      throw new StepwellError(
        "INVALID_INPUT",
        `attach must give file references, and gave ${excerpt(JSON.stringify(value), 100)}.`,
      );
    const name = ref.$file.slice(ref.$file.lastIndexOf("/") + 1);
    const { mediaType, bytes } = await read(ref);
    const binary = BINARY.exec(mediaType)?.[0];
    if (binary) attached.binaries.push({ name, mediaType: binary, base64: Buffer.from(bytes).toString("base64") });
    else if (TEXT.test(mediaType)) attached.texts.push({ name, text: textOf(name, mediaType, bytes) });
    else
      throw new StepwellError(
        "INVALID_INPUT",
        `"${name}" is ${mediaType}. A model takes text, PDF, PNG, JPEG, GIF and WebP.`,
      );
  }
  return attached;
}

function textOf(name: string, mediaType: string, bytes: Uint8Array): string {
  try {
    return decodeText(bytes, charsetOf(mediaType));
  } catch (error) {
    throw new StepwellError(
      "INVALID_INPUT",
      `"${name}" cannot be read: ${messageOf(error)}, or upload it with its charset in the media type.`,
    );
  }
}
