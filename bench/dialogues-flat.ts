/** The baseline: one prompt with every service and the whole dialogue so far. As in a room, code adds the values up. */
import { isObject, type JsonObject } from "../workflows/contract/json.ts";
import type { Dialogue, Sample, UserTurn } from "./dialogues-data.ts";
import type { Message } from "./dialogues-model.ts";
import type { Tracked } from "./dialogues-replay.ts";

const TASK =
  'Name the service that the last message is for, and only the values that it gives or corrects. Never guess one. Answer with JSON alone: {"intent": service, "fields": {name: value}}. The services:';

export async function inOnePrompt(
  { rooms }: Sample,
  { turns }: Dialogue,
  messageOf: (turn: UserTurn) => string,
  model: (messages: Message[], schema: JsonObject) => Promise<{ content: string; finishReason: string }>,
): Promise<Tracked> {
  const services = Object.entries(rooms);
  const closed = { type: "object", additionalProperties: false };
  // An answer is held to its own service's fields, as it is in a room.
  const anyOf = services.map(([name, { fields }]) => ({
    ...closed,
    required: ["intent", "fields"],
    properties: { intent: { const: name }, fields: { ...closed, properties: fields.properties } },
  }));
  const listed = services.map(
    ([name, one]) => `${name}: ${one.purpose}. Fields: ${JSON.stringify(one.fields.properties)}`,
  );
  const messages: Message[] = [{ role: "system", content: [TASK, ...listed].join("\n") }];
  const tracked: Tracked = { routes: [], values: {} };
  for (const turn of turns) {
    messages.push({ role: "user", content: messageOf(turn) });
    const { content, finishReason } = await model(messages, { anyOf });
    const { intent = null, fields } = finishReason === "stop" ? JSON.parse(content) : { fields: null };
    tracked.routes.push(intent);
    if (!isObject(fields)) continue;
    messages.push({ role: "assistant", content });
    const given = Object.entries(fields).filter(([, value]) => value);
    tracked.values[intent] = { ...tracked.values[intent], ...Object.fromEntries(given) };
  }
  return tracked;
}
