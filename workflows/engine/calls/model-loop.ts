/**
 * The agent loop: ask the model, run the calls that it makes side by side, and ask again until it gives a usable
 * answer.
 */

import type { Mount } from "../../context/overlay.ts";
import {
  errorOf,
  failureOf,
  hasCode,
  isConfigurationFault,
  isStepwellError,
  StepwellError,
} from "../../contract/errors.ts";
import { type Json, toJson } from "../../contract/json.ts";
import { excerpt } from "../../contract/text.ts";
import { summarizerOf } from "../../definition/uses.ts";
import { DEFAULT_TOOL_ERRORS } from "../core/defaults.ts";
import type { CallResult, PlannedCall } from "../core/effects.ts";
import { decideIncident } from "../core/incidents.ts";
import { emit, type StepContext } from "../core/step-context.ts";
import { closeTask, taskOf } from "../core/tasks.ts";
import type { Loop } from "../core/visit-parts.ts";
import { ASLEEP, BLOCKED, forget, isBusy, isWaiting, once, tagsOf } from "../core/work.ts";
import type { Visit } from "../core/work-state.ts";
import { askSummary } from "../services/compression.ts";
import { type Asking, askModel } from "./ask-model.ts";
import { callTool, hasBegun, settleAsDone } from "./call-tool.ts";

/** An unusable answer goes back to the model, with the cause, this many times. */
const REPAIRS = 2;
const TURNS_AFTER_FAILED_SUMMARY = 4;

function loopOf(visit: Visit): Loop {
  visit.loop ??= { transcript: null, calls: [], results: [], turns: 0, errors: 0, lastError: "", files: null };
  return visit.loop;
}

export function filesWritten(visit: Visit): Mount[] | null {
  return loopOf(visit).files;
}

/** Lets a visit `converse` afresh. Its working files stay, and its calls go on being numbered. */
export function restartConversation(ctx: StepContext, visit: Visit): void {
  const { files, lastCall } = loopOf(visit);
  delete visit.loop;
  Object.assign(loopOf(visit), { files }, lastCall && { lastCall, callsBefore: lastCall });
  visit.ephemeral = {};
  forget(ctx, visit, ["model", "summary"]);
}

export function converse(ctx: StepContext, visit: Visit, asking: Asking): Json {
  const loop = loopOf(visit);
  while (loop.answer === undefined) {
    const isSummarized = summarizeTurns(ctx, visit, loop, asking);
    runCalls(ctx, visit, loop, asking);
    // A cancelled visit only waits for its running calls, and does not ask the model again.
    if (visit.abandoned) return null;
    if (!isSummarized) throw isBusy(visit) ? ASLEEP : BLOCKED;
    checkBounds(ctx, loop, asking);

    const attempt = Number(visit.ephemeral.attempt ?? 1);
    visit.ephemeral.attempt = attempt;
    const { results, summary, callsBefore } = loop;
    const { answer, transcript, summarize } = askModel(ctx, visit, asking, {
      transcript: loop.transcript,
      results,
      ...toJson({ summary, callsBefore }),
    });
    if (transcript) Object.assign(loop, { transcript, results: [] });
    if ("output" in answer) loop.answer = answer.output;
    else if ("calls" in answer) {
      Object.assign(loop, { calls: answer.calls, turns: loop.turns + 1, errors: loop.errors + answer.mistakes.length });
      loop.lastCall = answer.calls.at(-1)?.number ?? loop.lastCall ?? 0;
      if (loop.summaryPause) loop.summaryPause--;
      else if (summarize) loop.toSummarize = summarize;
      loop.lastError = answer.mistakes.at(-1) ?? loop.lastError;
      for (const { tool, facts } of answer.calls) ctx.state.settings.tools[tool] = facts;
      visit.ephemeral = { attempt };
    } else if (attempt <= REPAIRS)
      visit.ephemeral = { attempt: attempt + 1, lastError: answer.problem, partialText: answer.text };
    else {
      visit.ephemeral = {};
      throw new StepwellError(
        "INVALID_OUTPUT",
        `The model gave no usable answer in ${attempt} attempts. The last: ${answer.problem}`,
      );
    }
  }
  return loop.answer;
}

/** Summarizes older turns while the last turn's calls run. False while the summary is awaited. If it fails, the turns stay as they are. */
function summarizeTurns(ctx: StepContext, visit: Visit, loop: Loop, asking: Asking): boolean {
  const { transcript, toSummarize: turns, summary: earlier } = loop;
  const model = summarizerOf(ctx.definition);
  if (!transcript || !turns || model === undefined || visit.abandoned) return true;
  const place = { node: visit.node, visit: visit.id };
  try {
    const { text, problem, usage } = askSummary(ctx, visit, () => ({
      ...place,
      model,
      of: {
        transcript,
        turns,
        task: excerpt((asking.question ?? asking).prompt ?? "", 1000),
        ...(earlier && { earlier }),
      },
    }));
    emit(ctx, "context.summarized", place, { of: "transcript", turns, usage, problem });
    Object.assign(loop, text ? { summary: { turns, text } } : { summaryPause: TURNS_AFTER_FAILED_SUMMARY });
    delete loop.toSummarize;
    return true;
  } catch (signal) {
    if (!isWaiting(signal)) throw signal;
    return false;
  }
}

/** Each count starts again, so that an incident's `retry` goes on with the same conversation. */
function checkBounds(
  { state }: StepContext,
  loop: Loop,
  { maxTurns = state.settings.limits.maxTurns, maxToolErrors = DEFAULT_TOOL_ERRORS }: Asking,
): void {
  if (loop.errors > maxToolErrors) {
    loop.errors = 0;
    throw new StepwellError(
      "MAX_TOOL_ERRORS",
      `More than ${maxToolErrors} tool calls went wrong (maxToolErrors). The last: ${loop.lastError}`,
    );
  }
  if (loop.turns >= maxTurns) {
    loop.turns = 0;
    throw new StepwellError("MAX_TURNS", `The model has no answer after ${maxTurns} turns (maxTurns).`);
  }
}

function runCalls(ctx: StepContext, visit: Visit, loop: Loop, asking: Asking): void {
  let isHeld = false;
  for (const call of loop.calls) {
    try {
      const result = resultOf(ctx, visit, loop, call, asking);
      loop.results.push(result);
      asking.afterCall?.(call, result);
      loop.calls = loop.calls.filter((other) => other !== call);
      if ("error" in result) Object.assign(loop, { errors: loop.errors + 1, lastError: result.error });
      forget(
        ctx,
        visit,
        tagsOf(visit).filter((tag) => tag.endsWith(` ${call.number}`)),
      );
    } catch (signal) {
      if (!isWaiting(signal) || !ctx.state.works[visit.key]) throw signal;
      isHeld ||= signal === BLOCKED;
    }
  }
  if (loop.calls.length > 0) throw isHeld ? BLOCKED : ASLEEP;
}

/**
 * Whatever goes wrong with a call is the model's to hear of, except an unknown outcome or a fault of the
 * configuration. Those take a person.
 */
function resultOf(ctx: StepContext, visit: Visit, loop: Loop, call: PlannedCall, asking: Asking): CallResult {
  const { title, retry, confirmWithUser } = asking;
  const { number, tool, args } = call;
  if (visit.abandoned && !hasBegun(visit, number)) {
    const confirmation = taskOf(ctx.state, visit, `confirm ${number}`);
    if (confirmation) closeTask(ctx, confirmation, "its step was withdrawn");
    return { number, error: "The step was withdrawn." };
  }
  if (visit.abandoned && call.facts.risk === "read") return { number, error: "The step was withdrawn." };
  try {
    const fault = visit.results[`fault ${number}`];
    if (fault && "failure" in fault) throw errorOf(fault.failure);
    const byUser = call.confirm === "user" ? confirmWithUser : undefined;
    const { approved = true, comment = "" } = byUser ? once(visit, `user ${number}`, () => byUser(call)) : {};
    if (!approved)
      throw new StepwellError("TOOL_REJECTED", `The user did not confirm the call of ${tool}. ${comment}`.trim());
    const facts = { ...call.facts, confirm: call.facts.confirm || (call.confirm !== false && !byUser) };
    const { result, files } = callTool(ctx, visit, {
      number,
      tool,
      args,
      facts,
      title,
      byModel: true,
      among: loop.calls.length,
      files: loop.files ?? undefined,
      attempts: retry?.attempts,
    });
    loop.files = files ?? loop.files;
    return { number, result };
  } catch (error) {
    if (!isStepwellError(error)) throw error;
    // The incident's answer is about this failure, so the call must not be tried again before that has come.
    if (isConfigurationFault(error)) visit.results[`fault ${number}`] = { failure: failureOf(error) };
    const failure = { code: error.code, message: excerpt(failureOf(error).message, 1000) };
    if (!taskOf(ctx.state, visit, `incident ${number}`) && !visit.results[`incident ${number}`]) {
      emit(ctx, "tool.failed", { node: visit.node, visit: visit.id }, { tool, args, call: number, error: failure });
    }
    const isUnknown = hasCode(error, "OUTCOME_UNKNOWN");
    if (!isUnknown && (visit.abandoned || !isConfigurationFault(error)))
      return { number, error: failure.message, miss: hasCode(error, "TOOL_REJECTED") ? "rejected" : "failed" };

    const incident = {
      node: visit.node,
      visit: visit.id,
      canSkip: true,
      tag: `incident ${number}`,
      details: { tool, args },
    };
    const reply = decideIncident(ctx, visit, failure, incident);
    // On `fail` the instance ends, once the calls beside this one have been seen through.
    if (!ctx.state.works[visit.key]) throw ASLEEP;
    if (!reply) return { number, error: failure.message };
    if (reply.decision === "retry") {
      const failed = Object.entries(visit.results).filter(
        ([tag, one]) => tag.endsWith(` ${number}`) && "failure" in one,
      );
      forget(ctx, visit, [`call ${number}`, ...failed.map(([tag]) => tag)]);
      return resultOf(ctx, visit, loop, call, asking);
    }
    settleAsDone(ctx, visit, number, reply.data);
    return reply.data === null
      ? { number, error: `${failure.message} ${reply.by} skipped the call.` }
      : { number, result: reply.data };
  }
}
