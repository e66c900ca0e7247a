// In a browser this is the browser's decoder. Node 20's own reads the euro sign and the quotes of Windows-1252 wrongly.
import { getBOMEncoding, normalizeEncoding, TextDecoder } from "@exodus/bytes/encoding-browser.js";
import { StepwellError } from "./errors.ts";

/**
 * Bytes as text, with "\n" for every line ending. The encoding is that of the byte order mark, or else `charset`, or
 * else UTF-8. It is never guessed, because a wrong guess would change a prompt without anybody noticing.
 *
 * `isCut` says that the bytes are only the start of a file, and so may end inside a character. Throws `INVALID_INPUT`.
 */
export function decodeText(bytes: Uint8Array, charset = "utf-8", { isCut = false } = {}): string {
  const encoding = getBOMEncoding(bytes) ?? normalizeEncoding(charset);
  // The standard maps a few unsafe encodings, such as ISO-2022-CN, to "replacement", which has no decoder.
  if (!encoding || encoding === "replacement") refuse(`the encoding "${charset}" is not known`);
  let text: string;
  try {
    text = new TextDecoder(encoding, { fatal: true }).decode(bytes, { stream: isCut });
  } catch {
    const line = new TextDecoder(encoding).decode(bytes).split("\ufffd")[0]?.split("\n").length;
    refuse(`line ${line} is not valid ${encoding.toUpperCase()}`);
  }
  // English in UTF-16 is also valid UTF-8, with a NUL beside each letter.
  if (text.slice(0, 2).includes("\0")) refuse("line 1 has a NUL character, as in UTF-16 without a byte order mark");
  return text.replace(/\r\n?/g, "\n");
}

/** For "text/csv; charset=gbk", this is "gbk". */
export function charsetOf(mediaType: string): string | undefined {
  return /;\s*charset="?([\w.:-]+)/i.exec(mediaType)?.[1];
}

function refuse(cause: string): never {
  throw new StepwellError("INVALID_INPUT", `${cause}. Save the file as UTF-8`);
}
