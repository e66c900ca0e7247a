/** `split`: opens parallel branches. `checker/flow.ts` checks that they nest, and that each reaches its join. */
import { z } from "zod";
import type { Keys, NodeFormat, NodeFrom } from "../common/node-format.ts";

export function splitSchema({ everyNode, name, condition }: Keys) {
  return z.strictObject({
    type: z.literal("split"),
    ...everyNode,
    branches: z
      .record(
        name,
        z.union(
          [z.string(), z.strictObject({ when: condition.optional(), to: z.string() })],
          "must be a node id or { when, to }",
        ),
      )
      .refine((all) => Object.keys(all).length > 0, "must name a branch"),
    join: z.string(),
  });
}

type Split = NodeFrom<typeof splitSchema>;

export const split: NodeFormat<typeof splitSchema> = {
  schema: splitSchema,
  templates: [],
  sites: (node) =>
    branchesOf(node).map(({ name, when }) => ({ path: ["branches", name, "when"], form: "condition", text: when })),
  // Branches are not routes: the work takes several of them at once.
  routes: () => [],
};

export function branchesOf({ branches }: Split): { name: string; to: string; when?: string }[] {
  return Object.entries(branches).map(([name, branch]) =>
    typeof branch === "string" ? { name, to: branch } : { name, ...branch },
  );
}
