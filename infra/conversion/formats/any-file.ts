/** Gives a file to the reader of its kind. An e-mail's attachments come back here. */
import { kindOf, type NamedFile, plainTypeOf, textOf } from "../../../workflows/contract/file-kinds.ts";
import type { Converted } from "../jobs.ts";
import { type ConversionLimits, checkLength } from "../limits.ts";
import { damaged, parsing, refusalOf, unreadable } from "./refusal.ts";

/** How many e-mails may lie inside each other. */
const DEEPEST_EMAIL = 5;

interface Setting {
  limits: ConversionLimits;
  takesPdfs: boolean;
}

export async function convert(file: NamedFile, setting: Setting, depth = 1): Promise<Converted> {
  const converted =
    kindOf(file) === "email"
      ? await convertEmail(file, setting, depth)
      : { text: await plainText(file, setting.limits), files: [] };
  checkLength(converted.text.length, setting.limits);
  return converted;
}

export async function markdown(file: NamedFile, limits: ConversionLimits): Promise<string> {
  const text =
    kindOf(file) === "word"
      ? await (await import("./word.ts")).wordText(file.bytes, limits, { asMarkdown: true })
      : await (await import("./html.ts")).pageText(file, { asMarkdown: true });
  checkLength(text.length, limits);
  return text;
}

/** A scan passes, since some models read one. */
export async function check(file: NamedFile, limits: ConversionLimits): Promise<null> {
  const kind = kindOf(file);
  if (kind === "pdf") await (await import("./pdf.ts")).measurePdf(file.bytes);
  else if (kind === "image") await checkImage(file.bytes);
  else await convert(file, { limits, takesPdfs: false });
  return null;
}

async function checkImage(bytes: Uint8Array): Promise<void> {
  const kind = "a PNG, JPEG, GIF or WebP picture";
  const { imageMeta } = await import("image-meta");
  const { type = "", width, height } = await parsing(kind, () => imageMeta(bytes));
  if (!(width && height && ["png", "jpg", "gif", "webp"].includes(type))) throw damaged(kind);
}

async function plainText(file: NamedFile, limits: ConversionLimits): Promise<string> {
  switch (kindOf(file)) {
    case "pdf":
      return (await import("./pdf.ts")).pdfText(file.bytes, limits);
    case "word":
      return (await import("./word.ts")).wordText(file.bytes, limits);
    case "excel":
      return (await import("./workbook.ts")).workbookText(file.bytes, limits);
    case "html":
      return (await import("./html.ts")).pageText(file);
    case "text":
      return textOf(file);
    case "image":
      throw unreadable("it is a picture, and the model is given only text");
    default:
      throw unreadable(`it is ${plainTypeOf(file)}, which a model does not take`);
  }
}

/** Nobody can mend what a stranger attached, so a file that cannot be read is named with its cause, and the rest goes on. */
async function convertEmail({ bytes }: NamedFile, setting: Setting, depth: number): Promise<Converted> {
  if (depth > DEEPEST_EMAIL) throw unreadable(`it lies inside ${DEEPEST_EMAIL} other e-mails`);
  const { text, attachments } = await (await import("./email.ts")).readEmail(bytes);
  const whole: Converted = { text, files: [] };
  for (const file of attachments) {
    try {
      if (file.isInBody) throw unreadable("it is a picture in the body");
      const part = await convertAttached(file, setting, depth);
      whole.text += `\n\n[Attachment: ${file.name}]\n${part.text}\n[End of ${file.name}]`;
      whole.files.push(...part.files);
    } catch (error) {
      whole.text += `\n\n[Attachment: ${file.name}. It was not read: ${refusalOf(error).message}.]`;
    }
    checkLength(whole.text.length, setting.limits);
  }
  return whole;
}

async function convertAttached(file: NamedFile, setting: Setting, depth: number): Promise<Converted> {
  const kind = kindOf(file);
  if (!setting.takesPdfs || (kind !== "pdf" && kind !== "image")) return convert(file, setting, depth + 1);
  await check(file, setting.limits);
  const base64 = Buffer.from(file.bytes).toString("base64");
  return {
    text: "It comes with this message as a file.",
    files: [{ name: file.name, mediaType: plainTypeOf(file), base64 }],
  };
}
