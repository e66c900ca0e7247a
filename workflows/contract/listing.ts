/** What an instance is known and found by: the values of its definition's `key`, `title` and `index`. */

export type IndexValue = string | number | boolean | null;

export interface Listing {
  /** Fixed at the start. No two open instances of a process in one tenant have the same. */
  key?: string | undefined;
  title?: string | undefined;
  index?: Record<string, IndexValue> | undefined;
}

/** The most characters of a key, a title or an index value. */
export const LISTING_CHARS = 200;
export const MOST_INDEX_FIELDS = 20;

/** A title where its values are not known: `Approve {{ vars.amount }} EUR` reads `Approve … EUR`. */
export function plainTitle(title: string): string {
  return title.replace(/\{\{.*?\}\}+/gs, "…");
}
