/** The kinds of file that a model can be given, and how a file is known for one. */
import { charsetOf, decodeText } from "./decode.ts";
import { messageOf, StepwellError } from "./errors.ts";
import { own } from "./json.ts";

export type FileKind = "image" | "pdf" | "word" | "excel" | "html" | "email" | "text";

export interface NamedFile {
  name: string;
  mediaType: string;
  bytes: Uint8Array;
}

const WORD = "application/vnd.openxmlformats-officedocument.wordprocessingml.document";
const EXCEL = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";
const EXCEL_WITH_MACROS = "application/vnd.ms-excel.sheet.macroenabled.12";
/** Windows gives this type to whatever opens in Excel, a CSV file too. */
const OPENS_IN_EXCEL = "application/vnd.ms-excel";

const TYPE_OF_EXTENSION: Record<string, string> = {
  csv: "text/csv; charset=utf-8",
  docx: WORD,
  eml: "message/rfc822",
  gif: "image/gif",
  // With no charset, which would overrule the page's own.
  htm: "text/html",
  html: "text/html",
  jpeg: "image/jpeg",
  jpg: "image/jpeg",
  json: "application/json",
  jsonl: "text/plain",
  log: "text/plain",
  markdown: "text/plain",
  md: "text/plain",
  pdf: "application/pdf",
  png: "image/png",
  tsv: "text/plain",
  txt: "text/plain; charset=utf-8",
  webp: "image/webp",
  xlsm: EXCEL_WITH_MACROS,
  xlsx: EXCEL,
  xml: "application/xml; charset=utf-8",
  yaml: "text/plain",
  yml: "text/plain",
};

const KIND_OF_TYPE: Record<string, FileKind> = {
  "image/gif": "image",
  "image/jpeg": "image",
  "image/png": "image",
  "image/webp": "image",
  "application/pdf": "pdf",
  [WORD]: "word",
  [EXCEL]: "excel",
  [EXCEL_WITH_MACROS]: "excel",
  "text/html": "html",
  "application/xhtml+xml": "html",
  "message/rfc822": "email",
};
const TEXT = /^text\/|[/+](json|xml|yaml|x-yaml|x-ndjson|csv)\b/;
/** These say too little, so the name counts. A Word or Excel file is a zip archive, and some programs label it so. */
const VAGUE = /^application\/(octet-stream|zip|x-zip-compressed|msword)$/;
/** How a zip archive and an Office 97-2003 file begin. */
const WORKBOOK_STARTS = ["80,75,3,4", "208,207,17,224"];

export function mediaTypeByName(name: string): string | undefined {
  return own(TYPE_OF_EXTENSION, /\.(\w+)$/.exec(name)?.[1]?.toLowerCase() ?? "");
}

/** The media type in lower case with no parameters, or that of the name where the stated one says too little. */
export function plainTypeOf({ name, mediaType }: Omit<NamedFile, "bytes">): string {
  const plain = (type: string): string => type.replace(/;.*/, "").trim().toLowerCase();
  return plain((VAGUE.test(plain(mediaType)) && mediaTypeByName(name)) || mediaType);
}

/** The first few of the `bytes` are enough. */
export function kindOf(file: NamedFile): FileKind | undefined {
  const type = plainTypeOf(file);
  if (type === OPENS_IN_EXCEL) return WORKBOOK_STARTS.includes(file.bytes.subarray(0, 4).join()) ? "excel" : "text";
  return own(KIND_OF_TYPE, type) ?? (TEXT.test(type) ? "text" : undefined);
}

/** Throws `INVALID_INPUT`, with a message that goes on from the file's name. */
export function textOf({ mediaType, bytes }: NamedFile, charset = charsetOf(mediaType)): string {
  try {
    return decodeText(bytes, charset);
  } catch (error) {
    throw new StepwellError("INVALID_INPUT", `${messageOf(error)}, or upload it with its charset in the media type`);
  }
}
