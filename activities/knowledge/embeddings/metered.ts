/** An embedding request inside its budgets. It counts toward their input tokens and cost, and not toward their calls. */
import { asyncLocalStorage, type Context } from "@temporalio/activity";
import type { EmbeddingSettings } from "../../../infra/config/knowledge.ts";
import type { Budget } from "../../../workflows/contract/budget.ts";
import { StepwellError } from "../../../workflows/contract/errors.ts";
import { excerpt } from "../../../workflows/contract/text.ts";
import type { Payer } from "../../../workflows/engine/core/state.ts";
import { type InputCharge, type Ledger, today } from "../../budgets/ledger.ts";
import { countTokens } from "../../logic/prompt/tokenizer.ts";
import { embed, isUnbilled } from "./endpoint.ts";

/** About 512 tokens of English, which is all that many small models take. */
const TEXT_CHARS = 2000;
/** The marks that a model puts around a text. */
const MARK_TOKENS = 4;

/** Who pays: the tenant's day, and any instances. */
export interface Account {
  tenant: string;
  perDay: Budget | undefined;
  payers: Payer[];
}

/** One request, once it is over. `error` says why it failed, or was not made. */
export type EmbeddingCall = InputCharge & { model: string; error?: unknown };

const observers = new WeakMap<Context, ((call: EmbeddingCall) => void)[]>();

/** Lets metrics see the requests that an activity makes. */
export function observeEmbeddings(activity: Context, observer: (call: EmbeddingCall) => void): void {
  observers.set(activity, [...(observers.get(activity) ?? []), observer]);
}

/** Throws what `embed` does, and `BUDGET_EXCEEDED` where a cap keeps the request from being made. */
export async function meteredEmbed(
  { ledger, settings }: { ledger: Ledger; settings: EmbeddingSettings },
  account: Account,
  wholeTexts: string[],
  timeoutMs: number,
): Promise<number[][]> {
  const texts = wholeTexts.map((text) => excerpt(text, TEXT_CHARS).toWellFormed());
  const chargeOf = (inputTokens: number): InputCharge => ({
    inputTokens,
    cost: (inputTokens * (settings.price?.input ?? 0)) / 1e6,
  });
  const sum = (tokensOf: (text: string) => number): number => texts.reduce((all, text) => all + tokensOf(text), 0);
  // No vocabulary takes more than a token for a byte.
  const most = chargeOf(sum((text) => Buffer.byteLength(text) + MARK_TOKENS));
  const call: EmbeddingCall = { model: settings.model, ...chargeOf(0) };
  try {
    const scopes = await prepay(ledger, account, most, settings);
    try {
      const { vectors, tokens } = await embed(settings, texts, timeoutMs);
      Object.assign(call, chargeOf(tokens || sum(countTokens)));
      return vectors;
    } catch (error) {
      if (!isUnbilled(error)) Object.assign(call, chargeOf(sum(countTokens)));
      throw error;
    } finally {
      await ledger.correct(account.tenant, scopes, most, call);
    }
  } catch (error) {
    call.error = error;
    throw error;
  } finally {
    const activity = asyncLocalStorage.getStore();
    for (const observer of (activity && observers.get(activity)) ?? []) observer(call);
  }
}

/** Gives the scopes that were charged. */
async function prepay(
  ledger: Ledger,
  { tenant, perDay, payers }: Account,
  most: InputCharge,
  { price }: EmbeddingSettings,
): Promise<string[]> {
  const scopes = [
    ...payers.map(({ uid, id, caps }) => ({ scope: uid, caps, name: `The budget of the instance ${id}` })),
    { scope: today(), caps: perDay ?? {}, name: `Today's budget of the tenant ${tenant}` },
  ];
  const capsCost = scopes.find(({ caps }) => caps.cost !== undefined);
  if (capsCost && !price) {
    throw new StepwellError(
      "BUDGET_EXCEEDED",
      `${capsCost.name} caps cost, but embeddings have no price. Set knowledge.embeddings.price.`,
    );
  }
  const refusal = await ledger.prepay(tenant, scopes, most);
  if (!refusal) return scopes.map(({ scope }) => scope);
  const { payer, key } = refusal;
  throw new StepwellError("BUDGET_EXCEEDED", `${payer.name} has no room: ${key} is capped at ${payer.caps[key]}.`);
}
