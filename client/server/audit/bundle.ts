/** The entries of an audit bundle: an instance and its descendants, as far as the caller may inspect them. */
import { readThrough } from "../../../activities/files/attachments.ts";
import type { PackCache } from "../../../activities/files/file-system.ts";
import { parseBytes } from "../../../activities/files/value-store.ts";
import { treeOf } from "../../../activities/sql/trees.ts";
import { hasCode } from "../../../workflows/contract/errors.ts";
import { type FileRef, fileRefSchema, instanceFolder, VALUE_MEDIA_TYPE } from "../../../workflows/contract/files.ts";
import type { InstanceRow } from "../../../workflows/contract/records.ts";
import { viewOf } from "../access/view.ts";
import type { Viewer } from "../access/viewer.ts";
import type { Entry } from "./archive.ts";
import type { BundledInstance, Manifest } from "./manifest.ts";
import { entryName } from "./names.ts";
import { isForPeople, pageOf } from "./page.ts";
import { erased, type Services, Source } from "./source.ts";

const KEPT_PACKS = 64;

type Caller = Viewer & { signedIn: boolean };
type Member = { uid: string; id: string; parent: string | null };
type Stored = { ref: FileRef; bytes: Uint8Array };

export class Bundle {
  readonly #services: Services;
  readonly #caller: Caller;
  readonly #root: InstanceRow;
  readonly #manifest: Manifest;
  readonly #sources = new Map<BundledInstance, Source>();
  /** The entries that have been written, by the hash of a definition, or by the hash and name of a file. */
  readonly #written = new Map<string, string>();
  /** By path, an instance that refers to that file. */
  readonly #referred = new Map<string, string>();

  constructor(services: Services, caller: Caller, root: InstanceRow) {
    this.#services = services;
    this.#caller = caller;
    this.#root = root;
    this.#manifest = {
      format: 1,
      id: root.id,
      tenant: root.tenant,
      exportedAt: new Date().toISOString(),
      exportedBy: (caller.signedIn && caller.actor) || null,
      leftOut: [],
      instances: [],
    };
  }

  async *entries(): AsyncGenerator<Entry> {
    const { stores, reader } = this.#services;
    const members = await stores.database.query<Member>(
      `select uid, id, (select id from instances above where uid = own.ancestors[cardinality(own.ancestors)] and own.uid <> $1) as parent
       from instances own where uid in (${treeOf("$1")}) order by cardinality(ancestors), number`,
      [this.#root.uid],
    );
    for (const { uid, id, parent } of members) {
      const row = await reader.instance(id, uid);
      if (!row) throw erased({ id });
      if ((await viewOf(this.#services, this.#caller, async () => row)) === "all") yield* this.#instance(row, parent);
      else this.#leaveOut(id, `The access.inspect of "${row.process}" does not name ${this.#caller.actor}.`);
    }
    this.#noteMissingFiles();
    yield { path: "index.html", content: pageOf(this.#manifest, this.#sources) };
    yield { path: "manifest.json", content: [pretty(this.#manifest)] };
    // An erasure takes the files first, which could otherwise pass for files that there never were.
    const [tombstone] = await stores.database.query("select from tombstones where erased = $1", [this.#root.uid]);
    if (tombstone) throw erased(this.#root);
  }

  async *#instance(row: InstanceRow, parent: string | null): AsyncGenerator<Entry> {
    const source = await Source.open(this.#services, row);
    const folder = `instances/${entryName(this.#sources.size + 1, row.id)}`;
    const counts = { events: source.eventCount, modelCalls: source.callIds.length };
    const instance: BundledInstance = { ...row, parent, folder, ...counts, definitions: [], files: [] };
    this.#manifest.instances.push(instance);
    this.#sources.set(instance, source);

    const versions: number[] = [];
    const paths = new Set<string>();
    const events = jsonLines(source.events(), (event) => {
      if (event.type === "instance.started" && event.data.version !== null) versions.push(event.data.version);
      if (event.type === "instance.upgraded") versions.push(event.data.to);
      collectPaths(event.data, paths);
    });
    yield { path: `${folder}/events.jsonl`, content: events };
    yield { path: `${folder}/decisions.jsonl`, content: jsonLines(source.decisions()) };
    yield { path: `${folder}/prompts.jsonl`, content: jsonLines(source.modelCalls()) };
    for (const version of versions) yield* this.#definition(instance, version);

    const packs: PackCache = new Map();
    for (const { $file } of await source.files.list("/")) {
      if (packs.size > KEPT_PACKS) packs.clear();
      const file = await this.#read(instance, $file, source.files.read($file, packs));
      if (file?.ref.mediaType === VALUE_MEDIA_TYPE) collectPaths(parseBytes(file.bytes), paths);
      if (file) yield* this.#file(instance, file);
    }
    for (const path of paths) {
      this.#referred.set(path, row.id);
      if (!path.startsWith("/uploads/")) continue;
      const file = await this.#read(instance, path, readThrough(this.#services.stores, row, path));
      if (file) yield* this.#file(instance, file);
    }
  }

  async *#definition(instance: BundledInstance, version: number): AsyncGenerator<Entry> {
    const { definitions } = this.#services;
    const { hash, name } = await definitions.find(`${instance.process}@${version}`);
    const known = this.#written.get(hash);
    const entry = known ?? `definitions/${entryName(this.#written.size + 1, `${name}.v${version}.json`)}`;
    instance.definitions.push({ version, entry });
    this.#written.set(hash, entry);
    if (!known) yield { path: entry, content: [pretty(await definitions.load(hash))] };
  }

  /** A visit inherits the files of the one before, so many paths may lead to one entry. */
  *#file(instance: BundledInstance, { ref, bytes }: Stored): Generator<Entry> {
    const isShown = isForPeople(ref);
    const name = isShown
      ? ref.$file.slice(ref.$file.lastIndexOf("/") + 1)
      : ref.$file.slice(instanceFolder(instance.id).length);
    const key = `${ref.sha256} ${name}`;
    const known = this.#written.get(key);
    const entry =
      known ?? `${isShown ? "files" : `${instance.folder}/state`}/${entryName(this.#written.size + 1, name)}`;
    instance.files.push({ ...ref, entry });
    this.#written.set(key, entry);
    if (!known) yield { path: entry, content: [bytes] };
  }

  /** A file that is lost must not keep the rest from an auditor. An outage fails the export. */
  async #read({ id }: BundledInstance, path: string, reading: Promise<Stored>): Promise<Stored | undefined> {
    try {
      return await reading;
    } catch (error) {
      if (!hasCode(error, "NOT_FOUND", "DAMAGED")) throw error;
      this.#leaveOut(id, error.message, path);
      return undefined;
    }
  }

  #noteMissingFiles(): void {
    const { instances, leftOut } = this.#manifest;
    const accounted = new Set([
      ...instances.flatMap(({ files }) => files.map(({ $file }) => $file)),
      ...leftOut.map(({ file }) => file),
    ]);
    for (const [path, id] of this.#referred)
      if (!accounted.has(path)) this.#leaveOut(id, "It is referred to, but no instance in this bundle has it.", path);
  }

  #leaveOut(instance: string, reason: string, file?: string): void {
    this.#manifest.leftOut.push({ instance, ...(file !== undefined && { file }), reason });
  }
}

function pretty(value: object): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}

async function* jsonLines<T>(items: AsyncIterable<T>, see?: (item: T) => void): AsyncGenerator<string> {
  for await (const item of items) {
    see?.(item);
    yield `${JSON.stringify(item)}\n`;
  }
}

/** Adds the path of every file reference in a value. */
function collectPaths(value: unknown, paths: Set<string>): void {
  if (typeof value !== "object" || value === null) return;
  const ref = "$file" in value ? fileRefSchema.safeParse(value).data : undefined;
  if (ref) paths.add(ref.$file);
  for (const part of Object.values(value)) collectPaths(part, paths);
}
