import { isObject, type Json, valueAt } from "../../../workflows/contract/json.ts";
import { asText } from "../../../workflows/contract/text.ts";
import type { ToolCall } from "../../../workflows/nodes/agent/chat.ts";
import { listAt, numberAt, parsed, textAt } from "./fields.ts";

type DraftCall = ToolCall & { index: number | undefined };

/** A reply as it arrives: from the chunks of a stream, or from one whole body. */
export class Draft {
  content = "";
  reasoning = "";
  refusal = "";
  finishReason = "";
  model = "";
  usage: Json | undefined;
  /** Whether a whole message came, which cannot have been cut short on the way. */
  isWhole = false;
  readonly calls: DraftCall[] = [];
  readonly tokens: { token: string; logprob: number }[] = [];

  add(chunk: Json): void {
    const choice = valueAt(chunk, ["choices", "0"]);
    const [delta, message, usage] = [
      valueAt(choice, ["delta"]),
      valueAt(choice, ["message"]),
      valueAt(chunk, ["usage"]),
    ];
    this.model ||= textAt(chunk, "model");
    this.finishReason = textAt(choice, "finish_reason") || this.finishReason;
    if (isObject(usage)) this.usage = usage;
    for (const entry of listAt(choice, "logprobs", "content")) {
      const [token, logprob] = [textAt(entry, "token"), numberAt(entry, "logprob")];
      // The token that ends the answer is no part of it, and a server may list it only when it does not stream.
      const bytes = valueAt(entry, ["bytes"]);
      const isEmpty = token === "" && Array.isArray(bytes) && bytes.length === 0;
      if (logprob !== undefined && !isEmpty) this.tokens.push({ token, logprob });
    }
    if (isObject(delta)) {
      this.#addText(delta);
      for (const piece of listAt(delta, "tool_calls")) this.#addPiece(callOf(piece));
    } else if (isObject(message)) {
      this.isWhole = true;
      this.#addText(message);
      this.calls.push(...listAt(message, "tool_calls").map(callOf));
    }
  }

  #addText(message: Json): void {
    this.content += textAt(message, "content");
    for (const part of listAt(message, "content")) this.content += textAt(part, "text");
    this.reasoning += textAt(message, "reasoning_content") || textAt(message, "reasoning");
    this.refusal += textAt(message, "refusal");
  }

  #addPiece(piece: DraftCall): void {
    const alike = this.calls.filter(({ index }) => piece.index === undefined || index === piece.index);
    const current = alike.findLast(({ id }) => id !== "" && id === piece.id) ?? alike.at(-1);
    if (current && restates(current, piece)) current.arguments = "";
    if (!current || startsAnother(current, piece)) {
      this.calls.push({ ...piece, name: piece.name || (current?.name ?? "") });
      return;
    }
    current.id ||= piece.id;
    current.name ||= piece.name;
    current.arguments += piece.arguments;
  }
}

function callOf(call: Json): DraftCall {
  return {
    index: numberAt(call, "index"),
    id: asText(valueAt(call, ["id"]) ?? ""),
    name: textAt(call, "function", "name"),
    arguments: asText(valueAt(call, ["function", "arguments"]) ?? ""),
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
