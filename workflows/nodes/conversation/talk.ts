/** What passes between a conversation in the workflow and the worker that asks the model for it. */
import type { FileRef } from "../../contract/files.ts";
import type { Json } from "../../contract/json.ts";
import type { Language } from "../../definition/nodes/conversation.ts";
import type { Question } from "../../definition/question.ts";

/** `message` may be a reference. */
export type Talk =
  | {
      kind: "intent";
      message: Json;
      rooms: string[];
      /** The room that keeps the message unless it is for another. */
      current?: string;
    }
  | {
      kind: "room";
      message: Json;
      room: string;
      house: FileRef | null;
      language: Language;
      isRouted: boolean;
      /** It cannot answer the room's last question: it was sent before that, or by somebody else. */
      isUnasked?: boolean;
      timeZone?: string;
      summary?: string;
      note?: Json;
      /** What the keys of its corrections start with. */
      prefix: string;
    };

/** The worker builds the prompt and the schema from the definition, so only this much travels. */
export interface TalkQuestion extends Question {
  talk?: Talk;
}

export type Correction = { key: string; value: Json };

export type RoomResult = {
  /** As the model gave it, for the record. */
  answer: Json;
  house: FileRef;
  /** Null if the message was off the room's topic. */
  reply: string | null;
  /** The message also holds something for another room. */
  isPartly: boolean;
  /** The room took no value from the message, and had asked for no yes. */
  tookNothing?: boolean;
  /** The message said something, and the room has neither taken a value nor anything to tell. It may be another's. */
  isIdle?: boolean;
  /** The model has read a yes that code does not count, such as one that is followed by a question. */
  isYesUncounted?: boolean;
  /** With a product of a room that has `next`: what to say in place of `done` if a write is ahead, and after it. */
  receipt?: { pending: string; done: string; failed: string };
  /** The exchanges that have just left the room's prompt. */
  leftOut?: FileRef;
  /** The room has forgotten its talk, to begin a new entry. */
  isCleared?: boolean;
  /** The node's output, if the room has just finished. Its values may be references. */
  product: Json;
  corrections: Correction[];
  topic: string;
};
