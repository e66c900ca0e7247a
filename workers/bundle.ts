import { createHash, randomUUID } from "node:crypto";
import { mkdir, readdir, readFile, rename, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { extname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { type BundleOptions, bundleWorkflowCode, DefaultLogger } from "@temporalio/worker";
import { cacheFolder } from "../infra/local/cache.ts";

const SOURCE = fileURLToPath(new URL("../workflows/", import.meta.url));
const EXTENSION = extname(import.meta.url);
/** The libraries inside the bundle. They are pinned, and their versions are part of its name. */
const BUNDLED = [
  "@temporalio/workflow",
  "@marcbachmann/cel-js",
  "@noble/hashes/sha2.js",
  "zod",
  "fastest-levenshtein",
  "re2js",
  "decimal.js",
  "lossless-json",
  "luxon",
];

export const ENCRYPTED_FAILURES: string = fileURLToPath(new URL(`./encrypted-failures${EXTENSION}`, import.meta.url));

/** The bundle for encrypted payloads keeps the text of failures inside them. */
type Kind = "plain" | "encrypted";

/**
 * The workflow code as one script. A package brings it along. In a checkout, bundling takes seconds, so the result is
 * kept under a hash of what went in.
 */
export async function workflowBundle(encryptionKeys: readonly unknown[] = []): Promise<{ code: string }> {
  const kind: Kind = encryptionKeys.length > 0 ? "encrypted" : "plain";
  if (EXTENSION !== ".ts") return { code: await readFile(packaged(kind), "utf8") };
  const folder = join(cacheFolder(), "bundles");
  const file = join(folder, `${await sourceHash()}-${kind}.js`);
  const kept = await readFile(file, "utf8").catch(() => undefined);
  if (kept) return { code: kept };
  const code = await bundle(kind);
  const partial = `${file}.${randomUUID()}`;
  await mkdir(folder, { recursive: true })
    .then(() => writeFile(partial, code))
    .then(() => rename(partial, file))
    // A read-only home only costs the time to bundle again.
    .catch(() => undefined);
  return { code };
}

/** The last step of building the package. */
export async function writeBundles(): Promise<void> {
  for (const kind of ["plain", "encrypted"] as const) await writeFile(packaged(kind), await bundle(kind));
}

function packaged(kind: Kind): URL {
  return new URL(`./workflow-${kind}.bundle.js`, import.meta.url);
}

async function bundle(kind: Kind): Promise<string> {
  const workflowsPath = join(SOURCE, "shell", `workflow${EXTENSION}`);
  const { code } = await bundleWorkflowCode({
    workflowsPath,
    payloadConverterPath: join(SOURCE, "shell", `payloads${EXTENSION}`),
    failureConverterPath: kind === "encrypted" ? ENCRYPTED_FAILURES : undefined,
    // All instances share the loaded code, and with it V8's optimisations and the compiled expressions. So no module
    // under workflows/ may keep anything that one instance could tell from another's.
    preloadModules: [workflowsPath],
    logger: new DefaultLogger("ERROR"),
    webpackConfigHook: (config) => withLeanSourceMap(withNearGlobals(asOneModule(withModernSyntax(config)))),
  });
  return code;
}

type WebpackConfig = Parameters<NonNullable<BundleOptions["webpackConfigHook"]>>[0];

/** The SDK compiles for ES2017, which turns each object spread and private field into a slow helper. */
function withModernSyntax(config: WebpackConfig): WebpackConfig {
  for (const rule of config.module?.rules ?? []) {
    const compiler = (rule as { use?: { options?: { jsc?: { target: string } } } } | undefined)?.use?.options?.jsc;
    if (compiler) compiler.target = "es2022";
  }
  return config;
}

/** The SDK freezes all that a shared module exports, and zod's schemas and CEL's registry finish themselves on first use. */
function asOneModule(config: WebpackConfig): WebpackConfig {
  return { ...config, optimization: { concatenateModules: true, usedExports: true, sideEffects: true } };
}

/** In the sandbox, each use of a global is a call into Node. These are never replaced, so they can be looked up once. */
function withNearGlobals(config: WebpackConfig): WebpackConfig {
  const banner =
    "const { Array, BigInt, Boolean, JSON, Map, Math, Number, Object, Reflect, Set, String, Symbol } = globalThis;";
  config.plugins?.push((compiler) => new compiler.webpack.BannerPlugin({ banner, raw: true }).apply(compiler));
  return config;
}

/** Stack traces need only positions. The sources' text would double what every worker parses as it starts. */
function withLeanSourceMap(config: WebpackConfig): WebpackConfig {
  return { ...config, devtool: "inline-nosources-source-map" };
}

async function sourceHash(): Promise<string> {
  const hash = createHash("sha256").update(await readFile(fileURLToPath(import.meta.url)));
  const names = (await readdir(SOURCE, { recursive: true })).filter((name) => /\.[jt]s$/.test(name)).sort();
  for (const name of names) hash.update(name).update(await readFile(join(SOURCE, name)));
  const { resolve } = createRequire(import.meta.url);
  for (const library of BUNDLED) {
    const [root] = /^.*node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/.exec(resolve(library)) ?? [];
    hash.update(await readFile(root ? join(root, "package.json") : resolve(library)));
  }
  return hash.digest("hex").slice(0, 32);
}
