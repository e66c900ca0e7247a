/** `end`: ends the instance. */
import { z } from "zod";
import { jsonSchema } from "../../contract/json.ts";
import type { Keys, NodeFormat } from "../common/node-format.ts";

export function endSchema({ everyNode, name }: Keys) {
  return z.strictObject({
    type: z.literal("end"),
    ...everyNode,
    result: jsonSchema.optional(),
    warning: z.string().min(1).optional(),
    error: name.optional(),
    compensate: z.boolean().optional(),
  });
}

export const end: NodeFormat<typeof endSchema> = {
  schema: endSchema,
  templates: ["result", "warning"],
  routes: () => [],
  check({ error, result }, { report }) {
    if (error !== undefined && result !== undefined)
      report(["result"], "cannot go with error: a failed instance has no result");
  },
  mayBeLast: true,
};
