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
  isDue,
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

export function recordedNodes(recording: Recording): RecordedNodes {
  const calls: Called[] = [];
  const unrecorded = new Set<string>();
  /** By node, when each of its visits so far began. The items of a `forEach` share one. */
  const begun = new Map<string, Map<number, number>>();

  /** A step takes as long as it really took, since deadlines and messages may fall before or after its end. */
  function endOf({ node, id, item }: Visit, now: number): { came: Came; at: number } | undefined {
    const visits = begun.get(node) ?? new Map<number, number>();
    const visit = item?.of ?? id;
    const startedAt = visits.get(visit) ?? now;
    begun.set(node, visits.set(visit, startedAt));
    // A `forEach` over an empty list has no item, and so never comes here.
    const real = recording.visits.get(node)?.filter(({ end }) => !(item && end && isEmptyList(end.came)));
    const end = real?.[[...visits.keys()].indexOf(visit)]?.end;
    return end && { came: end.came, at: startedAt + end.tookMs };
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
      const end = endOf(visit, ctx.now);
      const outcome = end && partOf(end.came, visit, "onItemError" in node && node.onItemError === "collect");
      if (!end || !outcome) {
        unrecorded.add(visit.node);
        throw ASLEEP;
      }
      if (!isDue(ctx, visit, "recorded end", end.at, `${visit.node}: take as long as it took`)) throw ASLEEP;
      if ("error" in outcome) throw errorOf(outcome.error);
      const { output, timedOut } = outcome;
      if (timedOut && node.type === "conversation" && node.onTimeout !== undefined)
        return { output, timedOut, next: { route: node.onTimeout } };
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

function isEmptyList(came: Came): boolean {
  return "output" in came && Array.isArray(came.output) && came.output.length === 0;
}

/** An item's part of what its `forEach` gave. */
function partOf(whole: Came, { item }: Visit, collects: boolean): Came | undefined {
  if (!item || "error" in whole) return whole;
  const output = Array.isArray(whole.output) ? whole.output[item.index] : undefined;
  if (!collects || !isObject(output)) return output === undefined ? undefined : { output };
  const { code, message } = isObject(output.error) ? output.error : {};
  return output.ok ? { output: output.result ?? null } : { error: { code: String(code), message: String(message) } };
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
