import { StepwellError } from "../../workflows/contract/errors.ts";

const MAX_KEY_BYTES = 1024;
const MAX_SEGMENT_BYTES = 255;

/** Where the folder store writes an object before it has its name. */
export const INCOMING = ".incoming";

/**
 * Throws `INVALID_INPUT` for a key that MinIO or a folder would refuse, so that what works on one works on the other.
 * Callers must themselves not use both `a/b` and `a/b/c`, which neither supports.
 */
export function checkKey(key: string): void {
  const problem = problemWith(key);
  if (problem !== undefined) {
    throw new StepwellError("INVALID_INPUT", `The object key ${JSON.stringify(key.slice(0, 200))} ${problem}.`);
  }
}

/** Without its closing slash, `run/1` would match `run/10/` too. */
export function checkPrefix(prefix: string): void {
  if (!prefix.endsWith("/")) {
    throw new StepwellError("INVALID_INPUT", `The prefix ${JSON.stringify(prefix.slice(0, 200))} must end in "/".`);
  }
  checkKey(prefix.slice(0, -1));
}

function problemWith(key: string): string | undefined {
  if (Buffer.byteLength(key) > MAX_KEY_BYTES) return `is over ${MAX_KEY_BYTES} bytes`;
  if (!key.isWellFormed() || /[\\\0]/.test(key)) return "has a backslash, a NUL or half a surrogate pair";
  const segments = key.split("/");
  if (segments[0] === INCOMING) return `starts with the reserved name ${INCOMING}`;
  // MinIO trims a segment before it looks for dots.
  if (segments.some((segment) => segment === "" || /^\.\.?$/.test(segment.trim()))) {
    return 'has a segment that is empty, "." or ".."';
  }
  if (segments.some((segment) => Buffer.byteLength(segment) > MAX_SEGMENT_BYTES)) {
    return `has a segment over ${MAX_SEGMENT_BYTES} bytes`;
  }
  return undefined;
}
