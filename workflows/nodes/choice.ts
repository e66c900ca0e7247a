import type { NodeOf } from "../definition/schema.ts";
import type { NodeBehaviour } from "../engine/node-api.ts";

export const choice: NodeBehaviour<NodeOf<"choice">> = {
  perform: (_ctx, _visit, node) => ({ next: { route: node.next } }),
};
