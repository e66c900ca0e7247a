/** What each command does for an identity, and prints. */
import { relative } from "node:path";
import { fileURLToPath } from "node:url";
import type { Author, Turn } from "../author.ts";
import type { Hiding } from "../corpus/importing.ts";
import { everyItem, FOLDERS } from "../corpus/library.ts";
import { keyOf, type Memory, memoriesOf } from "../corpus/memories.ts";
import { lockTrait, profileOf, TRAIT_NAMES, type TraitName } from "../corpus/profile.ts";
import { LIST_TRAITS } from "../corpus/traits.ts";
import { PLATFORMS, type Platform } from "../editions/platforms.ts";
import { refusal } from "../refusal.ts";
import { valueIn } from "../text-file.ts";
import { articlesAt, saveEditions } from "./files.ts";
import { ask, decider, say, sayFindings } from "./terminal.ts";

type Approving = { yes?: boolean };

const REMEMBERED_TURNS = 10;

export async function importFiles(author: Author, paths: string[], options: Hiding = {}): Promise<void> {
  for (const one of await author.import(articlesAt(paths), options))
    say(`${one.outcome} ${one.id} (${one.visibility}): ${one.chunks} chunks, ${one.memories} memories`);
}

export async function profile(author: Author): Promise<void> {
  const traits = await profileOf(author.documents);
  if (!traits) return say("There is no style profile yet. Import a public article first.");
  for (const name of TRAIT_NAMES) {
    const { value, locked, measured, basis, samples } = traits[name];
    const listed = (given: number | string[]): string => [given].flat().join(", ");
    say(`${name}: ${listed(value)}${locked ? ` (locked; measured: ${listed(measured)})` : ""}\n  ${basis}`);
    for (const { id, text } of samples) say(`  ${id}: ${text}`);
  }
}

export async function lock(author: Author, name: TraitName, given: string[]): Promise<void> {
  const isList = LIST_TRAITS.some((list) => list === name);
  const value = given.length === 0 ? undefined : isList ? given : Number(given.join(" "));
  await lockTrait(author.documents, name, { value });
  say(`Locked ${name}.`);
}

export async function unlock(author: Author, name: TraitName): Promise<void> {
  await lockTrait(author.documents, name, false);
  say(`${name} follows the articles again.`);
}

export async function memories(author: Author): Promise<void> {
  for (const memory of await memoriesOf(author.knowledge))
    say(`${keyOf(memory)} (${memory.visibility})\n  ${memory.text}`);
}

export async function remember(author: Author, kind: Memory["kind"], text: string, options: Hiding): Promise<void> {
  say(`Kept as ${await author.remember({ kind, text, visibility: options.private ? "private" : "public" })}.`);
}

export async function forget(author: Author, key: string): Promise<void> {
  await author.forget(key);
  say(`Forgot ${key}.`);
}

export async function write(
  author: Author,
  topic: string,
  options: Approving & { notes?: string },
): Promise<string | undefined> {
  const notes = options.notes === undefined ? "" : valueIn(options.notes, String);
  const { result, warnings, usage } = await author.write({ topic, notes }, decider(options.yes));
  if (!result) return void say("Nothing was written.");
  say(
    `${result.document} is at version ${result.version}, with a score of ${result.score}, after ${usage.calls} model calls.`,
  );
  sayFindings(result.findings, warnings);
  return result.document;
}

export async function show(author: Author, document: string | undefined): Promise<void> {
  if (document === undefined) {
    for (const { id, latest, title } of await everyItem((page) =>
      author.documents.list({ folder: FOLDERS.drafts, ...page }),
    ))
      say(`${id}  v${latest}  ${title}`);
  } else for (const { id, markdown } of (await author.documents.read(document)).blocks) say(`[${id}] ${markdown}\n`);
}

async function turn(author: Author, document: string, asked: Turn): Promise<string> {
  const { result, warnings } = await author.edit(document, asked);
  say(
    `${result.reply}\n${result.version === null ? "No version was made." : `${document} is at version ${result.version}.`}`,
  );
  sayFindings(result.findings, warnings);
  return result.reply;
}

export async function edit(
  author: Author,
  document: string,
  message: string | undefined,
  options: { blocks?: string },
): Promise<void> {
  const selected = options.blocks === undefined ? {} : { selection: options.blocks.split(/[\s,]+/).filter(Boolean) };
  if (message !== undefined) return void (await turn(author, document, { message, ...selected }));
  if (!process.stdin.isTTY) throw refusal("INVALID_INPUT", "Give a message, or chat at a terminal.");
  const history: NonNullable<Turn["history"]> = [];
  for (let typed = await ask("> "); typed; typed = await ask("> ")) {
    const asked = { message: typed, ...selected, history: history.slice(-REMEMBERED_TURNS) };
    const reply = await turn(author, document, asked).catch((error: Error) => say(error.message));
    if (reply) history.push({ author: typed, assistant: reply });
  }
}

export async function question(author: Author, document: string, message: string): Promise<void> {
  await turn(author, document, { message, selection: [] });
}

export async function illustrate(author: Author, document: string, request: string, options: Approving): Promise<void> {
  say((await author.illustrate(document, request, decider(options.yes))).result.reply);
}

export async function exportEditions(
  author: Author,
  document: string,
  options: { out: string; for?: Platform[]; at?: number },
): Promise<void> {
  const { version, files, warnings } = await author.editions(document, options.for ?? PLATFORMS, options.at);
  say(`Released version ${version}, and wrote:\n  ${saveEditions(options.out, files).join("\n  ")}`);
  sayFindings([], warnings);
  say("Nothing was published: take each file to its platform yourself.");
}

export async function erase(author: Author, options: Approving): Promise<void> {
  const question = `Erase the articles, drafts and memories of the tenant ${author.tenant}, for good? Type yes: `;
  if (!options.yes && !(process.stdin.isTTY && (await ask(question)) === "yes"))
    throw refusal("INVALID_INPUT", "Nothing was erased. Confirm at a terminal, or with --yes.");
  const { instances, documents, memories } = await author.erase();
  say(`Erased ${documents} documents with their versions, ${memories} memories and ${instances} instances.`);
}

export async function demo(author: Author, options: Approving & { out: string }): Promise<void> {
  const yes = options.yes || !process.stdin.isTTY;
  say("\n1. Import. The articles are model-written samples, and their author is nobody real.");
  await importFiles(author, [relative(".", fileURLToPath(new URL("../samples", import.meta.url)))]);
  say("\n2. Write");
  const document = await write(author, "What a cold kitchen does to dough", { yes });
  if (document === undefined) return;
  say("\n3. Edit");
  await question(author, document, "How long is it?");
  await edit(author, document, "Shorten the ending.", {});
  say("\n4. Illustrate");
  await illustrate(author, document, "Draw the method as a diagram.", { yes });
  say("\n5. Release and export");
  await exportEditions(author, document, options);
}
