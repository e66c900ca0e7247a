/** One dialogue through a `conversation` node on the pure core, with whatever model is given. */

import { readRoom, readRoomIndex } from "../activities/logic/conversation/room-index.ts";
import type { ModelCall } from "../client/testing/simulator/fakes.ts";
import { simulate } from "../client/testing/simulator/simulate.ts";
import type { Json, JsonObject } from "../workflows/contract/json.ts";
import type { DefinitionSource } from "../workflows/definition/schema.ts";
import type { ConversationData } from "../workflows/nodes/conversation/position.ts";
import { type Dialogue, processOf, type Sample, type UserTurn } from "./dialogues-data.ts";

export interface Tracked {
  /** For each user turn, the service that it was taken to be for. */
  routes: (string | null)[];
  /** By service, the values at the end. */
  values: Record<string, JsonObject>;
}

export async function replay(
  sample: Sample,
  { turns }: Dialogue,
  messageOf: (turn: UserTurn, index: number) => string,
  model: (call: ModelCall, index: number) => Json | Promise<Json>,
  process: DefinitionSource = processOf(sample),
): Promise<Tracked> {
  const routes: Tracked["routes"] = [];
  const run = await simulate(process, { model: (call) => model(call, routes.length) });
  for (const [index, turn] of turns.entries()) {
    const answer = await run.send("message", { actor: "user", text: messageOf(turn, index) });
    if (!answer?.ok || answer.reply === undefined) throw new Error(`No reply: ${JSON.stringify(run.status().tasks)}`);
    routes.push(run.events.findLast((event) => event.type === "message.replied")?.data.room ?? null);
  }
  const [data] = Object.values(run.state.works).flatMap((work) =>
    work.kind === "visit" ? [work.data as ConversationData] : [],
  );
  const { rooms } = await readRoomIndex(data?.at?.house ?? null, run.records);
  const values = Object.entries(rooms).map(async ([name, ref]) => [name, (await readRoom(ref, run.records)).fields]);
  return { routes, values: Object.fromEntries(await Promise.all(values)) };
}
