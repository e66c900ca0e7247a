/** Reads a Word document, with its tracked changes accepted. */
import mammoth from "mammoth";
import { SaxesParser } from "saxes";
import type { ConversionLimits } from "../limits.ts";
import { htmlText } from "./html.ts";
import { checkArchive, partsOf } from "./office.ts";
import { parsing } from "./refusal.ts";

const KIND = "a Word document (.docx)";

const OPTIONS = {
  styleMap: ["p.Title => h1:fresh", "comment-reference => sup"],
  // A document could otherwise bring rules of its own that hide some of its text.
  includeEmbeddedStyleMap: false,
  convertImage: mammoth.images.imgElement(async (image) => ({
    src: "",
    alt: ("altText" in image && image.altText) || "no description",
  })),
};

export function wordText(bytes: Uint8Array, limits: ConversionLimits, { asMarkdown = false } = {}): Promise<string> {
  return parsing(KIND, async () => {
    checkArchive(bytes, KIND, limits);
    const { value: html } = await mammoth.convertToHtml({ buffer: Buffer.from(bytes) }, OPTIONS);
    // Each note ends in a link back to its place, which is of no use in text.
    const body = htmlText(html.replace(/ <a href="#\w+-ref-\d+">↑<\/a>/g, ""), { hasLayoutTables: false, asMarkdown });
    return [...marginTexts(bytes, "header"), body, ...marginTexts(bytes, "footer")].join("\n\n");
  });
}

/** Mammoth leaves out the headers and footers of pages, where a letter has its sender and its reference. */
function marginTexts(bytes: Uint8Array, margin: "header" | "footer"): string[] {
  const parts = partsOf(bytes, new RegExp(`^word/${margin}\\d*\\.xml$`));
  const texts = new Set(parts.map(wordsIn).filter(Boolean));
  return [...texts].map((text) => `[Page ${margin}: ${text}]`);
}

function wordsIn(xml: string): string {
  const parser = new SaxesParser({ xmlns: true });
  const open: string[] = [];
  let text = "";
  parser.on("opentag", ({ local }) => {
    open.push(local);
    if (["p", "br", "tab", "ptab"].includes(local)) text += " ";
    if (local === "noBreakHyphen") text += "-";
  });
  parser.on("closetag", () => open.pop());
  parser.on("text", (words) => {
    // A text box is stored twice, the second time as a fallback for older programs.
    if (open.at(-1) === "t" && !open.includes("Fallback")) text += words;
  });
  parser.write(xml).close();
  return text.replace(/\s+/g, " ").trim();
}
