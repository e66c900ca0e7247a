import { own } from "../contract/json.ts";
import type { NodeOf } from "../definition/schema.ts";
import { callTimeoutMs, callTool, type NodeBehaviour, renderAll, settleAsDone, toolFacts } from "../engine/node-api.ts";

export const tool: NodeBehaviour<NodeOf<"tool">> = {
  isWitness: () => true,
  basisOf: ({ state }, { tool: name, args = {} }) => ({
    kind: own(state.settings.tools, name)?.risk === "read" ? "read" : "write",
    fixed: [name],
    templates: { args },
    readsFiles: true,
  }),
  approvalOf({ state }, node) {
    const facts = own(state.settings.tools, node.tool);
    return facts?.confirm ? { assignees: facts.assignees } : undefined;
  },
  itemIdentityOf: (node) => node.args,
  perform(ctx, visit, node) {
    const facts = own(ctx.state.settings.tools, node.tool) ?? toolFacts(ctx, visit, node.tool, "facts");
    const { args = {} } = renderAll(ctx, visit, "args", { args: node.args });
    const timeoutMs = node.timeout === undefined ? undefined : callTimeoutMs(ctx, visit, node.timeout);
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
