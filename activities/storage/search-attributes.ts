import type { Client } from "@temporalio/client";
import { LISTING_ATTRIBUTES, SEARCH_ATTRIBUTES } from "../../workflows/contract/temporal.ts";

const RECHECK_MS = 60_000;
const BASIC = Object.keys(SEARCH_ATTRIBUTES).filter((name) => !(name in LISTING_ATTRIBUTES));

/**
 * Says whether the namespace has our search attributes. Setting one that it lacks would wedge the workflow.
 * It asks by counting with them, because the operator API is closed to workers on Temporal Cloud.
 */
export function searchAttributeCheck(client: Client, names: string[] = BASIC): () => Promise<boolean> {
  const query = names.map((name) => `${name} = '-'`).join(" AND ");
  let last: { at: number; answer: Promise<boolean> } | undefined;
  return () => {
    if (!last || Date.now() - last.at > RECHECK_MS) {
      last = {
        at: Date.now(),
        answer: client.workflow.count(query).then(
          () => true,
          () => false,
        ),
      };
    }
    return last.answer;
  };
}
