/** HTML as plain text that keeps its headings, lists and tables. Word files and e-mails are read through it too. */
import declaredEncodingOf from "html-encoding-sniffer";
import { convert, type DomNode, type FormatCallback, type HtmlToTextOptions } from "html-to-text";
import { charsetOf } from "../../../workflows/contract/decode.ts";
import { type NamedFile, textOf } from "../../../workflows/contract/file-kinds.ts";
import { parsing } from "./refusal.ts";
import { rowText } from "./table.ts";

/** HTML's own limit on `colspan`. */
const WIDEST_CELL = 1000;
const PARAGRAPH = { leadingLineBreaks: 2, trailingLineBreaks: 2 };

type TableCell = { text: string; colspan: number; rowspan: number };

const heading: FormatCallback = (element, walk, builder) => {
  builder.openBlock(PARAGRAPH);
  walk(element.children, builder);
  const marks = "#".repeat(Number(element.name?.slice(1)));
  builder.closeBlock({ ...PARAGRAPH, blockTransform: (text) => text && `${marks} ${text}` });
};

const picture: FormatCallback = ({ attribs }, _walk, builder) => {
  if (attribs?.alt) builder.addInline(`[Picture: ${attribs.alt}]`);
};

const input: FormatCallback = ({ attribs = {} }, _walk, builder) => {
  if (/^(checkbox|radio)$/i.test(attribs.type)) builder.addInline("checked" in attribs ? "[x] " : "[ ] ");
  else if (attribs.value && !/^(hidden|password)$/i.test(attribs.type)) builder.addInline(`[${attribs.value}]`);
};

const dataTable: FormatCallback = (element, walk, builder) => {
  walk(outsideCells(element), builder);
  builder.openTable();
  for (const { children } of rowsIn(element)) {
    builder.openTableRow();
    for (const { children: content, attribs } of children.filter(isCell)) {
      builder.openTableCell();
      walk(content, builder);
      builder.closeTableCell({ colspan: spanOf(attribs?.colspan), rowspan: spanOf(attribs?.rowspan) });
    }
    builder.closeTableRow();
  }
  builder.closeTable({ ...PARAGRAPH, tableToString: tableText });
};

/** Pages and e-mails are laid out with tables inside tables. Only the innermost ones with several columns hold data. */
const dataOrLayoutTable: FormatCallback = (element, walk, builder, options) => {
  if (!holds(element, "table") && rowsIn(element).some(({ children }) => children.filter(isCell).length > 1))
    return dataTable(element, walk, builder, options);
  builder.openBlock(PARAGRAPH);
  walk(element.children, builder);
  builder.closeBlock(PARAGRAPH);
};

const surrounded = (selector: string, prefix: string, suffix: string) => ({
  selector,
  format: "inlineSurround",
  options: { prefix, suffix },
});

const OPTIONS: HtmlToTextOptions = {
  wordwrap: false,
  // By default, the end of a long input is dropped.
  limits: { maxInputLength: Number.POSITIVE_INFINITY },
  selectors: [
    ...[1, 2, 3, 4, 5, 6].map((level) => ({ selector: `h${level}`, format: "ownHeading" })),
    ...["td", "th", "caption", "dt", "dd", "address", "figcaption", "summary"].map((selector) => ({
      selector,
      format: "block",
    })),
    // Without their marks, a price that is struck out would stand, and 10 squared would be 102.
    ...["s", "del", "strike"].map((selector) => surrounded(selector, "~~", "~~")),
    surrounded("sup", "^", ""),
    { selector: "table", format: "ownTable" },
    { selector: "img", format: "picture" },
    { selector: "input", format: "input" },
    { selector: "template", format: "skip" },
    { selector: "a", options: { hideLinkHrefIfSameAsText: true } },
    { selector: "ul", options: { itemPrefix: "- " } },
  ],
};

/** Otherwise 2*3*4 would be shown as 234, with the 3 in italics. An address is left as it is, since it is read as one. */
function escapeMarkdown(word: string): string {
  return /^https?:\/\//.test(word) ? word : word.replace(/[\\`*_[\]<~$]|^[#>]|&(?=#?\w+;)/g, "\\$&");
}

export function htmlText(html: string, { hasLayoutTables = true, asMarkdown = false } = {}): string {
  const formatters = { ownHeading: heading, ownTable: hasLayoutTables ? dataOrLayoutTable : dataTable, picture, input };
  // The library takes a function here too, which its types leave out.
  const escaping: object = asMarkdown ? { encodeCharacters: escapeMarkdown } : {};
  return convert(html, { ...OPTIONS, formatters, ...escaping }).trim();
}

/** The encoding is that of the byte order mark, the media type or the page's `<meta>`, and otherwise UTF-8. */
export function pageText(file: NamedFile, { asMarkdown = false } = {}): Promise<string> {
  const charset = charsetOf(file.mediaType) ?? declaredEncodingOf(file.bytes, { defaultEncoding: "UTF-8" });
  return parsing("an HTML page", () => htmlText(textOf(file, charset), { asMarkdown }));
}

function isCell({ name }: DomNode): boolean {
  return name === "td" || name === "th";
}

function holds({ children = [] }: DomNode, name: string): boolean {
  return children.some((child) => child.name === name || holds(child, name));
}

/** Cells that stand outside a `<tr>` make a row too, as in a browser. */
function rowsIn(element: DomNode): DomNode[] {
  const { children = [] } = element;
  const below = children.filter((child) => !isCell(child)).flatMap(rowsIn);
  return children.some(isCell) ? [element, ...below] : below;
}

/** Such as a caption. */
function outsideCells({ children }: DomNode): DomNode[] {
  return children.flatMap((child) => {
    if (isCell(child)) return [];
    return holds(child, "td") || holds(child, "th") ? outsideCells(child) : [child];
  });
}

function spanOf(attribute: string | undefined): number {
  return Math.min(Math.max(Number.parseInt(attribute ?? "", 10) || 1, 1), WIDEST_CELL);
}

/** Each place that a merged cell covers has its text, so that every row can be read alone. */
function tableText(rows: TableCell[][]): string {
  const grid = rows.map((): (string | undefined)[] => []);
  for (const [row, cells] of rows.entries()) {
    let column = 0;
    for (const { text, colspan, rowspan } of cells) {
      while (grid[row]?.[column] !== undefined) column++;
      for (const covered of grid.slice(row, row + rowspan))
        for (let at = column; at < column + colspan; at++) covered[at] = text;
      column += colspan;
    }
  }
  return grid
    .filter((cells) => cells.some((text) => text?.trim()))
    .map((cells) => rowText(Array.from(cells, (text) => text ?? "")))
    .join("\n");
}
