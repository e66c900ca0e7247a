/** A chat call inside its budgets: each request is reserved, made, settled and put on record. */
import { randomUUID } from "node:crypto";
import { setTimeout as delay, setImmediate as nextTurn } from "node:timers/promises";
import { Context, log } from "@temporalio/activity";
import type { RunJob } from "../../infra/conversion/jobs.ts";
import type { Budget } from "../../workflows/contract/budget.ts";
import { errorOf, hasCode, messageOf, StepwellError } from "../../workflows/contract/errors.ts";
import type { PromptReport } from "../../workflows/contract/prompt-report.ts";
import type { Metered } from "../../workflows/engine/core/effects.ts";
import type { Identity } from "../../workflows/engine/core/state.ts";
import { type ChatReply, type ChatRequest, usageOf } from "../logic/answers/chat.ts";
import type { Gateway } from "../model/gateway/gateway.ts";
import { waitOutRateLimits } from "../model/gateway/rate-limits.ts";
import { untilAvailable, withDeadline } from "../runtime.ts";
import { attachmentBound } from "./attachment-bound.ts";
import { type Ledger, type LedgerEntry, type Settlement, today, withRaises } from "./ledger.ts";

/**
 * Reserved for an answer whose node gives no `maxTokens`. Under a cap on output or cost it is also the answer's limit.
 */
const ANSWER_TOKENS = 4096;
const WAIT_MS = 200;
/** Time for a call that has just met its deadline to be settled. */
const EXPIRY_SLACK_MS = 30_000;
const LATE_SETTLEMENT = { tries: 720, everyMs: 5000 };

export interface Metering {
  ledger: Ledger;
  gateway: Gateway;
  instance: Identity;
  request: Metered;
  /** The tenant's own. */
  perDay: Budget | undefined;
  redact(text: string): string;
  runJob: RunJob;
  /** The provider's name for a configured model. */
  providerModelOf(model: string): string | undefined;
}

/** Whose budget a call counts against. The last is the tenant's day, which has the date as its `uid` and no `id`. */
type Scopes = { uid: string; id?: string; caps: Budget }[];

export async function meteredChat(metering: Metering, chat: ChatRequest, report: PromptReport): Promise<ChatReply> {
  const { gateway, request } = metering;
  const caps = await scopesOf(metering);
  const { info, cancellationSignal } = Context.current();
  // Files are measured only where a cap depends on it. They are measured here, outside the call's deadline.
  const boundsInput = caps.some((scope) => capsInput(scope.caps));
  const inputFor = async (model: string): Promise<number> =>
    report.total +
    (boundsInput ? await attachmentBound(metering.runJob, chat.messages, metering.providerModelOf(model)) : 0);
  const input = await inputFor(chat.model);
  let maxTokens = await affordableAnswer(metering, caps, chat, input);
  for (;;) {
    const sized = { ...chat, maxTokens };
    const ask = (signal: AbortSignal): Promise<ChatReply> =>
      gateway.chat(sized, {
        signal,
        attempt: info.attempt,
        meter: async (model, send, params) =>
          meter(
            metering,
            caps,
            { chat: { ...sized, model, params }, report, input: await inputFor(model) },
            send,
            signal,
          ),
      });
    try {
      // The deadline is for one try. Time spent waiting for a rate limit to pass does not count.
      return await waitOutRateLimits(() => withDeadline(request.timeoutMs, "The model", ask), cancellationSignal);
    } catch (error) {
      // Calls beside this one may have spent some of what it counted on. A shorter answer may still fit.
      const fewer = hasCode(error, "BUDGET_EXCEEDED") ? await affordableAnswer(metering, caps, chat, input) : maxTokens;
      if (fewer === undefined || maxTokens === undefined || fewer >= maxTokens) throw error;
      maxTokens = fewer;
    }
  }
}

function capsInput({ inputTokens, cost }: Budget): boolean {
  return inputTokens !== undefined || cost !== undefined;
}

async function scopesOf({ ledger, instance, request, perDay }: Metering): Promise<Scopes> {
  const { payers, raised, today: raisedToday } = request.caps;
  const uids = payers.map(({ uid }) => uid);
  const raises = raised ? await untilAvailable(() => ledger.raises(instance.tenant, uids, raised)) : {};
  // An instance outside a tree sends no `raised`, since its caps have the raises already. They are noted in the ledger
  // all the same, because that is where its requests for embeddings look them up.
  if (!raised)
    for (const { uid, caps } of payers.filter((payer) => capsInput(payer.caps)))
      await untilAvailable(() => ledger.raises(instance.tenant, uids, { [uid]: caps }));
  return [...withRaises(payers, raises), { uid: today(), caps: { ...perDay, ...raisedToday } }];
}

/** The longest answer that the caps on output and cost still allow, so that the reservation is a true bound. */
async function affordableAnswer(
  { ledger, gateway, instance }: Metering,
  caps: Scopes,
  chat: ChatRequest,
  input: number,
): Promise<number | undefined> {
  let most = chat.maxTokens;
  const price = gateway.priceOf(chat.model);
  for (const {
    uid: scope,
    caps: { outputTokens, cost },
  } of caps) {
    if (outputTokens === undefined && cost === undefined) continue;
    const spent = await untilAvailable(() => ledger.spent(instance.tenant, scope));
    const money = (cost ?? Number.POSITIVE_INFINITY) - spent.cost - usageOf({ input, output: 0 }, price).cost;
    const byCost = price?.output ? Math.floor((money * 1e6) / price.output) : Number.POSITIVE_INFINITY;
    most = Math.max(
      1,
      Math.min(most ?? ANSWER_TOKENS, (outputTokens ?? Number.POSITIVE_INFINITY) - spent.outputTokens, byCost),
    );
  }
  return most;
}

async function meter(
  metering: Metering,
  caps: Scopes,
  { chat, report, input }: { chat: ChatRequest; report: PromptReport; input: number },
  send: () => Promise<ChatReply>,
  signal: AbortSignal,
): Promise<ChatReply> {
  const { gateway, instance, request, perDay } = metering;
  if (caps.some((scope) => scope.caps.cost !== undefined) && !gateway.priceOf(chat.model)) {
    throw new StepwellError(
      "INVALID_CONFIG",
      `A budget caps cost, but the model "${chat.model}" has no price. Set models.${chat.model}.price.`,
    );
  }
  const { workflowExecution, activityId, attempt } = Context.current().info;
  const { inputTokens, outputTokens, cost } = usageOf(
    { input, output: chat.maxTokens ?? ANSWER_TOKENS },
    gateway.priceOf(chat.model),
  );
  const entry: LedgerEntry = {
    id: randomUUID(),
    tenant: instance.tenant,
    uid: instance.uid,
    day: caps.at(-1)?.uid ?? "",
    scopes: caps.map(({ uid }) => uid),
    effect: `${workflowExecution?.runId}/${activityId}`,
    attempt,
    node: request.node,
    visit: request.visit,
    model: chat.model,
    inputTokens,
    outputTokens,
    cost,
    startedAt: new Date(),
    expiresAt: new Date(Date.now() + request.timeoutMs + EXPIRY_SLACK_MS),
  };
  const isBound = request.caps.binding || perDay !== undefined;
  if (isBound) await reserve(metering.ledger, entry, caps, input - report.total, signal);

  const began = performance.now();
  const recordOf = (outcome: object): object => ({
    ms: Math.round(performance.now() - began),
    request: asRecorded(chat),
    report,
    ...outcome,
  });
  let reply: ChatReply;
  try {
    reply = await send();
  } catch (error) {
    const isFree = typeof error === "object" && error !== null && "unbilled" in error;
    const charged = isFree ? { ...entry, inputTokens: 0, outputTokens: 0, cost: 0 } : entry;
    await settle(metering, charged, isFree ? "released" : "estimated", recordOf({ error: messageOf(error) }));
    throw error;
  }
  const { usage, ...answer } = reply;
  const record = recordOf({ answer: { ...answer, cachedTokens: usage.cachedTokens } });
  const settling = (): Promise<void> => settle(metering, { ...entry, ...usage }, "settled", record);
  // Where no cap depends on it, the charge is off the path of the steps, like every other record.
  if (isBound) await settling();
  else
    nextTurn()
      .then(settling)
      .catch((error) => log.error(`A model call could not be recorded: ${messageOf(error)}`));
  return reply;
}

async function reserve(
  ledger: Ledger,
  entry: LedgerEntry,
  caps: Scopes,
  forFiles: number,
  signal: AbortSignal,
): Promise<void> {
  for (;;) {
    const verdict = await ledger
      .reserve(
        entry,
        caps.map((scope) => scope.caps),
      )
      .catch((error) => {
        if (!hasCode(error, "UNAVAILABLE")) throw error;
        return "wait" as const;
      });
    if (verdict === "reserved") return;
    if (verdict !== "wait") {
      const { key } = verdict;
      const { uid, id, caps: budget } = caps[verdict.scope] as Scopes[number];
      const ofInstance = uid === entry.uid ? "The instance's budget" : `The budget of its ancestor ${id}`;
      const [whose, data] =
        id === undefined ? ["The tenant's budget for today", `{ today: { ${key} } }`] : [ofInstance, `{ ${key} }`];
      const isOverFiles = forFiles > 0 && (key === "cost" || key === "inputTokens");
      const files = isOverFiles ? ` The call's images and PDFs can take up to ${forFiles} tokens.` : "";
      const message = `${whose} has no room for another call: ${key} is capped at ${budget[key]}.${files} Raise it with data ${data}.`;
      throw errorOf({ code: "BUDGET_EXCEEDED", message, about: uid });
    }
    await delay(WAIT_MS, undefined, { signal }).catch(() => signal.throwIfAborted());
  }
}

/** An answer that has been paid for is not held up by a database that is down. Its entry follows when it can. */
async function settle(
  { ledger, redact }: Metering,
  entry: LedgerEntry,
  state: Settlement,
  record: object,
): Promise<void> {
  const clean = JSON.parse(redact(JSON.stringify(record)));
  const tryOnce = (): Promise<boolean> =>
    ledger.settle(entry, state, clean).then(
      () => true,
      (error) => (hasCode(error, "UNAVAILABLE") ? false : Promise.reject(error)),
    );
  const keepTrying = async (): Promise<void> => {
    for (let tries = 0; tries < LATE_SETTLEMENT.tries; tries++) {
      await delay(LATE_SETTLEMENT.everyMs, undefined, { ref: false });
      if (await tryOnce()) return;
    }
  };
  if (!(await tryOnce())) keepTrying().catch(() => undefined);
}

function asRecorded({ messages, tools, output, maxTokens, params }: ChatRequest): object {
  const withoutBytes = messages.map((message) =>
    message.role === "user" && message.attachments
      ? {
          ...message,
          attachments: message.attachments.map(({ base64, ...file }) => ({
            ...file,
            size: Buffer.byteLength(base64, "base64"),
          })),
        }
      : message,
  );
  return { messages: withoutBytes, tools, output, maxTokens, ...(Object.keys(params ?? {}).length > 0 && { params }) };
}
