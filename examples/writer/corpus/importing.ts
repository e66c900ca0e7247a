/** Stores articles, and brings the memories and the profile into line with them. Doing it again changes nothing. */
import { type DocumentAccess, type DocumentContent, type Knowledge, markdownOf } from "../../../client/index.ts";
import { refusal } from "../refusal.ts";
import type { ArticleFile } from "./article-file.ts";
import { chunksOf } from "./chunks.ts";
import { articleOf, everyItem, FOLDERS, readIfThere, type Visibility } from "./library.ts";
import { keyOf, memoriesIn, statementOf } from "./memories.ts";
import { refreshProfile } from "./profile.ts";

export interface Imported {
  id: string;
  outcome: "created" | "updated" | "unchanged";
  visibility: Visibility;
  chunks: number;
  memories: number;
}

const IMPORTED = "Imported from a file.";

async function store(
  documents: DocumentAccess,
  { id, markdown }: ArticleFile,
  base: DocumentContent | undefined,
): Promise<Imported["outcome"]> {
  if (!base) {
    await documents.create({ id, folder: FOLDERS.articles, markdown, comment: IMPORTED });
    return "created";
  }
  if (markdownOf(base.blocks) === markdown) return "unchanged";
  if (base.comment !== IMPORTED)
    throw refusal("VERSION_CONFLICT", `"${id}" was edited after its import. Delete it, or rename the file.`);
  await documents.write(id, { base, markdown, comment: IMPORTED });
  return "updated";
}

export async function importArticles(
  documents: DocumentAccess,
  knowledge: Knowledge,
  files: ArticleFile[],
): Promise<Imported[]> {
  const twice = files.find(({ id }, at) => files.findIndex((other) => other.id === id) < at);
  if (twice) throw refusal("INVALID_INPUT", `Two files would both be "${twice.id}". Rename one. Nothing was imported.`);
  const known = await everyItem((page) => knowledge.list({ status: "all", ...page }));
  const imported: Imported[] = [];
  for (const file of files) {
    const { id, visibility } = file;
    const base = await readIfThere(documents, id);
    const isOpened = visibility === "public" && base !== undefined && articleOf(base).visibility === "private";
    const outcome = await store(documents, file, base);
    const article = articleOf(await documents.read(id));
    const memories = memoriesIn(article);
    const wanted = new Map(memories.map((memory) => [keyOf(memory), statementOf(memory)]));
    for (const entry of known.filter(({ key }) => key.includes(`:${id}#`))) {
      const isSame = JSON.stringify(wanted.get(entry.key)?.value) === JSON.stringify(entry.value);
      // An entry that the author has since retired or made private stays so, until the article itself is made public.
      if (isSame && !isOpened && (visibility === "public" || entry.visibility === "private")) wanted.delete(entry.key);
      else await knowledge.delete(entry.id);
    }
    if (wanted.size > 0) await knowledge.import([...wanted.values()]);
    imported.push({ id, outcome, visibility, chunks: chunksOf(article).length, memories: memories.length });
  }
  await refreshProfile(documents);
  return imported;
}
