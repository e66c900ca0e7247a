/** Reads an e-mail as it is saved in an .eml file. */
import { type AddressObject, type Attachment, type ParsedMail, simpleParser } from "mailparser";
import type { NamedFile } from "../../../workflows/contract/file-kinds.ts";
import { htmlText } from "./html.ts";
import { damaged, parsing, unreadable } from "./refusal.ts";

const KIND = "an e-mail (.eml)";
/** Any message has one of these, and other files that begin with "name: value" have none. */
const USUAL_HEADERS = ["from", "to", "subject", "date", "message-id", "mime-version"];
const [LINE_FEED, RETURN] = [0x0a, 0x0d];
const OPTIONS = { skipHtmlToText: true, skipImageLinks: true, skipTextLinks: true, ignoreEmbedded: true };

export interface Email {
  /** Who wrote to whom, when and about what, and the body. */
  text: string;
  /** `isInBody` is for a picture that the body shows, such as a logo. */
  attachments: (NamedFile & { isInBody: boolean })[];
}

export function readEmail(bytes: Uint8Array): Promise<Email> {
  return parsing(KIND, async () => {
    // The parser does not know the old Mac line ending, a carriage return alone.
    const source = Buffer.from(
      bytes.includes(LINE_FEED) ? bytes : bytes.map((byte) => (byte === RETURN ? LINE_FEED : byte)),
    );
    const mail = await simpleParser(source, OPTIONS);
    if (!USUAL_HEADERS.some((name) => mail.headers.has(name))) throw damaged(KIND);
    checkNotSealed(mail);
    // The HTML is what the reader saw. The plain text beside it may only say that there is some.
    const body = mail.html ? htmlText(mail.html) : (mail.text ?? "").trim();
    const text = `${headerLines(mail).join("\n")}\n\n${body}`.replace(/\r\n?/g, "\n");
    // The parser writes U+FFFD for bytes that it cannot read. Only a message in UTF-8 can hold that character itself.
    if (text.includes("\ufffd") && !/charset\s*=\s*"?utf-?8/i.test(source.toString("latin1")))
      throw unreadable("its text is not UTF-8, and it names no charset that fits. Save it again from a mail program");
    return { text, attachments: mail.attachments.map(fileOf) };
  });
}

function checkNotSealed({ headerLines }: ParsedMail): void {
  const type = headerLines.find(({ key }) => key === "content-type")?.line ?? "";
  if (/multipart\/encrypted|pkcs7-mime/i.test(type))
    throw unreadable("it is encrypted or sealed, with S/MIME or PGP. Save a copy that is not from a mail program");
}

function headerLines({ from, to, cc, subject, headerLines }: ParsedMail): string[] {
  const people = (lists: AddressObject | AddressObject[] = []): string =>
    [lists]
      .flat()
      .map(({ text }) => text)
      .join(", ");
  // As it was written, in the sender's time zone.
  const date = headerLines.find(({ key }) => key === "date")?.line.replace(/^[^:]*:/, "");
  return Object.entries({ From: people(from), To: people(to), Cc: people(cc), Date: date, Subject: subject })
    .filter(([, value]) => value)
    .map(([name, value]) => `${name}: ${value?.replace(/\s+/g, " ").trim()}`);
}

function fileOf({ filename, contentType, headers, content, related }: Attachment, at: number): Email["attachments"][0] {
  const type = headers.get("content-type");
  const params = typeof type === "object" && "params" in type ? type.params : {};
  const charset = "charset" in params ? params.charset : undefined;
  return {
    name: filename?.replace(/\s+/g, " ") || `attachment ${at + 1}`,
    mediaType: charset ? `${contentType}; charset=${charset}` : contentType,
    bytes: content,
    isInBody: Boolean(related) && contentType.startsWith("image/"),
  };
}
