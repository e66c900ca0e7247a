import type { Behaviours } from "../engine/node-api.ts";
import { agent } from "./agent.ts";
import { call } from "./call.ts";
import { choice } from "./choice.ts";
import { conversation } from "./conversation/conversation.ts";
import { end } from "./end.ts";
import { human } from "./human/human.ts";
import { join } from "./join.ts";
import { split } from "./split.ts";
import { table } from "./table.ts";
import { tool } from "./tool.ts";
import { wait } from "./wait.ts";

/** What each node type does. Whoever runs the engine passes this to `step`. */
export const BEHAVIOURS: Behaviours = {
  agent,
  call,
  choice,
  conversation,
  end,
  human,
  join,
  split,
  table,
  tool,
  wait,
};
