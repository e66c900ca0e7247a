/** A folder for the unit tests' files, which goes when they have all ended. */
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestProject } from "vitest/node";

declare module "vitest" {
  interface ProvidedContext {
    scratch?: string;
  }
}

export default async function setup(project: TestProject) {
  const folder = await mkdtemp(join(tmpdir(), "stepwell-unit-"));
  project.provide("scratch", folder);
  return () => rm(folder, { recursive: true, force: true, maxRetries: 3 });
}
