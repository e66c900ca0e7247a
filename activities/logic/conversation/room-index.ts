/** What a conversation keeps in files: one for each exchange in a room, and one that leads to every room's latest. */
import type { ValueStore } from "../../../workflows/context/values.ts";
import type { FileRef } from "../../../workflows/contract/files.ts";
import type { Json, JsonObject } from "../../../workflows/contract/json.ts";
import type { Correction } from "../../../workflows/nodes/conversation/talk.ts";

/** `text` is the result, or with `whole` only its start. */
export type MadeCall = { name: string; arguments: string; text: string; whole?: Json };
/** Calls are numbered through the whole room. */
export type RememberedCall = MadeCall & { number: number };

export type Exchange = {
  user: string;
  assistant: string;
  calls?: RememberedCall[];
  /** A new entry begins with it, or the entry is over after it. */
  entry?: "begins" | "ends";
  /** What it takes in a prompt. */
  tokens?: number;
};

/** A room as one exchange left it. `earlier` chains these into its whole transcript. */
export type RoomFile = {
  earlier: FileRef | null;
  /** The words of a message that was off topic are not this room's, so it keeps only the mark. */
  exchange: Exchange | { offTopic: true } | null;
  /** Its memory, which `memory.ts` keeps: what the prompt holds, what has left it, and how many calls there have been. */
  recent: Exchange[];
  leftOut?: FileRef | null;
  calls?: number;
  stage: "open" | "confirming" | "done";
  /** The user has said no, and was last asked what to change. An "ok" to that accepts nothing. */
  isDeclined?: boolean;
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
