/**
 * One model turn, as a worker takes it: build the prompt, call, and check the answer or plan its calls. The workflow
 * never loads this.
 */

import type { ValueStore } from "../../../workflows/context/values.ts";
import { hasCode, StepwellError } from "../../../workflows/contract/errors.ts";
import type { FileRef } from "../../../workflows/contract/files.ts";
import type { Json, JsonObject } from "../../../workflows/contract/json.ts";
import type { Limits } from "../../../workflows/contract/limits.ts";
import type { PromptReport } from "../../../workflows/contract/prompt-report.ts";
import { excerpt } from "../../../workflows/contract/text.ts";
import { toolEntriesOf } from "../../../workflows/definition/common/tools-and-checks.ts";
import type { Definition } from "../../../workflows/definition/schema.ts";
import type { ModelReply, ModelRequest } from "../../../workflows/engine/core/effects.ts";
import { incompleteness } from "../answers/answer.ts";
import { withWrittenCalls } from "../answers/call-markup.ts";
import type { ChatReply, ChatRequest } from "../answers/chat.ts";
import type { LearningPort } from "../learning/learning.ts";
import type { PastVisits } from "../prompt/past.ts";
import type { ToolPolicy } from "../tools/policy.ts";
import { processSource } from "../tools/process-source.ts";
import type { Toolbox } from "../tools/toolbox.ts";
import { assignmentOf } from "./assignment.ts";
import { attachmentsOf, type ReadAttachment } from "./attachments.ts";
import { type Composed, compose, type Material } from "./compose.ts";
import { listTools } from "./offer.ts";
import { planCalls } from "./plan-calls.ts";
import { RECALL } from "./recall.ts";
import { type Link, readTranscript, resultOf, turnOf } from "./transcript.ts";

/**
 * When a provider says that the prompt is too long, it is built again at `share` of its size, this many `times`. One
 * that is still more than `leastGain` of the refused size is not worth sending.
 */
const TRIM = { share: 0.6, times: 3, leastGain: 0.9 };
/** For a model whose settings give no window. No provider takes much more, and one that takes less says so. */
const UNKNOWN_WINDOW_TOKENS = 1_000_000;

/** What any effect needs that calls a model. */
export interface ChatPorts {
  store: ValueStore;
  chat(request: ChatRequest, report: PromptReport): Promise<ChatReply>;
  windowOf(model: string): number | undefined;
}

export interface TurnPorts extends ChatPorts {
  readAttachment: ReadAttachment;
  /** The whole output behind an entry of HISTORY. */
  readOriginal(visit: number): Promise<Json>;
  /** Every visit that HISTORY stands for, with its whole output. */
  readHistory(): Promise<string>;
  past: PastVisits;
  definitionOf(hash: string): Promise<Definition>;
  toolbox: Toolbox;
  learning: LearningPort;
  /** Those of a configured model's settings that shape its answers. */
  settingsOf(model: string): Json;
}

export interface Setting extends TurnPorts {
  definition: Definition;
  request: ModelRequest;
  /** The context, with the request's delta applied. */
  parts: JsonObject;
  limits: Limits;
}

export async function takeTurn(setting: Setting): Promise<Omit<ModelReply, "context">> {
  const { definition, request, store, limits } = setting;
  const { schema, judge, settle, questionFor, ...contents } = await assignmentOf(setting);
  const settled = await settle?.();
  if (settled) return settled;
  const { ask, scope } = contents;
  const transcript = await readTranscript(request.transcript, store);
  const arrived = await Promise.all(request.results.map((result) => resultOf(result, store)));
  for (const result of arrived) transcript.results.set(result.number, result);
  const listed = await listTools(toolEntriesOf(ask), (name) => toolsNamed(setting, name));
  const attached = await attachmentsOf(ask, scope, setting.readAttachment);

  const { reply, report, view, summarize } = await chatWithin(setting, schema, {
    ...contents,
    listed,
    attached,
    transcript,
  });
  // The record of the call has the whole report. The event does without what went in, which is the longest part.
  const { included, ...brief } = report;
  const facts = { model: reply.model, usage: reply.usage, report: brief };
  const extend = (link: Omit<Link, "parent">): Promise<FileRef> => store.put({ parent: request.transcript, ...link });

  if (reply.toolCalls.length > 0 && !incompleteness(reply)) {
    const before = transcript.turns.at(-1)?.calls.at(-1)?.number ?? request.callsBefore ?? 0;
    const ids = new Set(transcript.turns.flatMap(({ calls }) => calls.map(({ id }) => id)));
    const calls = reply.toolCalls.map((call, at) => ({
      ...call,
      number: before + at + 1,
      id: ids.has(call.id) ? `${call.id.slice(0, 30)}_${before + at + 1}` : call.id,
    }));
    const plan = await planCalls(calls, {
      listed,
      view,
      scope,
      store,
      questionFor,
      granted: definition.scopes ?? [],
      nestingLevels: limits.nestingLevels,
    });
    const link = {
      results: [...arrived, ...plan.results],
      turn: turnOf(reply, calls),
      loaded: plan.loaded,
    };
    const answer = { calls: plan.calls, mistakes: plan.mistakes };
    return { ...facts, answer, transcript: await extend(link), ...(summarize && { summarize }) };
  }

  const { sources, ...verdict } = await judge(reply, transcript, listed);
  const answer =
    "output" in verdict ? verdict : { problem: excerpt(verdict.problem, 1000), text: excerpt(reply.text, 2000) };
  const confidence =
    ask.minConfidence === undefined ? undefined : (reply.confidence ?? "not checked: the provider gave no logprobs");
  return {
    ...facts,
    answer,
    confidence,
    ...(sources && { sources }),
    ...(arrived.length > 0 && { transcript: await extend({ results: arrived }) }),
  };
}

/** Listing `recall` gives a node that has no other tools a way to what was left out. */
async function toolsNamed({ toolbox, request, definitionOf }: Setting, name: string): Promise<ToolPolicy[]> {
  if (name === RECALL.name) return [];
  return toolbox.with(processSource(request.processes ?? {}, definitionOf)).policies(name);
}

async function chatWithin(
  setting: Setting,
  output: JsonObject | undefined,
  material: Material,
): Promise<Composed & { reply: ChatReply }> {
  const { ask } = material;
  const model = ask.model ?? "default";
  const window = setting.windowOf(model) ?? UNKNOWN_WINDOW_TOKENS;
  const size = { budget: Math.min(setting.request.budgetTokens, window), window };
  // After a call that did not go through, code may put other words in place of the model's.
  const isReply = material.chat?.isReply && ![...material.transcript.results.values()].some(({ miss }) => miss);
  let refusedAt = Number.POSITIVE_INFINITY;
  for (let trims = 0; ; trims++) {
    let composed = await compose(setting, material, size);
    // What the step works on goes only when leaving out everything else has not made the prompt smaller.
    if (composed.report.total > refusedAt * TRIM.leastGain) {
      size.window = size.budget;
      composed = await compose(setting, material, size);
    }
    const { chat, report } = composed;
    const tooLarge = (why: string): StepwellError =>
      new StepwellError(
        "TOO_LARGE",
        `The prompt has ${report.total} tokens that cannot be left out, and ${why}. Cite or attach less, or use a larger model.`,
      );
    if (report.total > (setting.windowOf(model) ?? Number.POSITIVE_INFINITY))
      throw tooLarge(`the window of the model "${model}" is ${window}`);
    if (report.total >= refusedAt || trims > TRIM.times) throw tooLarge(`the model "${model}" refuses that many`);
    try {
      const request = {
        ...chat,
        model,
        output,
        maxTokens: ask.maxTokens,
        params: ask.params,
        logprobs: ask.minConfidence !== undefined,
        ...(isReply && { isReply }),
      };
      // A node that lists only `recall` is not offered it until something is left out, but may call it.
      const tools = chat.tools ?? (ask.tools?.length ? [RECALL] : []);
      return { ...composed, reply: withWrittenCalls(await setting.chat(request, report), { ...request, tools }) };
    } catch (error) {
      if (!hasCode(error, "CONTEXT_OVERFLOW")) throw error;
      refusedAt = report.total;
      size.budget = Math.min(size.budget, Math.floor(report.total * TRIM.share));
    }
  }
}
