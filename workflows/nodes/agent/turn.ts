/**
 * One model turn, as a worker takes it: build the prompt, call, and check the answer or plan its calls. The workflow
 * never loads this.
 */
import { contextOfParts, type ModelContext } from "../../context/parts.ts";
import { type Ask, buildPrompt, type PromptReport, scopeFor } from "../../context/prompt.ts";
import { hold, type ValueStore } from "../../context/values.ts";
import { hasCode, StepwellError } from "../../contract/errors.ts";
import type { FileRef } from "../../contract/files.ts";
import type { Json, JsonObject } from "../../contract/json.ts";
import type { Limits } from "../../contract/limits.ts";
import { excerpt } from "../../contract/text.ts";
import { toolEntriesOf, workerExpressions } from "../../definition/agent.ts";
import { nodeOf } from "../../definition/lookup.ts";
import type { Definition, NodeOf } from "../../definition/schema.ts";
import type { ModelReply, ModelRequest } from "../../engine/effects.ts";
import { systemOf } from "../../engine/layers.ts";
import type { ToolPolicy } from "../../engine/remote/tools.ts";
import { checkAnswer, incompleteness } from "./answer.ts";
import { type Attached, attachmentsOf, type ReadAttachment } from "./attachments.ts";
import { ATTACHMENT_TOKENS, type ChatMessage, type ChatReply, type ChatRequest } from "./chat.ts";
import { type Listed, listTools, offerOf } from "./offer.ts";
import { planCalls } from "./plan-calls.ts";
import { RECALL, type View, viewOf } from "./recall.ts";
import { fitTranscript, type Link, readTranscript, resultOf, type Transcript, turnOf } from "./transcript.ts";

/** Of what is left after the parts that are never cut, a node with tools keeps this share for their results. */
const TRANSCRIPT_SHARE = 0.6;
const ANSWER_SHARE = 1 / 12;
/** When a provider says that the prompt is too long, it is built again at this share of its size, this many times. */
const TRIM = { share: 0.6, times: 3 };

export interface TurnPorts {
  store: ValueStore;
  readAttachment: ReadAttachment;
  /** The whole output behind an entry of HISTORY. */
  readOriginal(visit: number): Promise<Json>;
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

/** All that a prompt is made from, whatever its budget. */
interface Material {
  ask: Ask & Partial<NodeOf<"agent">>;
  context: ModelContext;
  scope: JsonObject;
  listed: Listed[];
  attached: Attached;
  transcript: Transcript;
}

export async function takeTurn(setting: Setting): Promise<Omit<ModelReply, "context">> {
  const { definition, request, store, limits } = setting;
  const node = nodeOf(definition, request.node);
  const ask: Material["ask"] = {
    prompt: "",
    ...(node.type === "agent" && node),
    ...request.question,
    system: systemOf(definition, request.node),
  };
  const context = contextOfParts(setting.parts);
  const scope = await scopeFor(workerExpressions(ask), context, store);
  const transcript = await readTranscript(request.transcript, store);
  const arrived = await Promise.all(request.results.map((result) => resultOf(result, store)));
  for (const result of arrived) transcript.results.set(result.number, result);
  const listed = await listTools(toolEntriesOf(ask), setting.toolsNamed);
  const attached = await attachmentsOf(ask.attach, scope, setting.readAttachment);

  const { reply, report, view } = await chatWithin(setting, { ask, context, scope, listed, attached, transcript });
  // The record of the call has the whole report. The event does without what went in, which is the longest part.
  const { included, ...brief } = report;
  const facts = { model: reply.model, usage: reply.usage, report: brief };
  const extend = (link: Omit<Link, "parent">): Promise<FileRef> => store.put({ parent: request.transcript, ...link });

  if (reply.toolCalls.length > 0 && listed.length > 0 && !incompleteness(reply)) {
    const before = transcript.turns.at(-1)?.calls.at(-1)?.number ?? 0;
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
      turn: turnOf(reply.text, reply.reasoning, calls),
      loaded: plan.loaded,
    };
    return { ...facts, answer: { calls: plan.calls, mistakes: plan.mistakes }, transcript: await extend(link) };
  }

  const verdict = checkAnswer(reply, ask, scope, limits.nestingLevels);
  const answer =
    "output" in verdict
      ? { output: await hold(verdict.output, store, limits.inlineValueBytes) }
      : { problem: excerpt(verdict.problem, 1000), text: excerpt(reply.text, 2000) };
  const confidence =
    ask.minConfidence === undefined ? undefined : (reply.confidence ?? "not checked: the provider gave no logprobs");
  return {
    ...facts,
    answer,
    confidence,
    ...(arrived.length > 0 && { transcript: await extend({ results: arrived }) }),
  };
}

async function chatWithin(
  setting: Setting,
  material: Material,
): Promise<{ reply: ChatReply; report: PromptReport; view: View }> {
  const { ask } = material;
  const model = ask.model ?? "default";
  const window = setting.windowOf(model) ?? Number.POSITIVE_INFINITY;
  let budget = Math.min(setting.request.budgetTokens, window);
  let refusedAt = Number.POSITIVE_INFINITY;
  for (let trims = 0; ; trims++) {
    const { chat, report, view } = await compose(setting, material, budget);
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
        output: ask.output,
        maxTokens: ask.maxTokens,
        logprobs: ask.minConfidence !== undefined,
      };
      return { reply: await setting.chat(request, report), report, view };
    } catch (error) {
      if (!hasCode(error, "CONTEXT_OVERFLOW")) throw error;
      [refusedAt, budget] = [report.total, Math.floor(report.total * TRIM.share)];
    }
  }
}

async function compose(
  setting: Setting,
  material: Material,
  budget: number,
): Promise<{ chat: Pick<ChatRequest, "messages" | "tools">; report: PromptReport; view: View }> {
  const { ask, context, scope, listed, attached, transcript } = material;
  const hasTools = listed.length > 0;
  const offer = offerOf(listed, transcript.loaded, budget);
  const reserve = Math.min(ask.maxTokens ?? budget * ANSWER_SHARE, budget / 2);
  const besides = { tools: offer.tokens, attachments: attached.binaries.length * ATTACHMENT_TOKENS };
  const room = budget - reserve - besides.tools - besides.attachments;
  const layerShare = hasTools ? 1 - TRANSCRIPT_SHARE : 1;
  const prompt = await buildPrompt(
    { ask, context, scope, room, layerShare, texts: attached.texts, catalogue: offer.catalogue, canRecall: hasTools },
    setting,
  );
  const fitted = fitTranscript(transcript, room - prompt.report.total);

  const dropped =
    fitted.dropped > 0 &&
    `Your first ${fitted.dropped} turns of tool calls are left out. recall can search their results.`;
  const isLate = fitted.messages.length > 0;
  const content = [prompt.user, dropped, !isLate && prompt.repair].filter(Boolean).join("\n\n");
  const messages: ChatMessage[] = [
    { role: "system", content: prompt.system },
    { role: "user", content, ...(attached.binaries.length > 0 && { attachments: attached.binaries }) },
    ...fitted.messages,
    ...(isLate && prompt.repair ? [{ role: "user", content: prompt.repair } as const] : []),
  ];
  const more = Object.entries({ ...besides, transcript: fitted.tokens }).filter(([, tokens]) => tokens > 0);
  const report: PromptReport = {
    ...prompt.report,
    budget,
    total: more.reduce((sum, [, tokens]) => sum + tokens, prompt.report.total),
    tokens: { ...prompt.report.tokens, ...Object.fromEntries(more) },
    leftOut: [
      ...prompt.report.leftOut,
      ...(fitted.recallable.length > 0 ? [`${fitted.recallable.length} tool results, in whole or in part`] : []),
    ],
  };
  // `recall` is offered only once there is something to recall, since a small model calls whatever it is shown.
  const needsRecall = report.leftOut.length > 0 || (!ask.reads && context.history.some((entry) => "original" in entry));
  const tools = hasTools ? [...offer.specs, ...(needsRecall ? [RECALL] : [])] : undefined;
  return { chat: { messages, tools }, report, view: viewOf(transcript, prompt.view, setting.store) };
}
