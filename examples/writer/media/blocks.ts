/** How a diagram, an image and an embed stand in a document. Each is one block, so its credit moves with it. */
import { createHash } from "node:crypto";
import { Lexer, type MarkedToken, marked } from "marked";
import { type Block, markdownOf, plainText } from "../../../client/index.ts";

export type Diagram = { kind: "diagram"; source: string; path: string };
export type Image = { kind: "image"; alt: string; path: string; credit: string };
export type Embed = { kind: "embed"; player: string; credit: string };
export type Medium = Diagram | Image | Embed;

const IMAGE = /^!\[((?:\\.|[^\\\]\n])*)\]\((media\/[0-9a-f]{16}\.\w+)\)\n(.+)$/;
const EMBED = /^\[Play\]\((\S+) "embed"\)\n(.+)$/;

export function digestOf(content: string | Uint8Array): string {
  return createHash("sha256").update(content).digest("hex").slice(0, 16);
}

/** Text that stays one line of text in Markdown. */
export function escaped(text: string): string {
  return text
    .replace(/\s+/g, " ")
    .trim()
    .replace(/[\\`*_[\]<>&!#|~]/g, "\\$&");
}

export function addressOf(url: string): string {
  return new URL(url).href.replace(/[()"<>\\\s]/g, (char) => `%${char.charCodeAt(0).toString(16).padStart(2, "0")}`);
}

export function linkTo(text: string, url: string): string {
  return `[${escaped(text)}](${addressOf(url)})`;
}

export function diagramOf(source: string): Diagram {
  return { kind: "diagram", source, path: `media/${digestOf(source)}.svg` };
}

export function mediumOf(block: Omit<Block, "id">): Medium | undefined {
  if (block.type === "code")
    return /^(`{3,}|~{3,}) *mermaid\b/.test(block.markdown) ? diagramOf(plainText(block)) : undefined;
  const [, alt = "", path, imageCredit] = IMAGE.exec(block.markdown) ?? [];
  if (path && imageCredit) return { kind: "image", alt, path, credit: imageCredit };
  const [, player, credit] = EMBED.exec(block.markdown) ?? [];
  return player && credit ? { kind: "embed", player, credit } : undefined;
}

export function markdownFor(medium: Medium): string {
  if (medium.kind === "diagram") return `\`\`\`mermaid\n${medium.source}\n\`\`\``;
  const shown = medium.kind === "image" ? `![${medium.alt}](${medium.path})` : `[Play](${medium.player} "embed")`;
  return `${shown}\n${medium.credit}`;
}

/** The document that vouches for this content with this credit, and that holds an image's bytes. */
export function recordOf(medium: Image | Embed): string {
  return `media-${digestOf(`${medium.kind === "image" ? medium.path : medium.player}\n${medium.credit}`)}`;
}

/** Every token of each block, at any depth, with references resolved across the document. */
export function tokensByBlock(blocks: Block[]): Map<string, MarkedToken[]> {
  const { links } = Lexer.lex(markdownOf(blocks));
  return new Map(
    blocks.map(({ id, markdown }) => {
      const lexer = new Lexer();
      Object.assign(lexer.tokens.links, links);
      const tokens: MarkedToken[] = [];
      void marked.walkTokens(lexer.lex(markdown), (token) => void tokens.push(token as MarkedToken));
      return [id, tokens];
    }),
  );
}
