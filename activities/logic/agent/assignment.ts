/** What a model is asked in one call, and how its answer is judged. For workers: the workflow never loads this. */
import { contextOfParts, type ModelContext } from "../../../workflows/context/parts.ts";
import { offload } from "../../../workflows/context/values.ts";
import { type JsonObject, own } from "../../../workflows/contract/json.ts";
import { nodeOf } from "../../../workflows/definition/lookup.ts";
import { workerExpressions } from "../../../workflows/definition/nodes/agent.ts";
import type { Conversation } from "../../../workflows/definition/nodes/conversation.ts";
import type { Talk, TalkQuestion } from "../../../workflows/nodes/conversation/talk.ts";
import { checkAnswer, type Verdict } from "../answers/answer.ts";
import type { ChatReply } from "../answers/chat.ts";
import { briefFor } from "../conversation/brief.ts";
import { latestOutputs, roundsOf } from "../prompt/past.ts";
import { type Contents, scopeFor } from "../prompt/prompt.ts";
import type { Material } from "./compose.ts";
import type { Setting } from "./turn.ts";

export interface Assignment extends Contents {
  ask: Material["ask"];
  schema: JsonObject | undefined;
  /** An output is in the form in which it enters the instance. */
  judge(reply: ChatReply): Promise<Verdict>;
}

export async function assignmentOf(setting: Setting): Promise<Assignment> {
  const { definition, request, parts, store, limits, past } = setting;
  const node = nodeOf(definition, request.node);
  const question: TalkQuestion | undefined = request.question;
  const asked = question ?? (node.type === "agent" ? node : undefined);
  const system = [definition.system, asked?.system].filter(Boolean).join("\n\n");
  const ask: Material["ask"] = { prompt: "", ...asked, system };
  const context = contextOfParts(parts);
  const scope = await scopeFor(workerExpressions(ask), context, store);
  if (question?.talk && node.type === "conversation")
    return chatAssignment(setting, node, question.talk, { ask, context, scope });

  const isItem = "forEach" in node && node.forEach !== undefined;
  const asker = { node: request.node, visit: request.visit, working: context.working };
  return {
    definition,
    ask,
    context,
    scope,
    isOwnWork: !question && !isItem,
    // What was said of a node's answer is no turn in a question that the engine asks about that node.
    rounds: question ? [] : await roundsOf(past, asker, { isItem, seesVerdicts: !ask.reads }),
    outputs: question || ask.reads ? [] : await latestOutputs(past, definition, request.node, context),
    schema: ask.output,
    async judge(reply) {
      const verdict = checkAnswer(reply, ask, scope, limits.nestingLevels);
      return "output" in verdict ? { output: await offload(verdict.output, store, limits.inlineValueBytes) } : verdict;
    },
  };
}

async function chatAssignment(
  { definition, store, limits }: Setting,
  node: Conversation,
  talk: Talk,
  { ask, context, scope }: { ask: Material["ask"]; context: ModelContext; scope: JsonObject },
): Promise<Assignment> {
  const inlineBytes = limits.inlineValueBytes;
  const brief = await briefFor(talk, { node, scope, knowledge: context.knowledge, store, inlineBytes });
  // The schema is the longest fixed part of the prompt, so it goes where providers' prefix caches hold it.
  const form = `Give your answer as JSON alone, valid against this JSON Schema:\n${JSON.stringify(brief.schema)}`;
  const system = [ask.system, brief.system, form].filter(Boolean).join("\n\n");
  const params = { ...node.params, ...(talk.kind === "room" && own(node.rooms, talk.room)?.params) };
  return {
    definition,
    ask: { ...ask, system, prompt: "", reads: Object.keys(brief.shown), params },
    context: { ...context, knowledge: brief.knowledge, working: {} },
    scope: { ...scope, ...brief.names, ...brief.shown },
    chat: brief.chat,
    isOwnWork: false,
    // A send-back's feedback quotes the node's earlier output, which may be another room's.
    rounds: [],
    outputs: [],
    schema: brief.schema,
    async judge(reply) {
      const verdict = checkAnswer(reply, { ...ask, output: brief.envelope }, scope, limits.nestingLevels);
      return "output" in verdict ? brief.accept(verdict.output) : verdict;
    },
  };
}
