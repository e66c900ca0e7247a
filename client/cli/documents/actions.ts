import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { readTextFile } from "../../../infra/config/text-file.ts";
import type {
  BlockChange,
  DocumentFilter,
  DocumentPaging,
  Export,
  Report,
  Version,
} from "../../../workflows/contract/documents.ts";
import { messageOf, StepwellError } from "../../../workflows/contract/errors.ts";
import { Documents } from "../../sdk/documents.ts";
import { type Calling, type Options, recordsOf } from "../common/connect.ts";
import { harmless, print, remark, table, withNext } from "../common/output.ts";

type Versioned = Calling & { at?: number };
type Writing = Calling & { base: number; comment?: string };

/** The server has the limit that counts. */
const FILE_BYTES = 64 * 1024 * 1024;

async function documentsFor(options: Calling): Promise<Documents> {
  const { tenant, actor } = options;
  return new Documents(await recordsOf(options), { tenant, actor });
}

function markdownIn(file: string): string {
  try {
    return readTextFile(file, FILE_BYTES);
  } catch (error) {
    throw new StepwellError("INVALID_INPUT", `${file} cannot be read: ${messageOf(error)}.`);
  }
}

function printVersion(options: Options, made: Version): void {
  const state = made.unchanged ? "has this text already, and stays" : "is";
  print(options, made, () => `${made.document} ${state} at version ${made.version} (${made.hash.slice(0, 12)}).`);
}

function reportText({ version, score, findings }: Report, verdict: string): string {
  const rows = findings.map(({ severity, gate, block, message }) => [severity, gate, block, message]);
  return `Version ${version} ${verdict}, with a score of ${score}.\n${table(["SEVERITY", "GATE", "BLOCK", "FINDING"], rows, "No findings.")}`;
}

function changeText({ block, change, before, after }: BlockChange): string {
  const lines = (sign: string, text: string | null): string[] =>
    text === null || change === "moved" ? [] : text.split("\n").map((line) => `${sign} ${line}`);
  return [`[${block}] ${change}`, ...lines("-", before), ...lines("+", after)].join("\n");
}

export async function list(options: Calling & DocumentFilter): Promise<void> {
  const { folder, search, after, limit } = options;
  const page = await (await documentsFor(options)).list({ folder, search, after, limit });
  const rows = page.items.map((one) => [one.id, one.latest, one.folder, one.owner, one.title]);
  print(options, page, () =>
    withNext(table(["ID", "VERSION", "FOLDER", "OWNER", "TITLE"], rows, "No documents."), page.next),
  );
}

export async function show(id: string, options: Versioned): Promise<void> {
  const content = await (await documentsFor(options)).read(id, options.at);
  const blocks = content.blocks.map((block) => `[${block.id}]\n${block.markdown}`);
  print(options, content, () => [`${id}, version ${content.version} of ${content.latest}`, ...blocks].join("\n\n"));
}

export async function versions(id: string, options: Calling & DocumentPaging): Promise<void> {
  const page = await (await documentsFor(options)).versions(id, { after: options.after, limit: options.limit });
  const head = ["VERSION", "HASH", "KIND", "AUTHOR", "INSTANCE", "RELEASED", "TIME"];
  const rows = page.items.map((one) => [
    ...[one.version, one.hash.slice(0, 12), one.restores ? `${one.kind} to ${one.restores}` : one.kind],
    ...[one.author, one.instance, one.released ? "yes" : "", one.createdAt],
  ]);
  print(options, page, () => withNext(table(head, rows, "No versions."), page.next));
}

export async function diff(id: string, options: Versioned & { from?: number }): Promise<void> {
  const difference = await (await documentsFor(options)).difference(id, { from: options.from, to: options.at });
  const changes = difference.blocks.filter(({ change }) => change !== "same");
  print(options, difference, () => changes.map(changeText).join("\n\n") || "No block differs.");
}

export async function create(
  file: string,
  options: Calling & { id?: string; folder?: string; editors?: string[] },
): Promise<void> {
  const { id, folder, editors } = options;
  const markdown = markdownIn(file);
  printVersion(options, await (await documentsFor(options)).create({ id, folder, editors, markdown }));
}

export async function write(id: string, file: string, options: Writing): Promise<void> {
  const markdown = markdownIn(file);
  const documents = await documentsFor(options);
  const base = await documents.read(id, options.base);
  printVersion(options, await documents.write(id, { base, markdown, comment: options.comment }));
}

export async function rollback(id: string, options: Writing & { to: number }): Promise<void> {
  const documents = await documentsFor(options);
  const base = await documents.read(id, options.base);
  printVersion(options, await documents.rollback(id, { base, to: options.to, comment: options.comment }));
}

export async function check(id: string, options: Versioned): Promise<void> {
  const report = await (await documentsFor(options)).check(id, options.at);
  print(options, report, () => reportText(report, report.blocked ? "is blocked" : "can be released"));
  if (report.blocked) process.exitCode = 1;
}

export async function release(id: string, version: number, options: Calling): Promise<void> {
  const documents = await documentsFor(options);
  const made = await documents.release(id, await documents.read(id, version));
  print(options, made, () => reportText(made, "is released"));
}

/** Nothing is overwritten. An image that an earlier export left there is fine if it is the same. */
async function saveExport(file: string, { text, files = [] }: Export): Promise<void> {
  await writeFile(file, text, { flag: "wx" });
  for (const { name, base64 } of files) {
    const [path, bytes] = [join(dirname(file), name), Buffer.from(base64, "base64")];
    await mkdir(dirname(path), { recursive: true });
    if (!(await readFile(path).catch(() => undefined))?.equals(bytes)) await writeFile(path, bytes, { flag: "wx" });
  }
}

export async function exportFile(
  id: string,
  file: string | undefined,
  options: Versioned & { format?: string },
): Promise<void> {
  const made = await (await documentsFor(options)).export(id, { version: options.at, format: options.format });
  const { text, files = [], ...facts } = made;
  if (file !== undefined) {
    await saveExport(file, made).catch((error) => {
      throw new StepwellError("INVALID_INPUT", `${file} cannot be written: ${messageOf(error)}`);
    });
    print(options, { ...facts, file }, () => `Wrote version ${made.version} to ${file}.`);
  } else if (options.json) print(options, made, () => text);
  else {
    process.stdout.write(process.stdout.isTTY ? harmless(text) : text);
    if (files.length > 0)
      remark(`The text refers to ${files.length} files. Name a file, and they are written beside it.`);
  }
}

export async function remove(id: string, options: Calling): Promise<void> {
  await (await documentsFor(options)).delete(id);
  print(options, { ok: true }, () => `Deleted ${id}.`);
}
