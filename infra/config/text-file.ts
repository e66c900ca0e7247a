import { readFileSync, statSync } from "node:fs";
import { decodeText } from "../../workflows/contract/decode.ts";
import { messageOf, StepwellError } from "../../workflows/contract/errors.ts";

const CAUSES: Record<string, string> = {
  ENOENT: "there is no such file",
  EISDIR: "it is a folder",
  EACCES: "it may not be read",
};

export function readTextFile(path: string, mostBytes: number): string {
  let bytes: Buffer;
  try {
    // Twice the limit, since UTF-16 takes that much for the same text.
    if (statSync(path).size > 2 * mostBytes) throw new Error(`it is larger than ${mostBytes} bytes`);
    bytes = readFileSync(path);
  } catch (error) {
    throw new StepwellError("INVALID_INPUT", CAUSES[(error as NodeJS.ErrnoException).code ?? ""] ?? messageOf(error));
  }
  return decodeText(bytes);
}
