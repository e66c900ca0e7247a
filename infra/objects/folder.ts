import { randomUUID } from "node:crypto";
import { mkdir, open, readdir, readFile, rename, rm, rmdir, stat, unlink, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { messageOf, StepwellError } from "../../workflows/contract/errors.ts";
import { checkKey, checkPrefix, INCOMING } from "./keys.ts";
import type { ObjectStore } from "./object-store.ts";

const ABANDONED_AFTER_MS = 3_600_000;
const MAX_PLACE_TRIES = 10;

/** One file per key under `dir`, which is made on the first write. Several processes may share it. */
export function openFolder(dir: string): ObjectStore {
  const root = resolve(dir);
  let swept = false;
  async function attempt<T>(run: () => Promise<T>): Promise<T> {
    try {
      return await run();
    } catch (error) {
      throw new StepwellError("UNAVAILABLE", `The object folder ${root} cannot be used: ${messageOf(error)}.`, {
        cause: error,
      });
    }
  }
  return {
    async put(key: string, bytes: Uint8Array): Promise<void> {
      checkKey(key);
      await attempt(() => write(root, key, bytes));
      if (swept) return;
      swept = true;
      // Only housekeeping, and another process may be at it too.
      await removeAbandoned(join(root, INCOMING)).catch(() => {});
    },
    async get(key: string): Promise<Uint8Array | null> {
      checkKey(key);
      return attempt(() => unlessAbsent(readFile(join(root, key)), null));
    },
    async remove(key: string): Promise<void> {
      checkKey(key);
      await attempt(() => unlessAbsent(unlink(join(root, key)), undefined));
      await removeEmptyFolders(root, key);
    },
    async list(prefix: string): Promise<string[]> {
      checkPrefix(prefix);
      return (await attempt(() => keysUnder(root, prefix))).sort();
    },
  };
}

async function write(root: string, key: string, bytes: Uint8Array): Promise<void> {
  const draft = join(root, INCOMING, randomUUID());
  if (await mkdir(dirname(draft), { recursive: true })) await syncFolder(dirname(root));
  try {
    await writeFile(draft, bytes, { flush: true });
    await place(draft, join(root, key));
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  }
  // All of them, and not only those made here: another write may have made one and not synced it yet.
  await Promise.all([root, ...foldersOf(root, key)].map((folder) => unlessAbsent(syncFolder(folder), undefined)));
}

async function place(draft: string, file: string): Promise<void> {
  for (let tries = 1; ; tries++) {
    try {
      await mkdir(dirname(file), { recursive: true });
      return await rename(draft, file);
    } catch (error) {
      // A removal may take the folder away while it is still empty.
      if (codeOf(error) !== "ENOENT" || tries === MAX_PLACE_TRIES) throw error;
    }
  }
}

async function syncFolder(folder: string): Promise<void> {
  // Windows cannot sync a folder.
  if (process.platform === "win32") return;
  const handle = await open(folder, "r");
  await handle.sync().finally(() => handle.close());
}

async function keysUnder(root: string, prefix: string): Promise<string[]> {
  const entries = await unlessAbsent(readdir(join(root, prefix), { withFileTypes: true }), []);
  const keys = await Promise.all(
    entries.map((entry) => (entry.isDirectory() ? keysUnder(root, `${prefix}${entry.name}/`) : [prefix + entry.name])),
  );
  return keys.flat();
}

/** So that erasing a tree leaves none of its names behind. */
async function removeEmptyFolders(root: string, key: string): Promise<void> {
  try {
    for (const folder of foldersOf(root, key)) await rmdir(folder);
  } catch {
    // This folder is in use, and so are those above it.
  }
}

/** Drafts left by a process that was killed while writing. */
async function removeAbandoned(incoming: string): Promise<void> {
  for (const name of await readdir(incoming)) {
    const draft = await unlessAbsent(stat(join(incoming, name)), null);
    if (draft && Date.now() - draft.mtimeMs > ABANDONED_AFTER_MS) await rm(join(incoming, name), { force: true });
  }
}

/** The folders between `root` and a key's file, deepest first. */
function foldersOf(root: string, key: string): string[] {
  const segments = key.split("/").slice(0, -1);
  return segments.map((_, index) => join(root, ...segments.slice(0, index + 1))).reverse();
}

async function unlessAbsent<T, Absent>(call: Promise<T>, absent: Absent): Promise<T | Absent> {
  try {
    return await call;
  } catch (error) {
    if (["ENOENT", "ENOTDIR", "EISDIR"].includes(codeOf(error))) return absent;
    throw error;
  }
}

function codeOf(error: unknown): string {
  return (error as NodeJS.ErrnoException).code ?? "";
}
