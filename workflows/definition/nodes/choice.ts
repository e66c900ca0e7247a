/** `choice`: only picks a route. */
import { z } from "zod";
import type { Keys, NodeFormat } from "../common/node-format.ts";

export function choiceSchema({ everyNode, route }: Keys) {
  return z.strictObject({ type: z.literal("choice"), ...everyNode, next: route });
}

export const choice: NodeFormat<typeof choiceSchema> = {
  schema: choiceSchema,
  templates: [],
  routes: ({ next }) => [{ path: ["next"], route: next }],
};
