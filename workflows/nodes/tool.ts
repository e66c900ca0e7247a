import { hasCode, isStepwellError, StepwellError } from "../contract/errors.ts";
import { own, toJson } from "../contract/json.ts";
import { asText, excerpt } from "../contract/text.ts";
import { durationMs } from "../definition/duration.ts";
import type { NodeOf } from "../definition/schema.ts";
import { overlaysOf } from "../engine/branches.ts";
import { renderAll } from "../engine/compute.ts";
import { DEFAULT_ATTEMPTS, DEFAULT_TOOL_TIMEOUT_MS } from "../engine/defaults.ts";
import type { ToolReply, ToolRequest } from "../engine/effects.ts";
import { filesOf } from "../engine/layers.ts";
import type { NodeBehaviour } from "../engine/node-type.ts";
import { emit, type Run } from "../engine/run.ts";
import type { State, ToolFacts, Visit } from "../engine/state.ts";
import { askPerson } from "../engine/tasks.ts";
import { ask, forget, once, recall } from "../engine/work.ts";

type Tool = NodeOf<"tool">;

export const tool: NodeBehaviour<Tool> = {
  perform(run, visit, node) {
    const { state, definition } = run;
    const facts = own(state.settings.tools, node.tool);
    if (!facts) throw new StepwellError("UNKNOWN_TOOL", `"${node.tool}" was not configured when this instance started`);
    const { args = {} } = renderAll(run, visit, "args", { args: node.args });
    const request = once(
      visit,
      "request",
      (): ToolRequest => ({
        tool: node.tool,
        node: visit.node,
        visit: visit.id,
        call: 1,
        args,
        scopes: definition.scopes ?? [],
        files: filesOf(overlaysOf(state, visit.branch)),
        timeoutMs: node.timeout ? durationMs(node.timeout) : (facts.timeoutMs ?? DEFAULT_TOOL_TIMEOUT_MS),
      }),
    );
    if (once(visit, "needs confirming", () => facts.confirm || (state.distrusted && facts.risk !== "read"))) {
      confirm(run, visit, node, facts, request);
    }
    const { result, files } = call(run, visit, node, facts, request);
    recordCall(run, visit, request, { result, files });
    return { output: result, next: { route: node.next }, ...(files && { change: { files } }) };
  },

  /** After an unknown outcome, giving an output says that the call did happen, and so can be compensated. */
  skip(run, visit, node, output) {
    const request = recall<ToolRequest>(visit, "request");
    if (visit.data.unknown && request && output !== null) recordCall(run, visit, request, { result: output });
    return { output, next: { route: node.next } };
  },
};

/** The arguments are fixed before this, so those that a person confirms are those that run. */
function confirm(run: Run, visit: Visit, node: Tool, facts: ToolFacts, request: ToolRequest): void {
  const { state } = run;
  ask(run, visit, "check", () => ({
    type: "checkTool",
    request,
    summary: `${visit.node}: check the arguments of ${node.tool}`,
  }));
  const reply = askPerson(run, visit, "confirm", () => ({
    kind: "tool",
    node: visit.node,
    visit: visit.id,
    seats: facts.assignees,
    decisions: ["approve", "reject"],
    details: toJson({
      title: node.title,
      tool: node.tool,
      args: request.args,
      risk: facts.risk,
      why: facts.confirm ? undefined : "The context was reconstructed after records were lost.",
    }),
  }));
  if (reply.decision === "approve") {
    if (facts.risk !== "read") state.distrusted = false;
    return;
  }
  forget(run, visit, ["confirm"]);
  const comment = reply.comment === null ? "" : `: ${excerpt(asText(reply.comment), 500)}`;
  throw new StepwellError("TOOL_REJECTED", `${reply.by} rejected the call of ${node.tool}${comment}`);
}

function call(run: Run, visit: Visit, node: Tool, facts: ToolFacts, request: ToolRequest): ToolReply {
  const { state } = run;
  // A call that cannot be undone bars the way back from the moment that it may have begun.
  const before = once(visit, "ledger", () => enterIrreversible(state, visit, node, facts));
  try {
    return ask(run, visit, "call", () => ({
      type: "tool",
      request,
      summary: `${visit.node}: call ${node.tool}`,
      attempts: facts.repeatable ? (node.retry?.attempts ?? DEFAULT_ATTEMPTS) : 1,
      ...(facts.risk !== "read" && { changesWorld: true }),
    }));
  } catch (error) {
    const isUnknown = hasCode(error, "TIMEOUT", "CANCELLED", "OUTCOME_UNKNOWN", "INTERNAL") && facts.risk !== "read";
    if (isUnknown) visit.data.unknown = true;
    if (isUnknown && (!facts.repeatable || visit.abandoned || facts.undo === "compensate")) {
      throw new StepwellError("OUTCOME_UNKNOWN", `${node.tool} may or may not have done its work: ${error.message}`);
    }
    if (isStepwellError(error) && !visit.data.unknown) {
      if (before) state.irreversible[visit.node] = before;
      else delete state.irreversible[visit.node];
      forget(run, visit, ["ledger"]);
    }
    throw error;
  }
}

/** Gives the entry that it replaced. */
function enterIrreversible(
  state: State,
  visit: Visit,
  node: Tool,
  facts: ToolFacts,
): State["irreversible"][string] | undefined {
  const before = own(state.irreversible, visit.node);
  if (facts.undo === "impossible") state.irreversible[visit.node] = { tool: node.tool, ...placeOf(visit) };
  return before;
}

function placeOf(visit: Visit): { visit: number; branch: string } {
  return { visit: visit.replaces?.visit ?? visit.id, branch: visit.replaces?.branch ?? visit.branch };
}

/** A tool that only reads needs no record beyond its visit's. */
function recordCall(run: Run, visit: Visit, request: ToolRequest, { result, files = request.files }: ToolReply): void {
  const { tool: name, args, node } = request;
  const facts = own(run.state.settings.tools, name);
  if (!facts || facts.risk === "read") return;
  const record = emit(run, "tool.completed", { node, visit: visit.id }, { tool: name, args });
  if (facts.undo !== "compensate") return;
  record.call = { key: `${visit.id}:${request.call}`, node, ...placeOf(visit), tool: name, args, result, files };
}
