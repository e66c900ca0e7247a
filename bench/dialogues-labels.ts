/** A model that is scripted from a dialogue's labels. */
import type { ModelCall } from "../client/testing/simulator/fakes.ts";
import type { Json, JsonObject } from "../workflows/contract/json.ts";
import type { Dialogue } from "./dialogues-data.ts";

export interface Labelled {
  /** For each turn, the rooms that have taken it. */
  owners: string[][];
  model(call: ModelCall, index: number): Json;
}

/** Undefined for the call that names an intent. */
export function roomAsked({ messages }: ModelCall): string | undefined {
  return /the room "(\w+)"/.exec(String(messages[0]?.content))?.[1];
}

export function fromLabels({ turns }: Dialogue): Labelled {
  const told: Record<string, JsonObject> = {};
  const owners = turns.map((): string[] => []);
  const model = (call: ModelCall, index: number): Json => {
    const labels = turns[index]?.labels ?? {};
    const news = (room: string): [string, string][] =>
      Object.entries(labels[room] ?? {}).flatMap(([slot, all]) =>
        all.includes(String(told[room]?.[slot])) ? [] : [[slot, all[0] ?? ""]],
      );
    const waiting = Object.keys(labels).filter((room) => !owners[index]?.includes(room));
    const room = roomAsked(call);
    if (room === undefined) return { intent: waiting.find((one) => news(one).length > 0) ?? waiting[0] ?? null };
    if (!waiting.includes(room)) return { offTopic: true, fields: {} };
    const fields = Object.fromEntries(news(room));
    told[room] = { ...told[room], ...fields };
    owners[index]?.push(room);
    return { offTopic: false, fields, amends: true, partlyOffTopic: waiting.length > 1 };
  };
  return { owners, model };
}
