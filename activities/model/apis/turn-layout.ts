/**
 * Signed reasoning has to go back in its place among a turn's text and tool calls. So the turn's state is a layout: the
 * reasoning itself, and a slot for each text and each call, which the transcript already holds.
 */
import { isObject, type JsonObject } from "../../../workflows/contract/json.ts";
import type { ChatMessage, ToolCall } from "../../logic/answers/chat.ts";
import { countAt, listAt } from "./fields.ts";

export type Slot =
  | { kind: "reasoning"; fields: JsonObject }
  | { kind: "text"; length: number; fields: JsonObject }
  | { kind: "call"; fields: JsonObject };

export function stateOf(layout: Slot[]): JsonObject | undefined {
  return layout.some(({ kind }) => kind === "reasoning") ? { layout } : undefined;
}

/** `fields` are those of the slot. They are empty where the turn has no layout, or more than its layout has room for. */
interface Writers {
  text(text: string, fields: JsonObject): JsonObject;
  call(call: ToolCall, fields: JsonObject): JsonObject;
}

export function partsOfTurn(message: Extract<ChatMessage, { role: "assistant" }>, write: Writers): JsonObject[] {
  const slots = listAt(message.providerState, "layout").filter(isObject);
  const lastText = slots.findLast(({ kind }) => kind === "text");
  const calls = [...(message.toolCalls ?? [])];
  const parts: JsonObject[] = [];
  let rest = message.content;
  const addText = (length: number, fields: JsonObject): void => {
    const text = rest.slice(0, length).toWellFormed();
    rest = rest.slice(length);
    // Blank text is refused.
    if (text.trim()) parts.push(write.text(text, fields));
  };
  for (const slot of slots) {
    const fields = isObject(slot.fields) ? slot.fields : {};
    const call = slot.kind === "call" && calls.shift();
    if (call) parts.push(write.call(call, fields));
    if (slot.kind === "reasoning") parts.push(fields);
    if (slot.kind === "text") addText(slot === lastText ? rest.length : countAt(slot, "length"), fields);
  }
  addText(rest.length, {});
  // Reasoning that leads to nothing is refused too.
  const reasoning = new Set(slots.map(({ fields }) => fields));
  const all = [...parts, ...calls.map((call) => write.call(call, {}))];
  return all.slice(0, all.findLastIndex((part) => !reasoning.has(part)) + 1);
}
