import type { WorkingFiles } from "../../infra/config/tool.ts";
import type { Mount } from "../../workflows/context/overlay.ts";
import { StepwellError } from "../../workflows/contract/errors.ts";
import { type FileRef, paths, VALUE_MEDIA_TYPE } from "../../workflows/contract/files.ts";
import { excerpt } from "../../workflows/contract/text.ts";
import type { FileSystem } from "./file-system.ts";

const NAME_BYTES = 512;

/**
 * A visit sees the files that the path before it left. Its first write clones them into a folder of its own,
 * so an earlier visit's folder never changes, and a send-back has only to point at it again.
 */
export class VisitFiles implements WorkingFiles {
  readonly #files: FileSystem;
  readonly #inherited: Mount[];
  readonly #folder: string;
  readonly #mostBytes: number;
  #cloned: Promise<void> | undefined;

  constructor(files: FileSystem, visit: number, inherited: Mount[], mostBytes: number) {
    this.#files = files;
    this.#inherited = inherited;
    this.#folder = paths.workingFiles(files.instance.id, visit);
    this.#mostBytes = mostBytes;
  }

  /** What later visits see, if this one has written. */
  get written(): Mount[] | undefined {
    return this.#cloned && [{ at: "", folder: this.#folder }];
  }

  async list(): Promise<{ name: string; file: FileRef }[]> {
    await this.#cloned;
    const byName = new Map<string, FileRef>();
    for (const { at, folder } of this.written ?? this.#inherited) {
      for (const file of await this.#files.list(folder)) byName.set(at + file.$file.slice(folder.length), file);
    }
    return [...byName].map(([name, file]) => ({ name, file })).sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  async read(wanted: string | FileRef): Promise<Uint8Array> {
    const file = typeof wanted === "string" ? (await this.list()).find(({ name }) => name === wanted)?.file : wanted;
    if (!file) throw new StepwellError("NOT_FOUND", `There is no working file "${wanted}".`);
    const { ref, bytes } = await this.#files.read(file.$file);
    if (ref.sha256 !== file.sha256)
      throw new StepwellError("DAMAGED", `${file.$file} is no longer what the reference names.`);
    return bytes;
  }

  async write(name: string, content: string | Uint8Array, mediaType?: string): Promise<FileRef> {
    const isPlain = name
      .split("/")
      .every((segment) => /^[^\\\p{Cc}\p{Cs}]+$/u.test(segment) && !/^\.\.?$/.test(segment));
    if (!isPlain || Buffer.byteLength(name) > NAME_BYTES) {
      throw new StepwellError(
        "INVALID_INPUT",
        `${JSON.stringify(excerpt(name, 100))} is not a relative file name of at most ${NAME_BYTES} bytes.`,
      );
    }
    if (mediaType === VALUE_MEDIA_TYPE || (mediaType !== undefined && !/^[\w.+-]+\/[ -~]{1,200}$/.test(mediaType))) {
      throw new StepwellError(
        "INVALID_INPUT",
        `${JSON.stringify(excerpt(mediaType, 100))} cannot be a file's media type.`,
      );
    }
    const bytes = typeof content === "string" ? Buffer.from(content) : content;
    if (bytes.length > this.#mostBytes)
      throw new StepwellError("TOO_LARGE", `"${name}" has ${bytes.length} bytes, and the limit is ${this.#mostBytes}.`);
    this.#cloned ??= this.#files.clone(
      this.#inherited.map(({ at, folder }) => ({ from: folder, to: this.#folder + at })),
    );
    await this.#cloned;
    const standardType = typeof content === "string" ? "text/plain; charset=utf-8" : "application/octet-stream";
    return this.#files.write({ path: this.#folder + name, bytes, mediaType: mediaType ?? standardType });
  }
}
