/** One model call as an effect: what the worker is sent, and what the instance takes from its reply. */

import { deltaSince, digestsOf, historyIn, partsOf } from "../../context/parts.ts";
import { citesOf } from "../../context/scope.ts";
import { hasCode } from "../../contract/errors.ts";
import { addUsage } from "../../contract/instance.ts";
import { isObject, type Json, type JsonObject, mapValues } from "../../contract/json.ts";
import type { Known } from "../../contract/knowledge.ts";
import type { Role } from "../../contract/temporal.ts";
import { CALENDARS, PROFILES } from "../../definition/expressions/runtime/hidden-names.ts";
import { workerExpressions } from "../../definition/nodes/agent.ts";
import type { Question } from "../../definition/question.ts";
import { overlaysOf } from "../core/branches.ts";
import { awaitRaise, capsOf, promptBudget } from "../core/budget.ts";
import { evaluate } from "../core/compute.ts";
import { callTimeoutMs } from "../core/deadline.ts";
import { DEFAULT_ATTEMPTS, DEFAULT_MODEL_TIMEOUT_MS } from "../core/defaults.ts";
import type { CallResult, ModelReply, ModelRequest, Order, PlannedCall } from "../core/effects.ts";
import { historyOf, promptKnowledgeOf, scopeOf, varsOf, workingLayer } from "../core/layers.ts";
import { emit, type StepContext, warn } from "../core/step-context.ts";
import { ask, awaitStored, forget, waitIfPaused } from "../core/work.ts";
import type { Visit } from "../core/work-state.ts";

/** An `agent` node, or a question that the engine or another node type asks. */
export interface Asking extends Question {
  /** Sent to the worker in the place of the node. The keys that the workflow acts on, such as `maxTurns`, stay outside. */
  question?: Question;
  /** What else WORKING shows. */
  working?: JsonObject;
  /** In the place of the node's KNOWLEDGE. */
  known?: Known[];
  /** The workers that make the call, if not the model's. */
  role?: Role;
  /** The part of an output to record in `model.answered`, for an answer that is not the node's own output. */
  answerIn?(output: Json): Json | undefined;
  /** For a call under `confirm: user`. It gives their answer, or throws `ASLEEP` until there is one. */
  confirmWithUser?(call: PlannedCall): { approved: boolean; comment?: string };
  /** Hears how each call that was planned has come out. */
  afterCall?(call: PlannedCall, result: CallResult): void;
}

type Conversation = Pick<ModelRequest, "transcript" | "results" | "summary" | "callsBefore">;

export function askModel(ctx: StepContext, visit: Visit, asking: Asking, conversation: Conversation): ModelReply {
  const { state } = ctx;
  const sent = visit.sentRequest;
  let reply: ModelReply;
  try {
    reply = ask(ctx, visit, "model", () => orderOf(ctx, visit, asking, conversation));
  } catch (error) {
    // The worker could not read the context that the delta builds on, so it gets the whole.
    if (hasCode(error, "CONTEXT_LOST") && sent?.isDelta) state.calls.modelContext = null;
    else if (hasCode(error, "BUDGET_EXCEEDED") && sent) awaitRaise(ctx, visit, error, sent.raises);
    else throw error;
    forget(ctx, visit, ["model"]);
    return askModel(ctx, visit, asking, conversation);
  }
  forget(ctx, visit, ["model"]);
  delete visit.sentRequest;
  state.calls.modelContext = sent ? { hash: reply.context, digests: sent.digests } : null;
  state.budget.usage = addUsage(state.budget.usage, reply.usage);

  const { answer, model, usage, confidence, report, sources } = reply;
  const place = { node: visit.node, visit: visit.id };
  emit(ctx, "context.selected", place, report);
  emit(ctx, "model.answered", place, {
    model,
    attempt: Number(visit.ephemeral.attempt),
    usage,
    confidence,
    ...sources,
    ...(asking.answerIn && "output" in answer && { answer: asking.answerIn(answer.output) }),
    ...("problem" in answer && { problem: answer.problem }),
    ...("calls" in answer && { calls: answer.calls.map(({ number }) => number), mistakes: answer.mistakes }),
  });
  if (typeof confidence === "string" && "output" in answer)
    warn(ctx, { code: "CONFIDENCE_UNCHECKED", message: `minConfidence was ${confidence}`, node: visit.node });
  return reply;
}

function orderOf(ctx: StepContext, visit: Visit, asking: Asking, conversation: Conversation): Order<"model"> {
  const { state, definition } = ctx;
  waitIfPaused(state);
  const overlays = overlaysOf(state, visit.branch);
  const sentAnyway = ["input", "working", "output", "args"];
  const asked = asking.question ?? asking;
  const cites = citesOf(workerExpressions(asked));
  const { vars, ...cited } = scopeOf(
    ctx,
    visit,
    cites.filter(([root = ""]) => !sentAnyway.includes(root)),
  );
  if (PROFILES in cited || CALENDARS in cited)
    Object.assign(cited, evaluate(ctx, visit, "profiles", { kind: "lookUp", sources: workerExpressions(asked) }));
  const timeoutMs = asking.timeout === undefined ? DEFAULT_MODEL_TIMEOUT_MS : callTimeoutMs(ctx, visit, asking.timeout);
  const history = asked.reads ? [] : historyOf(ctx, overlays);
  // `recall` reads what HISTORY has shortened from the records.
  if (asked.tools?.length && history.some((entry) => "original" in entry || "summary" in entry))
    awaitStored(ctx, visit, "history stored");
  const unseenItem = visit.item && !cites.some(([root]) => root === "item") && { item: visit.item.value };
  const parts = partsOf({
    input: state.input,
    vars: { ...mapValues(isObject(vars) ? vars : {}, () => null), ...varsOf(definition, overlays) },
    knowledge: asking.known ?? promptKnowledgeOf(ctx, overlays, visit.node),
    history,
    working: { ...workingLayer(overlays, visit.working), ...unseenItem, ...asking.working },
    ephemeral: { ...visit.ephemeral },
    cited,
  });
  const digests = { ...(asked.reads && historyIn(state.calls.modelContext)), ...digestsOf(parts) };
  visit.sentRequest = { digests, isDelta: state.calls.modelContext !== null, raises: state.budget.raises };
  const request: ModelRequest = {
    definition: state.process.hash,
    node: visit.node,
    visit: visit.id,
    context: deltaSince(state.calls.modelContext, parts, digests),
    branch: visit.branch,
    ...conversation,
    results: [...conversation.results],
    ...(asking.question && { question: asking.question }),
    ...(asked.tools &&
      state.settings.processes && { processes: mapValues(state.settings.processes, ({ hash }) => hash) }),
    caps: capsOf(ctx),
    budgetTokens: promptBudget(ctx),
    timeoutMs,
  };
  const attempt = Number(visit.ephemeral.attempt);
  const summary = `${visit.node}: ask the model${conversation.transcript ? " again, with its tools' results" : ""}${attempt > 1 ? `, attempt ${attempt}` : ""}`;
  return {
    type: "model",
    request,
    summary,
    attempts: asking.retry?.attempts ?? DEFAULT_ATTEMPTS,
    ...(asking.role && { role: asking.role }),
  };
}
