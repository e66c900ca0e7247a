import { StepwellError } from "./errors.ts";

/** Text as editors save it: UTF-8 or UTF-16, with or without a byte order mark, with any line ending. */
export function decodeText(bytes: Uint8Array, charset?: string): string {
  const encoding = wideEncodingOf(bytes) ?? charset ?? "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes).replace(/\r\n?/g, "\n");
  } catch {
    // GBK, Shift JIS and Windows-1252 cannot be told apart for certain, and a wrong guess would change prompts unseen.
    const line = new TextDecoder(encoding).decode(bytes).split("\ufffd")[0]?.split("\n").length;
    throw new StepwellError(
      "INVALID_INPUT",
      `line ${line} is not valid ${encoding.toUpperCase()}. Save the file as UTF-8`,
    );
  }
}

function wideEncodingOf([first, second]: Uint8Array): string | undefined {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return "utf-16le";
  return (first === 0xfe && second === 0xff) || (first === 0 && second !== 0) ? "utf-16be" : undefined;
}
