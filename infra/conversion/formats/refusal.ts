import { hasCode, messageOf, StepwellError } from "../../../workflows/contract/errors.ts";
import { excerpt } from "../../../workflows/contract/text.ts";
import type { Refusal } from "../jobs.ts";

/** `message` goes on from the file's name: the cause, and then the way forward. */
export function unreadable(message: string): StepwellError {
  return new StepwellError("INVALID_INPUT", message);
}

export function encrypted(): StepwellError {
  return unreadable("it is encrypted, and needs a password. Save a copy without one");
}

/** `kind` is what the file claims to be, as in "a PDF". */
export function damaged(kind: string, detail?: unknown): StepwellError {
  const why = detail === undefined ? "" : ` (${excerpt(messageOf(detail).replace(/\s+/g, " "), 120)})`;
  return unreadable(`it is damaged, or is not ${kind}${why}. Open it, and save it again as ${kind}`);
}

/** Runs a library's parser. Whatever that throws is taken for a fault of the file. */
export async function parsing<T>(kind: string, parse: () => T | Promise<T>): Promise<T> {
  try {
    return await parse();
  } catch (error) {
    throw error instanceof StepwellError ? error : damaged(kind, error);
  }
}

/** Throws again what is no fault of the file, such as a library that is not installed. */
export function refusalOf(error: unknown): Refusal {
  for (const code of ["INVALID_INPUT", "TOO_LARGE"] as const)
    if (hasCode(error, code)) return { code, message: error.message };
  throw error;
}
