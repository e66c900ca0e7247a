/** In a replay, the nodes that would call a model, a tool or another process give what they gave in the real instance. */
import { errorOf, StepwellError } from "../../../workflows/contract/errors.ts";
import { isObject, type Json, toJson } from "../../../workflows/contract/json.ts";
import { problemsText } from "../../../workflows/contract/problems.ts";
import { checksOf } from "../../../workflows/definition/common/tools-and-checks.ts";
import { problemsAgainst } from "../../../workflows/definition/json-schema.ts";
import type { NodeOf } from "../../../workflows/definition/schema.ts";
import { sharedKeysOf } from "../../../workflows/engine/core/node-behaviour.ts";
import {
  ASLEEP,
  type Behaviours,
  evaluate,
  type NodeBehaviour,
  once,
  renderAll,
  type StepContext,
  type Visit,
} from "../../../workflows/engine/node-api.ts";
import { BEHAVIOURS } from "../../../workflows/nodes/behaviours.ts";
import type { Came, Recording } from "./recording.ts";

type Outside = NodeOf<"agent" | "tool" | "call" | "conversation">;

/** A tool or a process that a node has called. `args` may hold references. */
export type Called = { node: string; name: string; args: Json };

export interface RecordedNodes {
  behaviours: Behaviours;
  calls: Called[];
  /** The nodes that were reached more often than in the real instance. The replay stands still there. */
  unrecorded: Set<string>;
}

export function recordedNodes({ came }: Recording): RecordedNodes {
  const calls: Called[] = [];
  const unrecorded = new Set<string>();
  /** By node, its visits so far. The items of a `forEach` share one. */
  const visits = new Map<string, number[]>();

  function cameOf({ node, id, item }: Visit, collects: boolean): Came | undefined {
    const known = visits.get(node) ?? [];
    const visit = item?.of ?? id;
    if (!known.includes(visit)) visits.set(node, [...known, visit]);
    const whole = came.get(node)?.[visits.get(node)?.indexOf(visit) ?? 0];
    if (!item || !whole || "error" in whole) return whole;
    const output = Array.isArray(whole.output) ? whole.output[item.index] : undefined;
    if (!collects || !isObject(output)) return output === undefined ? undefined : { output };
    const { code, message } = isObject(output.error) ? output.error : {};
    return output.ok ? { output: output.result ?? null } : { error: { code: String(code), message: String(message) } };
  }

  const recorded = <Node extends Outside>(real: NodeBehaviour<Node>): NodeBehaviour<Node> => ({
    ...real,
    messageOf: () => undefined,
    perform(ctx, visit, node: Outside) {
      if (node.type === "tool" || node.type === "call") {
        const [name, given] = node.type === "tool" ? [node.tool, node.args] : [node.process, node.input];
        const { args = null } = renderAll(ctx, visit, "args", { args: given });
        once(visit, "called", () => calls.push({ node: visit.node, name, args }));
      }
      const outcome = cameOf(visit, "onItemError" in node && node.onItemError === "collect");
      if (!outcome) {
        unrecorded.add(visit.node);
        throw ASLEEP;
      }
      if ("error" in outcome) throw errorOf(outcome.error);
      const { output } = outcome;
      if (node.type === "agent") requireAcceptable(ctx, visit, node, output);
      return { output, next: { route: real.routeOf?.(node as Node, output) ?? sharedKeysOf(node).next ?? [] } };
    },
  });

  const { agent, tool, call, conversation } = BEHAVIOURS;
  return {
    behaviours: {
      ...BEHAVIOURS,
      agent: recorded(agent),
      tool: recorded(tool),
      call: recorded(call),
      conversation: recorded(conversation),
    },
    calls,
    unrecorded,
  };
}

/** A changed `output` or `check` may refuse the answer that was taken then. A fallback never had to pass. */
function requireAcceptable(ctx: StepContext, visit: Visit, node: NodeOf<"agent">, output: Json): void {
  if (node.fallback !== undefined) return;
  const problems = node.output ? problemsAgainst(node.output, output) : [];
  if (problems.length > 0)
    throw new StepwellError("INVALID_OUTPUT", `The recorded answer does not fit: ${problemsText(problems, "it")}`);
  const conditions = Object.fromEntries(checksOf(node).map(({ that }) => [that, that]));
  const held = evaluate(ctx, visit, "checks", { kind: "each", conditions }, { names: toJson({ output }) });
  const failed = Object.keys(conditions).find((that) => held[that] !== true);
  if (failed) throw new StepwellError("INVALID_OUTPUT", `The recorded answer fails the check ${failed}`);
}
