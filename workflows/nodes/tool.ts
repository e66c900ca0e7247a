import { StepwellError } from "../contract/errors.ts";
import { own } from "../contract/json.ts";
import { durationMs } from "../definition/common/duration.ts";
import type { NodeOf } from "../definition/schema.ts";
import { callTool, type NodeBehaviour, renderAll, settleAsDone } from "../engine/node-api.ts";

export const tool: NodeBehaviour<NodeOf<"tool">> = {
  isWitness: true,
  isToolCall: true,
  itemIdentityOf: (node) => node.args,
  perform(ctx, visit, node) {
    const facts = own(ctx.state.settings.tools, node.tool);
    if (!facts) throw new StepwellError("UNKNOWN_TOOL", `"${node.tool}" was not configured when this instance started`);
    const { args = {} } = renderAll(ctx, visit, "args", { args: node.args });
    const timeoutMs = node.timeout === undefined ? undefined : durationMs(node.timeout);
    const { result, files } = callTool(ctx, visit, {
      number: 1,
      tool: node.tool,
      args,
      facts,
      timeoutMs,
      attempts: node.retry?.attempts,
      title: node.title,
    });
    return { output: result, next: { route: node.next }, ...(files && { change: { files } }) };
  },

  skip(ctx, visit, node, output) {
    settleAsDone(ctx, visit, 1, output);
    return { output, next: { route: node.next } };
  },
};
