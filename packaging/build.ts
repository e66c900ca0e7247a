/** Writes dist/ anew: `npm run build`. */
import { execFile } from "node:child_process";
import { cp, rm } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

const ROOT = new URL("../", import.meta.url);
/** Folders with files that the compiler does not carry over. */
const COPIED = ["infra/database/migrations", "workflows/sealed"];

async function run(library: string, program: string, ...args: string[]): Promise<void> {
  const folder = dirname(createRequire(import.meta.url).resolve(`${library}/package.json`));
  const options = { cwd: fileURLToPath(ROOT), env: { ...process.env, NODE_ENV: "production" } };
  await promisify(execFile)(process.execPath, [join(folder, program), ...args], options);
}

async function buildEngine(): Promise<void> {
  await run("typescript-native", "bin/tsc", "-p", "tsconfig.build.json");
  for (const folder of COPIED) {
    const filter = (path: string): boolean => !path.endsWith(".ts");
    await cp(new URL(folder, ROOT), new URL(`dist/${folder}`, ROOT), { recursive: true, filter });
  }
  // The compiled copy, which knows where the package will look for them.
  const built: typeof import("../workers/bundle.ts") = await import(new URL("dist/workers/bundle.js", ROOT).href);
  await built.writeBundles();
}

await rm(new URL("dist", ROOT), { recursive: true, force: true });
await Promise.all([buildEngine(), run("vite", "bin/vite.js", "build", "client/console")]);
