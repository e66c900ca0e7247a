import { isObject, type Json, valueAt } from "../../../workflows/contract/json.ts";
import { asText } from "../../../workflows/contract/text.ts";
import type { ToolCall } from "../../logic/answers/chat.ts";
import type { Draft } from "./draft.ts";
import { countAt, listAt, numberAt, parsed, textAt } from "./fields.ts";
import { addLogprobs } from "./openai-shared.ts";

/** `extra` is where Gemini puts a call's thought signature. */
type DraftCall = ToolCall & { index: number | undefined; extra: Json };

/** Fills a draft from the chunks of a Chat Completions stream, or from one whole body. */
export class ChatCompletionsReader {
  readonly #draft: Draft;
  readonly #calls: DraftCall[] = [];

  constructor(draft: Draft) {
    this.#draft = draft;
  }

  add(chunk: Json): void {
    const draft = this.#draft;
    const choice = valueAt(chunk, ["choices", "0"]);
    const [delta, message] = [valueAt(choice, ["delta"]), valueAt(choice, ["message"])];
    const usage = valueAt(chunk, ["usage"]);
    draft.model ||= textAt(chunk, "model");
    draft.finishReason = textAt(choice, "finish_reason") || draft.finishReason;
    if (isObject(usage)) draft.usage = usageIn(usage);
    addLogprobs(draft, listAt(choice, "logprobs", "content"));
    if (isObject(delta)) {
      this.#addText(delta);
      for (const piece of listAt(delta, "tool_calls")) this.#addPiece(callOf(piece));
    } else if (isObject(message)) {
      draft.isWhole = true;
      this.#addText(message);
      for (const call of listAt(message, "tool_calls")) this.#addCall(callOf(call));
    }
    if (this.#calls.some(({ extra }) => extra)) draft.state = { extraContent: this.#calls.map(({ extra }) => extra) };
  }

  #addText(message: Json): void {
    const draft = this.#draft;
    draft.content += textAt(message, "content");
    for (const part of listAt(message, "content")) draft.content += textAt(part, "text");
    draft.reasoning += textAt(message, "reasoning_content") || textAt(message, "reasoning");
    const refusal = textAt(message, "refusal");
    if (refusal) draft.mistake = (draft.mistake || "The answer was a refusal: ") + refusal;
  }

  #addCall(call: DraftCall): void {
    this.#calls.push(call);
    this.#draft.calls.push(call);
  }

  #addPiece(piece: DraftCall): void {
    const alike = this.#calls.filter(({ index }) => piece.index === undefined || index === piece.index);
    const current = alike.findLast(({ id }) => id !== "" && id === piece.id) ?? alike.at(-1);
    if (current && restates(current, piece)) current.arguments = "";
    if (!current || startsAnother(current, piece)) {
      this.#addCall({ ...piece, name: piece.name || (current?.name ?? "") });
      return;
    }
    current.id ||= piece.id;
    current.name ||= piece.name;
    current.extra ??= piece.extra;
    current.arguments += piece.arguments;
  }
}

function usageIn(usage: Json): Draft["usage"] {
  const input = countAt(usage, "prompt_tokens");
  return {
    input,
    // Some providers bill for reasoning but show it only in the total.
    output: Math.max(countAt(usage, "completion_tokens"), input && countAt(usage, "total_tokens") - input),
    cacheRead: countAt(usage, "prompt_tokens_details", "cached_tokens") || countAt(usage, "prompt_cache_hit_tokens"),
    cacheWrite: countAt(usage, "prompt_tokens_details", "cache_write_tokens"),
  };
}

function callOf(call: Json): DraftCall {
  return {
    index: numberAt(call, "index"),
    id: asText(valueAt(call, ["id"]) ?? ""),
    name: textAt(call, "function", "name"),
    arguments: asText(valueAt(call, ["function", "arguments"]) ?? ""),
    extra: valueAt(call, ["extra_content"]) ?? null,
  };
}

/** Neither the index nor the id can be trusted: servers leave them out, repeat them, or put every call at 0. */
function startsAnother(current: DraftCall, piece: DraftCall): boolean {
  const differs = (key: "id" | "name"): boolean => Boolean(piece[key] && current[key] && piece[key] !== current[key]);
  if (differs("name") || (piece.name && differs("id"))) return true;
  return piece.arguments.trimStart().startsWith("{") && isObject(parsed(current.arguments));
}

/** Some servers open a call with `{}`, or send all of it again at its end. Taken for two calls, it would run twice. */
function restates(current: DraftCall, piece: DraftCall): boolean {
  if (!piece.arguments.startsWith("{")) return false;
  if (current.arguments === "{}" && !piece.name && (!piece.id || piece.id === current.id)) return true;
  const isSame = piece.id !== "" && piece.id === current.id && [current.name, ""].includes(piece.name);
  return isSame && piece.arguments === current.arguments && isObject(parsed(piece.arguments));
}
