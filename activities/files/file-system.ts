/** One path space over an object store. The database maps each path to immutable, hash-checked bytes. */
import { createHash } from "node:crypto";
import { promisify } from "node:util";
import { gunzip, gzip } from "node:zlib";
import type { Queryable } from "../../infra/database/database.ts";
import type { Stores } from "../../infra/stores.ts";
import { StepwellError } from "../../workflows/contract/errors.ts";
import { type FileRef, VALUE_MEDIA_TYPE } from "../../workflows/contract/files.ts";
import type { Identity } from "../../workflows/engine/core/state.ts";
import { storable } from "../sql/columns.ts";

export const UPLOAD_FOLDER = /\/uploads\/[0-9a-f]{64}\//g;
/** The SQLSTATE with which the database refuses a row of an erased instance. */
const ERASED = "SW001";
const REMOVED_AT_ONCE = 8;

export interface NewFile {
  path: string;
  bytes: Uint8Array;
  mediaType: string;
}

/** Files whose bytes are in the store. They have no paths until they are committed. */
export interface Upload {
  refs: FileRef[];
  commit(tx: Queryable): Promise<void>;
}

interface Row {
  path: string;
  object: string;
  packed_at: number | null;
  size: number;
  sha256: string;
  media_type: string;
}

/** Packs that have been read, for a caller that reads many small files in a row. */
export type PackCache = Map<string, Promise<Uint8Array>>;

export function sha256Of(bytes: Uint8Array | string): string {
  return createHash("sha256").update(bytes).digest("hex");
}

/** The files of one instance. */
export class FileSystem {
  readonly instance: Identity;
  readonly #stores: Stores;

  constructor(stores: Stores, instance: Identity) {
    this.#stores = stores;
    this.instance = instance;
  }

  /** Several files go into one compressed object. */
  async upload(files: readonly NewFile[]): Promise<Upload> {
    const refs = files.map(({ path, bytes, mediaType }) => ({
      $file: path,
      mediaType,
      size: bytes.length,
      sha256: sha256Of(bytes),
    }));
    const [first] = files;
    if (!first) return { refs, commit: async () => undefined };
    const isPack = files.length > 1;
    const body = isPack ? await promisify(gzip)(Buffer.concat(files.map(({ bytes }) => bytes))) : first.bytes;
    const object = `${this.#prefix()}${isPack ? `snapshots/${sha256Of(body)}.gz` : `files/${refs[0]?.sha256}`}`;
    await this.#stores.objects.put(object, body);

    let end = 0;
    const offsets = refs.map(({ size }) => {
      end += size;
      return isPack ? end - size : null;
    });
    const { uid, tenant } = this.instance;
    const commit = async (tx: Queryable): Promise<void> => {
      await tx.query(
        `insert into files (uid, tenant, object, path, packed_at, size, sha256, media_type)
         select $1, $2, $3, * from unnest($4::text[], $5::integer[], $6::bigint[], $7::text[], $8::text[])
         on conflict (uid, path) do update set object = excluded.object, packed_at = excluded.packed_at,
           size = excluded.size, sha256 = excluded.sha256, media_type = excluded.media_type`,
        [
          uid,
          tenant,
          object,
          refs.map((ref) => ref.$file),
          offsets,
          refs.map((ref) => ref.size),
          refs.map((ref) => ref.sha256),
          refs.map((ref) => ref.mediaType),
        ],
      );
    };
    return { refs, commit };
  }

  async write(file: NewFile): Promise<FileRef> {
    const { refs, commit } = await this.upload([file]);
    const { database } = this.#stores;
    try {
      await commit(database);
    } catch (error) {
      if ((error as { code?: unknown }).code === ERASED) await this.removeObjects();
      throw error;
    }
    // A trigger finds the uploads that events name. A large value is not in its event.
    const folders = file.mediaType === VALUE_MEDIA_TYPE ? uploadsNamedIn(file.bytes) : [];
    if (folders.length > 0) {
      const { uid, tenant } = this.instance;
      await database.query("insert into attachments select $1, $2, unnest($3::text[]) on conflict do nothing", [
        uid,
        tenant,
        folders,
      ]);
    }
    return refs[0] as FileRef;
  }

  /** Throws `NOT_FOUND` for an unknown path, and `DAMAGED` for bytes that are gone or do not match their hash. */
  async read(path: string, packs: PackCache = new Map()): Promise<{ ref: FileRef; bytes: Uint8Array }> {
    const [row] = await this.#stores.database.query<Row>("select * from files where uid = $1 and path = $2", [
      this.instance.uid,
      storable(path),
    ]);
    if (!row) throw new StepwellError("NOT_FOUND", `There is no file ${path}.`);
    const reading = packs.get(row.object) ?? this.#readObject(row);
    packs.set(row.object, reading);
    const whole = await reading;
    const bytes = row.packed_at === null ? whole : whole.subarray(row.packed_at, row.packed_at + row.size);
    if (sha256Of(bytes) !== row.sha256) throw new StepwellError("DAMAGED", `${path} does not match its hash.`);
    return { ref: refOf(row), bytes };
  }

  /** The files whose paths start with `prefix`, in order, after the path `after`. */
  async list(prefix: string, page: { after?: string | undefined; limit?: number } = {}): Promise<FileRef[]> {
    const rows = await this.#stores.database.query<Row>(
      "select * from files where uid = $1 and path >= $2 and starts_with(path, $2) and path > $3 order by path limit $4",
      [this.instance.uid, storable(prefix), storable(page.after ?? ""), page.limit ?? null],
    );
    return rows.map(refOf);
  }

  /**
   * Makes the files of some folders appear under others: all of them or none, with no bytes copied.
   * Where two meet on one path the later folder wins, and a file that is already there stays.
   */
  async clone(folders: readonly { from: string; to: string }[]): Promise<void> {
    await this.#stores.database.query(
      `insert into files (uid, tenant, path, object, packed_at, size, sha256, media_type)
       select distinct on (3) uid, tenant, target || substr(path, length(source) + 1), object, packed_at, size, sha256, media_type
       from files, unnest($2::text[], $3::text[]) with ordinality as folder (source, target, rank)
       where uid = $1 and path >= source and starts_with(path, source)
       order by 3, rank desc
       on conflict do nothing`,
      [this.instance.uid, folders.map(({ from }) => from), folders.map(({ to }) => to)],
    );
  }

  /** What the file with this hash has been converted to. `form` tells the results of one file apart. */
  readConverted(sha256: string, form: string): Promise<Uint8Array | null> {
    return this.#stores.objects.get(this.#convertedPrefix(sha256) + form);
  }

  async writeConverted(sha256: string, form: string, bytes: Uint8Array): Promise<void> {
    const { objects } = this.#stores;
    await objects.put(this.#convertedPrefix(sha256) + form, bytes);
    // The file may have been erased while it was being converted.
    if (!(await objects.get(`${this.#prefix()}files/${sha256}`))) await this.removeConverted(sha256);
  }

  /** Call this after the file's own object has been removed, so that `writeConverted` can leave nothing behind. */
  async removeConverted(sha256: string): Promise<void> {
    const { objects } = this.#stores;
    for (const key of await objects.list(this.#convertedPrefix(sha256))) await objects.remove(key);
  }

  async removeObjects(): Promise<void> {
    const { objects } = this.#stores;
    const keys = await objects.list(this.#prefix());
    while (keys.length > 0) await Promise.all(keys.splice(0, REMOVED_AT_ONCE).map((key) => objects.remove(key)));
  }

  async #readObject({ object, packed_at }: Row): Promise<Uint8Array> {
    const body = await this.#stores.objects.get(object);
    if (!body) throw new StepwellError("DAMAGED", `The object ${object} is missing from the store.`);
    if (packed_at === null) return body;
    return promisify(gunzip)(body).catch(() => {
      throw new StepwellError("DAMAGED", `The object ${object} cannot be unpacked.`);
    });
  }

  #convertedPrefix(sha256: string): string {
    return `${this.#prefix()}converted/${sha256}/`;
  }

  /** No object is shared between instances, so that one can be erased by its prefix. */
  #prefix(): string {
    const { tenant, uid } = this.instance;
    return `${/^[a-z0-9_-]{1,64}$/.test(tenant) ? tenant : `t.${sha256Of(tenant)}`}/${uid}/`;
  }
}

function uploadsNamedIn({ buffer, byteOffset, byteLength }: Uint8Array): string[] {
  const bytes = Buffer.from(buffer, byteOffset, byteLength);
  return bytes.includes("/uploads/") ? [...new Set(bytes.toString("latin1").match(UPLOAD_FOLDER))] : [];
}

function refOf({ path, media_type, size, sha256 }: Row): FileRef {
  return { $file: path, mediaType: media_type, size, sha256 };
}
