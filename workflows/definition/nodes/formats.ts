/** Every node type. Its line here makes the compiler ask for its behaviour, its descriptions and how it is drawn. */
import type { z } from "zod";
import type { Keys } from "../common/node-format.ts";
import { agent } from "./agent.ts";
import { call } from "./call.ts";
import { choice } from "./choice.ts";
import { conversation } from "./conversation.ts";
import { end } from "./end.ts";
import { human } from "./human.ts";
import { join } from "./join.ts";
import { split } from "./split.ts";
import { table } from "./table.ts";
import { tool } from "./tool.ts";
import { wait } from "./wait.ts";

/** Messages and the editors' schema list the types in this order. */
export const FORMATS = byType({ agent, tool, call, human, conversation, choice, table, split, join, wait, end });

/** Has the compiler check that each format stands under the `type` that its schema asks for. */
function byType<Table extends { [Type in keyof Table]: { schema(keys: Keys): z.ZodType<{ type: Type }> } }>(
  table: Table,
): Table {
  return table;
}
