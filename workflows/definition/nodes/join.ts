/** `join`: waits for a split's branches, and merges them. `checker/flow.ts` checks it together with its split. */
import { z } from "zod";
import type { Keys, NodeFormat } from "../common/node-format.ts";

export function joinSchema({ withOutput, count, route }: Keys) {
  return z.strictObject({
    type: z.literal("join"),
    ...withOutput,
    wait: z.union([z.string().pipe(z.enum(["all", "any"])), count], "must be all, any or a number").optional(),
    onConflict: z.enum(["defer", "agent", "human", "fail"]).optional(),
    next: route,
  });
}

export const join: NodeFormat<typeof joinSchema> = {
  schema: joinSchema,
  templates: [],
  routes: ({ next }) => [{ path: ["next"], route: next }],
};
