/** The `summarize` effect: a model's account of old HISTORY, tool calls or conversation, and whether it can be used. */

import type { ValueStore } from "../../../workflows/context/values.ts";
import { addUsage } from "../../../workflows/contract/instance.ts";
import { excerpt } from "../../../workflows/contract/text.ts";
import { estimateTokens } from "../../../workflows/contract/tokens.ts";
import type { SummaryReply, SummaryRequest } from "../../../workflows/engine/core/effects.ts";
import { hasCallMarkup } from "../answers/call-markup.ts";
import { linesLeftOut } from "../conversation/memory.ts";
import { FENCE_RULE, fence, harmless, UNFENCED_ANSWER, unfenced } from "../prompt/fence.ts";
import { historyLines } from "../prompt/selection.ts";
import { countTokens } from "../prompt/tokenizer.ts";
import { readTranscript } from "./transcript.ts";
import type { ChatPorts } from "./turn.ts";

const SYSTEM =
  "You write the running summary of a process. Whoever goes on with the work will see your summary in the place of " +
  "the record. Keep causes and not only outcomes: what was decided, by whom and why, what was tried and failed, and " +
  "what is still open. Copy identifiers, names, amounts and dates exactly. If the record begins with an earlier " +
  `summary, carry over all of it that still matters. Add nothing that the record does not say.\n\n${FENCE_RULE}`;

/** The summarizer reads results that the agent's own prompt had no room for, so it gets more than that. */
const BUDGETS_READ = 3;
/** Room for a model that thinks first, or that runs a little over. */
const ANSWER_SLACK = 4;
const REASONING_TOKENS = 8000;

export async function writeSummary(
  request: SummaryRequest,
  { store, chat, windowOf }: ChatPorts,
): Promise<SummaryReply> {
  const { model, mostTokens, budgetTokens } = request;
  const window = windowOf(model) ?? Number.POSITIVE_INFINITY;
  const maxTokens = Math.floor(Math.min(mostTokens * ANSWER_SLACK, window / 4));
  const budget = Math.min(budgetTokens * BUDGETS_READ, 0.8 * (window - maxTokens) - countTokens(SYSTEM));
  const record = fence("RECORD", fitted(await linesOf(request, store), budget).map(harmless));
  const user = `${record}\n\n${UNFENCED_ANSWER}\n\nSummarize this record in plain text, in its own language, in at most ${Math.floor(mostTokens / 2)} words.`;
  const tokens = { SYSTEM: countTokens(SYSTEM), prompt: countTokens(user) };
  const report = { budget, total: tokens.SYSTEM + tokens.prompt, tokens, included: {}, leftOut: [], missing: [] };
  const messages = [
    { role: "system", content: SYSTEM },
    { role: "user", content: user },
  ] as const;
  let reply = await chat({ model, messages: [...messages], maxTokens }, report);
  let { usage } = reply;
  // Reasoning counts toward the cap, and may have used it up before the summary had begun.
  const roomier = Math.floor(Math.min(maxTokens + REASONING_TOKENS, 0.9 * window - report.total));
  const hasThought = Boolean(reply.reasoning) || usage.outputTokens > countTokens(reply.text) + mostTokens;
  if (reply.finishReason === "length" && hasThought && roomier > maxTokens) {
    reply = await chat({ model, messages: [...messages], maxTokens: roomier }, report);
    usage = addUsage(usage, reply.usage);
  }
  const { finishReason } = reply;
  const text = unfenced(reply.text) ?? "";
  if (finishReason !== "stop") return { problem: `The summary did not end normally: ${finishReason}.`, usage };
  if (text.trim() === "") return { problem: "The summary was blank.", usage };
  if (hasCallMarkup(text)) return { problem: "The summary holds a tool call.", usage };
  if (estimateTokens(text) > 1.5 * mostTokens) return { problem: "The summary was too long to make room.", usage };
  return { text: text.trim(), usage };
}

async function linesOf({ of }: SummaryRequest, store: ValueStore): Promise<string[]> {
  if ("entries" in of) return historyLines(of.entries);
  if ("talk" in of)
    return [...(of.before ? [`earlier summary: ${of.before}`] : []), ...(await linesLeftOut(of.talk, store))];
  const { turns, results } = await readTranscript(of.transcript, store);
  const lines = turns
    .slice(of.earlier?.turns ?? 0, of.turns)
    .flatMap(({ content, calls }) => [
      ...(content ? [`said: ${content}`] : []),
      ...calls.map(
        ({ number, name, arguments: args }) =>
          `result:${number} of ${name}(${excerpt(args, 400)}): ${results.get(number)?.text}`,
      ),
    ]);
  const earlier = of.earlier ? [`earlier summary: ${of.earlier.text}`] : [];
  // The task says which of all this matters.
  return [...earlier, `the task of these turns: ${of.task}`, ...lines];
}

/** Short lines stay whole, and the long ones share what is left. The middle of a long one goes first. */
function fitted(lines: string[], roomTokens: number): string[] {
  const sizes = lines.map(countTokens);
  let [room, most] = [roomTokens, Number.POSITIVE_INFINITY];
  for (const [at, size] of sizes.toSorted((a, b) => a - b).entries()) {
    most = room / (sizes.length - at);
    if (size > most) break;
    room -= size;
  }
  return lines.map((line, at) => {
    const kept = Math.max(40, Math.floor((line.length * most) / (sizes[at] ?? 1)));
    const tail = Math.floor(kept / 4);
    return kept >= line.length ? line : `${line.slice(0, kept - tail)} … ${line.slice(-tail)}`.toWellFormed();
  });
}
