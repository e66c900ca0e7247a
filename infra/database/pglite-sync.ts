/**
 * Makes PGlite's commits outlast a power cut. As it comes, it starts PostgreSQL with fsync off, and its file system
 * would ignore an fsync anyway. With both mended, PostgreSQL decides what to sync and when, as it does anywhere else.
 */
import fs from "node:fs";
import { open, readdir } from "node:fs/promises";
import { join } from "node:path";
import { PGlite, type PGliteOptions } from "@electric-sql/pglite";
import { NodeFS } from "@electric-sql/pglite/nodefs";

/** The part of Emscripten's file system for Node that is needed here. Only an open file has an `nfd`, a folder has none. */
interface HostFiles {
  stream_ops: { fsync?(stream: { nfd?: number; node: unknown }): number };
  realPath(node: unknown): string;
  /** Turns Node's errors into those that PostgreSQL understands. */
  tryFSOperation(operation: () => void): void;
}

const FILES_AT_ONCE = 64;

class SyncingFiles extends NodeFS {
  override async init(...args: Parameters<NodeFS["init"]>): ReturnType<NodeFS["init"]> {
    const { emscriptenOpts } = await super.init(...args);
    const mend = ({ NODEFS }: { NODEFS: unknown }): void => addFsync(NODEFS as HostFiles);
    return { emscriptenOpts: { ...emscriptenOpts, preRun: [mend, ...(emscriptenOpts.preRun ?? [])] } };
  }
}

function addFsync(files: HostFiles): void {
  files.stream_ops.fsync = ({ nfd, node }) => {
    files.tryFSOperation(() => (nfd === undefined ? syncFolder(files.realPath(node)) : fs.fsyncSync(nfd)));
    return 0;
  };
}

export function syncFolder(folder: string): void {
  // Windows cannot sync a folder.
  if (process.platform === "win32") return;
  const descriptor = fs.openSync(folder, "r");
  try {
    fs.fsyncSync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

export function syncingOptions(data: string): PGliteOptions {
  // Emscripten also ignores fdatasync, which is how PostgreSQL would sync its log.
  const settings = ["fsync=on", "synchronous_commit=on", "full_page_writes=on", "wal_sync_method=fsync"];
  return {
    fs: new SyncingFiles(data),
    startParams: [
      ...PGlite.defaultStartParams.filter((flag) => flag !== "-F"),
      ...settings.flatMap((one) => ["-c", one]),
    ],
  };
}

/** For a new database, whose first files are written without any sync. */
export async function syncTree(folder: string): Promise<void> {
  const entries = await readdir(folder, { recursive: true, withFileTypes: true });
  const pathsOf = (isFolder: boolean): string[] =>
    entries.flatMap((entry) => (entry.isDirectory() === isFolder ? join(entry.parentPath, entry.name) : []));
  const syncFile = async (path: string): Promise<void> => {
    const file = await open(path, "r+");
    await file.sync().finally(() => file.close());
  };
  for (const left = pathsOf(false); left.length > 0; ) await Promise.all(left.splice(0, FILES_AT_ONCE).map(syncFile));
  for (const path of [...pathsOf(true), folder]) syncFolder(path);
}
