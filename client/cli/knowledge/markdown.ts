/** Entries in Markdown: the rows of tables, or else sections, or else the items of lists. */
import type { MarkedToken, Tokens } from "marked";
import { parse as parseYaml } from "yaml";
import { isObject } from "../../../workflows/contract/json.ts";
import { tokensOf } from "../../../workflows/contract/markdown/tokens.ts";
import { valueIn } from "./cells.ts";
import { FIELDS, isHeader, type Sheet } from "./sheet.ts";

const FRONT_MATTER = /^---\n(\w[\w -]*:.*?)\n---(?=\n|$)/s;
/** `**key**: value`, `**key:** value`, `` `key`: value `` or `key: value`. A colon inside a key has no space after it. */
const ITEM = /^(?:\*\*(.+?)[:：]\*\*|\*\*(.+?)\*\*\s*[:：]|`(.+?)`\s*[:：]|(.+?)(?::\s|：))\s*([\s\S]+)$/;

interface Block<Token = MarkedToken> {
  token: Token;
  line: number;
}

export function readMarkdown(source: string, sheet: Sheet): void {
  const blocks = blocksOf(withoutFrontMatter(source.replace(/(?<![ \t])[ \t]+$/gm, ""), sheet));
  const isEntryTable = ({ token }: Block): boolean =>
    token.type === "table" && isHeader(token.header.map(({ text }) => unadorned(text)));
  const headings = blocks.filter((block): block is Block<Tokens.Heading> => block.token.type === "heading");
  const [first, ...others] = headings;
  const title = first && others.every(({ token }) => token.depth > first.token.depth) ? first : undefined;
  const isEntryList = ({ token }: Block): boolean =>
    token.type === "list" && token.items.some(({ text }) => ITEM.test(text));

  const readOnly = (isRead: (block: Block) => boolean, read: (block: Block) => void): void => {
    for (const block of blocks) {
      if (isRead(block)) read(block);
      else skip(block, sheet);
    }
  };
  if (blocks.some(isEntryTable)) readOnly(isEntryTable, (block) => addTable(block as Block<Tokens.Table>, sheet));
  else if (others.length === 0 && blocks.some(isEntryList))
    readOnly(isEntryList, (block) => addList(block as Block<Tokens.List>, sheet));
  else addSections(blocks, others.length > 0 ? title : undefined, sheet);
}

/** Front matter may say where the entries hold. Its lines are left empty, so that the others keep their numbers. */
function withoutFrontMatter(source: string, sheet: Sheet): string {
  return source.replace(FRONT_MATTER, (whole, yaml: string) => {
    const stated: unknown = sheet.attempt("the front matter", () => parseYaml(yaml));
    const known = Object.entries(isObject(stated) ? stated : {}).filter(([name]) =>
      FIELDS.slice(2).some((field) => field === name),
    );
    sheet.defaults = { ...sheet.defaults, ...Object.fromEntries(known) };
    return whole.replace(/./g, "");
  });
}

const lineBreaks = (text: string): number => text.split("\n").length - 1;

function blocksOf(text: string): Block[] {
  let line = 1;
  return (tokensOf(text) as MarkedToken[]).map((token) => {
    const block = { token, line };
    line += lineBreaks(token.raw);
    return block;
  });
}

function unadorned(text: string): string {
  return text.trim().replace(/^(\*\*|`)((?:(?!\1).)+)\1$/, "$2");
}

function skip({ token, line }: Block, sheet: Sheet): void {
  if (token.type === "paragraph" && token.raw.trimStart().startsWith("|"))
    sheet.refuse(`line ${line}`, "this row is in no table. Remove the empty line above it, or give it a header");
  else if (!["space", "hr", "heading"].includes(token.type)) sheet.skipped.add(`the text at line ${line}`);
}

function addTable({ token, line }: Block<Tokens.Table>, sheet: Sheet): void {
  const lines = token.raw.split("\n").slice(2);
  const rows = token.rows.map((cells, row) => {
    // The parser drops the cells beyond the header's, and with them the rest of a value that has a bare `|`.
    const beyond = (lines[row] ?? "")
      .replace(/^\s*\|/, "")
      .split(/(?<!\\)\|/)
      .slice(cells.length);
    return { at: `line ${line + 2 + row}`, cells: [...cells.map(({ text }) => unadorned(text)), ...beyond] };
  });
  sheet.addTable(
    `line ${line}`,
    token.header.map(({ text }) => unadorned(text)),
    rows,
  );
}

function addList({ token, line }: Block<Tokens.List>, sheet: Sheet): void {
  let next = line;
  for (const { text, raw } of token.items) {
    const at = `line ${next}`;
    next += lineBreaks(raw);
    const [key, value] = ITEM.exec(text)?.slice(1).filter(Boolean) ?? [];
    if (key === undefined || value === undefined) sheet.refuse(at, 'an item must read "key: value"');
    else sheet.attempt(at, () => sheet.add(at, { key: key.trim(), value: valueIn(unadorned(value)) }));
  }
}

/** A section's key is its heading, after those above it: "Refunds / Abroad". The document's title is no part of it. */
function addSections(blocks: Block[], title: Block | undefined, sheet: Sheet): void {
  const sections: { path: Tokens.Heading[]; line: number; body: MarkedToken[] }[] = [];
  for (const block of blocks) {
    const { token, line } = block;
    const open = sections.at(-1);
    if (token.type === "heading" && block !== title) {
      const above = open?.path.filter(({ depth }) => depth < token.depth) ?? [];
      sections.push({ path: [...above, token], line, body: [] });
    } else if (!open) skip(block, sheet);
    else if (token.type !== "hr") open.body.push(token);
  }
  for (const [index, { path, line, body }] of sections.entries()) {
    const at = `line ${line}`;
    const key = path.map(({ text }) => unadorned(text)).join(" / ");
    const [only, ...more] = body.filter(({ type }) => type !== "space");
    const isJson = only?.type === "code" && only.lang === "json" && more.length === 0;
    const text = isJson
      ? only.text
      : body
          .map(({ raw }) => raw)
          .join("")
          .trim();
    if (text !== "") sheet.attempt(at, () => sheet.add(at, { key, value: valueIn(text) }));
    else if ((sections[index + 1]?.path.length ?? 0) <= path.length) sheet.refuse(at, `"${key}" has no text under it`);
  }
}
