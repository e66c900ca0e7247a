/**
 * A `text` column cannot hold NUL or half of a surrogate pair. Names lose them; values are `json`, and lose nothing.
 */
export function storable(text: string): string {
  return text.toWellFormed().replaceAll("\0", "\ufffd");
}

/** Undefined becomes SQL's null. */
export function storableOrNull(text: string | undefined): string | null {
  return text === undefined ? null : storable(text);
}

/** For a `json` parameter. Undefined becomes SQL's null. */
export function json(value: unknown): string | null {
  return JSON.stringify(value) ?? null;
}
