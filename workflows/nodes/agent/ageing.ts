/**
 * How results shrink before a prompt's budget forces it. A result's form depends on no turn after the one that changes
 * it, so the start of a conversation stays as providers' prefix caches hold it.
 */
import { countTokens } from "../../context/tokenizer.ts";
import { compact, structureOf } from "./compact.ts";
import { digest, wordsOf } from "./digest.ts";

/** Nothing changes while the results before the newest take no more than this share of the room. */
const SHORT_SHARE = 1 / 40;
/**
 * A result is old once the model has written a remark of this length after it. Turns are no measure: a model that
 * gathers ten records with hardly a word has yet to use the first.
 */
const REMARK_TOKENS = 40;
/** A smaller gain is not worth a change of form. */
const LEAST_SAVED_TOKENS = 20;

/** A turn of the model, with the results of its calls. */
export interface Exchange {
  content: string;
  calls: { name: string; arguments: string; result: { number: number; text: string; tokens: number } }[];
}

/** How a result is shown. `isComplete` says that every value is still there, in its place. */
export type Form = { text: string; tokens: number; isComplete: boolean };

/** By number, the results that are better shown in another form. Prose is left to the budget, unless it repeats. */
export function formsOf(exchanges: Exchange[], roomTokens: number): Map<number, Form> {
  const forms = new Map<number, Form>();
  const earlier = exchanges.slice(0, -1).flatMap(({ calls }) => calls);
  if (earlier.reduce((sum, { result }) => sum + result.tokens, 0) <= roomTokens * SHORT_SHARE) return forms;

  const known = new Set<string>();
  const learn = (text: string): void => {
    for (const word of wordsOf(text)) known.add(word);
  };
  const remarks = exchanges.filter(({ content }) => countTokens(content) >= REMARK_TOKENS);
  const previous = new Map<string, string>();
  for (const exchange of exchanges) {
    const { content, calls } = exchange;
    if (remarks[0] === exchange) remarks.shift();
    const [remark] = remarks;
    if (remark) for (const text of [content, ...calls.map((call) => call.arguments), remark.content]) learn(text);

    for (const { name, arguments: args, result } of calls) {
      // What the model has asked to read again stays as it is.
      if (name === "recall") continue;
      const { number, text } = result;
      const consider = (shorter: string, isComplete: boolean): void => {
        const tokens = countTokens(shorter);
        if (tokens <= (forms.get(number) ?? result).tokens - LEAST_SAVED_TOKENS)
          forms.set(number, { text: shorter, tokens, isComplete });
      };
      const value = structureOf(text);
      if (value !== undefined) consider(compact(value), true);
      if (value !== undefined && remark) consider(`[Digest of result:${number}] ${digest(value, known)}`.trim(), false);
      const call = `${name} ${args}`;
      // A call that is repeated because its result has become a digest gets that result again.
      if (forms.get(number)?.isComplete === false) previous.delete(call);
      else if (previous.get(call) === text && exchange !== exchanges.at(-1))
        consider(`[result:${number} is the same as this call gave before.]`, false);
      else previous.set(call, text);
      if (remark) learn(forms.get(number)?.text ?? text);
    }
  }
  return forms;
}
