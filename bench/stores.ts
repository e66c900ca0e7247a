import { chmod, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Teardown } from "../client/hosting/teardown.ts";
import { startMinio } from "../infra/local/minio.ts";
import { startPostgres } from "../infra/local/postgres.ts";

export interface LocalStores {
  /** The temporary folder that they are in. */
  data: string;
  postgres: Awaited<ReturnType<typeof startPostgres>>;
  minio: Awaited<ReturnType<typeof startMinio>>;
}

export async function startStores(teardown: Teardown): Promise<LocalStores> {
  const data = await mkdtemp(join(tmpdir(), "stepwell-bench-"));
  teardown.add(() => rm(data, { recursive: true, force: true }));
  // Under root, PostgreSQL runs as another user, who must be able to reach its folder.
  await chmod(data, 0o711);
  const postgres = await startPostgres({ dir: join(data, "postgres") });
  teardown.add(postgres.stop);
  const minio = await startMinio({ dir: join(data, "minio") });
  teardown.add(minio.stop);
  return { data, postgres, minio };
}
