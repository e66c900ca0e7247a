import { decodeHTML, escapeUTF8 } from "entities";
import { Marked, type Tokens } from "marked";
import { noteId } from "../../../workflows/contract/markdown/footnotes.ts";
import { tokensOf } from "../../../workflows/contract/markdown/tokens.ts";
import { markdownOf, type Piece, titleOf } from "./markdown.ts";

/** A browser reads a scheme through entities, spaces and control characters. */
function isHarmless({ href }: Tokens.Link | Tokens.Image): boolean {
  const scheme = /^([a-z][a-z0-9+.-]*):/i.exec(decodeHTML(href).replace(/[\s\p{Cc}]/gu, ""))?.[1];
  return scheme === undefined || /^(https?|mailto)$/i.test(scheme);
}

const marked = new Marked({
  renderer: {
    html: ({ text }) => escapeUTF8(text),
    // After a <script> or <pre>, the library would pass text through as it is.
    text: (token) => ("escaped" in token && token.escaped ? escapeUTF8(token.text) : false),
    link: (token) => (isHarmless(token) ? false : escapeUTF8(token.text)),
    image: (token) => (isHarmless(token) ? false : escapeUTF8(token.text)),
  },
  extensions: [
    {
      name: "footnoteMark",
      renderer: ({ label }) => `<sup><a href="#${escapeUTF8(noteId(label))}">[${escapeUTF8(label)}]</a></sup>`,
    },
    {
      name: "footnote",
      renderer({ label, tokens = [] }) {
        const mark = `<sup>[${escapeUTF8(label)}]</sup> `;
        const note = this.parser.parse(tokens).replace(/^(?:<p>)?/, (opening) => opening + mark);
        return `<div id="${escapeUTF8(noteId(label))}" role="doc-footnote">${note}</div>\n`;
      },
    },
  ],
});

/** Raw HTML becomes text, and a link that could run a script loses its address. Front matter is left out. */
export function htmlOf(blocks: readonly Piece[]): string {
  return marked.parser(tokensOf(markdownOf(blocks.filter(({ type }) => type !== "frontMatter"))));
}

export function pageOf(blocks: readonly Piece[]): string {
  return `<!doctype html>\n<meta charset="utf-8">\n<title>${escapeUTF8(titleOf(blocks))}</title>\n${htmlOf(blocks)}`;
}
