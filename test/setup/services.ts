import { randomUUID } from "node:crypto";
import { chmodSync, existsSync, mkdtempSync } from "node:fs";
import { cp, rename } from "node:fs/promises";
import { join } from "node:path";
import { Connection } from "@temporalio/client";
import { inject, vi } from "vitest";
import type { Database } from "../../infra/database/database.ts";
import { migrate } from "../../infra/database/migrate.ts";
import { openPglite } from "../../infra/database/pglite.ts";
import { openPostgres } from "../../infra/database/postgres.ts";
import { prepareNamespace } from "../../infra/local/temporal-namespace.ts";
import { openFolder } from "../../infra/objects/folder.ts";
import type { ObjectStore } from "../../infra/objects/object-store.ts";
import { openS3, type S3Settings } from "../../infra/objects/s3.ts";
import { lockFolder } from "../../infra/system/lock.ts";

const provided = inject("services");

/** Whether PostgreSQL and MinIO are running. Skip a test that needs them when they are not. */
export const hasRealStores: boolean = Boolean(provided?.stores);

export function temporalAddress(): string {
  return services().temporalAddress;
}

/** A new empty folder, removed at teardown. Unit tests may use it too. */
export function tempDir(): string {
  const dir = mkdtempSync(join(provided?.root ?? inject("scratch"), "stepwell-"));
  // Under root, a PostgreSQL started below it runs as another user.
  chmodSync(dir, 0o711);
  return dir;
}

/** An empty database, or with `migrated` a copy of one that has the tables already. */
export async function freshDatabaseUrl({ migrated = false } = {}): Promise<string> {
  const url = new URL(stores().databaseUrl);
  const name = `test_${uniqueName()}`;
  const admin = openPostgres(url.href);
  const template = migrated ? stores().template : "template0";
  await admin.script(`create database ${name} template ${template}`).finally(() => admin.close());
  url.pathname = name;
  return url.href;
}

/** Settings for a bucket that does not exist yet. */
export function freshBucket(): S3Settings {
  return { ...stores().s3, bucket: `test-${uniqueName()}` };
}

export async function freshNamespace({
  searchAttributes = true,
}: {
  searchAttributes?: boolean;
} = {}): Promise<string> {
  const namespace = `test-${uniqueName()}`;
  const attributes = searchAttributes ? services().searchAttributes : {};
  const connection = await Connection.connect({ address: temporalAddress() });
  try {
    await connection.workflowService.registerNamespace({
      namespace,
      workflowExecutionRetentionPeriod: { seconds: 86_400 },
    });
    await vi.waitFor(() => prepareNamespace(connection, namespace, attributes), { timeout: 30_000, interval: 25 });
    return namespace;
  } finally {
    await connection.close();
  }
}

/** A folder with an empty or a `migrated` PGlite database: a copy of one made once a run, because making one takes seconds. */
export async function freshPgliteDir({ migrated = false } = {}): Promise<string> {
  const dir = tempDir();
  if (!provided) return dir;
  const home = join(provided.root, migrated ? "pglite-migrated" : "pglite");
  const template = join(home, "template");
  const release = await lockFolder(home, "The template", 120_000);
  try {
    if (!existsSync(template)) {
      const made = migrated ? await freshPgliteDir() : tempDir();
      const database = await openPglite(made);
      if (migrated) await migrate(database);
      await database.close();
      await rename(made, template);
    }
  } finally {
    release();
  }
  await cp(template, dir, { recursive: true });
  return dir;
}

export interface StoreKind {
  name: "embedded" | "real";
  available: boolean;
  /** New, empty and not migrated. The caller closes the database. */
  open(): Promise<{ database: Database; objects: ObjectStore }>;
}

const allKinds: StoreKind[] = [
  {
    name: "embedded",
    available: true,
    open: async () => ({ database: await openPglite(await freshPgliteDir()), objects: openFolder(tempDir()) }),
  },
  {
    name: "real",
    available: hasRealStores,
    open: async () => ({ database: openPostgres(await freshDatabaseUrl()), objects: await openS3(freshBucket()) }),
  },
];
export const storeKinds = allKinds.filter(({ name }) => name === "real" || !provided?.onlyRealStores);

function services() {
  if (!provided) throw new Error("Unit tests have no services. Move this test to test/integration/.");
  return provided;
}

function stores() {
  const { stores } = services();
  if (!stores) throw new Error("PostgreSQL and MinIO are not running. Skip this test unless hasRealStores.");
  return stores;
}

function uniqueName() {
  return randomUUID().replaceAll("-", "").slice(0, 16);
}
