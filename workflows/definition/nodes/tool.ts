/** `tool`: calls one tool. */
import { z } from "zod";
import { jsonSchema } from "../../contract/json.ts";
import { checkForEach } from "../common/for-each.ts";
import type { Keys, NodeFormat } from "../common/node-format.ts";

export function toolSchema({ withOutput, fanOut, route, callTimeout, retry, selfApproval }: Keys) {
  return z.strictObject({
    type: z.literal("tool"),
    ...withOutput,
    ...fanOut,
    tool: z.string().min(1),
    args: jsonSchema.optional(),
    timeout: callTimeout,
    retry,
    selfApproval,
    next: route,
  });
}

export const tool: NodeFormat<typeof toolSchema> = {
  schema: toolSchema,
  templates: ["args", "label", "timeout"],
  routes: ({ next }) => [{ path: ["next"], route: next }],
  toolsCalled: ({ tool: name }) => [name],
  check(node, checker) {
    checkForEach(node, checker);
    checker.tool(node.tool, ["tool"]);
    checker.toolArguments(node.tool, node.args, ["args"]);
  },
};
