import type { IndexValue } from "../../workflows/contract/listing.ts";
import { storable } from "../sql/columns.ts";

const DECIMAL = /^-?(0|[1-9]\d*)(\.\d+)?$/;

/** How an index value is compared. An amount that came as text, such as "1200.50", is a number too, and "007" is not. */
export function comparable(value: Exclude<IndexValue, null>): { text: string; amount: string | null } {
  const text = storable(String(value));
  return { text, amount: typeof value === "number" || DECIMAL.test(text) ? text : null };
}
