import { StepwellError } from "../../../workflows/contract/errors.ts";
import { type FileRef, fileRefSchema } from "../../../workflows/contract/files.ts";
import type { JsonObject } from "../../../workflows/contract/json.ts";
import { excerpt } from "../../../workflows/contract/text.ts";
import { render } from "../../../workflows/definition/expressions/template.ts";
import { attachTemplates } from "../../../workflows/definition/nodes/agent.ts";
import type { NodeOf } from "../../../workflows/definition/schema.ts";
import type { Attachment } from "../answers/chat.ts";

const MOST_FILES = 20;

/**
 * Reads an upload of the instance's tenant, or one of its working files, in the forms that this model takes. Anything
 * else is `NOT_FOUND`.
 */
export type ReadAttachment = (ref: FileRef, model: string) => Promise<{ text?: string; files?: Attachment[] }>;

export interface Attached {
  texts: { name: string; text: string }[];
  binaries: Attachment[];
}

/** An entry may give a file, a list of them, or null for none. */
export async function attachmentsOf(
  { attach, model = "default" }: Pick<NodeOf<"agent">, "attach" | "model">,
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
    const { text, files = [] } = await read(ref, model);
    if (text !== undefined) attached.texts.push({ name, text });
    attached.binaries.push(...files);
  }
  if (attached.binaries.length > MOST_FILES)
    throw new StepwellError(
      "TOO_LARGE",
      `attach gives ${attached.binaries.length} pictures and PDFs, with those inside e-mails, and the limit is ${MOST_FILES}.`,
    );
  return attached;
}
