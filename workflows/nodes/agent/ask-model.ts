/** One model call as an effect: what the worker is sent, and what the instance takes from its reply. */
import { deltaSince, digestsOf, partsOf } from "../../context/parts.ts";
import { citesOf } from "../../context/scope.ts";
import { hasCode } from "../../contract/errors.ts";
import { addUsage } from "../../contract/instance.ts";
import { isObject, type JsonObject, mapValues } from "../../contract/json.ts";
import { workerExpressions } from "../../definition/agent.ts";
import { durationMs } from "../../definition/duration.ts";
import type { NodeOf } from "../../definition/schema.ts";
import { overlaysOf } from "../../engine/branches.ts";
import { awaitRaise, capsOf } from "../../engine/budget.ts";
import { DEFAULT_ATTEMPTS, DEFAULT_MODEL_TIMEOUT_MS } from "../../engine/defaults.ts";
import type { ModelReply, ModelRequest, Order } from "../../engine/effects.ts";
import { historyOf, scopeOf, varsOf, workingLayer } from "../../engine/layers.ts";
import { emit, type Run } from "../../engine/run.ts";
import type { Visit } from "../../engine/state.ts";
import { ask, forget, holdIfPaused } from "../../engine/work.ts";

/** An `agent` node, or a question that the engine asks of its own accord. */
export interface Asking extends Partial<Omit<NodeOf<"agent">, "type">> {
  question?: ModelRequest["question"];
  /** What else WORKING shows. */
  working?: JsonObject;
}

type Conversation = Pick<ModelRequest, "transcript" | "results">;

/** How the request that is out was made. */
type Sent = { digests: Record<string, string>; isDelta: boolean; raises: number };

export function askModel(run: Run, visit: Visit, asking: Asking, conversation: Conversation): ModelReply {
  const { state } = run;
  const sent = visit.data.sent as Sent | undefined;
  let reply: ModelReply;
  try {
    reply = ask(run, visit, "model", () => orderOf(run, visit, asking, conversation));
  } catch (error) {
    // The worker could not read the context that the delta builds on, so it gets the whole.
    if (hasCode(error, "CONTEXT_LOST") && sent?.isDelta) state.modelContext = null;
    else if (hasCode(error, "BUDGET_EXCEEDED") && sent) awaitRaise(run, visit, error.message, sent.raises);
    else throw error;
    forget(run, visit, ["model"]);
    return askModel(run, visit, asking, conversation);
  }
  forget(run, visit, ["model"]);
  delete visit.data.sent;
  state.modelContext = reply.context !== null && sent ? { hash: reply.context, digests: sent.digests } : null;
  state.usage = addUsage(state.usage, reply.usage);

  const { answer, model, usage, confidence, report } = reply;
  const place = { node: visit.node, visit: visit.id };
  emit(run, "context.selected", place, report);
  emit(run, "model.answered", place, {
    model,
    attempt: visit.ephemeral.attempt,
    usage,
    confidence,
    ...("problem" in answer && { problem: answer.problem }),
    ...("calls" in answer && { calls: answer.calls.map(({ number }) => number), mistakes: answer.mistakes }),
  });
  return reply;
}

function orderOf(run: Run, visit: Visit, asking: Asking, conversation: Conversation): Order<"model"> {
  const { state, definition } = run;
  holdIfPaused(state);
  const overlays = overlaysOf(state, visit.branch);
  const sentAnyway = ["input", "working", "output", "args"];
  const { vars, ...cited } = scopeOf(
    run,
    visit,
    citesOf(workerExpressions(asking)).filter(([root = ""]) => !sentAnyway.includes(root)),
  );
  const parts = partsOf({
    input: state.input,
    vars: { ...mapValues(isObject(vars) ? vars : {}, () => null), ...varsOf(definition, overlays) },
    history: historyOf(run, overlays),
    working: { ...workingLayer(overlays, visit.working), ...asking.working },
    ephemeral: { ...visit.ephemeral },
    cited,
  });
  const sent: Sent = { digests: digestsOf(parts), isDelta: state.modelContext !== null, raises: state.budget.raises };
  visit.data.sent = sent;
  const request: ModelRequest = {
    definition: state.process.hash,
    node: visit.node,
    visit: visit.id,
    context: deltaSince(state.modelContext, parts, sent.digests),
    transcript: conversation.transcript,
    results: [...conversation.results],
    ...(asking.question && { question: asking.question }),
    caps: capsOf(run),
    budgetTokens: definition.context?.maxTokens ?? state.settings.limits.promptTokens,
    timeoutMs: asking.timeout === undefined ? DEFAULT_MODEL_TIMEOUT_MS : durationMs(asking.timeout),
  };
  const attempt = Number(visit.ephemeral.attempt);
  const summary = `${visit.node}: ask the model${conversation.transcript ? " again, with its tools' results" : ""}${attempt > 1 ? `, attempt ${attempt}` : ""}`;
  return { type: "model", request, summary, attempts: asking.retry?.attempts ?? DEFAULT_ATTEMPTS };
}
