import { basename } from "node:path";
import { loadConfiguration } from "../../../infra/config/load.ts";
import { readBytes } from "../../../infra/config/text-file.ts";
import { messageOf, StepwellError } from "../../../workflows/contract/errors.ts";
import { citationsIn } from "../../../workflows/contract/learning.ts";
import type { AddedDocument, PassageRow } from "../../../workflows/contract/learning-shapes.ts";
import { counted } from "../../../workflows/contract/text.ts";
import type { Calling } from "../common/connect.ts";
import { print, remark, say, table } from "../common/output.ts";
import { learningOf } from "./common.ts";

export async function add(library: string, files: string[], options: Calling & { type?: string }): Promise<void> {
  const { fileBytes } = (await loadConfiguration(options.config)).limits;
  const documents = files.map((file) => {
    const other = files.find((one) => one !== file && basename(one) === basename(file));
    if (other)
      throw new StepwellError(
        "INVALID_INPUT",
        `${file} and ${other} have one name, so one would replace the other. Rename it.`,
      );
    try {
      return { name: basename(file), bytes: readBytes(file, fileBytes) };
    } catch (error) {
      throw new StepwellError("INVALID_INPUT", `${file} cannot be read: ${messageOf(error)}.`);
    }
  });
  const learning = await learningOf(options);
  const items: AddedDocument[] = [];
  for (const { name, bytes } of documents) {
    const added = await learning.addDocument(library, bytes, { name, mediaType: options.type });
    items.push(added);
    // Said at once, since a later file may be refused.
    if (!options.json) say(`${added.changed ? "added" : "unchanged"} ${name}: ${counted(added.passages, "passage")}`);
  }
  if (options.json) print(options, { items }, () => "");
  const unembedded = items.at(-1)?.unembedded;
  if (unembedded)
    remark(
      `The embeddings failed, so ${unembedded} of the passages are found by words alone. Add a file again to try once more.`,
    );
}

export async function list(library: string | undefined, options: Calling): Promise<void> {
  const page = await (await learningOf(options)).documents(library);
  const rows = page.items.map((one) => [one.library, one.name, one.passages, one.addedAt, one.addedBy]);
  print(options, page, () =>
    table(["LIBRARY", "DOCUMENT", "PASSAGES", "ADDED", "BY"], rows, "There are no documents."),
  );
}

function passageText({ citation, document, heading, page, text }: PassageRow): string {
  return `[${citation}] ${[document, heading].filter(Boolean).join(" > ")}${page === null ? "" : `, page ${page}`}\n${text}`;
}

export async function search(library: string, words: string[], options: Calling & { limit?: number }): Promise<void> {
  const page = await (await learningOf(options)).search(library, words.join(" "), options.limit);
  print(options, page, () => page.items.map(passageText).join("\n\n") || "No passage fits.");
}

export async function show(citation: string, options: Calling): Promise<void> {
  const [library, number] = citationsIn(citation)[0]?.split("#") ?? [];
  if (!library) throw new StepwellError("INVALID_INPUT", `"${citation}" is no citation. One reads like handbook#12.`);
  const passage = await (await learningOf(options)).passage(library, Number(number));
  print(
    options,
    passage,
    () => `${passageText(passage)}${passage.isCurrent ? "" : "\n\nIts document has changed here since."}`,
  );
}

export async function remove(library: string, name: string | undefined, options: Calling): Promise<void> {
  const done = await (await learningOf(options)).remove(library, name);
  print(options, done, () => `removed ${counted(done.removed, "document")}`);
}
