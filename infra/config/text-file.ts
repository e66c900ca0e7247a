import { readFileSync, statSync } from "node:fs";
import { decodeText } from "../../workflows/contract/decode.ts";
import { messageOf, StepwellError } from "../../workflows/contract/errors.ts";

const CAUSES: Record<string, string> = {
  ENOENT: "there is no such file",
  EISDIR: "it is a folder",
  EACCES: "it may not be read",
};

export function readTextFile(path: string, mostBytes: number): string {
  // Twice the limit, since UTF-16 takes that much for the same text.
  return decodeText(readBytes(path, mostBytes, 2 * mostBytes));
}

/** `statedBytes` is the limit that a refusal names. */
export function readBytes(path: string, statedBytes: number, mostBytes = statedBytes): Buffer {
  try {
    if (statSync(path).size > mostBytes) throw new Error(`it is larger than ${statedBytes} bytes`);
    return readFileSync(path);
  } catch (error) {
    throw new StepwellError("INVALID_INPUT", CAUSES[(error as NodeJS.ErrnoException).code ?? ""] ?? messageOf(error));
  }
}
