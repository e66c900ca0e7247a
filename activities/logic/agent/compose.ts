/** Shares a turn's token budget out between the prompt, the tools, the transcript and the answer. */

import type { PromptReport } from "../../../workflows/contract/prompt-report.ts";
import type { Question } from "../../../workflows/definition/question.ts";
import type { ModelRequest } from "../../../workflows/engine/core/effects.ts";
import { ATTACHMENT_TOKENS, type ChatMessage, type ChatRequest } from "../answers/chat.ts";
import { fence, harmless, oneMessage } from "../prompt/fence.ts";
import { type Ask, buildPrompt, type Contents, type Sources } from "../prompt/prompt.ts";
import { countTokens } from "../prompt/tokenizer.ts";
import type { Attached } from "./attachments.ts";
import { fitTranscript, roomForTurns, turnsToSummarize, withWholeResults } from "./fit-transcript.ts";
import { type Listed, offerOf } from "./offer.ts";
import { RECALL, type View, viewOf } from "./recall.ts";
import type { Transcript } from "./transcript.ts";

/** Of what is left after the parts that are never cut, a node with tools keeps this share for their results. */
const TRANSCRIPT_SHARE = 0.6;
/** The results get this share of the budget, however much of it or of the window the data would take. */
const LEAST_TRANSCRIPT_SHARE = 0.3;
const ANSWER_SHARE = 1 / 12;

/** A conversation's turns so far, and the message to answer. */
export interface Chat {
  earlier: ChatMessage[];
  message: string;
  isRoom: boolean;
  /** How to read what the earlier turns have shortened or left out. */
  recallable?: View | undefined;
  /** The answer's `text` may be shown to the user while it is written. */
  isReply?: boolean | undefined;
}

/** All that a prompt is made from, whatever its budget. */
export interface Material extends Contents {
  ask: Ask & Question;
  chat?: Chat | undefined;
  listed: Listed[];
  attached: Attached;
  transcript: Transcript;
}

export interface Composed {
  chat: Pick<ChatRequest, "messages" | "tools">;
  report: PromptReport;
  view: View;
  /** How many of the first turns should be summarized, if it is time to. */
  summarize: number | undefined;
}

export async function compose(
  setting: Sources & { request: ModelRequest },
  material: Material,
  { budget, window }: { budget: number; window: number },
): Promise<Composed> {
  const { ask, context, listed, attached, transcript } = material;
  const { summary } = setting.request;
  const hasTools = Boolean(ask.tools?.length);
  const offer = offerOf(listed, transcript.loaded, budget);
  const reserve = Math.min(ask.maxTokens ?? budget * ANSWER_SHARE, budget / 2);
  const besides = { tools: offer.tokens, attachments: attached.binaries.length * ATTACHMENT_TOKENS };
  const room = budget - reserve - besides.tools - besides.attachments;
  const windowRoom = room + window - budget;
  const prompt = await buildPrompt(
    {
      ...material,
      room,
      // Data that filled the whole window would leave none for the results of tools.
      window: windowRoom - (hasTools ? room * LEAST_TRANSCRIPT_SHARE : 0),
      layerShare: hasTools ? 1 - TRANSCRIPT_SHARE : 1,
      texts: attached.texts,
      catalogue: offer.catalogue,
      hasTools,
    },
    setting,
  );
  const covered = summary?.turns ?? 0;
  const account =
    summary &&
    `${fence("EARLIER TURNS", [harmless(summary.text)])}\nThat summarizes your first ${covered} turns of tool calls. recall can search their results.`;
  const accountTokens = account ? countTokens(account) : 0;
  const sureShare = prompt.report.total > room ? TRANSCRIPT_SHARE : LEAST_TRANSCRIPT_SHARE;
  const free = Math.max(room - prompt.report.total, room * sureShare);
  const forTurns = roomForTurns(free - accountTokens, windowRoom - prompt.report.total - accountTokens, budget);
  const uncovered = { ...transcript, turns: transcript.turns.slice(covered) };
  const rest = await withWholeResults(uncovered, forTurns, setting.store);
  const fitted = fitTranscript(rest, forTurns);
  const toSummarize = turnsToSummarize(rest, forTurns);

  const dropped =
    fitted.dropped > 0 &&
    `Your ${summary ? "next" : "first"} ${fitted.dropped} turns of tool calls are left out. recall can search their results.`;
  const notes = [account, dropped].flatMap((note) => (note ? [{ role: "user", content: note } as const] : []));
  const messages = alternating([
    ...(prompt.system ? [{ role: "system", content: prompt.system } as const] : []),
    ...(material.chat?.earlier ?? []),
    { role: "user", content: prompt.user, ...(attached.binaries.length > 0 && { attachments: attached.binaries }) },
    ...prompt.rounds,
    ...notes,
    ...fitted.messages.map((one) => (one.role === "tool" ? { ...one, content: oneMessage(one.content) } : one)),
    ...prompt.repair,
  ]);
  const more = Object.entries({ ...besides, transcript: fitted.tokens + accountTokens }).filter(
    ([, tokens]) => tokens > 0,
  );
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
  const needsRecall =
    report.leftOut.length > 0 || context.history.some((entry) => "original" in entry || "summary" in entry);
  const remembered = material.chat?.recallable ?? new Map();
  const offersRecall = remembered.size > 0 || (hasTools ? needsRecall : prompt.lacksData);
  const specs = [...offer.specs, ...(offersRecall ? [RECALL] : [])];
  return {
    chat: { messages, tools: specs.length > 0 ? specs : undefined },
    report,
    view: viewOf(transcript, new Map([...remembered, ...prompt.view]), setting.store),
    summarize: toSummarize > 0 ? covered + toSummarize : undefined,
  };
}

/** Some chat templates refuse two messages of the user in a row. */
function alternating(messages: ChatMessage[]): ChatMessage[] {
  const joined: ChatMessage[] = [];
  for (const message of messages) {
    const last = joined.at(-1);
    if (last?.role !== "user" || message.role !== "user") joined.push(message);
    else joined.splice(-1, 1, { ...last, ...message, content: `${last.content}\n\n${message.content}` });
  }
  return joined;
}
