import type { NodeOf } from "../definition/schema.ts";
import type { NodeBehaviour } from "../engine/core/node-behaviour.ts";

export const choice: NodeBehaviour<NodeOf<"choice">> = {
  perform: (_run, _visit, node) => ({ next: { route: node.next } }),
};
