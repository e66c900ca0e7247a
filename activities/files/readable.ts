/** Turns files into what a model takes, and refuses those that cannot be. */
import type { Converted, RunJob } from "../../infra/conversion/jobs.ts";
import type { Stores } from "../../infra/stores.ts";
import { charsetOf } from "../../workflows/contract/decode.ts";
import { hasCode, StepwellError } from "../../workflows/contract/errors.ts";
import { kindOf, type NamedFile, plainTypeOf, textOf } from "../../workflows/contract/file-kinds.ts";
import type { FileRef } from "../../workflows/contract/files.ts";
import type { Identity } from "../../workflows/engine/core/state.ts";
import { type FileSystem, sha256Of } from "./file-system.ts";
import { readReferenced } from "./uploads.ts";
import { parseBytes } from "./value-store.ts";

/** Raise this when a reader gives other text than before, so that what is stored is made anew. */
const READERS_VERSION = 1;

/** A kind that no model takes passes, since it may be meant for a person or a tool. */
export async function checkReadable(runJob: RunJob, file: NamedFile): Promise<void> {
  const kind = kindOf(file);
  const otherwise =
    " To store it unread, for people and tools only, upload it with check=false, or set a trigger's checkFiles to false.";
  if (kind) await naming(file, otherwise, async () => (kind === "text" ? textOf(file) : runJob("check", file)));
}

/** A file that goes to the model as it is has no `text`. `convert` is told whether PDFs inside an e-mail can stay PDFs. */
export async function readableForm(
  file: NamedFile,
  takesPdfs: boolean,
  convert: (takesPdfs: boolean) => Promise<Converted>,
): Promise<Partial<Converted>> {
  const kind = kindOf(file);
  if (!kind)
    throw new StepwellError(
      "INVALID_INPUT",
      `"${file.name}" is ${file.mediaType}. A model takes text, CSV, HTML, PDF, Word (.docx), Excel (.xlsx), ` +
        "e-mail (.eml), PNG, JPEG, GIF and WebP. Save it as one of those.",
    );
  if (kind === "image" || (kind === "pdf" && takesPdfs))
    return {
      files: [{ name: file.name, mediaType: plainTypeOf(file), base64: Buffer.from(file.bytes).toString("base64") }],
    };
  return naming(file, "", async () =>
    kind === "text" ? { text: textOf(file) } : convert(kind === "email" && takesPdfs),
  );
}

export class AttachmentReader {
  readonly #stores: Stores;
  readonly #runJob: RunJob;
  /** The branches of a split often ask for one file at the same moment. */
  readonly #underWay = new Map<string, Promise<Converted>>();

  constructor(stores: Stores, runJob: RunJob) {
    this.#stores = stores;
    this.#runJob = runJob;
  }

  async read(instance: Identity, ref: FileRef, takesPdfs: boolean): Promise<Partial<Converted>> {
    const { mediaType, bytes, files } = await readReferenced(this.#stores, instance, ref);
    const file = { name: ref.$file.slice(ref.$file.lastIndexOf("/") + 1), mediaType, bytes };
    return readableForm(file, takesPdfs, (withPdfs) => this.#converted(files, ref.sha256, file, withPdfs));
  }

  #converted(files: FileSystem, sha256: string, file: NamedFile, takesPdfs: boolean): Promise<Converted> {
    const form = sha256Of(JSON.stringify([READERS_VERSION, kindOf(file), charsetOf(file.mediaType), takesPdfs]));
    const key = `${files.instance.uid} ${sha256} ${form}`;
    const readOrMake = async (): Promise<Converted> => {
      const stored = await files.readConverted(sha256, form);
      if (stored) return parseBytes(stored);
      const made = await this.#runJob("convert", { ...file, takesPdfs });
      await files.writeConverted(sha256, form, Buffer.from(JSON.stringify(made)));
      return made;
    };
    const converted = this.#underWay.get(key) ?? readOrMake().finally(() => this.#underWay.delete(key));
    this.#underWay.set(key, converted);
    return converted;
  }
}

async function naming<T>({ name }: NamedFile, advice: string, read: () => Promise<T>): Promise<T> {
  try {
    return await read();
  } catch (error) {
    if (!hasCode(error, "INVALID_INPUT", "TOO_LARGE")) throw error;
    throw new StepwellError(error.code, `"${name}" cannot be read: ${error.message}.${advice}`);
  }
}
