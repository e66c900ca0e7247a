import { join } from "node:path";
import { StepwellError } from "../workflows/contract/errors.ts";
import type { Configuration } from "./config/configuration.ts";
import type { Database } from "./database/database.ts";
import { migrate } from "./database/migrate.ts";
import { openPglite } from "./database/pglite.ts";
import { openFolder } from "./objects/folder.ts";
import type { ObjectStore } from "./objects/object-store.ts";

export interface Stores {
  database: Database;
  objects: ObjectStore;
}

function notSet(setting: string): StepwellError {
  return new StepwellError(
    "INVALID_CONFIG",
    `${setting} is not set. Only \`stepwell dev\` runs on embedded stores, which serve one process.`,
  );
}

/** Opens and migrates the configured database, or else an embedded one under `dataFolder` if that is given. */
export async function openDatabase(
  { databaseUrl }: Configuration,
  dataFolder?: string,
): Promise<{ database: Database; applied: string[] }> {
  let database: Database;
  // The clients of PostgreSQL and S3 take a while to load, and `stepwell dev` needs neither.
  if (databaseUrl !== undefined) database = (await import("./database/postgres.ts")).openPostgres(databaseUrl);
  else if (dataFolder !== undefined) database = await openPglite(join(dataFolder, "database"));
  else throw notSet("DATABASE_URL");
  try {
    return { database, applied: await migrate(database) };
  } catch (error) {
    await database.close();
    throw error;
  }
}

export async function openStores(configuration: Configuration, dataFolder?: string): Promise<Stores> {
  const { database } = await openDatabase(configuration, dataFolder);
  try {
    if (configuration.s3) {
      const { openS3 } = await import("./objects/s3.ts");
      return { database, objects: await openS3(configuration.s3) };
    }
    if (dataFolder === undefined) throw notSet("S3_ENDPOINT");
    return { database, objects: openFolder(join(dataFolder, "objects")) };
  } catch (error) {
    await database.close();
    throw error;
  }
}
