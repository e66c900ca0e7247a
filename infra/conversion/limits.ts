import { StepwellError } from "../../workflows/contract/errors.ts";

export const MIB = 1024 * 1024;

/** What reading one file may take. */
export interface ConversionLimits {
  timeMs: number;
  /** Of the whole child process. */
  memoryBytes: number;
  /** Of all the parts of a Word or Excel file, which is a zip archive. */
  unpackedBytes: number;
  textChars: number;
}

export const CONVERSION_LIMITS: ConversionLimits = {
  timeMs: 60_000,
  memoryBytes: 512 * MIB,
  unpackedBytes: 128 * MIB,
  textChars: 16_000_000,
};

/** `cause` goes on from the file's name, as in "it takes more than 60 s to read". */
export function tooLarge(cause: string): StepwellError {
  return new StepwellError("TOO_LARGE", `${cause}. Split it into smaller files`);
}

export function checkLength(chars: number, { textChars }: ConversionLimits): void {
  if (chars > textChars) throw tooLarge(`it has more than ${textChars} characters of text`);
}
