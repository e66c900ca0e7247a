/** `call`: runs another process as a child instance. */

import { z } from "zod";
import { budgetSchema } from "../../contract/budget.ts";
import { PROCESS_FORM } from "../../contract/instance.ts";
import { jsonSchema } from "../../contract/json.ts";
import { withoutVersion } from "../../contract/process-name.ts";
import { checkForEach } from "../common/for-each.ts";
import type { Keys, NodeFormat } from "../common/node-format.ts";

export function callSchema({ withOutput, fanOut, route, timeout, selfApproval }: Keys) {
  return z.strictObject({
    type: z.literal("call"),
    ...withOutput,
    ...fanOut,
    process: z.string().regex(PROCESS_FORM, 'must read like "review" or "review@3"'),
    input: jsonSchema.optional(),
    budget: budgetSchema.optional(),
    timeout,
    selfApproval,
    next: route,
  });
}

export const call: NodeFormat<typeof callSchema> = {
  schema: callSchema,
  templates: ["input", "label", "timeout"],
  routes: ({ next }) => [{ path: ["next"], route: next }],
  startsChild: true,
  check(node, checker) {
    checker.process(withoutVersion(node.process), ["process"]);
    checkForEach(node, checker, { labelsItself: true });
  },
};
