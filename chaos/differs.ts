/** How the checks word what they find. */
import { isEqual, type Json } from "../workflows/contract/json.ts";
import { excerpt } from "../workflows/contract/text.ts";

export const shown = (value: unknown): string => excerpt(JSON.stringify(value) ?? "nothing", 300);

export function differs(what: string, found: unknown, wanted: unknown): string[] {
  return isEqual(found as Json, wanted as Json) ? [] : [`${what}: ${shown(found)}, and not ${shown(wanted)}`];
}
