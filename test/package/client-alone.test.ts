import { execFile } from "node:child_process";
import { resolve } from "node:path";
import { promisify } from "node:util";
import { test } from "vitest";

const ROOT = resolve(import.meta.dirname, "../..");
const HEAVY = {
  worker: /node_modules\/@temporalio\/(worker|core-bridge)\//,
  database: /node_modules\/(pg|@electric-sql|minio)\//,
  native: /\.(node|wasm)$/,
  // The client exports the helpers that read a document's blocks.
  engine: new RegExp(
    `${ROOT}/(workers|activities(?!/logic/documents/)|workflows/engine|infra/(database|objects|local))/`,
  ),
};

async function heavyPartsOf(entry) {
  const args = ["--import", "tsx", "test/package/loaded.mjs", resolve(ROOT, entry)];
  const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: ROOT });
  const files = JSON.parse(stdout);
  return Object.keys(HEAVY).filter((part) => files.some((file) => HEAVY[part].test(file)));
}

test.concurrent.for([
  ["client/index.ts", []],
  ["client/hosting/index.ts", ["worker", "native", "engine"]],
  ["infra/database/postgres.ts", ["database", "engine"]],
])("importing %s loads these heavy parts: %j", { timeout: 90_000 }, async ([entry, parts], { expect }) => {
  expect(await heavyPartsOf(entry)).toEqual(parts);
});
