import type { NodeOf } from "./schema.ts";
import type { Site } from "./sites.ts";

/** The places in a conversation that hold expressions, apart from its routes. */
export function conversationSites(_node: NodeOf<"conversation">): Site[] {
  return [];
}
