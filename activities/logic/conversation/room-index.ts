/** What a conversation keeps in files: one for each exchange in a room, and one that leads to every room's latest. */
import type { ValueStore } from "../../../workflows/context/values.ts";
import type { FileRef } from "../../../workflows/contract/files.ts";
import type { JsonObject } from "../../../workflows/contract/json.ts";
import { excerpt } from "../../../workflows/contract/text.ts";
import type { Correction } from "../../../workflows/nodes/conversation/talk.ts";

/** How much of its transcript a room's prompt holds. */
const RECENT = { exchanges: 6, chars: 3000, charsEach: 600 };

export type Exchange = { user: string; assistant: string };

/** A room as one exchange left it. `earlier` chains these into its whole transcript. */
export type RoomFile = {
  earlier: FileRef | null;
  /** The words of a message that was off topic are not this room's, so it keeps only the mark. */
  exchange: Exchange | { offTopic: true } | null;
  recent: Exchange[];
  stage: "open" | "confirming" | "done";
  fields: JsonObject;
  /** The field that was last asked for. */
  asked: string | null;
  text: string | null;
  /** How the topic has developed, oldest first. */
  topics: string[];
  corrections: Correction[];
};

export type RoomIndex = {
  rooms: Record<string, FileRef>;
  /** By room, how many products it has, and what the latest are about. It holds no value and no text. */
  index: Record<string, { finished: number; latest: JsonObject[] }>;
  shared: JsonObject;
};

export async function readRoomIndex(ref: FileRef | null, store: ValueStore): Promise<RoomIndex> {
  return ref ? ((await store.get(ref)) as RoomIndex) : { rooms: {}, index: {}, shared: {} };
}

export async function readRoom(ref: FileRef | undefined, store: ValueStore): Promise<RoomFile> {
  if (ref) return (await store.get(ref)) as RoomFile;
  return {
    earlier: null,
    exchange: null,
    recent: [],
    stage: "open",
    fields: {},
    asked: null,
    text: null,
    topics: [],
    corrections: [],
  };
}

export function withExchange(recent: Exchange[], { user, assistant }: Exchange): Exchange[] {
  const latest = { user: excerpt(user, RECENT.charsEach), assistant: excerpt(assistant, RECENT.charsEach) };
  const kept = [...recent, latest].slice(-RECENT.exchanges);
  while (kept.length > 1 && JSON.stringify(kept).length > RECENT.chars) kept.shift();
  return kept;
}
