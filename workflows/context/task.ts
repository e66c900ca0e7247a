/** A node's `prompt`, with the values that it cites filled in. */
import { isObject, type Json, type JsonObject, own, valueAt } from "../contract/json.ts";
import { asText } from "../contract/text.ts";
import { expression } from "../definition/expression.ts";
import type { Definition } from "../definition/schema.ts";
import { renderText, soleExpression } from "../definition/template.ts";
import { fenceInline, harmless } from "./fence.ts";

/** Text that is long enough to hold an order. A name, a number or an id is not, and reads better without a fence. */
const SENTENCE = /\S\s+\S+\s+\S+\s+\S|[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]{8}|\n|.{60}/u;

/** Whether a path leads to what a person wrote with a decision, which is a message to the model. */
export function isComment({ nodes }: Definition, [root, node = "", field, ...rest]: readonly string[]): boolean {
  if (root === "working") return node === "_feedback" && field === "comment";
  return root === "nodes" && own(nodes, node)?.type === "human" && field === "comment" && rest.length === 0;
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
export function taskText(prompt: string, scope: JsonObject, definition: Definition): string {
  const isWhole = soleExpression(prompt.trim()) !== undefined;
  return renderText(prompt, scope, (value, source) => {
    const text = asText(value);
    const cited = expression(source).cites.filter((path) => path[0] !== "knowledge" && !isComment(definition, path));
    const isAuthors = typeof value === "string" && source.includes(value);
    const isFromOutside = !isAuthors && cited.some((path) => hasSentence(valueAt(scope, path)));
    return !isWhole && isFromOutside && hasSentence(value) ? fenceInline(text) : harmless(text);
  });
}
