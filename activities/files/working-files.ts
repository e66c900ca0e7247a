import type { WorkingFiles } from "../../infra/config/tool.ts";
import type { Stores } from "../../infra/stores.ts";
import type { Mount } from "../../workflows/context/overlay.ts";
import { StepwellError } from "../../workflows/contract/errors.ts";
import { type FileRef, paths } from "../../workflows/contract/files.ts";
import type { Identity } from "../../workflows/engine/core/state.ts";
import { untilAvailable } from "../runtime.ts";
import { FileSystem } from "./file-system.ts";
import { checkNameAndType } from "./names.ts";
import { readReferenced } from "./uploads.ts";

/**
 * A visit sees the files that the path before it left. Its first write clones them into a folder of its own,
 * so an earlier visit's folder never changes, and a send-back has only to point at it again.
 * An outage of a store is waited out, or it would fail a tool that may already have changed the world.
 */
export class VisitFiles implements WorkingFiles {
  readonly #stores: Stores;
  readonly #files: FileSystem;
  readonly #inherited: Mount[];
  readonly #folder: string;
  readonly #mostBytes: number;
  #cloned: Promise<void> | undefined;

  constructor(stores: Stores, instance: Identity, visit: number, inherited: Mount[], mostBytes: number) {
    this.#stores = stores;
    this.#files = new FileSystem(stores, instance);
    this.#inherited = inherited;
    this.#folder = paths.workingFiles(instance.id, visit);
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
      for (const file of await untilAvailable(() => this.#files.list(folder)))
        byName.set(at + file.$file.slice(folder.length), file);
    }
    return [...byName].map(([name, file]) => ({ name, file })).sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  async read(wanted: string | FileRef): Promise<Uint8Array> {
    const file = typeof wanted === "string" ? (await this.list()).find(({ name }) => name === wanted)?.file : wanted;
    if (!file) throw new StepwellError("NOT_FOUND", `There is no working file "${wanted}".`);
    return (await untilAvailable(() => readReferenced(this.#stores, this.#files.instance, file))).bytes;
  }

  async write(name: string, content: string | Uint8Array, mediaType?: string): Promise<FileRef> {
    const standardType = typeof content === "string" ? "text/plain; charset=utf-8" : "application/octet-stream";
    checkNameAndType(name, mediaType ?? standardType);
    const bytes = typeof content === "string" ? Buffer.from(content) : content;
    if (bytes.length > this.#mostBytes)
      throw new StepwellError("TOO_LARGE", `"${name}" has ${bytes.length} bytes, and the limit is ${this.#mostBytes}.`);
    const folders = this.#inherited.map(({ at, folder }) => ({ from: folder, to: this.#folder + at }));
    this.#cloned ??= untilAvailable(() => this.#files.clone(folders));
    await this.#cloned;
    const file = { path: this.#folder + name, bytes, mediaType: mediaType ?? standardType };
    return untilAvailable(() => this.#files.write(file));
  }
}
