/** An article as its author saved it, made safe to store. */
import { basename, dirname, extname, resolve } from "node:path";
import { stripVTControlCharacters } from "node:util";
import htmlEncodingOf from "html-encoding-sniffer";
import { marked } from "marked";
import { parse } from "yaml";
import { type Block, decodeText, markdownOf, piecesOf } from "../../../client/index.ts";
import { escaped } from "../media/blocks.ts";
import { refusal } from "../refusal.ts";
import type { Visibility } from "./library.ts";
import { sanitised } from "./sanitise.ts";

export interface ArticleFile {
  id: string;
  visibility: Visibility;
  /** With front matter that holds the visibility and nothing else. */
  markdown: string;
}

export const ARTICLE_FILE = /\.(md|markdown|txt|html?)$/i;
const FILE_BYTES = 8 * 1024 * 1024;
const NAME_CHARS = 80;
const YES = /^(true|yes|on|1)$/i;
const NO = /^(false|no|off|0)$/i;
const HIDDEN = "---\nvisibility: private\nby: option\n---";

function idOf(path: string): string {
  const own = basename(path, extname(path));
  const name = own.toLowerCase() === "index" ? basename(dirname(resolve(path))) : own;
  const words = name
    .normalize("NFC")
    .toLowerCase()
    .match(/[\p{L}\p{M}\p{N}]+/gu) ?? ["untitled"];
  return `article-${[...words.join("-")].slice(0, NAME_CHARS).join("")}`;
}

/** A private article must never pass for a public one, so a value that is not understood is refused. */
function isPrivate(facts: Map<string, string>): boolean {
  const flag = (key: string, meansPrivate: RegExp, meansPublic: RegExp, choices: string): boolean => {
    const value = facts.get(key);
    if (value === undefined || meansPublic.test(value)) return false;
    if (meansPrivate.test(value)) return true;
    throw new Error(`"${key}: ${value}" must be ${choices}`);
  };
  return [
    flag("visibility", /^private$/i, /^public$/i, "public or private"),
    flag("private", YES, NO, "true or false"),
    flag("draft", YES, NO, "true or false"),
    // Any other value of this one is a date.
    NO.test(facts.get("published") ?? ""),
  ].includes(true);
}

/** Blank lines and comments may come first, and TOML's `+++` is read as far as its plain `key = value` lines. */
function withoutFrontMatter(text: string): { facts: Map<string, string>; body: string } {
  const [whole = "", fence, inside = ""] =
    /^\s*(---|\+\+\+)[ \t]*\n([\s\S]*?)\n(?:\1|\.\.\.)[ \t]*(?:\n|$)/.exec(text) ?? [];
  if (!/^\s*["']?[\w-]+["']?\s*[:=：]/m.test(inside)) return { facts: new Map(), body: text };
  const yaml =
    fence === "+++" ? (inside.match(/^\w+\s*=[^[{\n]+$/gm) ?? []).join("\n").replace(/^(\w+)\s*=/gm, "$1: ") : inside;
  const read: unknown = parse(yaml.replaceAll("\u00a0", " "), { schema: "failsafe", logLevel: "error" }) ?? {};
  if (typeof read !== "object") throw new Error("its front matter must have lines like `key: value`");
  const facts = Object.entries(read ?? {}).map(([key, value]) => [key.toLowerCase(), String(value).trim()] as const);
  return { facts: new Map(facts), body: text.slice(whole.length) };
}

function read(path: string, bytes: Uint8Array): ArticleFile {
  if (!ARTICLE_FILE.test(path)) throw new Error("it must be Markdown (.md, .markdown, .txt) or HTML (.html, .htm)");
  if (bytes.length > FILE_BYTES) throw new Error(`it is larger than ${FILE_BYTES} bytes`);
  const isHtml = /\.html?$/i.test(path);
  const declared = isHtml ? htmlEncodingOf(bytes, { defaultEncoding: "UTF-8" }) : undefined;
  const text = stripVTControlCharacters(decodeText(bytes, declared)).normalize("NFC");
  const { facts, body } = withoutFrontMatter(text);
  // Markdown may hold HTML, so both go through the one sanitiser.
  const clean = sanitised(isHtml ? body : marked.parse(body, { async: false }));
  const pieces = piecesOf(clean.markdown, false);
  if (!pieces.some(({ type }) => type === "paragraph")) throw new Error("it has no paragraph of text");
  const title = facts.get("title") || clean.title;
  const heading = title && !pieces[0]?.markdown.startsWith("# ") ? `# ${escaped(title)}\n\n` : "";
  const visibility = isPrivate(facts) ? "private" : "public";
  return {
    id: idOf(path),
    visibility,
    markdown: `---\nvisibility: ${visibility}\n---\n\n${heading}${markdownOf(pieces)}`,
  };
}

export function articleIn(path: string, bytes: Uint8Array): ArticleFile {
  try {
    return read(path, bytes);
  } catch (error) {
    const cause = error instanceof Error ? error.message.split("\n")[0] : error;
    throw refusal("INVALID_INPUT", `${path} cannot be imported: ${cause}`);
  }
}

/** All of them, or an error that names each bad file. */
export function articlesIn(files: { path: string; bytes: Uint8Array }[]): ArticleFile[] {
  const problems: string[] = [];
  const articles = files.flatMap(({ path, bytes }) => {
    try {
      return articleIn(path, bytes);
    } catch (error) {
      problems.push(error instanceof Error ? error.message : String(error));
      return [];
    }
  });
  if (problems.length > 0) throw refusal("INVALID_INPUT", `${problems.join("\n")}\nNothing was imported.`);
  return articles;
}

/** Private whatever its file says. The front matter records that, for later imports. */
export function hidden({ id, markdown }: ArticleFile): ArticleFile {
  return { id, visibility: "private", markdown: markdown.replace(/^---\n.*\n---/, HIDDEN) };
}

export function isHidden(blocks: Block[]): boolean {
  return blocks[0]?.markdown === HIDDEN;
}
