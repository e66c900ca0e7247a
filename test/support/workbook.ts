/** Builds .xlsx files for tests, part by part, so that the library that reads them has had no hand in them. */
import { strToU8, zipSync } from "fflate";

type Value = string | number | boolean | null;

/** A date is its number of days with a format, as in Excel: `{ value: 46082, format: "dd.mm.yyyy" }`. */
export type TestCell = Value | { value: Value; format?: string | number; formula?: string };

export interface TestSheet {
  name: string;
  rows: TestCell[][];
  /** Such as "A2:A4". */
  merged?: string[];
  hidden?: boolean;
  /** A tab that is only a chart. */
  isChart?: boolean;
}

const SCHEMAS = "http://schemas.openxmlformats.org";
const MAIN = `xmlns="${SCHEMAS}/spreadsheetml/2006/main"`;
const RELATION = `${SCHEMAS}/officeDocument/2006/relationships`;
const TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml";
const FIRST_OWN_FORMAT = 164;

export function escaped(text: string): string {
  return text.replace(/[&<>"]/g, (sign) => `&#${sign.charCodeAt(0)};`);
}

/** The part that says where the others are. Each entry is a type and a path, and has the id `rId1`, `rId2`, … */
export function relations(entries: [string, string][]): string {
  const lines = entries.map(
    ([type, target], at) => `<Relationship Id="rId${at + 1}" Type="${RELATION}/${type}" Target="${target}"/>`,
  );
  return `<Relationships xmlns="${SCHEMAS}/package/2006/relationships">${lines.join("")}</Relationships>`;
}

/** `types` has the media type of each part that needs one. */
export function archiveOf(parts: Record<string, string>, types: Record<string, string>): Buffer {
  const overrides = Object.entries(types).map(
    ([path, type]) => `<Override PartName="/${path}" ContentType="${type}"/>`,
  );
  const all = {
    "[Content_Types].xml": `<Types xmlns="${SCHEMAS}/package/2006/content-types"><Default Extension="xml" ContentType="application/xml"/><Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>${overrides.join("")}</Types>`,
    ...parts,
  };
  const files = Object.entries(all).map(([path, xml]) => [
    path,
    strToU8(`<?xml version="1.0" encoding="UTF-8"?>${xml}`),
  ]);
  return Buffer.from(zipSync(Object.fromEntries(files), { mtime: "2026-01-01" }));
}

/** A `format` that is a number is one of Excel's built-in ones, such as 14 for a short date. */
export function workbookOf(sheets: TestSheet[], { is1904 = false } = {}): Buffer {
  const formats: (string | number)[] = [0];
  const strings = new Map<string, number>();

  function cellXml(cell: TestCell, row: number, column: number): string {
    const full: Exclude<TestCell, Value> = typeof cell === "object" && cell !== null ? cell : { value: cell };
    const { value, format = 0, formula } = full;
    if (!formats.includes(format)) formats.push(format);
    const start = `<c r="${lettersOf(column)}${row + 1}" s="${formats.indexOf(format)}"`;
    const calculation = formula === undefined ? "" : `<f>${escaped(formula)}</f>`;
    if (value === null) return `${start}>${calculation}</c>`;
    if (typeof value === "number") return `${start}>${calculation}<v>${value}</v></c>`;
    if (typeof value === "boolean") return `${start} t="b">${calculation}<v>${Number(value)}</v></c>`;
    if (calculation) return `${start} t="str">${calculation}<v>${escaped(value)}</v></c>`;
    if (!strings.has(value)) strings.set(value, strings.size);
    return `${start} t="s"><v>${strings.get(value)}</v></c>`;
  }

  const parts: Record<string, string> = {};
  const types = { "xl/workbook.xml": `${TYPE}.sheet.main+xml` };
  for (const [at, { rows, merged = [] }] of sheets.entries()) {
    const data = rows.map(
      (cells, row) => `<row r="${row + 1}">${cells.map((cell, column) => cellXml(cell, row, column)).join("")}</row>`,
    );
    const merges = merged.map((range) => `<mergeCell ref="${range}"/>`).join("");
    parts[`xl/worksheets/sheet${at + 1}.xml`] =
      `<worksheet ${MAIN}><sheetData>${data.join("")}</sheetData>${merges && `<mergeCells>${merges}</mergeCells>`}</worksheet>`;
  }
  const listed = sheets.map(
    ({ name, hidden }, at) =>
      `<sheet name="${escaped(name)}" sheetId="${at + 1}" state="${hidden ? "hidden" : "visible"}" r:id="rId${at + 1}"/>`,
  );
  const idOf = (format: string | number, at: number): number =>
    typeof format === "number" ? format : FIRST_OWN_FORMAT + at;
  const own = formats.map((format, at) =>
    typeof format === "string" ? `<numFmt numFmtId="${idOf(format, at)}" formatCode="${escaped(format)}"/>` : "",
  );
  const styles = formats.map((format, at) => `<xf numFmtId="${idOf(format, at)}" applyNumberFormat="1"/>`);
  const texts = [...strings.keys()].map((text) => `<si><t xml:space="preserve">${escaped(text)}</t></si>`);
  return archiveOf(
    {
      "_rels/.rels": relations([["officeDocument", "xl/workbook.xml"]]),
      "xl/workbook.xml": `<workbook ${MAIN} xmlns:r="${RELATION}"><workbookPr date1904="${Number(is1904)}"/><sheets>${listed.join("")}</sheets></workbook>`,
      "xl/_rels/workbook.xml.rels": relations([
        ...sheets.map(({ isChart }, at): [string, string] => [
          isChart ? "chartsheet" : "worksheet",
          `worksheets/sheet${at + 1}.xml`,
        ]),
        ["styles", "styles.xml"],
        ["sharedStrings", "sharedStrings.xml"],
      ]),
      "xl/styles.xml": `<styleSheet ${MAIN}><numFmts>${own.join("")}</numFmts><cellXfs>${styles.join("")}</cellXfs></styleSheet>`,
      "xl/sharedStrings.xml": `<sst ${MAIN}>${texts.join("")}</sst>`,
      ...parts,
    },
    types,
  );
}

function lettersOf(column: number): string {
  return (column >= 26 ? lettersOf(Math.floor(column / 26) - 1) : "") + String.fromCharCode(65 + (column % 26));
}
