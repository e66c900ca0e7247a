/** Stores articles, and brings the memories and the profile into line with them. Doing it again changes nothing. */
import { type DocumentAccess, type DocumentContent, markdownOf, type ToolKnowledge } from "../../../client/index.ts";
import { refusal } from "../refusal.ts";
import { type ArticleFile, hidden, isHidden } from "./article-file.ts";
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

/** `private: true` holds for later imports of these articles too, until one has `private: false`. */
export type Hiding = { private?: boolean | undefined };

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
  await documents.write(id, { base, markdown, comment: IMPORTED });
  return "updated";
}

/** Each file with the version that it replaces. Whatever is refused is refused here, before anything is written. */
async function planned(
  documents: DocumentAccess,
  files: ArticleFile[],
  hiding: Hiding,
): Promise<{ file: ArticleFile; base: DocumentContent | undefined }[]> {
  const twice = files.find(({ id }, at) => files.findIndex((other) => other.id === id) < at);
  if (twice) throw refusal("INVALID_INPUT", `Two files would both be "${twice.id}". Rename one. Nothing was imported.`);
  const plan = [];
  for (const given of files) {
    const base = await readIfThere(documents, given.id);
    const file = (hiding.private ?? (base && isHidden(base.blocks))) ? hidden(given) : given;
    if (base && base.comment !== IMPORTED && markdownOf(base.blocks) !== file.markdown)
      throw refusal(
        "VERSION_CONFLICT",
        `"${file.id}" was edited after its import. Delete it, or rename the file. Nothing was imported.`,
      );
    plan.push({ file, base });
  }
  return plan;
}

export async function importArticles(
  documents: DocumentAccess,
  knowledge: ToolKnowledge,
  files: ArticleFile[],
  hiding: Hiding,
): Promise<Imported[]> {
  const plan = await planned(documents, files, hiding);
  const known = await everyItem((page) => knowledge.list({ status: "all", ...page }));
  const imported: Imported[] = [];
  for (const { file, base } of plan) {
    const { id, visibility } = file;
    const isOpened = visibility === "public" && base !== undefined && articleOf(base).visibility === "private";
    const outcome = await store(documents, file, base);
    const article = articleOf(await documents.read(id));
    const memories = memoriesIn(article);
    const wanted = new Map(memories.map((memory) => [keyOf(memory), statementOf(memory)]));
    const own = known.filter(({ key }) => key.includes(`:${id}#`));
    const unchanged = new Set(
      own
        .filter(({ key, value }) => JSON.stringify(wanted.get(key)?.value) === JSON.stringify(value))
        .map(({ key }) => key),
    );
    for (const entry of own) {
      // What the author has since corrected, retired or made private stays so, until the article itself is made public.
      if (unchanged.has(entry.key) && !isOpened && (visibility === "public" || entry.visibility === "private"))
        wanted.delete(entry.key);
      else await knowledge.delete(entry.id);
    }
    if (wanted.size > 0) await knowledge.import([...wanted.values()]);
    imported.push({ id, outcome, visibility, chunks: chunksOf(article).length, memories: memories.length });
  }
  await refreshProfile(documents);
  return imported;
}
