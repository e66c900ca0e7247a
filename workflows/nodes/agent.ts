import { citesOf } from "../context/scope.ts";
import { hasCode, isStepwellError } from "../contract/errors.ts";
import type { Json } from "../contract/json.ts";
import { checksOf, toolEntriesOf } from "../definition/common/tools-and-checks.ts";
import { expressionsIn, pathTemplate, pathTemplates } from "../definition/expressions/template.ts";
import { attachTemplates, searchTemplates, workerExpressions } from "../definition/nodes/agent.ts";
import type { NodeOf } from "../definition/schema.ts";
import {
  type Basis,
  converse,
  filesWritten,
  type Instance,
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
    if (visit.data.gaveUp === undefined) {
      try {
        return outcomeOf(visit, node, converse(ctx, visit, node));
      } catch (error) {
        if (!hasCode(error, "INVALID_OUTPUT") || node.fallback === undefined) throw error;
        visit.data.gaveUp = error.message;
      }
    }
    const fallback = fallbackOf(ctx, visit, node);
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
  takesFeedback: true,
  basisOf,
  itemIdentityOf: (node) => [
    node.prompt,
    pathTemplates(node.reads ?? []),
    attachTemplates(node.attach),
    citedBy(node),
    ...searchTemplates(node),
    "{{ knowledge }}",
  ],
};

function fallbackOf(ctx: StepContext, visit: Visit<AgentData>, node: Agent): Json {
  try {
    return renderAll(ctx, visit, "fallback", { fallback: node.fallback }).fallback ?? null;
  } catch (error) {
    // Then a retry asks the model again.
    if (isStepwellError(error)) delete visit.data.gaveUp;
    throw error;
  }
}

function outcomeOf(visit: Visit, node: Agent, output: Json): Outcome {
  const files = filesWritten(visit);
  return { output, next: { route: node.next }, ...(files && { change: { files } }) };
}

/** Templates for the values that its checks and its tools' entries read. An earlier answer may no longer pass those. */
function citedBy(node: Agent): Record<"checked" | "bound", string[]> {
  const pathsOf = (sources: string[]): string[] =>
    citesOf(sources)
      .filter(([root]) => root !== "output" && root !== "args")
      .map(pathTemplate);
  return {
    checked: pathsOf(checksOf(node).map(({ that }) => that)),
    bound: pathsOf(toolEntriesOf(node).flatMap(({ bind, when }) => [...expressionsIn(bind), ...(when ? [when] : [])])),
  };
}

/** All that the model is given. Without `reads` that is everything before it, and what it cites of the time and of counts. */
function basisOf({ definition }: Instance, node: Agent): Basis {
  const { system, model, params, prompt, output, reads, trusted, attach, tools, check, minConfidence } = node;
  const fixed = [
    definition.system,
    system,
    model,
    params,
    prompt,
    output,
    reads,
    trusted,
    attach,
    tools,
    check,
    minConfidence,
    ...[node.examples, node.retrieve].filter(Boolean),
  ];
  const common = { kind: "answer", fixed, readsFiles: Boolean(tools?.length) } as const;
  const knowledge = "{{ knowledge }}";
  if (!reads) {
    const moving = citesOf(workerExpressions(node)).filter(([root]) => root === "now" || root === "visits");
    return { ...common, seesAll: true, templates: { knowledge, moving: moving.map(pathTemplate) } };
  }
  const { checked, bound } = citedBy(node);
  const searched = searchTemplates(node);
  const templates = {
    ...{ prompt, reads: pathTemplates(reads), attach: attachTemplates(attach), checked, knowledge },
    ...(searched.length > 0 && { searched }),
  };
  if (tools?.length) return { ...common, templates: { ...templates, bound } };
  return { ...common, templates, outlivesRedo: node.forEach === undefined };
}
