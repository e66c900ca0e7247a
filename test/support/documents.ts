/** Builds Word documents and e-mails for tests. */
import { archiveOf, escaped, relations } from "./workbook.ts";

const W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"';
const TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml";

export const run = (text: string): string => `<w:r><w:t xml:space="preserve">${escaped(text)}</w:t></w:r>`;
export const paragraph = (text: string, properties = ""): string =>
  `<w:p><w:pPr>${properties}</w:pPr>${run(text)}</w:p>`;
export const heading = (text: string): string => paragraph(text, '<w:pStyle w:val="Heading1"/>');
/** Level 0 is numbered, and level 1 has bullets. */
export const item = (text: string, level = 0): string =>
  paragraph(text, `<w:numPr><w:ilvl w:val="${level}"/><w:numId w:val="1"/></w:numPr>`);

/** A cell that is null is merged with the one above it. */
export function table(rows: (string | null)[][]): string {
  const cell = (text: string | null): string =>
    `<w:tc><w:tcPr><w:vMerge w:val="${text === null ? "continue" : "restart"}"/></w:tcPr>${paragraph(text ?? "")}</w:tc>`;
  return `<w:tbl>${rows.map((cells) => `<w:tr>${cells.map(cell).join("")}</w:tr>`).join("")}</w:tbl>`;
}

export function wordOf(blocks: string[], { header = "", footer = "" } = {}): Buffer {
  const levels = ["decimal", "bullet"].map((kind, at) => `<w:lvl w:ilvl="${at}"><w:numFmt w:val="${kind}"/></w:lvl>`);
  return archiveOf(
    {
      "_rels/.rels": relations([["officeDocument", "word/document.xml"]]),
      "word/document.xml": `<w:document ${W}><w:body>${blocks.join("")}</w:body></w:document>`,
      "word/numbering.xml": `<w:numbering ${W}><w:abstractNum w:abstractNumId="0">${levels.join("")}</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num></w:numbering>`,
      "word/header1.xml": `<w:hdr ${W}>${paragraph(header)}</w:hdr>`,
      "word/footer1.xml": `<w:ftr ${W}>${paragraph(footer)}</w:ftr>`,
    },
    { "word/document.xml": `${TYPE}.document.main+xml` },
  );
}

export interface MailPart {
  type: string;
  content: string | Uint8Array;
  /** Makes it an attachment. */
  name?: string;
}

export function emailOf(subject: string, parts: MailPart[]): Buffer {
  const lines = [
    "From: =?utf-8?Q?J=C3=BCrgen?= <j@example.com>",
    "To: orders@example.com",
    "Date: Mon, 2 Mar 2026 00:30:00 +0100",
    `Subject: ${subject}`,
    'Content-Type: multipart/mixed; boundary="next"',
    "",
    ...parts.flatMap(({ type, content, name }) => [
      "--next",
      `Content-Type: ${type}`,
      ...(name ? [`Content-Disposition: attachment; filename="${name}"`] : []),
      "Content-Transfer-Encoding: base64",
      "",
      Buffer.from(content).toString("base64").replace(/.{76}/g, "$&\r\n"),
    ]),
    "--next--",
  ];
  return Buffer.from(`${lines.join("\r\n")}\r\n`);
}

/** A picture of one pixel. */
export const PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==",
  "base64",
);
