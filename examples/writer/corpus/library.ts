/** Where an identity's documents are kept, and how its articles are read back. */
import {
  type Block,
  type DocumentContent,
  type DocumentReading,
  hasCode,
  type Page,
  plainText,
} from "../../../client/index.ts";
import type { Passage } from "./prose.ts";

export const FOLDERS = { articles: "articles", drafts: "drafts", media: "media", profile: "profile" } as const;

export type Visibility = "public" | "private";

export interface Article {
  id: string;
  visibility: Visibility;
  /** Each id reads `ARTICLE#BLOCK`. */
  paragraphs: Passage[];
  /** Of every block but the front matter. */
  texts: string[];
}

export async function everyItem<Item>(
  list: (paging: { after: string | undefined; limit: number }) => Promise<Page<Item>>,
): Promise<Item[]> {
  const all: Item[] = [];
  let after: string | undefined;
  do {
    const { items, next } = await list({ after, limit: 200 });
    all.push(...items);
    after = next ?? undefined;
  } while (after !== undefined);
  return all;
}

export function readIfThere(documents: DocumentReading, id: string): Promise<DocumentContent | undefined> {
  return documents.read(id).catch((error) => (hasCode(error, "NOT_FOUND") ? undefined : Promise.reject(error)));
}

/** An article is private unless its front matter says that it is public. */
export function articleOf({ id, blocks }: { id: string; blocks: Block[] }): Article {
  const isPublic = blocks[0]?.type === "frontMatter" && /^visibility: public$/m.test(blocks[0].markdown);
  const read = blocks
    .filter(({ type }) => type !== "frontMatter")
    .map((block) => ({ ...block, text: plainText(block).replace(/\s+/g, " ") }));
  return {
    id,
    visibility: isPublic ? "public" : "private",
    paragraphs: read
      .filter(({ type, text }) => type === "paragraph" && text)
      .map((block) => ({ id: `${id}#${block.id}`, text: block.text })),
    texts: read.map(({ text }) => text),
  };
}

/** In the order of their ids, so that nothing depends on the order of import. */
export async function articlesOf(documents: DocumentReading, visibility?: Visibility): Promise<Article[]> {
  const rows = await everyItem((page) => documents.list({ folder: FOLDERS.articles, ...page }));
  const articles: Article[] = [];
  for (const id of rows.map((row) => row.id).sort()) articles.push(articleOf(await documents.read(id)));
  return articles.filter((article) => visibility === undefined || article.visibility === visibility);
}
