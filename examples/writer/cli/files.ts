/** Articles from the disk, and editions to it. */
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Editions } from "../author.ts";
import { ARTICLE_FILE, type ArticleFile, articlesIn } from "../corpus/article-file.ts";
import { refusal } from "../refusal.ts";

function filesAt(path: string): string[] {
  if (!existsSync(path)) throw refusal("NOT_FOUND", `There is no file or folder ${path}.`);
  if (!statSync(path).isDirectory()) return [path];
  return readdirSync(path, { withFileTypes: true })
    .filter(
      (entry) => !/^(\.|~\$|node_modules$)/.test(entry.name) && (entry.isDirectory() || ARTICLE_FILE.test(entry.name)),
    )
    .map(({ name }) => join(path, name))
    .sort()
    .flatMap(filesAt);
}

/** All of them, or an error that names each bad file. */
export function articlesAt(paths: string[]): ArticleFile[] {
  const articles = articlesIn(paths.flatMap(filesAt).map((path) => ({ path, bytes: readFileSync(path) })));
  if (articles.length === 0) throw refusal("NOT_FOUND", `There is no Markdown or HTML file in ${paths.join(", ")}.`);
  return articles;
}

/** A file that the author has changed since an earlier export is never overwritten. */
export function saveEditions(folder: string, files: Editions["files"]): string[] {
  const placed = files.map(({ name, bytes }) => ({ path: join(folder, name), bytes }));
  const changed = placed.find(({ path, bytes }) => existsSync(path) && !readFileSync(path).equals(bytes));
  if (changed)
    throw refusal("ALREADY_EXISTS", `${changed.path} has other content. Move it, or use --out. Nothing was written.`);
  for (const { path, bytes } of placed) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, bytes);
  }
  return placed.map(({ path }) => path);
}
