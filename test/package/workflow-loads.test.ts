import { execFile } from "node:child_process";
import { resolve } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";

const ROOT = resolve(import.meta.dirname, "../..");

/** The import rules cannot tell this, since they count an import of types as any other. */
test("the node types load in the workflow without the schemas of definitions and events", async () => {
  const args = ["--import", "tsx", "test/package/loaded.mjs", resolve(ROOT, "workflows/shell/instance-run.ts")];
  const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: ROOT });
  const loaded = (file) => JSON.parse(stdout).some((url) => url.includes(`/workflows/${file}`));
  const files = [
    "definition/nodes/formats.ts",
    "definition/schema.ts",
    "definition/common/keys.ts",
    "contract/event-data.ts",
  ];
  expect(files.filter(loaded)).toEqual(["definition/nodes/formats.ts"]);
});
