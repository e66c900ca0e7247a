import { deltaSince, digestsOf, partsOf } from "../../context/parts.ts";
import { citesOf } from "../../context/scope.ts";
import { hasCode, StepwellError } from "../../contract/errors.ts";
import { addUsage } from "../../contract/instance.ts";
import { isObject, type Json, type JsonObject, mapValues } from "../../contract/json.ts";
import { expressionsIn } from "../../definition/template.ts";
import { overlaysOf } from "../../engine/branches.ts";
import { DEFAULT_ATTEMPTS, DEFAULT_MODEL_TIMEOUT_MS } from "../../engine/defaults.ts";
import type { ModelReply, ModelRequest, Order } from "../../engine/effects.ts";
import { historyOf, scopeOf, varsOf, workingLayer } from "../../engine/layers.ts";
import { emit, type Run } from "../../engine/run.ts";
import type { Visit } from "../../engine/state.ts";
import { ask, forget } from "../../engine/work.ts";

/** An unusable answer goes back to the model, with the cause, this many times. */
const REPAIRS = 2;

interface Asking {
  /** Whatever cites values for the prompt. */
  templates?: Json;
  question?: ModelRequest["question"];
  /** What else WORKING shows. */
  working?: JsonObject;
  timeoutMs?: number | undefined;
  attempts?: number | undefined;
}

/** Asks until the answer is usable. Each attempt is its own effect, and EPHEMERAL says which one is running. */
export function askModel(run: Run, visit: Visit, asking: Asking): Json {
  while (visit.data.answer === undefined) {
    const attempt = Number(visit.ephemeral.attempt ?? 1);
    visit.ephemeral.attempt = attempt;
    const { answer } = call(run, visit, asking, attempt);
    if ("output" in answer) visit.data.answer = answer.output;
    else if (attempt <= REPAIRS)
      visit.ephemeral = { attempt: attempt + 1, lastError: answer.problem, partialText: answer.text };
    else {
      visit.ephemeral = {};
      throw new StepwellError(
        "INVALID_OUTPUT",
        `The model gave no usable answer in ${attempt} attempts. The last: ${answer.problem}`,
      );
    }
  }
  return visit.data.answer;
}

function call(run: Run, visit: Visit, asking: Asking, attempt: number): ModelReply {
  const { state } = run;
  let reply: ModelReply;
  try {
    reply = ask(run, visit, "model", () => orderOf(run, visit, asking, attempt));
  } catch (error) {
    if (!hasCode(error, "CONTEXT_LOST") || !visit.data.sentDelta) throw error;
    // The worker could not read the context that the delta builds on, so it gets the whole.
    state.modelContext = null;
    forget(run, visit, ["model"]);
    return call(run, visit, asking, attempt);
  }
  forget(run, visit, ["model"]);
  state.modelContext =
    reply.context === null ? null : { hash: reply.context, digests: visit.data.digests as Record<string, string> };
  delete visit.data.digests;
  state.usage = addUsage(state.usage, reply.usage);
  const place = { node: visit.node, visit: visit.id };
  const problem = "problem" in reply.answer ? reply.answer.problem : undefined;
  emit(run, "context.selected", place, reply.report);
  emit(run, "model.answered", place, { model: reply.model, attempt, usage: reply.usage, problem });
  return reply;
}

function orderOf(run: Run, visit: Visit, asking: Asking, attempt: number): Order<"model"> {
  const { state, definition } = run;
  const overlays = overlaysOf(state, visit.branch);
  const cites = citesOf(expressionsIn(asking.templates)).filter(([root = ""]) => !["input", "working"].includes(root));
  const { vars, ...cited } = scopeOf(run, visit, cites);
  const parts = partsOf({
    input: state.input,
    vars: { ...mapValues(isObject(vars) ? vars : {}, () => null), ...varsOf(definition, overlays) },
    history: historyOf(run, overlays),
    working: { ...workingLayer(overlays, visit.working), ...asking.working },
    ephemeral: { ...visit.ephemeral },
    cited,
  });
  const digests = digestsOf(parts);
  Object.assign(visit.data, { digests, sentDelta: state.modelContext !== null });
  const request: ModelRequest = {
    definition: state.process.hash,
    node: visit.node,
    visit: visit.id,
    context: deltaSince(state.modelContext, parts, digests),
    ...(asking.question && { question: asking.question }),
    budgetTokens: definition.context?.maxTokens ?? state.settings.limits.promptTokens,
    timeoutMs: asking.timeoutMs ?? DEFAULT_MODEL_TIMEOUT_MS,
  };
  const summary = `${visit.node}: ask the model${attempt > 1 ? `, attempt ${attempt}` : ""}`;
  return { type: "model", request, summary, attempts: asking.attempts ?? DEFAULT_ATTEMPTS };
}
