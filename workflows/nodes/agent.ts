import { citesOf } from "../context/scope.ts";
import { hasCode } from "../contract/errors.ts";
import { type Json, own } from "../contract/json.ts";
import { checksOf } from "../definition/common/tools-and-checks.ts";
import { pathTemplate, pathTemplates } from "../definition/expressions/template.ts";
import { attachTemplates } from "../definition/nodes/agent.ts";
import type { NodeOf } from "../definition/schema.ts";
import {
  converse,
  emit,
  evaluate,
  filesWritten,
  type NodeBehaviour,
  type Outcome,
  renderAll,
  type StepContext,
  type Visit,
} from "../engine/node-api.ts";

type Agent = NodeOf<"agent">;

type AgentData = {
  /** Why the model's answers were unusable, once the fallback has been chosen. */
  gaveUp?: string;
};

export const agent: NodeBehaviour<Agent, AgentData> = {
  perform(ctx, visit, node) {
    const inputHash = inputHashOf(ctx, visit, node);
    const reusable = own(ctx.state.sendBack.reusableOutputs, visit.node);
    if (inputHash !== undefined && reusable?.inputHash === inputHash && !visit.working.data._feedback) {
      emit(ctx, "node.reused", { node: visit.node, visit: visit.id }, { from: reusable.visit });
      return { ...outcomeOf(visit, node, reusable.output), inputHash };
    }
    if (visit.data.gaveUp === undefined) {
      try {
        return { ...outcomeOf(visit, node, converse(ctx, visit, node)), ...(inputHash && { inputHash }) };
      } catch (error) {
        if (!hasCode(error, "INVALID_OUTPUT") || node.fallback === undefined) throw error;
        visit.data.gaveUp = error.message;
      }
    }
    const { fallback = null } = renderAll(ctx, visit, "fallback", { fallback: node.fallback });
    const warning = {
      code: "INVALID_OUTPUT",
      message: `The fallback was used. ${visit.data.gaveUp}`,
      node: visit.node,
    };
    return { ...outcomeOf(visit, node, fallback), warning, reason: "the fallback was used" };
  },
  skip: (_ctx, visit, node, output) => outcomeOf(visit, node, output),
  skipForm: (node) => node.output && { ...node.output, "x-optional": true },
  systemOf: (node) => node.system,
  limitsReads: (node) => node.reads !== undefined,
  itemIdentityOf: (node) => [node.prompt, pathTemplates(node.reads ?? []), attachTemplates(node.attach)],
};

function outcomeOf(visit: Visit, node: Agent, output: Json): Outcome {
  const files = filesWritten(visit);
  return { output, next: { route: node.next }, ...(files && { change: { files } }) };
}

/**
 * Only a node with `reads` has an input that can come out the same twice: any other sees HISTORY.
 * What its checks read counts too, since an earlier answer may no longer pass them.
 */
function inputHashOf(ctx: StepContext, visit: Visit, node: Agent): string | undefined {
  if (!node.reads || node.tools?.length || visit.item) return undefined;
  const checked = citesOf(checksOf(node).map(({ that }) => that)).filter(([root]) => root !== "output");
  const templates = {
    prompt: node.prompt,
    reads: pathTemplates(node.reads),
    attach: attachTemplates(node.attach),
    checked: checked.map(pathTemplate),
    knowledge: "{{ knowledge }}",
  };
  return String(evaluate(ctx, visit, "input", { kind: "digest", templates }).hash);
}
