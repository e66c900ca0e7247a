/** What a model is asked in one call, and how its answer is judged. For workers: the workflow never loads this. */
import { contextOfParts, type ModelContext } from "../../../workflows/context/parts.ts";
import { offload } from "../../../workflows/context/values.ts";
import { type JsonObject, own } from "../../../workflows/contract/json.ts";
import { nodeOf } from "../../../workflows/definition/lookup.ts";
import { workerExpressions } from "../../../workflows/definition/nodes/agent.ts";
import type { Conversation } from "../../../workflows/definition/nodes/conversation.ts";
import type { ModelReply } from "../../../workflows/engine/core/effects.ts";
import type { Talk, TalkQuestion } from "../../../workflows/nodes/conversation/talk.ts";
import { checkAnswer, type Verdict } from "../answers/answer.ts";
import type { ChatReply } from "../answers/chat.ts";
import { briefFor } from "../conversation/brief.ts";
import type { MadeCall } from "../conversation/room-index.ts";
import { needsGrounds } from "../learning/grounds.ts";
import { latestOutputs, roundsOf } from "../prompt/past.ts";
import { type Contents, scopeFor } from "../prompt/prompt.ts";
import type { Material } from "./compose.ts";
import { grounded } from "./grounded.ts";
import type { Listed } from "./offer.ts";
import { BUILT_IN, type Planning } from "./plan-calls.ts";
import { writesIn } from "./room-writes.ts";
import type { Transcript } from "./transcript.ts";
import type { Setting } from "./turn.ts";

/** Of a prompt's budget, for what a room remembers. */
const MEMORY_SHARE = 0.4;

export interface Assignment extends Contents {
  ask: Material["ask"];
  chat?: Material["chat"];
  schema: JsonObject | undefined;
  /** An output is in the form in which it enters the instance. */
  judge(reply: ChatReply, transcript: Transcript, listed: Listed[]): Promise<Verdict & Pick<ModelReply, "sources">>;
  /** What the user is asked before a call under `confirm: user`. */
  questionFor?: Planning["questionFor"];
  /** The turn's result, if precedents settle the case and no model has to be asked. */
  settle?(): Promise<Omit<ModelReply, "context"> | undefined>;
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
  const assignment: Assignment = {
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
  const isGrounded = !question && node.type === "agent" && needsGrounds(definition, request.node, node);
  return isGrounded ? grounded(setting, node, assignment) : assignment;
}

async function chatAssignment(
  { definition, request, store, limits, windowOf }: Setting,
  node: Conversation,
  talk: Talk,
  { ask, context, scope }: { ask: Material["ask"]; context: ModelContext; scope: JsonObject },
): Promise<Assignment> {
  const inlineBytes = limits.inlineValueBytes;
  const budget = Math.min(request.budgetTokens, windowOf(ask.model ?? "default") ?? request.budgetTokens);
  const brief = await briefFor(talk, {
    ...{ node, scope, store, inlineBytes },
    knowledge: context.knowledge,
    memoryTokens: budget * MEMORY_SHARE,
    timeZone: definition.timeZone,
  });
  // Naming an intent takes no instructions but the rooms' purposes.
  const system = [talk.kind === "room" && ask.system, brief.system].filter(Boolean).join("\n\n");
  const params = { ...node.params, ...(talk.kind === "room" && own(node.rooms, talk.room)?.params) };
  return {
    definition,
    ask: { ...ask, system, prompt: "", reads: Object.keys(brief.shown), params },
    context: { ...context, knowledge: brief.knowledge, working: {} },
    scope: { ...scope, ...brief.names, ...brief.shown },
    chat: { ...brief.chat, recallable: brief.recallable, isRoom: talk.kind === "room", isReply: brief.isReply },
    questionFor: brief.questionFor,
    isOwnWork: false,
    // A send-back's feedback quotes the node's earlier output, which may be another room's.
    rounds: [],
    outputs: [],
    schema: brief.schema,
    async judge(reply, transcript, listed) {
      const calls = callsIn(transcript);
      const text = brief.asJson?.(reply.text, calls) ?? reply.text;
      const verdict = checkAnswer({ ...reply, text }, { ...ask, output: brief.envelope }, scope, limits.nestingLevels);
      return "output" in verdict ? brief.accept(verdict.output, calls, writesIn(transcript, listed)) : verdict;
    },
  };
}

/** The calls of a room's own tools that the message has led to. */
function callsIn({ turns, results }: Transcript): MadeCall[] {
  const calls = turns.flatMap((turn) => turn.calls).filter(({ name }) => !BUILT_IN.some((one) => one.name === name));
  return calls.map(({ name, arguments: args, number }) => {
    const { text = "", whole } = results.get(number) ?? {};
    return { name, arguments: args, text, ...(whole !== undefined && { whole }) };
  });
}
