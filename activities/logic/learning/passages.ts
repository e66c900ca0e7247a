/** Cuts a document's text into the passages of a library. */
import { lexer } from "marked";

export interface Passage {
  /** The headings above it, the outermost first, joined by " > ". */
  heading: string;
  /** In a PDF, the page on which it begins. */
  page: number | null;
  text: string;
}

/** With its headings, this is about as much as a small embedding model reads. */
const PASSAGE_CHARS = 1200;
const HEADING_CHARS = 200;
/** As the reader of PDFs marks it. */
const PAGE = /^\[Page (\d+)(?: has no text.*)?\]$/;
/** A short line with no full stop that begins like "4.2 Hotels", "Chapter 4" or "第四章". A PDF has no other sign of a heading. */
const NUMBERED =
  /^(?:(\d{1,2}(?:\.\d{1,2})*)\.?\s+[\p{Lu}\p{Lo}]|(?:Chapter|Section|Part|Article) \d+|第[一二三四五六七八九十百\d]+[章节])[^.。;；,，:：]{0,60}$/u;

type Piece = { level: number; title: string } | { page: number } | { text: string };

/** Markdown, HTML and Word files come with their headings marked. With `byNumbers`, numbered lines are taken for them. */
export function passagesOf(text: string, byNumbers: boolean): Passage[] {
  const passages: Passage[] = [];
  let headings: { level: number; title: string }[] = [];
  let page: number | null = null;
  let open: Passage | undefined;
  /** A heading with nothing under it may be an item of a list, so it is kept as text. */
  let bare: Passage | undefined;
  const headingText = (): string => headings.map(({ title }) => title).join(" > ");
  for (const piece of byNumbers ? numberedPieces(text) : markedPieces(text)) {
    if ("page" in piece) page = piece.page;
    else if ("level" in piece) {
      if (bare && (headings.at(-1)?.level ?? 0) >= piece.level) passages.push(bare);
      headings = headings.filter(({ level }) => level < piece.level);
      bare = { heading: headingText(), page, text: piece.title };
      headings.push(piece);
      open = undefined;
    } else
      for (const part of partsOf(piece.text)) {
        bare = undefined;
        if (open && open.text.length + part.length <= PASSAGE_CHARS) open.text += `\n\n${part}`;
        else {
          open = { heading: headingText(), page, text: part };
          passages.push(open);
        }
      }
  }
  return bare ? [...passages, bare] : passages;
}

function markedPieces(text: string): Piece[] {
  return lexer(text).map((token) =>
    token.type === "heading" && token.text.length <= HEADING_CHARS
      ? { level: token.depth, title: token.text }
      : { text: token.raw },
  );
}

function numberedPieces(text: string): Piece[] {
  const pieces: Piece[] = [];
  for (const line of text.split(/\r\n?|\n/)) {
    const [page, heading, last] = [PAGE.exec(line), NUMBERED.exec(line.trim()), pieces.at(-1)];
    if (page) pieces.push({ page: Number(page[1]) });
    else if (heading) pieces.push({ level: heading[1]?.split(".").length ?? 1, title: line.trim() });
    else if (last && "text" in last && line.trim()) last.text += `\n${line}`;
    else pieces.push({ text: line });
  }
  return pieces;
}

/** A long paragraph is cut at the end of a line or a sentence. Each part of a table begins with the table's first row. */
function partsOf(paragraph: string): string[] {
  let rest = paragraph.trim();
  const head = /^.{0,300}\|.{0,300}\n/.exec(rest)?.[0] ?? "";
  const parts: string[] = [];
  while (rest.length > PASSAGE_CHARS) {
    const start = rest.slice(0, PASSAGE_CHARS);
    const ends = [/^[\s\S]*\n/, /^[\s\S]*([.!?] |[。！？])/, /^[\s\S]*\s/, /^[\s\S]*[^\ud800-\udbff]/];
    const end =
      ends.map((form) => form.exec(start)?.[0].length ?? 0).find((at) => at > PASSAGE_CHARS / 2) ?? PASSAGE_CHARS;
    parts.push(rest.slice(0, end).trim());
    rest = rest.slice(end).trim();
  }
  return [...parts, rest].filter(Boolean).map((part, at) => (at > 0 ? head + part : part));
}

/** What a passage is found by. */
export function searchedText({ heading, text }: Pick<Passage, "heading" | "text">): string {
  return `${heading}\n${text}`;
}
