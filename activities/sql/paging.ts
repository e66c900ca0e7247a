import type { Page } from "../../workflows/contract/records.ts";

export interface Paging {
  after?: number | undefined;
  limit: number;
}

/** `rows` has one more than `limit` if there is a next page. `key` is the column that they are ordered by. */
export function pageOf<Key extends string, Row extends Record<Key, number>, Item>(
  rows: Row[],
  limit: number,
  key: Key,
  itemOf: (row: Row) => Item,
): Page<Item> {
  return { items: rows.slice(0, limit).map(itemOf), next: rows.length > limit ? String(rows[limit - 1]?.[key]) : null };
}
