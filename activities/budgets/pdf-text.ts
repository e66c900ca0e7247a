/** Reads a PDF's pages and text with PDFium, the PDF engine of Chrome, which is loaded only for this. */
import { once } from "node:events";
import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";
import { messageOf, StepwellError } from "../../workflows/contract/errors.ts";

const READ_TIMEOUT_MS = 60_000;
const KEPT_CHARS = 1_000_000;
/** What `FPDF_GetLastError` gives for a missing password, and for a scheme of encryption that it does not know. */
const ENCRYPTED = [4, 5];

export interface PdfText {
  pages: number;
  /** The first pages' text. A scanned page has none. */
  text: string;
  /** How many characters there are besides. */
  moreChars: number;
}

type Outcome = PdfText | { errorCode: number };

/**
 * A small file can take minutes to parse, so that happens in a thread that can be stopped. Its code is text, since a
 * thread cannot load TypeScript where Stepwell runs from its source.
 */
const THREAD = `
const { parentPort, workerData } = require("node:worker_threads");
const { bytes, library, wasm, keptChars } = workerData;

function read(pdf) {
  const { malloc, free } = pdf.pdfium.wasmExports;
  pdf.PDFiumExt_Init();
  const file = malloc(bytes.length);
  pdf.pdfium.HEAPU8.set(bytes, file);
  const document = pdf.FPDF_LoadMemDocument(file, bytes.length, "");
  if (!document) return { errorCode: pdf.FPDF_GetLastError() };
  const found = { pages: pdf.FPDF_GetPageCount(document), text: "", moreChars: 0 };
  for (let at = 0; at < found.pages; at++) {
    const page = pdf.FPDF_LoadPage(document, at);
    if (!page) return { errorCode: pdf.FPDF_GetLastError() };
    const textPage = pdf.FPDFText_LoadPage(page);
    const chars = Math.max(0, pdf.FPDFText_CountChars(textPage));
    if (found.text.length + chars > keptChars) found.moreChars += chars;
    else if (chars > 0) {
      const buffer = malloc(4 * chars + 2);
      const units = pdf.FPDFText_GetText(textPage, 0, chars, buffer);
      found.text += Buffer.from(pdf.pdfium.HEAPU8.buffer, buffer, 2 * Math.max(0, units - 1)).toString("utf16le") + "\\n";
      free(buffer);
    }
    pdf.FPDFText_ClosePage(textPage);
    pdf.FPDF_ClosePage(page);
  }
  return found;
}

require(library)
  .init({ wasmBinary: require("node:fs").readFileSync(wasm) })
  .then((pdf) => parentPort.postMessage(read(pdf)));
`;

/** One file at a time, so that a wide process does not start a thread for each of its branches. */
let queue: Promise<unknown> = Promise.resolve();

/** Throws `INVALID_INPUT`, whose message is the cause, as in "it is encrypted". */
export async function readPdf(bytes: Uint8Array): Promise<PdfText> {
  const reading = queue.then(() => readInThread(bytes));
  queue = reading.catch(() => undefined);
  const outcome = await reading;
  if (!("errorCode" in outcome)) return outcome;
  throw new StepwellError(
    "INVALID_INPUT",
    ENCRYPTED.includes(outcome.errorCode) ? "it is encrypted, and needs a password" : "it is damaged, or is not a PDF",
  );
}

async function readInThread(bytes: Uint8Array): Promise<Outcome> {
  const { resolve } = createRequire(import.meta.url);
  const [library, wasm] = [resolve("@embedpdf/pdfium"), resolve("@embedpdf/pdfium/pdfium.wasm")];
  const workerData = { bytes, library, wasm, keptChars: KEPT_CHARS };
  const thread = new Worker(THREAD, { eval: true, execArgv: [], workerData });
  const signal = AbortSignal.timeout(READ_TIMEOUT_MS);
  try {
    const [outcome] = await once(thread, "message", { signal });
    return outcome;
  } catch (error) {
    throw new StepwellError(
      "INVALID_INPUT",
      signal.aborted
        ? `it takes more than ${READ_TIMEOUT_MS / 1000} s to read`
        : `reading it failed (${messageOf(error)})`,
    );
  } finally {
    await thread.terminate();
  }
}
