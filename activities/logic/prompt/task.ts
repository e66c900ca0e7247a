/** A node's `prompt`, with the values that it cites filled in. */
import { isObject, type Json, type JsonObject, own, valueAt } from "../../../workflows/contract/json.ts";
import { asText } from "../../../workflows/contract/text.ts";
import { expression } from "../../../workflows/definition/expressions/expression.ts";
import { renderText, soleExpression } from "../../../workflows/definition/expressions/template.ts";
import type { Definition } from "../../../workflows/definition/schema.ts";
import { fenceInline, harmless } from "./fence.ts";
import { pathsOf } from "./pieces.ts";

/** Text that is long enough to hold an order. A name, a number or an id is not, and reads better without a fence. */
const SENTENCE = /\S\s+\S+\s+\S+\s+\S|[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]{8}|\n|.{60}/u;

/** Whether the text under a path is an order to the model, and so goes in no fence. */
export type Trust = (path: readonly string[]) => boolean;

/** What a person wrote with a decision is trusted, and so is what the node lists in `trusted`. */
export function trustOf({ nodes }: Definition, listed: readonly string[] = []): Trust {
  const roots = pathsOf(listed);
  return (path) => {
    const [root, name = "", field] = path;
    const isDecision =
      root === "working" ? name === "_feedback" : root === "nodes" && own(nodes, name)?.type === "human";
    return (isDecision && field === "comment") || roots.some((keys) => keys.every((key, at) => path[at] === key));
  };
}

function hasSentence(value: Json | undefined): boolean {
  if (typeof value === "string") return SENTENCE.test(value);
  const parts = Array.isArray(value) ? value : isObject(value) ? Object.values(value) : [];
  return parts.some(hasSentence);
}

/**
 * Cited sentences go in a fence. The author's own words do not, as in `{{ vars.vip ? "Offer them a voucher." : "" }}`.
 * Nor does a value that is the whole prompt, since the author has made it the order.
 */
export function taskText(prompt: string, scope: JsonObject, isTrusted: Trust): string {
  const isWhole = soleExpression(prompt.trim()) !== undefined;
  return renderText(prompt, scope, (value, source) => {
    const text = asText(value);
    const cited = expression(source).cites.filter((path) => path[0] !== "knowledge" && !isTrusted(path));
    const isAuthors = typeof value === "string" && source.includes(value);
    const isFromOutside = !isAuthors && cited.some((path) => hasSentence(valueAt(scope, path)));
    return !isWhole && isFromOutside && hasSentence(value) ? fenceInline(text) : harmless(text);
  });
}
