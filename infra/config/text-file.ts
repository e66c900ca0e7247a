import { readFileSync, statSync } from "node:fs";
import { messageOf, StepwellError } from "../../workflows/contract/errors.ts";

const CAUSES: Record<string, string> = {
  ENOENT: "there is no such file",
  EISDIR: "it is a folder",
  EACCES: "it may not be read",
};

/** A text file as editors save it: UTF-8 or UTF-16, with or without a byte order mark, with any line ending. */
export function readTextFile(path: string, mostBytes: number): string {
  let bytes: Buffer;
  try {
    // Twice the limit, since UTF-16 takes that much for the same text.
    if (statSync(path).size > 2 * mostBytes) throw new Error(`it is larger than ${mostBytes} bytes`);
    bytes = readFileSync(path);
  } catch (error) {
    throw new StepwellError("INVALID_INPUT", CAUSES[(error as NodeJS.ErrnoException).code ?? ""] ?? messageOf(error));
  }
  const encoding = encodingOf(bytes);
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

function encodingOf([first, second]: Buffer): string {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return "utf-16le";
  return (first === 0xfe && second === 0xff) || (first === 0 && second !== 0) ? "utf-16be" : "utf-8";
}
