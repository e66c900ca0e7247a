import type { NodeOf } from "../schema.ts";
import type { NodeChecks } from "./nodes.ts";

export function checkConversation(node: NodeOf<"conversation">, { report }: NodeChecks): void {
  if (Object.keys(node.rooms).length === 0) report(["rooms"], "must name a room");
}
