/**
 * One model turn, as a worker takes it: build the prompt, call, and check the answer or plan its calls. The workflow
 * never loads this.
 */

import { contextOfParts } from "../../context/parts.ts";
import { type PromptReport, scopeFor } from "../../context/prompt.ts";
import { hold, type ValueStore } from "../../context/values.ts";
import { hasCode, StepwellError } from "../../contract/errors.ts";
import type { FileRef } from "../../contract/files.ts";
import { type Json, type JsonObject, own } from "../../contract/json.ts";
import type { Limits } from "../../contract/limits.ts";
import { excerpt } from "../../contract/text.ts";
import { toolEntriesOf, workerExpressions } from "../../definition/agent.ts";
import { nodeOf } from "../../definition/lookup.ts";
import type { Definition } from "../../definition/schema.ts";
import type { ModelReply, ModelRequest } from "../../engine/effects.ts";
import { systemOf } from "../../engine/layers.ts";
import { processTool, type ToolPolicy } from "../../engine/remote/tools.ts";
import { briefFor } from "../conversation/brief.ts";
import type { TalkQuestion } from "../conversation/talk.ts";
import { checkAnswer, incompleteness, type Verdict } from "./answer.ts";
import { attachmentsOf, type ReadAttachment } from "./attachments.ts";
import type { ChatReply, ChatRequest } from "./chat.ts";
import { type Composed, compose, type Material } from "./compose.ts";
import { listTools } from "./offer.ts";
import { planCalls } from "./plan-calls.ts";
import { RECALL } from "./recall.ts";
import { type Link, readTranscript, resultOf, turnOf } from "./transcript.ts";

/** When a provider says that the prompt is too long, it is built again at this share of its size, this many times. */
const TRIM = { share: 0.6, times: 3 };

export interface TurnPorts {
  store: ValueStore;
  readAttachment: ReadAttachment;
  /** The whole output behind an entry of HISTORY. */
  readOriginal(visit: number): Promise<Json>;
  /** Every visit that HISTORY stands for, with its whole output. */
  readHistory(): Promise<string>;
  definitionOf(hash: string): Promise<Definition>;
  /** The tool, or those of the pack, with this name. */
  toolsNamed(name: string): Promise<ToolPolicy[]>;
  chat(request: ChatRequest, report: PromptReport): Promise<ChatReply>;
  windowOf(model: string): number | undefined;
}

interface Setting extends TurnPorts {
  definition: Definition;
  request: ModelRequest;
  /** The context, with the request's delta applied. */
  parts: JsonObject;
  limits: Limits;
}

export async function takeTurn(setting: Setting): Promise<Omit<ModelReply, "context">> {
  const { definition, request, store, limits } = setting;
  const { ask, context, scope, schema, judge } = await tasking(setting);
  const transcript = await readTranscript(request.transcript, store);
  const arrived = await Promise.all(request.results.map((result) => resultOf(result, store)));
  for (const result of arrived) transcript.results.set(result.number, result);
  const listed = await listTools(toolEntriesOf(ask), (name) => toolsNamed(setting, name));
  const attached = await attachmentsOf(ask.attach, scope, setting.readAttachment);

  const { reply, report, view, summarize } = await chatWithin(setting, schema, {
    ask,
    context,
    scope,
    listed,
    attached,
    transcript,
  });
  // The record of the call has the whole report. The event does without what went in, which is the longest part.
  const { included, ...brief } = report;
  const facts = { model: reply.model, usage: reply.usage, report: brief };
  const extend = (link: Omit<Link, "parent">): Promise<FileRef> => store.put({ parent: request.transcript, ...link });

  if (reply.toolCalls.length > 0 && ask.tools?.length && !incompleteness(reply)) {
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

  const verdict = await judge(reply);
  const answer =
    "output" in verdict ? verdict : { problem: excerpt(verdict.problem, 1000), text: excerpt(reply.text, 2000) };
  const confidence =
    ask.minConfidence === undefined ? undefined : (reply.confidence ?? "not checked: the provider gave no logprobs");
  return {
    ...facts,
    answer,
    confidence,
    ...(arrived.length > 0 && { transcript: await extend({ results: arrived }) }),
  };
}

/** What the model is asked, and how its answer is judged. An output is in the form in which it enters the instance. */
interface Tasking extends Pick<Material, "ask" | "context" | "scope"> {
  schema: JsonObject | undefined;
  judge(reply: ChatReply): Promise<Verdict>;
}

async function tasking({ definition, request, parts, store, limits }: Setting): Promise<Tasking> {
  const node = nodeOf(definition, request.node);
  const question: TalkQuestion | undefined = request.question;
  const ask: Material["ask"] = {
    prompt: "",
    ...(question ?? (node.type === "agent" && node)),
    system: question
      ? [definition.system, question.system].filter(Boolean).join("\n\n")
      : systemOf(definition, request.node),
  };
  const context = contextOfParts(parts);
  const scope = await scopeFor(workerExpressions(ask), context, store);
  const { inlineValueBytes: inlineBytes, nestingLevels } = limits;
  if (!question?.talk || node.type !== "conversation") {
    const judge = async (reply: ChatReply): Promise<Verdict> => {
      const verdict = checkAnswer(reply, ask, scope, nestingLevels);
      return "output" in verdict ? { output: await hold(verdict.output, store, inlineBytes) } : verdict;
    };
    return { ask, context, scope, schema: ask.output, judge };
  }

  const brief = await briefFor(question.talk, { node, scope, knowledge: context.knowledge, store, inlineBytes });
  // The schema is the longest fixed part of the prompt, so it goes where providers' prefix caches hold it.
  const form = `Give your answer as JSON alone, valid against this JSON Schema:\n${JSON.stringify(brief.schema)}`;
  const system = [ask.system, brief.system, form].filter(Boolean).join("\n\n");
  const params = { ...node.params, ...(question.talk.kind === "room" && node.rooms[question.talk.room]?.params) };
  return {
    ask: { ...ask, system, prompt: brief.prompt, reads: Object.keys(brief.shown), params },
    // A send-back's feedback quotes the node's earlier output, which may be another room's.
    context: { ...context, knowledge: brief.knowledge, working: {} },
    scope: { ...scope, ...brief.names, ...brief.shown },
    schema: brief.schema,
    async judge(reply) {
      const verdict = checkAnswer(reply, { ...ask, output: brief.envelope }, scope, nestingLevels);
      return "output" in verdict ? brief.accept(verdict.output) : verdict;
    },
  };
}

/** Listing `recall` gives a node that has no other tools a way to what was left out. */
async function toolsNamed(setting: Setting, name: string): Promise<ToolPolicy[]> {
  if (name === RECALL.name) return [];
  return setting.toolsNamed(name).catch(async (error) => {
    const hash = own(setting.request.processes, name);
    if (hash === undefined || !hasCode(error, "UNKNOWN_TOOL")) throw error;
    return [processTool(await setting.definitionOf(hash))];
  });
}

async function chatWithin(
  setting: Setting,
  output: JsonObject | undefined,
  material: Material,
): Promise<Composed & { reply: ChatReply }> {
  const { ask } = material;
  const model = ask.model ?? "default";
  const window = setting.windowOf(model) ?? Number.POSITIVE_INFINITY;
  let budget = Math.min(setting.request.budgetTokens, window);
  let refusedAt = Number.POSITIVE_INFINITY;
  for (let trims = 0; ; trims++) {
    const composed = await compose(setting, material, budget);
    const { chat, report } = composed;
    const tooLarge = (why: string): StepwellError =>
      new StepwellError(
        "TOO_LARGE",
        `The prompt has ${report.total} tokens that cannot be left out, and ${why}. Cite or attach less, or use a larger model.`,
      );
    if (report.total > window) throw tooLarge(`the window of the model "${model}" is ${window}`);
    if (report.total >= refusedAt || trims > TRIM.times) throw tooLarge(`the model "${model}" refuses that many`);
    try {
      const request = {
        ...chat,
        model,
        output,
        maxTokens: ask.maxTokens,
        params: ask.params,
        logprobs: ask.minConfidence !== undefined,
      };
      return { ...composed, reply: await setting.chat(request, report) };
    } catch (error) {
      if (!hasCode(error, "CONTEXT_OVERFLOW")) throw error;
      [refusedAt, budget] = [report.total, Math.floor(report.total * TRIM.share)];
    }
  }
}
