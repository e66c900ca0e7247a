/** What the console's buttons do to an author's articles and memories. The command line calls the same functions. */
import { z } from "zod";
import { defineTool, type FileRef } from "../../../client/index.ts";
import { refusal } from "../refusal.ts";
import { articlesIn } from "./article-file.ts";
import { importArticles } from "./importing.ts";
import { articleOf, FOLDERS } from "./library.ts";
import { MEMORY_KINDS, remember } from "./memories.ts";

const upload = z.object({ $file: z.string(), mediaType: z.string(), size: z.int(), sha256: z.string() });

export const importUploads = defineTool({
  name: "importUploads",
  description: "Imports uploaded articles, and brings the memories and the style profile into line with them.",
  input: z.object({ uploads: z.array(upload), private: z.boolean() }),
  idempotent: true,
  compensate: "none",
  async run({ uploads, private: isPrivate }, { documents, knowledge, files }) {
    const read = async (file: FileRef): Promise<{ path: string; bytes: Uint8Array }> => ({
      path: file.$file.replace(/.*\//, ""),
      bytes: await files.read(file),
    });
    const articles = articlesIn(await Promise.all(uploads.map(read)));
    // Without the tick, an article that was imported as private stays so.
    const imported = await importArticles(documents, knowledge, articles, isPrivate ? { private: true } : {});
    const rows = [];
    for (const [at, { id, outcome, visibility, memories }] of imported.entries()) {
      const article = (await documents.read(id)).title || uploads[at]?.$file.replace(/.*\//, "");
      rows.push({ article, outcome, visibility, memories });
    }
    return rows;
  },
});

export const keepMemory = defineTool({
  name: "keepMemory",
  description: "Keeps an opinion or an experience that the author has told.",
  input: z.object({ kind: z.enum(MEMORY_KINDS), text: z.string(), private: z.boolean() }),
  idempotent: true,
  compensate: "none",
  run: ({ kind, text, private: isPrivate }, { knowledge }) =>
    remember(knowledge, { kind, text, visibility: isPrivate ? "private" : "public" }),
});

/** Every process that shows a document to a model reads it through this, whoever has started the process. */
export const readForModel = defineTool({
  name: "readForModel",
  description: "Reads a document as blocks, unless it is a private article.",
  input: z.object({ document: z.string() }),
  risk: "read",
  async run({ document }, { documents }) {
    const content = await documents.read(document);
    const { title, version, hash, blocks, folder } = content;
    if (folder === FOLDERS.articles && articleOf(content).visibility === "private")
      throw refusal("FORBIDDEN", `"${title || document}" is a private article, which no model is shown.`);
    return { document, title, version, hash, blocks };
  },
});
