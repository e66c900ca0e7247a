import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { messageOf, StepwellError } from "../../workflows/contract/errors.ts";
import { type Configuration, configure } from "./configuration.ts";

const FILE_NAMES = ["stepwell.config.ts", "stepwell.config.js", "stepwell.config.mjs"];

/** Loads the named file, or the one in the working folder. With neither, the environment is all that there is. */
export async function loadConfiguration(named?: string): Promise<Configuration> {
  const file = named ?? FILE_NAMES.find((name) => existsSync(name));
  if (file === undefined) return configure({}, process.cwd());
  const path = resolve(file);
  if (!existsSync(path)) throw new StepwellError("INVALID_CONFIG", `There is no configuration at ${path}.`);
  const { createJiti } = await import("jiti");
  let exported: { default?: unknown };
  try {
    // Without `interopDefault`, a tool's `import x from "a-commonjs-package"` can be undefined. With it, a module that
    // has no default export stands in for one, so only the file's own exports are copied out.
    exported = { ...(await createJiti(import.meta.url, { interopDefault: true }).import<object>(path)) };
  } catch (error) {
    throw new StepwellError("INVALID_CONFIG", `${file} cannot be loaded: ${messageOf(error)}`, { cause: error });
  }
  return configure(exported.default ?? (path.endsWith(".ts") ? undefined : exported), dirname(path), file);
}
