import { mkdir, readdir, rename } from "node:fs/promises";
import { createRequire } from "node:module";
import { join } from "node:path";
import { messageOf } from "../../workflows/contract/errors.ts";
import { cacheFolder } from "./cache.ts";
import { fromCondaForge, INSTALL_TIMEOUT_MS, installOnce, type Notify, notInstalled } from "./install.ts";
import { onPath } from "./search-path.ts";
import { runTethered } from "./tether.ts";

// The SDK downloads only as part of starting a server. That runs in a process of its own because it creates the
// SDK's one Runtime, which this process could then no longer configure.
const DOWNLOAD = `
const [worker, downloadDir] = process.argv.slice(1);
const runtime = require(worker).Runtime.instance();
const sdkVersion = require(worker + "/../../package.json").version;
const ttl = 365 * 86400000;
const exe = { type: "cached-download", downloadDir, version: "default", ttl, sdkName: "sdk-typescript", sdkVersion };
runtime
  .createEphemeralServer({
    type: "dev-server", exe, namespace: "default", ip: "127.0.0.1", port: null, uiPort: null, dbFilename: null,
    ui: false, log: { format: "pretty", level: "error" }, extraArgs: [], startupTimeout: 60000,
  })
  .then((server) => runtime.shutdownEphemeralServer(server))
  .then(() => process.exit(0), (error) => { console.error(error.message); process.exit(1); });
`;

/** The Temporal CLI: from PATH, else from conda-forge, else by the SDK's download. Throws `UNAVAILABLE`. */
export async function findTemporalCli(notify?: Notify): Promise<string> {
  const [found] = onPath("temporal");
  if (found !== undefined) return found;
  const attempts: string[] = [];
  try {
    return await fromCondaForge("temporalio-cli", "temporal", cacheFolder(), notify);
  } catch (error) {
    attempts.push(messageOf(error));
  }
  try {
    return await fromSdkDownload(notify);
  } catch (error) {
    attempts.push(messageOf(error));
  }
  const advice = "Install the Temporal CLI (https://docs.temporal.io/cli) or micromamba, or set TEMPORAL_ADDRESS.";
  throw notInstalled("temporal", advice, attempts);
}

function fromSdkDownload(notify?: Notify): Promise<string> {
  return installOnce(join(cacheFolder(), "temporal-download"), "temporal", async (prefix, logFile) => {
    notify?.(`installing the Temporal CLI with the Temporal SDK into ${cacheFolder()}`);
    await mkdir(prefix);
    const args = ["-e", DOWNLOAD, createRequire(import.meta.url).resolve("@temporalio/worker"), prefix];
    const env = { ...process.env, NODE_OPTIONS: "", TEMPORAL_VERSION_CHECK_DISABLED: "1" };
    await runTethered("The SDK's download", { program: process.execPath, args, env, logFile }, INSTALL_TIMEOUT_MS);
    const name = (await readdir(prefix)).find((entry) => entry.startsWith("temporal"));
    if (name !== undefined) await rename(join(prefix, name), join(prefix, "temporal"));
  });
}
