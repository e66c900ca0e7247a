/** Where a conversation stands. This is all that the state holds of it: what was said is in files. */
import type { FileRef } from "../../contract/files.ts";
import { type Json, type JsonObject, own } from "../../contract/json.ts";
import type { Conversation, Language, Room } from "../../definition/nodes/conversation.ts";
import { keptBy, type Message, overlaysOf, type StepContext, type Visit } from "../../engine/node-api.ts";
import type { Correction } from "./talk.ts";

/** A message that is being answered. It stays in the inbox until then, so that it outlasts a visit that is cut short. */
export type Turn = {
  message: Message;
  /** The room to ask, or null while the intent has to be named. */
  room: string | null;
  isRouted: boolean;
  /** It was written at another node, which had no room for it. If none here is for it either, nothing is said. */
  isCarried?: true;
  /** A room that has taken its part of the message, and what it has yet to reply. With `isIdle` it found none. */
  served?: { room: string; reply: string; isIdle?: boolean };
  /** Set once it is clear that no room will answer. */
  ending?: "unclear" | "tooLong" | "fallback" | "unreported" | "failed";
  /** Set once a room has called a tool that writes: whether any such call may have gone through. */
  hasWritten?: boolean;
  /** The message that gets the reply. Once a tool's call has been put to the user, it is their answer. */
  replyTo: number;
  /** The call that the user has been asked about, and the latest message at that time (0 until it is asked). */
  consent?: { call: number; after: number; isRepeated?: boolean };
};

export type Position = {
  /** The file with the index of its rooms. */
  house: FileRef | null;
  room: string | null;
  /** By topic room, its latest topic. */
  topics: Record<string, string>;
  language: Language;
  /** The latest message that was replied to. */
  answered: number;
  /** To whom a room last spoke, and the latest message at that time. Only a later one of theirs can confirm. */
  addressed?: { actor: string; after: number };
  /** Something else has been said since a room last spoke, so a yes may be the answer to that. */
  isInterrupted?: boolean;
  turn: Turn | null;
  /** By room, the summary of what has left its prompt, and the part that has yet to be added to one. */
  summaries?: Record<string, string>;
  toSummarize?: { room: string; talk: FileRef };
  /** What a person wrote for the rooms on handing the conversation back. */
  note?: Json;
  /** Since the node was entered. */
  corrections: Correction[];
};

export type ConversationData = {
  at?: Position;
  /** The visit has said its opening words. */
  isOpen?: boolean;
};

export interface Scene {
  ctx: StepContext;
  visit: Visit<ConversationData>;
  node: Conversation;
  at: Position;
}

/** A visit goes on from what the one before it on the live path has kept. */
export function sceneOf(ctx: StepContext, visit: Visit<ConversationData>, node: Conversation): Scene {
  visit.data.at ??= firstPosition(ctx, visit, node);
  return { ctx, visit, node, at: visit.data.at };
}

function firstPosition({ state }: StepContext, visit: Visit, { language = "en" }: Conversation): Position {
  const kept = keptBy(overlaysOf(state, visit.branch), visit.node);
  // A copy, because the visit changes its position in place and overlays share their values.
  if (kept) return JSON.parse(JSON.stringify(kept));
  return { house: null, room: null, topics: {}, language, answered: 0, turn: null, corrections: [] };
}

export function keep({ visit, at }: Scene): JsonObject {
  return { [visit.node]: { ...at, corrections: [] } };
}

export function roomOf({ rooms }: Conversation, name: string): Room {
  const room = own(rooms, name);
  if (!room) throw new Error(`the conversation has no room "${name}"`);
  return room;
}
