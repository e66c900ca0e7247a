/** The manual's pages, as GitHub reads them. Paths are from the repository's root. */
import { readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import Slugger from "github-slugger";
import { marked } from "marked";

export const ROOT = resolve(import.meta.dirname, "../..");

export const PAGES = [
  ...readdirSync(ROOT),
  ...readdirSync(join(ROOT, "docs"), { recursive: true }).map((name) => `docs/${name}`),
].filter((name) => name.endsWith(".md"));

function tokensOf(page, ...types) {
  const tokens = [];
  void marked.walkTokens(marked.lexer(readFileSync(resolve(ROOT, page), "utf8")), (token) => {
    if (types.includes(token.type)) tokens.push(token);
  });
  return tokens;
}

/** `mark` is the word after the fence's language. */
export function blocksOf(page) {
  return tokensOf(page, "code").map(({ lang = "", text }) => {
    const [language, mark] = lang.split(/\s+/);
    return { language, mark, text };
  });
}

function attributesOf(page, names) {
  const pattern = new RegExp(`\\b(?:${names})="([^"]+)"`, "g");
  return tokensOf(page, "html").flatMap(({ text }) => [...text.matchAll(pattern)].map(([, value]) => value));
}

export function linksOf(page) {
  return [...tokensOf(page, "link", "image").map(({ href }) => href), ...attributesOf(page, "href|src")];
}

export function anchorsOf(page) {
  const slugger = new Slugger();
  const plain = ({ tokens, text }) => (tokens ? tokens.map(plain).join("") : text);
  return [
    ...tokensOf(page, "heading").map((heading) => slugger.slug(plain(heading))),
    ...attributesOf(page, "id|name"),
  ];
}
