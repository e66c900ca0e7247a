import { createHash } from "node:crypto";
import { createReadStream, existsSync } from "node:fs";
import { rename, rm, writeFile } from "node:fs/promises";
import { json } from "node:stream/consumers";
import { openPromise } from "yauzl";
import { messageOf, StepwellError } from "../../workflows/contract/errors.ts";
import { counted } from "../../workflows/contract/text.ts";
import type { Manifest } from "../server/audit/manifest.ts";
import { type Options, recordsOf } from "./common/connect.ts";
import { print } from "./common/output.ts";

export async function exportBundle(id: string, options: Options & { out?: string; force?: boolean }): Promise<void> {
  const file = options.out ?? `${id.replace(/[^\p{L}\p{N}_-]+/gu, "_").slice(0, 60)}.audit.zip`;
  if (existsSync(file) && !options.force)
    throw new StepwellError("ALREADY_EXISTS", `${file} exists. Name another with --out, or replace it with --force.`);
  const { instances, leftOut } = await save(await (await recordsOf(options)).export(id), file);
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(file)) hash.update(chunk);
  const sha256 = hash.digest("hex");
  const open = instances.filter(({ closedAt }) => closedAt === null).map((one) => one.id);
  print(options, { file, sha256, instances: instances.length, open, leftOut }, () =>
    [
      `wrote ${file} (${counted(instances.length, "instance")})`,
      `sha256 ${sha256}`,
      ...(open.length > 0 ? [`Still open, so more may follow: ${open.join(", ")}`] : []),
      ...leftOut.map((one) => `Left out: ${one.file ?? one.instance}: ${one.reason}`),
    ].join("\n"),
  );
}

/** The file gets its name only once it is whole. */
async function save(bundle: AsyncIterable<Uint8Array>, file: string): Promise<Manifest> {
  const draft = `${file}.${process.pid}.part`;
  try {
    await writeFile(draft, bundle, { mode: 0o600 });
    const manifest = await manifestOf(draft);
    await rename(draft, file);
    return manifest;
  } catch (error) {
    await rm(draft, { force: true });
    if (error instanceof Error && "path" in error)
      throw new StepwellError("INVALID_INPUT", `${file} cannot be written: ${messageOf(error)}`);
    throw new StepwellError(
      "UNAVAILABLE",
      `The export broke off (${messageOf(error)}), and nothing was written. The server's log has the cause.`,
    );
  }
}

async function manifestOf(file: string): Promise<Manifest> {
  const zip = await openPromise(file);
  for await (const entry of zip.eachEntry())
    if (entry.fileName === "manifest.json") return (await json(await zip.openReadStreamPromise(entry))) as Manifest;
  throw new Error("it has no manifest");
}
