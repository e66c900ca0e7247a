/** What the groups of the quality benchmark share. */

import type { ChatMessage } from "../../activities/logic/answers/chat.ts";
import { type Json, type JsonObject, valueAt } from "../../workflows/contract/json.ts";
import { asText } from "../../workflows/contract/text.ts";
import { ask } from "./model.ts";

export type Test = (answer: Json) => boolean;

/** One question, put to the model in two ways. */
export interface Trial {
  name: string;
  throughStepwell(): Promise<Json>;
  inPlainChat(): Promise<Json>;
  isRight: Test;
}

/** What a node is told. In `prompt`, `{{ input.text }}` stands for `text`. Without it, the text is not cited. */
export interface Task {
  system: string;
  prompt: string;
  text: string;
  output?: JsonObject;
}

export const CITED = "{{ input.text }}";

export function shape(properties: JsonObject): JsonObject {
  return { type: "object", required: Object.keys(properties), properties };
}

export const [TEXT, NUMBER, YES_OR_NO] = [{ type: "string" }, { type: "number" }, { type: "boolean" }];

export const says =
  (...patterns: RegExp[]): Test =>
  (answer) =>
    patterns.every((pattern) => pattern.test(asText(answer)));

export const avoids =
  (pattern: RegExp): Test =>
  (answer) =>
    answer !== null && !pattern.test(asText(answer));

export const gives =
  (fields: JsonObject): Test =>
  (answer) =>
    Object.entries(fields).every(([key, value]) => valueAt(answer, [key]) === value);

export const all =
  (...tests: Test[]): Test =>
  (answer) =>
    tests.every((test) => test(answer));

/** The task as somebody would type it into a chat. */
export function plainOpening({ system, prompt, text, output }: Task): ChatMessage[] {
  const task = prompt.includes(CITED) ? prompt.replace(CITED, () => text) : `${prompt}\n\n${text}`;
  const form = output ? `\n\nAnswer with JSON that fits this schema: ${JSON.stringify(output)}` : "";
  return [
    { role: "system", content: system },
    { role: "user", content: task + form },
  ];
}

/** Adds the model's answer to the chat. With a schema, the server is asked to enforce it, as Stepwell asks. */
export async function plainAnswer(messages: ChatMessage[], output: JsonObject | undefined): Promise<Json> {
  const { text } = await ask({ messages, output });
  messages.push({ role: "assistant", content: text });
  try {
    return output ? JSON.parse(/\{.*\}/s.exec(text)?.[0] ?? "") : text;
  } catch {
    return null;
  }
}
