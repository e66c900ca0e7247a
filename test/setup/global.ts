import { chmod, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestProject } from "vitest/node";
import { migrate } from "../../infra/database/migrate.ts";
import { openPostgres } from "../../infra/database/postgres.ts";
import { startMinio } from "../../infra/local/minio.ts";
import { startPostgres } from "../../infra/local/postgres.ts";
import { startTemporal } from "../../infra/local/temporal.ts";
import type { SearchAttributes } from "../../infra/local/temporal-namespace.ts";
import type { S3Settings } from "../../infra/objects/s3.ts";
import { workflowBundle } from "../../workers/bundle.ts";
import { messageOf } from "../../workflows/contract/errors.ts";

export interface Services {
  root: string;
  temporalAddress: string;
  searchAttributes: SearchAttributes;
  /** `template` names a database that has been migrated, for tests to copy. */
  stores: { databaseUrl: string; template: string; s3: S3Settings } | null;
  /** The run is about these stores: it fails without them, and leaves the embedded ones out. */
  onlyRealStores: boolean;
}

declare module "vitest" {
  interface ProvidedContext {
    services?: Services;
  }
}

const searchAttributes: SearchAttributes = {
  StepwellProcess: "Keyword",
  StepwellStatus: "Keyword",
  StepwellNode: "KeywordList",
  StepwellKey: "Keyword",
  StepwellTitle: "Keyword",
};

/** Nothing here has to outlast the machine, and no query runs long enough to be worth compiling. */
const POSTGRES_SETTINGS = { fsync: "off", synchronous_commit: "off", full_page_writes: "off", jit: "off" };

/** Tunes the server, and gives the name of a migrated database. */
async function prepare(serverUrl: string): Promise<string> {
  const [admin, url, template] = [openPostgres(serverUrl), new URL(serverUrl), "migrated"];
  for (const [name, value] of Object.entries(POSTGRES_SETTINGS))
    await admin.script(`alter system set ${name} = ${value}`);
  await admin.script("select pg_reload_conf()");
  await admin.script(`create database ${template} template template0`).finally(() => admin.close());
  url.pathname = template;
  const database = openPostgres(url.href);
  await migrate(database).finally(() => database.close());
  return template;
}

export default (project: TestProject) => startServices(project);

export async function startServices(project: TestProject, { startObjects = startMinio, onlyRealStores = false } = {}) {
  const root = await mkdtemp(join(tmpdir(), "stepwell-test-"));
  // Under root, PostgreSQL runs as another user.
  await chmod(root, 0o711);
  // For Temporal and MinIO, which then spend memory to save time.
  process.env.GOGC ??= "400";
  const notify = (line: string) => console.error(line);
  // Once for all: otherwise the first files would each bundle it, at the same time.
  await workflowBundle();
  const started = await Promise.allSettled([
    startTemporal({ dir: join(root, "temporal"), searchAttributes, ui: false, isThrowaway: true, notify }),
    startPostgres({ dir: join(root, "postgres"), notify }),
    startObjects({ dir: join(root, "objects"), notify }),
  ]);
  async function teardown() {
    await Promise.all(started.map((result) => (result.status === "fulfilled" ? result.value.stop() : undefined)));
    await rm(root, { recursive: true, force: true, maxRetries: 3 });
  }

  const [temporal, postgres, minio] = started;
  const problems = started.flatMap((result) => (result.status === "rejected" ? [messageOf(result.reason)] : []));
  if (temporal.status === "rejected" || (problems.length > 0 && (onlyRealStores || process.env.CI === "true"))) {
    await teardown();
    throw new Error(`A service that the integration tests need did not start.\n${problems.join("\n")}`);
  }
  if (problems.length > 0) {
    console.error(`\n*** SKIPPING EVERY TEST THAT NEEDS POSTGRESQL OR MINIO ***\n${problems.join("\n")}\n`);
  }
  const stores =
    postgres.status === "fulfilled" && minio.status === "fulfilled"
      ? { databaseUrl: postgres.value.url, template: await prepare(postgres.value.url), s3: minio.value.settings }
      : null;
  const temporalAddress = temporal.value.address;
  project.provide("services", { root, temporalAddress, searchAttributes, stores, onlyRealStores });
  return teardown;
}
