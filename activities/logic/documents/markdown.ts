/** Markdown as a list of blocks, and back. */
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import { decodeHTML } from "entities";
import type { Token } from "marked";
import { BLOCK_TYPES, type Block } from "../../../workflows/contract/documents.ts";
import { frontMatterOf } from "../../../workflows/contract/markdown/front-matter.ts";
import { type MarkdownToken, tokensOf } from "../../../workflows/contract/markdown/tokens.ts";
import { excerpt } from "../../../workflows/contract/text.ts";

/** A block that has no id yet. */
export type Piece = Omit<Block, "id">;

const TITLE_CHARS = 200;

/**
 * Each block keeps its text as it was written. Only line endings and the blank lines between blocks are made alike.
 * `mayHaveFrontMatter` is false for text from the middle of a document, where `---` is a rule.
 */
export function piecesOf(given: string, mayHaveFrontMatter: boolean = true): Piece[] {
  const markdown = given
    .toWellFormed()
    .replace(/^\ufeff/, "")
    .replace(/\r\n?/g, "\n")
    .replaceAll("\0", "\ufffd");
  const front = mayHaveFrontMatter ? frontMatterOf(markdown).raw : "";
  const pieces: Piece[] = front ? [{ type: "frontMatter", markdown: front }] : [];
  for (const { type, raw } of tokensOf(markdown.slice(front.length))) {
    const text = raw.replace(/^\n+/, "").trimEnd();
    if (text) pieces.push({ type: BLOCK_TYPES.find((known) => known === type) ?? "paragraph", markdown: text });
  }
  return pieces;
}

export function markdownOf(blocks: readonly Piece[]): string {
  return blocks.map(({ markdown }) => `${markdown}\n`).join("\n");
}

/** What `sha256sum` gives for the version's Markdown export. */
export function contentHash(blocks: readonly Piece[]): string {
  return bytesToHex(sha256(new TextEncoder().encode(markdownOf(blocks))));
}

/** An open code fence, formula or HTML comment would swallow the blocks after it. */
export function isClosed({ markdown }: Piece): boolean {
  const next = "next $$";
  return tokensOf(`${markdown}\n\n${next}`).at(-1)?.raw === next;
}

function textIn(tokens: readonly Token[]): string {
  return (tokens as MarkdownToken[]).map(textOfToken).join("");
}

function textOfToken(token: MarkdownToken): string {
  switch (token.type) {
    case "list":
      return token.items.map((item) => `${textIn(item.tokens).trim()}\n`).join("");
    case "table":
      return [token.header, ...token.rows]
        .map((row) => `${row.map((cell) => textIn(cell.tokens)).join("\t")}\n`)
        .join("");
    case "paragraph":
    case "heading":
      return `${textIn(token.tokens)}\n`;
    case "code":
    case "codespan":
      return token.text;
    case "footnoteMark":
      return token.raw;
    case "html":
      return decodeHTML(token.text.replace(/<[^<>]*>/g, ""));
    case "br":
    case "space":
      return "\n";
    default:
      if ("tokens" in token && token.tokens) return textIn(token.tokens);
      return "text" in token ? decodeHTML(token.text) : "";
  }
}

/** What a reader sees of a block. */
export function plainText({ type, markdown }: Piece): string {
  return type === "frontMatter" ? markdown : textIn(tokensOf(markdown)).trim();
}

export function titleOf(blocks: readonly Piece[]): string {
  const heading = blocks.find(({ type }) => type === "heading");
  return heading ? excerpt(plainText(heading), TITLE_CHARS) : "";
}
