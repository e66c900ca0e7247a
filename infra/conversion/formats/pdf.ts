/** Reads a PDF with PDFium, the PDF engine of Chrome. */
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { init, type WrappedPdfiumModule as Pdfium } from "@embedpdf/pdfium";
import type { PdfSize } from "../jobs.ts";
import { type ConversionLimits, checkLength } from "../limits.ts";
import { damaged, encrypted, parsing, unreadable } from "./refusal.ts";

const KIND = "a PDF";
const MEASURED_CHARS = 1_000_000;
/** What `FPDF_GetLastError` gives for a missing password, and for a scheme of encryption that it does not know. */
const ENCRYPTED = [4, 5];
/** The argument with which `FPDFPage_Flatten` takes what a screen shows, and its answer when the page has changed. */
const FLATTEN = { asShown: 0, changed: 1 };

let loading: Promise<Pdfium> | undefined;

/** A page with no text is named, so that a model does not take it for an empty one. */
export async function pdfText(bytes: Uint8Array, limits: ConversionLimits): Promise<string> {
  const pages: string[] = [];
  let chars = 0;
  await eachPage(bytes, (text) => {
    chars += text.length;
    checkLength(chars, limits);
    pages.push(text);
  });
  if (chars === 0)
    throw unreadable(
      "it has no text, as is usual for a scan, and the model takes no PDFs. " +
        "Run text recognition (OCR) on it, or use a model that takes PDFs",
    );
  return pages
    .map((text, at) => (text ? `[Page ${at + 1}]\n${text}` : `[Page ${at + 1} has no text: it is a scan, or blank]`))
    .join("\n\n");
}

export async function measurePdf(bytes: Uint8Array): Promise<PdfSize> {
  const size = { pages: 0, text: "", moreChars: 0 };
  await eachPage(bytes, (text) => {
    size.pages++;
    if (size.text.length + text.length > MEASURED_CHARS) size.moreChars += text.length;
    else if (text) size.text += `${text}\n`;
  });
  return size;
}

async function load(): Promise<Pdfium> {
  const wasmBinary = readFileSync(createRequire(import.meta.url).resolve("@embedpdf/pdfium/pdfium.wasm"));
  const pdf = await init({ wasmBinary });
  pdf.PDFiumExt_Init();
  return pdf;
}

/** Its memory is replaced as it grows, so this must be asked for each time. The library's types leave it out. */
function memoryOf({ pdfium }: Pdfium): Buffer {
  return Buffer.from((pdfium as Pdfium["pdfium"] & { HEAPU8: Uint8Array }).HEAPU8.buffer);
}

async function eachPage(bytes: Uint8Array, take: (text: string) => void): Promise<void> {
  loading ??= load();
  const pdf = await loading;
  await parsing(KIND, () => {
    const { malloc, free } = pdf.pdfium.wasmExports;
    const file = malloc(bytes.length);
    memoryOf(pdf).set(bytes, file);
    const document = pdf.FPDF_LoadMemDocument(file, bytes.length, "");
    if (!document) throw ENCRYPTED.includes(pdf.FPDF_GetLastError()) ? encrypted() : damaged(KIND);
    const pages = pdf.FPDF_GetPageCount(document);
    if (pages < 1) throw damaged(KIND, "it has no pages");
    for (let at = 0; at < pages; at++) {
      const page = openPage(pdf, document, at);
      take(textOn(pdf, page));
      pdf.FPDF_ClosePage(page);
    }
    pdf.FPDF_CloseDocument(document);
    free(file);
  });
}

/** What has been filled in to a form lies over its page, and is among the page's text only once it is flattened. */
function openPage(pdf: Pdfium, document: number, at: number): number {
  const open = (): number => {
    const page = pdf.FPDF_LoadPage(document, at);
    if (!page) throw damaged(KIND, `page ${at + 1} cannot be opened`);
    return page;
  };
  const page = open();
  if (pdf.FPDFPage_Flatten(page, FLATTEN.asShown) !== FLATTEN.changed) return page;
  pdf.FPDF_ClosePage(page);
  return open();
}

function textOn(pdf: Pdfium, page: number): string {
  const { malloc, free } = pdf.pdfium.wasmExports;
  const textPage = pdf.FPDFText_LoadPage(page);
  const chars = Math.max(0, pdf.FPDFText_CountChars(textPage));
  const start = malloc(4 * chars + 2);
  const units = chars > 0 ? pdf.FPDFText_GetText(textPage, 0, chars, start) : 0;
  const text = memoryOf(pdf).toString("utf16le", start, start + 2 * Math.max(0, units - 1));
  free(start);
  pdf.FPDFText_ClosePage(textPage);
  // PDFium writes U+FFFE for a hyphen at the end of a line.
  return text.replace(/\r\n?/g, "\n").replaceAll("\ufffe", "-\n").trim();
}
