import type { Node, NodeOf, NodeType } from "../definition/schema.ts";
import type { NodeBehaviour } from "../engine/core/node-behaviour.ts";
import { agent } from "./agent.ts";
import { call } from "./call.ts";
import { choice } from "./choice.ts";
import { conversation } from "./conversation/conversation.ts";
import { end } from "./end.ts";
import { human } from "./human/human.ts";
import { join } from "./join.ts";
import { split } from "./split.ts";
import { tool } from "./tool.ts";
import { wait } from "./wait.ts";

const BEHAVIOURS: { [Type in NodeType]: NodeBehaviour<NodeOf<Type>> } = {
  agent,
  call,
  choice,
  conversation,
  end,
  human,
  join,
  split,
  tool,
  wait,
};

export function behaviourOf(node: Node): NodeBehaviour {
  return BEHAVIOURS[node.type];
}
